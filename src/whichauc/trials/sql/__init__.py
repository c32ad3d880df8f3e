"""Runs someone's query on DuckDB. These modules need the extra whichauc[sql]."""
