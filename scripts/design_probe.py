"""Searches for the rows of the probe file. Run it when a new definition fails the probe's test."""

from itertools import combinations
from pathlib import Path

import numpy as np

from whichauc.engine.candidates import entries
from whichauc.engine.evaluate import evaluate
from whichauc.model.definition import Definition
from whichauc.numerics.arrays import Bools, Floats
from whichauc.numerics.evaluation import Evaluation

TARGET = Path(__file__).parents[1] / "src/whichauc/catalog/probe.csv"
ROWS, PATIENCE = 96, 1500


def cost(definitions: list[Definition], labels: Bools, scores: Floats) -> tuple[int, int]:
    """Pairs that differ yet look alike at three decimals, and how many values look alike at all."""
    data = Evaluation(labels, scores)
    values = [evaluate(definition, data).value for definition in definitions]
    blurred = sum(abs(a - b) > 1e-12 and round(a, 3) == round(b, 3) for a, b in combinations(values, 2))
    on_edge = sum(
        abs(value * 1000 % 1 - 0.5) < 2000 * each.slack
        for each, value in zip(definitions, values, strict=True)
    )
    return blurred + on_edge, len(values) - len({round(value, 3) for value in values})


def from_boundary(pair: list[Definition], labels: Bools, scores: Floats) -> float:
    """How far the pair is from lying on either side of a rounding boundary."""
    data = Evaluation(labels, scores)
    one, other = (evaluate(definition, data).value * 1000 for definition in pair)
    return 0.0 if round(one) != round(other) else abs(one % 1 - 0.5)


def altered(labels: Bools, scores: Floats, generator: np.random.Generator) -> tuple[Bools, Floats]:
    labels, scores = labels.copy(), scores.copy()
    for _ in range(generator.integers(1, 3)):
        row, other = generator.integers(ROWS, size=2)
        move = generator.random()
        if move < 0.25:
            labels[row] = not labels[row]
        elif move < 0.45:
            scores[row] = round(generator.random(), 3)
        else:  # a tie, or a near-tie that only some libraries resolve
            scores[row] = min(
                round(scores[other] + generator.choice([0, 0, 2e-9, 2e-8, 2e-5, 3e-4, 2e-3]), 9), 1
            )
    return labels, scores


def main() -> None:
    generator = np.random.default_rng(0)
    scores = generator.choice(np.linspace(0.05, 0.95, 19), ROWS).round(2)
    rows = (generator.random(ROWS) < 0.25 + 0.4 * scores, scores)
    definitions = [entry.definition for entry in entries([Evaluation(*rows)], {})]
    # precrec stays within 1e-5 of the integral, so the two can only part across a rounding boundary.
    close = [Definition(area="precrec"), Definition(area="integral")]
    others = [definition for definition in definitions if definition != close[0]]
    best, stale = cost(others, *rows), 0
    while best[0] or stale < PATIENCE:
        trial = altered(*rows, generator)
        found = cost(others, *trial)
        stale = 0 if sum(found) < sum(best) else stale + 1
        if sum(found) <= sum(best):
            rows, best = trial, found
    while distance := from_boundary(close, *rows):
        trial = altered(*rows, generator)
        if from_boundary(close, *trial) <= distance and cost(others, *trial) <= best:
            rows = trial
    lines = (
        f"{int(label)},{np.format_float_positional(score, trim='0')}\n"
        for label, score in zip(*rows, strict=True)
    )
    TARGET.write_text("label,score\n" + "".join(lines))
    print(f"{len(definitions) - best[1]} different values from {len(definitions)} definitions")


if __name__ == "__main__":
    main()
