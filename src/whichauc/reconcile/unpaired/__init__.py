"""Two sets that share no case: prevalence, mix and ranking. `split` is the way in."""
