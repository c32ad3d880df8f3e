"""One painter for each format. A painter knows blocks, and nothing of results."""
