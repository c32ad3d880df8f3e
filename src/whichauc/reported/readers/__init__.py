"""One reader for each layout. Each gives None for a file that is not in its layout."""
