"""Applies a rule for rows to a table. `choosing` is the way in."""
