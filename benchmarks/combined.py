"""How often an audit sees through two things at once: other rows with a slip, and odd points in a series.

pandas and scikit-learn compute every planted number. Usage: python benchmarks/combined.py [ROUNDS [SEED]]
"""

import contextlib
import io
import sys
import warnings
from collections.abc import Iterator

import numpy as np
import pandas as pd
import row_causes as causes
import row_files as files
from matching import SLIPS, step
from simulate import sigmoid

import whichauc

USUAL_RULES = (
    causes.a_value,
    causes.all_but_a_value,
    causes.an_amount,
    causes.last_days,
    causes.a_week_or_month,
    causes.a_period_and_a_filter,
)
DAYS = 28


def printed(script: str, predictions: pd.DataFrame) -> float:
    with contextlib.redirect_stdout(io.StringIO()) as output:
        exec(script, {"predictions": predictions})
    return float(output.getvalue())


def rules_with_slips(file: files.File, generator: np.random.Generator) -> Iterator[tuple[bool, bool]]:
    """Whether both causes are named, with the right script and value; and whether a wrong one is."""
    for _, slip in SLIPS:
        rows = file.rows[causes.pick(generator, USUAL_RULES)(file, generator)]
        y, s = rows.label.to_numpy(), rows.score.to_numpy()
        if not y.any() or len(rows) == len(file.rows) or abs(slip(y, s, None) - step(y, s, None)) < 1e-12:
            continue
        value = slip(y, s, None)
        number = {"dashboard": {"value": f"{value:.6f}", "rows": len(rows)}}
        source = whichauc.audit(file.rows, number, label="label", score="score", cross_check=False).sources[0]
        lead = source.matches[0] if source.is_explained else None
        is_right = bool(lead and lead.slip and lead.rows and abs(lead.values[0] - value) < 1e-9)
        if is_right:
            is_right = abs(printed(lead.script, file.rows) - value) < 1e-9
            is_right &= abs(lead.rows.agreed[0] - step(y, s, None)) < 1e-9
        yield is_right, source.is_explained and not is_right


def wrong_value(day: pd.DataFrame, generator: np.random.Generator) -> float:
    """A day's job was given hard predictions, stopped half-way, lost its labels' order, or went astray."""
    y, s = day.label.to_numpy(), day.score.to_numpy()
    half = slice(len(day) // 2)
    astray = step(y, s, None) + generator.choice([-1, 1]) * generator.uniform(0.02, 0.2)
    ways = (step(y, s > 0.5, None), step(y[half], s[half], None), step(y, generator.permutation(s), None))
    return float(np.clip(causes.pick(generator, (*ways, astray)), 0, 1))


def odd_points_are_marked(per_day: int, decimals: int, generator: np.random.Generator) -> bool:
    label = generator.random(DAYS * per_day) < generator.uniform(0.08, 0.3)
    rows = pd.DataFrame(
        {
            "date": pd.date_range("2026-03-01", periods=DAYS).repeat(per_day),
            "label": label.astype(int),
            "score": sigmoid(generator.normal(generator.uniform(1, 2.2) * label - 1.5)),
            "region": generator.choice(["north", "south", "west"], len(label)),
        }
    )
    days = dict(list(rows.groupby("date")))
    right = [f"{step(day.label, day.score, None):.{decimals}f}" for day in days.values()]
    shown, odd = list(right), generator.choice(DAYS, generator.integers(1, 5), replace=False)
    for index in odd:
        while shown[index] == right[index]:
            shown[index] = f"{wrong_value(list(days.values())[index], generator):.{decimals}f}"
    points = [{"value": value, "at": str(day.date())} for day, value in zip(days, shown, strict=True)]
    source = whichauc.audit(rows, {"monitor": points}, cross_check=False, resamples=100).sources[0]
    return {index for index, number in enumerate(source.numbers) if number.fits is False} == set(odd)


def main(rounds: int = 4, seed: int = 0) -> None:
    generator = np.random.default_rng(seed)
    warnings.simplefilter("ignore")
    print("| Rows and a slip | Cases | Both named | A wrong cause named |\n|---|---:|---:|---:|")
    for make in (files.orders, files.visits, files.clicks):
        found = [each for _ in range(rounds) for each in rules_with_slips(make(generator), generator)]
        right, wrong = np.mean(found, axis=0)
        print(f"| {make.__name__} | {len(found)} | {right:.0%} | {wrong:.0%} |", flush=True)
    print(f"\n| Rows a day, {5 * rounds} series a cell | 2 decimals | 3 decimals |\n|---:|---:|---:|")
    for per_day in (100, 300, 1000, 5000):
        marked = [
            np.mean([odd_points_are_marked(per_day, decimals, generator) for _ in range(5 * rounds)])
            for decimals in (2, 3)
        ]
        print(f"| {per_day:,} | {marked[0]:.0%} | {marked[1]:.0%} |", flush=True)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
