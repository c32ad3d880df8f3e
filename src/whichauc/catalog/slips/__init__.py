"""Pipeline mistakes that change a PR AUC. Each is tried alone, never combined with another."""

from whichauc.catalog.slips import classes, columns, formulas, scores

SLIPS = (*classes.SLIPS, *formulas.SLIPS, *scores.SLIPS, *columns.SLIPS)
