"""The rows on which `identify` runs someone's code. Each set makes some kind of difference large."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import product
from typing import Literal

import numpy as np

from whichauc.compute.arrays import Bools, Floats, Ints
from whichauc.compute.evaluation import Evaluation


@dataclass(frozen=True, eq=False)
class Rows:
    # 1 or 0. NaN, here and among the scores, is a missing cell.
    labels: Floats
    scores: Floats
    weights: Floats | None = None
    # For a query with segments: the table also holds another segment's rows.
    among_others: bool = False

    @classmethod
    def of(cls, labels: Sequence[float] | Bools | Floats, scores: Sequence[float] | Floats) -> "Rows":
        return cls(np.asarray(labels, dtype=np.float64), np.asarray(scores, dtype=np.float64))

    def __len__(self) -> int:
        return len(self.labels)

    def take(self, chosen: Ints | Bools | slice) -> "Rows":
        weights = None if self.weights is None else self.weights[chosen]
        return Rows(self.labels[chosen], self.scores[chosen], weights)

    def plain(self) -> "Rows":
        """Without what `data` has worked out, which another process has no use for."""
        return replace(self)

    @cached_property
    def data(self) -> Evaluation:
        """The rows that have both a label and a score."""
        whole = self.take(~np.isnan(self.labels + self.scores))
        return Evaluation(whole.labels == 1, whole.scores, whole.weights)

    @property
    def has_both_classes(self) -> bool:
        return 0 < self.data.prevalence(True) < 1

    @property
    def in_range(self) -> bool:
        return self.data.is_probability


@dataclass(frozen=True)
class Trial:
    make: Callable[[], Rows]
    size: int = 0
    # Trials with the same tag hold the same ranking: in another row order, or with other scores.
    tag: str = ""
    varies: Literal["", "nothing", "order", "scale"] = ""
    # Slow code is excused from it.
    extra: bool = False


def _model(size: int, share: float, seed: int, levels: int | None = None) -> Rows:
    """A fair model's probabilities, none of them a round number."""
    generator = np.random.default_rng(seed)
    labels = generator.permutation(np.arange(size) < round(size * share))
    margins = generator.normal(1.3 * labels - 0.6, 1.1)
    if levels:
        margins = np.round(margins * levels / 6) * 6 / levels + 0.0137
    return Rows.of(labels, 1 / (1 + np.exp(-margins)))


def opening() -> Rows:
    """Ordinary rows that any such code should take. The best is positive, the worst negative."""
    return _ranked("1101110101100101000110000100000100000", np.linspace(0.9713, 0.0341, 37))


def _ranked(labels: str, scores: Sequence[float] | Floats) -> Rows:
    """Labels from the highest score down, in a shuffled table."""
    rows = Rows.of([float(label) for label in labels], np.sort(scores)[::-1])
    return rows.take(np.random.default_rng(len(rows)).permutation(len(rows)))


def _tied() -> Rows:
    sizes = (5, 1, 9, 2, 7, 6, 11)
    scores = np.repeat([0.9317, 0.8123, 0.6741, 0.5239, 0.3867, 0.2143, 0.0731], sizes)
    return _ranked("11100" + "1" + "111110000" + "00" + "1100000" + "000000" + "11000000000", scores)


def _rescaled(change: Callable[[Floats], Floats]) -> Rows:
    return replace(opening(), scores=change(opening().scores))


def _sorted(rows: Rows, keys: Callable[[Rows], Floats]) -> Rows:
    return rows.take(np.argsort(keys(rows), kind="stable"))


def _alternating(scores: Sequence[float] | Floats) -> Rows:
    """Each positive lies just above a negative, so any two scores that get merged change the area."""
    return _ranked(("10" * len(scores))[: len(scores)], scores)


def _narrowing_gaps() -> Rows:
    lower = np.linspace(0.1137, 0.9137, 10) + 1e-5 * np.pi
    return _alternating(np.concatenate([lower, lower + 2 * 10.0 ** -np.arange(2, 12)]))


def _near_the_ends() -> Rows:
    small = np.concatenate([np.outer([3.1, 1.3], 10.0 ** -np.arange(1, 14)).ravel(), [0.071, 0.043, 0.017]])
    return _alternating(np.concatenate([small, 1 - small]))


def _large(size: int) -> Rows:
    """Few positives and few distinct scores, so that a loop over either still ends.

    Bins merge the close scores at the top, and a cap drops rows from one end or the other.
    """
    generator = np.random.default_rng(size)
    scores = np.linspace(0.0213, 0.8413, 12)[generator.integers(12, size=size)]
    labels = np.zeros(size)
    labels[generator.choice(size, 30, replace=False)] = 1
    best = np.linspace(0, size - 1, 24).astype(np.int64)
    scores[best] = 0.973137 + 1e-4 * generator.permutation(24)
    labels[best] = (scores[best] > 0.9743) | (np.arange(24) % 23 == 0)
    return Rows(labels, scores)


