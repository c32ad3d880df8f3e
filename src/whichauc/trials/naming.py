"""Finds the hypothesis that gives the code's value on every trial."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial

from whichauc.catalog.homemade import bins, counts, cuts
from whichauc.catalog.slips.base import Variant
from whichauc.model.definition import Definition
from whichauc.trials import probes
from whichauc.trials.behaviours import depends_on
from whichauc.trials.explanations import Explanation, catalogue_slips
from whichauc.trials.harness import Harness, Ran


@dataclass
class Naming:
    harness: Harness
    definitions: list[Definition]
    # Every run that a hypothesis has to fit.
    evidence: list[Ran]
    # The most rows that the code takes in full, if that was measured.
    limit: int | None

    def __post_init__(self) -> None:
        self._by_order, self._by_scale = (depends_on(self.harness, what) for what in ("order", "scale"))
        # Rows with many distinct scores dismiss nearly everything, at little cost.
        self.evidence = sorted(self.evidence, key=lambda ran: (not 100 < len(ran.rows) < 500, len(ran.rows)))

    def found(self) -> Explanation | None:
        """Plain definitions come first, so a slip is named only where none of them will do."""
        if depends_on(self.harness, "nothing") or any(ran.outcome.problem for ran in self.evidence):
            return None
        return next(filter(self._holds, self._hypotheses()), None)

    def _holds(self, hypothesis: Explanation) -> bool:
        fits, slip = partial(hypothesis.fits, display=self.harness.display), hypothesis.slip
        return all(map(fits, self.evidence)) and not (
            slip and slip.check and not fits(self.harness.run(slip.check()))
        )

    def _hypotheses(self) -> Iterator[Explanation]:
        yield from map(Explanation, filter(self._is_possible, self.definitions))
        for slip in self._slips():
            self.harness.progress("Fitting calculations", 0.5)
            for base in slip.bases:
                if self._is_possible(base, slip):
                    yield Explanation(base, slip)

    def _is_possible(self, base: Definition, slip: Variant | None = None) -> bool:
        if slip and slip.kind == "ties-by-label":
            return not self._by_order
        if base.ties in (None, "negatives-first"):
            return True
        # Any number within the range of tie orders would fit "any", so the order must be seen to matter.
        return self._by_order and (base.ties == "any" or self.harness.runner.keeps_order)

    def _slips(self) -> Iterator[Variant]:
        yield from counts.variants()
        yield from bins.exceeded()
        # Under a coarse rounding the ruler can miss a top-k cut, so round sizes get a chance too.
        for size in dict.fromkeys([*filter(None, [self.limit]), 3, 5, *bins.ROUND]):
            yield from cuts.limited_to(size)
        slips = list(catalogue_slips(self.definitions, self.evidence[0].rows.data))
        yield from slips
        if self._by_scale:
            yield from cuts.bounded()
            yield from cuts.transformed()
            for steps in probes.grid_steps(self.harness):
                yield from bins.on_a_grid(steps)
                yield _resized(next(slip for slip in slips if slip.kind == "other-grid"), steps + 1)
            yield from bins.over_the_range(bins.SIZES)
        else:
            yield from bins.at_even_recalls(bins.SIZES)
            yield from bins.by_rank(bins.SIZES)


def _resized(grid: Variant, size: int) -> Variant:
    """A library's grid, with a size that `audit` would not try."""
    return replace(grid, phrase=f"a grid of {size:,} thresholds", change=partial(Definition.but, bins=size))
