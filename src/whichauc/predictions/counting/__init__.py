"""Rows that are counted and not held: in two passes over a large file, or in Spark."""
