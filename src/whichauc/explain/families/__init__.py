"""Each module proposes one family of hypotheses. `explain/search.py` lists them."""
