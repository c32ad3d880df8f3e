"""Alters the probe's rows until the definitions' values lie far apart. It takes some minutes a part.

Usage: python scripts/design_probe.py [ROUNDS]
"""

import runpy
import sys
from pathlib import Path

import numpy as np

from whichauc.catalog.probe import PARTS, probe
from whichauc.compute.arrays import Bools, Floats
from whichauc.compute.evaluate import evaluate
from whichauc.compute.evaluation import Evaluation
from whichauc.explain.entries import Entry, entries
from whichauc.model.definition import Definition

TARGET = Path(__file__).parents[1] / "src/whichauc/catalog/probe.csv"
HOME_MADE = Path(__file__).parents[1] / "benchmarks/home_made.py"
# Unknown code lands near a common definition, so those keep this much room around them.
ROOM = 0.05
ROWS = 60
NUDGES = (0, 0, 2e-9, 2e-8, 2e-5, 3e-4, 2e-3)
# precrec stays within 1e-4 of the integral on any rows, so only more digits or parts tell them apart.
PRECREC = Definition(area="precrec")


def values_of(found: list[Entry], labels: Bools, scores: Floats) -> Floats:
    data = Evaluation(labels, scores)
    return np.array([evaluate(entry.definition, data).value for entry in found])


def cost(found: list[Entry], values: Floats, earlier: list[Floats]) -> float:
    """How crowded the values are, by pairs, weighted by how often either is met."""
    gaps = np.abs(values[:, None] - values)
    weights = np.sqrt([entry.prior for entry in found]) + 0.03
    crowding = np.outer(weights, weights) * np.maximum(1 - gaps / ROOM, 0) ** 2
    # Pairs that an earlier part tells apart matter less.
    unresolved = np.logical_and.reduce([np.abs(each[:, None] - each) < 0.003 for each in (values, *earlier)])
    blurred = (gaps > 1e-9) & (gaps < 0.002)
    on_edge = sum(
        abs(1000 * v % 1 - 0.5) < 2000 * e.definition.slack for e, v in zip(found, values, strict=True)
    )
    return float(crowding.sum() + 0.01 * unresolved.sum() + 0.04 * blurred.sum() + on_edge)


def altered(labels: Bools, scores: Floats, generator: np.random.Generator) -> tuple[Bools, Floats]:
    labels, scores = labels.copy(), scores.copy()
    for _ in range(generator.integers(1, 3)):
        row, other = generator.integers(len(labels), size=2)
        move = generator.random()
        if move < 0.2:
            labels[row] = not labels[row]
        elif move < 0.35:
            scores[row] = round(generator.random(), 3)
        elif move < 0.45:
            labels[[row, other]], scores[[row, other]] = labels[[other, row]], scores[[other, row]]
        else:  # a tie, or a near-tie that only some libraries resolve
            nudge = generator.choice(NUDGES) * generator.choice([-1, 1])
            scores[row] = min(max(round(scores[other] + nudge, 9), 0), 1)
    return labels, scores


def drawn(generator: np.random.Generator) -> tuple[Bools, Floats]:
    """A few clusters of tied and nearly tied scores, which is where definitions part."""
    clusters = generator.integers(3, 8)
    cluster = generator.choice(clusters, ROWS, p=generator.dirichlet(np.ones(clusters)))
    labels = generator.random(ROWS) < generator.beta(0.6, 2, clusters)[cluster]
    nudges = (
        generator.choice(NUDGES, ROWS)
        * generator.integers(-1, 2, ROWS)
        * (generator.random(clusters) < 0.6)[cluster]
    )
    return labels, (generator.uniform(0.05, 0.95, clusters).round(3)[cluster] + nudges).round(9)


def designed(found: list[Entry], earlier: list[Floats], rounds: int, seed: int) -> tuple[Bools, Floats]:
    """The best of many random starts, annealed."""
    generator, current = np.random.default_rng(seed), np.inf
    rows = drawn(generator)
    for done in range(rounds):
        starting = done < rounds / 6
        trial = drawn(generator) if starting else altered(*rows, generator)
        if not 8 <= trial[0].sum() <= ROWS / 2:
            continue
        price = cost(found, values_of(found, *trial), earlier)
        if price < current - (not starting) * 0.05 * (1 - done / rounds) ** 3 * np.log(generator.random()):
            rows, current = trial, price
    return rows


def cleared(found: list[Entry], rows: tuple[Bools, Floats], rounds: int) -> tuple[Bools, Floats]:
    """Altered further, until home-made code seldom shows the same three decimals as a common definition."""
    generator, home_made = np.random.default_rng(0), runpy.run_path(str(HOME_MADE))["home_made"]
    likely, current = np.array([entry.prior > 0.004 for entry in found]), np.inf
    for done in range(rounds):
        trial = altered(*rows, generator) if done else rows
        values = values_of(found, *trial)
        if trial[0].sum() >= 8 and (price := cost(found, values, [])) < current:
            theirs = np.array(list(home_made(trial[0].astype(int), trial[1])))
            gaps = np.abs(theirs[:, None] - values[likely]).min(axis=1)
            price += 0.03 * np.maximum(1 - gaps / 0.003, 0).sum()
            if price < current:
                rows, current = trial, price
    return rows


def main(rounds: int = 12_000) -> None:
    found = [entry for entry in entries([probe()], {}) if entry.definition != PRECREC]
    lines, earlier = ["part,label,score\n"], []
    for part in range(1, PARTS + 1):
        rows = designed(found, earlier, rounds if part == 1 else rounds // 4, part)
        rows = cleared(found, rows, rounds // 8) if part == 1 else rows
        earlier.append(values_of(found, *rows))
        spelt = (np.format_float_positional(score, trim="0") for score in rows[1])
        lines += [f"{part},{int(label)},{score}\n" for label, score in zip(rows[0], spelt, strict=True)]
        print(f"Part {part}:", *np.unique(earlier[-1].round(3)), flush=True)
    TARGET.write_text("".join(lines))


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
