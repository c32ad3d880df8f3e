"""Alters the probe's rows until they separate every definition again. It takes some minutes."""

from itertools import combinations
from pathlib import Path

import numpy as np

from whichauc.catalog.probe import probe
from whichauc.compute.arrays import Bools, Floats
from whichauc.compute.evaluate import evaluate
from whichauc.compute.evaluation import Evaluation
from whichauc.explain.candidates import entries
from whichauc.model.definition import Definition

TARGET = Path(__file__).parents[1] / "src/whichauc/catalog/probe.csv"
PATIENCE = 300


# precrec stays within 1e-5 of the integral, so the two can only part across a rounding boundary.
INTEGRAL, PRECREC = Definition(area="integral"), Definition(area="precrec")


def thousandths(definitions: list[Definition], labels: Bools, scores: Floats) -> list[float]:
    data = Evaluation(labels, scores)
    return [1000 * evaluate(definition, data).value for definition in definitions]


def cost(definitions: list[Definition], labels: Bools, scores: Floats) -> tuple[int, int]:
    """Pairs that differ yet look alike at three decimals, and how many values look alike at all."""
    values = thousandths(definitions, labels, scores)
    integral = values[definitions.index(INTEGRAL)]
    # Keep the display across the integral's nearest boundary free for precrec.
    values[definitions.index(PRECREC)] = round(integral) + (1 if integral > round(integral) else -1)
    blurred = sum(abs(a - b) > 1e-9 and round(a) == round(b) for a, b in combinations(values, 2))
    on_edge = sum(
        abs(value % 1 - 0.5) < 2000 * each.slack for each, value in zip(definitions, values, strict=True)
    )
    return blurred + on_edge, len(values) - len(set(map(round, values)))


def from_boundary(labels: Bools, scores: Floats) -> float:
    one, other = thousandths([INTEGRAL, PRECREC], labels, scores)
    return 0.0 if round(one) != round(other) else abs(one % 1 - 0.5)


def altered(labels: Bools, scores: Floats, generator: np.random.Generator) -> tuple[Bools, Floats]:
    labels, scores = labels.copy(), scores.copy()
    for _ in range(generator.integers(1, 3)):
        row, other = generator.integers(len(labels), size=2)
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
    rows = (probe().labels, probe().scores)
    definitions = [entry.definition for entry in entries([probe()], {})]
    best, stale = cost(definitions, *rows), 0
    while best[0] or stale < PATIENCE:
        trial = altered(*rows, generator)
        found = cost(definitions, *trial)
        stale = 0 if sum(found) < sum(best) else stale + 1
        if sum(found) <= sum(best):
            rows, best = trial, found
    distance = from_boundary(*rows)
    while distance:
        trial = altered(*rows, generator)
        if (closer := from_boundary(*trial)) <= distance and cost(definitions, *trial) <= best:
            rows, distance = trial, closer
    lines = (
        f"{int(label)},{np.format_float_positional(score, trim='0')}\n"
        for label, score in zip(*rows, strict=True)
    )
    TARGET.write_text("label,score\n" + "".join(lines))
    print(f"{len(definitions) - best[1]} different values from {len(definitions)} definitions")


if __name__ == "__main__":
    main()