def trials() -> Iterator[Trial]:
    """Small ones first. The code's value on each must be the definition's."""
    yield Trial(opening, tag="plain")
    yield Trial(opening, tag="plain", varies="nothing")
    yield Trial(lambda: _sorted(opening(), lambda rows: rows.scores), tag="plain", varies="order")
    for change in (
        lambda scores: 0.5137 + 3e-9 * scores,
        lambda scores: scores**4,
        lambda scores: 13 * scores - 6,
        lambda scores: 100 * scores,
    ):
        yield Trial(partial(_rescaled, change), tag="plain", varies="scale")
    yield Trial(_tied, tag="tied")
    yield Trial(_tied, tag="tied", varies="nothing")
    yield Trial(lambda: _sorted(_tied(), lambda rows: rows.labels), tag="tied", varies="order")
    yield Trial(lambda: _sorted(_tied(), lambda rows: -rows.labels), tag="tied", varies="order")
    yield Trial(partial(Rows.of, [1, 0], [0.5, 0.5]), tag="pair")
    yield Trial(partial(Rows.of, [0, 1], [0.5, 0.5]), tag="pair", varies="order")
    for labels, scores in (
        ("10", [0.8, 0.2]),
        ("01", [0.8, 0.2]),
        ("0111010", [0.8713, 0.7319, 0.7319, 0.7319, 0.7319, 0.4127, 0.1931]),
        ("1111111111100", np.linspace(0.9313, 0.1213, 13)),
        ("100000000011111111110", [0.9213] + [0.4717] * 19 + [0.1311]),
        ("1011001010", [1, 1, 1, 0.75 + 1e-3, 0.5, 0.5, 0.5 - 1e-3, 1e-6, 0, 0]),
    ):
        yield Trial(partial(_ranked, labels, scores))
    yield Trial(_narrowing_gaps)
    yield Trial(_near_the_ends)
    yield Trial(partial(_alternating, [3e9, 2e6, 610, 130, 77, 41, 27, 12.3, 3.1, 0.4, -2.2, -9, -900, -4e6]))
    yield Trial(partial(_model, 311, 0.33, 1), 311)
    yield Trial(partial(_model, 1009, 0.007, 2, levels=60), 1009)
    yield Trial(partial(_model, 2609, 0.08, 3), 2609)
    yield Trial(partial(_large, 13_001), 13_001)
    yield Trial(partial(_large, 130_003), 130_003)
    yield Trial(partial(_model, 130_003, 0.2, 4), 130_003, extra=True)
    yield Trial(partial(_large, 1_100_009), 1_100_009, extra=True)


def weighted() -> Rows:
    rows = _tied()
    weights = np.random.default_rng(5).integers(1, 17, len(rows)) / 4 * np.where(rows.labels == 1, 0.25, 1)
    weights[np.argmin(rows.scores)] = 0
    return replace(rows, weights=weights)


def with_missing(column: Literal["labels", "scores"]) -> Rows:
    """The opening rows, and some more that lack a label or a score."""
    rows, gaps = opening(), np.full(6, np.nan)
    labels = gaps if column == "labels" else np.array([1.0, 0, 0, 0, 0, 0])
    scores = gaps if column == "scores" else np.sort(rows.scores)[[-1, -2, -4, -9, -15, -22]]
    scores[:2] += 0.011
    return Rows(np.append(rows.labels, labels), np.append(rows.scores, scores))


def one_class(label: int) -> Rows:
    return replace(opening(), labels=np.full(len(opening()), float(label)))


def ruler(size: int) -> Rows:
    """The first and the last row are the positives, and rank last and first. Losing either shows."""
    labels, scores = np.zeros(size), np.full(size, 0.5)
    labels[[0, -1]], scores[[0, -1]] = 1, (0.1, 0.9)
    return Rows(labels, scores)


def around(*bounds: float) -> Rows:
    """Scores on both sides of each bound, and very near it."""
    gaps = [max(1e-3 * min(abs(bound), abs(1 - bound)), 3e-16) for bound in bounds]
    near = [bound + gap * np.arange(-2, 3) for bound, gap in zip(bounds, gaps, strict=True)]
    return _ranked(("1010110" * 2)[: 5 * len(bounds) + 2], np.concatenate([*near, [0.6137, 0.5713]]))


def every_three() -> Iterator[Rows]:
    """Every ranking of three rows with both classes."""
    for scores in ([0.8, 0.5, 0.2], [0.5, 0.5, 0.5], [0.8, 0.2, 0.2], [0.8, 0.8, 0.2]):
        yield from (Rows.of(labels, scores) for labels in product((1, 0), repeat=3) if 0 < sum(labels) < 3)
