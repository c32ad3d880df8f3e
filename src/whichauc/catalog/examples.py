"""Built-in evaluations, small enough to check on paper."""

from dataclasses import dataclass

import numpy as np

from whichauc.compute.evaluation import Evaluation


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
