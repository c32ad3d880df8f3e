"""Pipeline mistakes that change a PR AUC. Each is tried alone, never combined with another."""

from whichauc.catalog.slips import batches, classes, columns, formulas, groups, scores

SLIPS = (*classes.SLIPS, *scores.SLIPS, *columns.SLIPS, *groups.SLIPS, *batches.SLIPS, *formulas.SLIPS)
