"""Calculations that people write themselves. Only `identify` tries them: a number alone could not tell."""
