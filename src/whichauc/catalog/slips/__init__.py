"""Pipeline mistakes that change a PR AUC. No two are tried at once."""

from whichauc.catalog.slips import batches, classes, columns, formulas, groups, scores

SLIPS = (*classes.SLIPS, *scores.SLIPS, *columns.SLIPS, *groups.SLIPS, *batches.SLIPS, *formulas.SLIPS)
