"""The interleaved example, worked in exact fractions from its own rows."""

from dataclasses import dataclass
from fractions import Fraction
from itertools import pairwise

from whichauc.model.curves import ExampleResult
from whichauc.render.charts import curves
from whichauc.render.charts.shapes import Plot


@dataclass(frozen=True)
class Cut:
    score: float
    is_positive: bool
    recall: Fraction
    precision: Fraction


@dataclass(frozen=True)
class Worked:
    """For an example without ties."""

    cuts: tuple[Cut, ...]

    @classmethod
    def of(cls, example: ExampleResult) -> "Worked":
        cuts, found = [], 0
        ranked = sorted(zip(example.scores, example.labels, strict=True), reverse=True)
        for flagged, (score, label) in enumerate(ranked, 1):
            found += label
            cuts.append(
                Cut(score, bool(label), Fraction(found, sum(example.labels)), Fraction(found, flagged))
            )
        return cls(tuple(cuts))

    @property
    def _stretches(self) -> list[tuple[Cut, Cut]]:
        start = Cut(1.0, False, Fraction(0), Fraction(1))
        return [(left, right) for left, right in pairwise((start, *self.cuts)) if right.is_positive]

    @property
    def step(self) -> Fraction:
        return sum(((b.recall - a.recall) * b.precision for a, b in self._stretches), Fraction())

    @property
    def trapezoid(self) -> Fraction:
        areas = ((b.recall - a.recall) * (a.precision + b.precision) / 2 for a, b in self._stretches)
        return sum(areas, Fraction())

    @property
    def step_terms(self) -> list[str]:
        return [f"{b.recall - a.recall} × {b.precision}" for a, b in self._stretches]

    @property
    def trapezoid_terms(self) -> list[str]:
        return [f"{b.recall - a.recall} × ({a.precision} + {b.precision})/2" for a, b in self._stretches]

    @property
    def plot(self) -> Plot:
        level, sloped = [], []
        for left, right in self._stretches:
            end = (float(right.recall), float(right.precision))
            level += [(float(left.recall), end[1]), end]
            sloped += [(float(left.recall), float(left.precision)), end]
        marks = curves.two_areas(
            level, f"{self.step} by step average precision", sloped, f"{self.trapezoid} by the trapezoid"
        )
        dots = curves.dots([(float(cut.recall), float(cut.precision)) for cut in self.cuts], "Each cut-off")
        about = f"The shaded triangle is the whole difference: {abs(self.step - self.trapezoid)}."
        return Plot("example", "Four rows, two areas", about, [*marks, dots])
