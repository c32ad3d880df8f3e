"""How likely each cause is before any number has been seen.

A family has a fixed share, which its members split by their weights, so that adding members to one
family never dilutes another. Libraries' weights are in libraries.toml, slips' in mistakes.toml,
and row rules' beside their search. They are judgements, not measurements; benchmarks/matching.py and
benchmarks/rows.py measure what follows from them.
"""

DEFINITIONS, SLIPS, ROW_RULES, SOMETHING_ELSE = 0.36, 0.06, 0.40, 0.18

# For a metric at a cut, beside those: that its threshold is neither round nor chosen by a known rule.
TUNED_THRESHOLD = 0.06
# Of the definitions' share, what goes to the library that a source is named after or was read from.
KNOWN_TOOL = 0.7
# A definition in the user's own audit.toml, on the scale of libraries.toml.
OWN_DEFINITION = 10.0
# With --weight, for a calculation that takes weights.
USES_WEIGHTS = {True: 0.7, False: 0.3}
# With --fold.
FOLDS = {"pooled": 0.5, "mean": 0.42, "by-size": 0.06, "by-weight": 0.02}
AVERAGES = {
    "binary": 1.0,
    "macro": 1.0,
    "micro": 0.5,
    "support": 0.4,
    "samples": 0.05,
    "pairs": 0.2,
    "pairs-support": 0.1,
}


# Which round of a training run saved the predictions; the rest is split among all its rounds.
BEST_STEP, LAST_STEP = 0.4, 0.4
# That one story gives only some of a source's numbers: a run at either end, or any of them.
STRETCH, SCATTERED = 0.03, 0.05
# That a figure beside a number means something other than its name says, such as F1 over both classes.
OTHER_MEANING = 0.05
# Of a row rule's share, how much again goes to its rows with scores or a calculation that we do not have.
SAME_RULE_OTHERWISE = 0.3
# That a number below 1 is a percentage without its sign.
UNSIGNED_PERCENTAGE = 0.05

# "Something else" is a known calculation on rows or scores that we do not have. Each way moves the value
# by a distance, and has a share. Step, on an export that differs by under a row's worth:
NEARLY_THE_SAME_ROWS = (0.5, 0.12)
# any calculation, with this many rows changed:
ROWS_CHANGED = (20, 0.08)
# any calculation, moved by this many standard errors:
STANDARD_ERRORS = ((0.33, 0.2), (1.0, 0.2), (4.0, 0.2))
# or anywhere.
ANYWHERE = 0.2
# Of that, what lands exactly on each of 0, 0.5 and 1, as placeholders and tiny samples do.
LANDMARK = 0.1
# The probe's rows are known, so there it is unknown code, which lands this far from step, or else anywhere.
ON_PROBE = (0.12, 0.5)
