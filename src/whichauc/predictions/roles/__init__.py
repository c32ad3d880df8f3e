"""Which columns hold the labels and the scores. `layout` is the way in."""
