"""Built-in rows: the probe, on which definitions differ widely, and examples to check on paper."""

from dataclasses import dataclass
from functools import cache
from importlib.resources import files

import numpy as np

from whichauc.compute.evaluation import Evaluation
from whichauc.model.claim import Claim
from whichauc.model.rows import Filter

PARTS = 3


@cache
def _lines() -> list[list[str]]:
    """Part, label and score. scripts/design_probe.py searches for these rows."""
    text = files("whichauc.catalog").joinpath("probe.csv").read_text("utf-8")
    return [line.split(",") for line in text.splitlines()]


def probe_csv(parts: bool = False) -> str:
    """The first part alone, or all of them with a column that tells them apart."""
    rows = _lines() if parts else [cells[1:] for cells in _lines() if cells[0] in ("part", "1")]
    return "".join(",".join(cells) + "\n" for cells in rows)


@cache
def probe(part: int | None = 1) -> Evaluation:
    """One part, or with None all of them."""
    rows = np.array(_lines()[1:], dtype=np.float64)
    rows = rows if part is None else rows[rows[:, 0] == part]
    return Evaluation(rows[:, 1] == 1, rows[:, 2])


def _is(known: Evaluation, data: Evaluation) -> bool:
    same_labels = np.array_equal(data.labels, known.labels)
    return same_labels and np.allclose(data.scores, known.scores, rtol=0, atol=1e-6)


def is_probe(data: Evaluation) -> bool:
    return any(_is(probe(part), data) for part in (None, *range(1, PARTS + 1)))


def parts_of_probe(claim: Claim, data: Evaluation) -> Claim:
    """On the probe in parts, a number for each is taken in their order."""
    if (
        len(claim.numbers) != PARTS
        or any(number.where for number in claim.numbers)
        or not _is(probe(None), data)
    ):
        return claim
    numbers = (
        number.model_copy(update={"where": (Filter(column="part", values=(str(part),)),)})
        for part, number in enumerate(claim.numbers, 1)
    )
    return claim.model_copy(update={"numbers": tuple(numbers)})


@dataclass(frozen=True)
class Example:
    name: str
    about: str
    labels: tuple[int, ...]
    scores: tuple[float, ...]

    def evaluation(self) -> Evaluation:
        return Evaluation(np.array(self.labels, dtype=bool), np.array(self.scores))


EXAMPLES = (
    Example(
        "interleaved",
        "A negative sits between the two positives: step gives 5/6 and the trapezoid 19/24.",
        (0, 1, 0, 1),
        (0.1, 0.35, 0.4, 0.8),
    ),
    Example(
        "separated",
        "Both positives come first: step and the trapezoid give 1, so easy data hide the difference.",
        (0, 1, 0, 1),
        (0.1, 0.4, 0.35, 0.8),
    ),
    Example(
        "tied",
        "Ties set every main definition apart, and put the trapezoid above step.",
        (1, 0, 1, 0, 0, 1, 1, 1, 1, 0, 0, 1, 0, 0, 0, 0),
        (0.9, 0.9, 0.9, 0.7, 0.7, 0.6, 0.5, 0.5, 0.5, 0.5, 0.2, 0.2, 0.2, 0.2, 0.2, 0.2),
    ),
)
