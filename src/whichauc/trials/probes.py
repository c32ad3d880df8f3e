"""Further runs that measure a parameter of the code: a limit on the rows, or the width of a bin."""

from bisect import bisect_left
from collections.abc import Iterable

from whichauc.catalog.trial_rows import Rows, ruler
from whichauc.trials.explanations import Explanation
from whichauc.trials.harness import Harness, Ran

_FINEST_GRID = 1 << 20


def first_too_long(harness: Harness, plain: Iterable[Explanation]) -> Ran | None:
    """If some definition fits until the rows get too many: the shortest ruler on which it fails."""
    by_size = sorted(harness.counted, key=lambda ran: len(ran.rows))

    def fitted(hypothesis: Explanation) -> int:
        misfits = (place for place, ran in enumerate(by_size) if not hypothesis.fits(ran, harness.display))
        return next(misfits, len(by_size))

    reach, base = max(((fitted(each), each) for each in plain), key=lambda pair: pair[0])
    if reach == len(by_size) or len(by_size[reach].rows) == 2 or by_size[reach].outcome.problem:
        return None

    def fails(size: int) -> bool:
        return not harness.gave_up and not base.fits(harness.run(ruler(size)), harness.display)

    sizes = range(3, len(by_size[reach].rows) + 1)
    if fails(sizes[0]) or not fails(sizes[-1]):
        return None
    size = sizes[bisect_left(sizes, True, hi=len(sizes) - 1, key=fails)]
    return None if harness.gave_up else harness.run(ruler(size))


def grid_steps(harness: Harness) -> list[int]:
    """How many steps a grid from 0 to 1 may have, judging by where its first bin ends."""

    def run(score: float) -> Ran:
        return harness.run(Rows.of([1, 1, 0, 0], [0.93, score, 1e-9, 1e-9]))

    tied = run(1e-9)

    def is_merged(steps: int) -> bool:
        return harness.gave_up or not harness.differ([tied.outcome, run(1 / (steps + 0.5)).outcome])

    if not is_merged(_FINEST_GRID) or is_merged(1):
        return []
    steps = bisect_left(range(_FINEST_GRID), True, lo=1, key=is_merged)
    # Rounding to the nearest step ends the first bin half way; and some grids begin at their second step.
    near = {steps + shift for shift in (-1, 0, 1)} | {steps // 2, steps * 2, steps * 2 - 1}
    return sorted(
        (each for each in near if each > 1), key=lambda each: -len(str(each)) + len(str(each).rstrip("0"))
    )
