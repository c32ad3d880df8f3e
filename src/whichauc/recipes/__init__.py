"""Scripts and queries that give a source's numbers when they are run as copied."""
