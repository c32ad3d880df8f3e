"""Pipeline mistakes that change a PR AUC. Each is tried alone, never combined with another."""

from whichauc.catalog.slips import classes, columns, formulas, scores

# Within a tier, the earlier slip leads.
SLIPS = (*classes.SLIPS, *scores.SLIPS, *columns.SLIPS, *formulas.SLIPS)
