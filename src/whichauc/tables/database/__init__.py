"""The rows of one read-only query, from the database that the user names."""
