"""Charts as plain shapes, which the page and the exports each paint."""
