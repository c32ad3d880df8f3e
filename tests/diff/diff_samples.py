"""Two exports to plant differences in, and the effects worked out with pandas and scikit-learn alone."""

from itertools import permutations

import numpy as np
import pandas as pd
from sklearn.metrics import average_precision_score

import whichauc


def orders(rows=3000, seed=0):
    random = np.random.default_rng(seed)
    risk = random.normal(-2.5, 1.6, rows)
    return pd.DataFrame(
        {
            "order_id": 5_000_000 + random.permutation(2 * rows)[:rows],
            "day": pd.Timestamp("2026-05-01") + pd.to_timedelta(random.integers(0, 30, rows), "D"),
            "shop": random.choice(["north", "south", "east", "west"], rows),
            "amount": random.lognormal(4, 1, rows).round(2),
            "label": (random.random(rows) < 1 / (1 + np.exp(-risk))).astype(int),
            "score": 1 / (1 + np.exp(-risk)),
        }
    )


def where(frame, rows, **values):
    return frame.assign(**{name: frame[name].mask(rows, value) for name, value in values.items()})


def four_differences(first):
    second = first[first["score"] <= 0.6]
    second = where(second, second["day"] >= "2026-05-25", label=0)
    second = where(second, second["shop"] == "east", score=second["score"] * 0.3)
    return pd.concat([second, second.sample(80, random_state=0)]).sample(frac=1, random_state=0)


def steps(first, second, **options):
    result = whichauc.diff(first, second, **{"key": "order_id", **options})
    total = sum(step.effect for step in result.steps)
    assert abs(total - (result.second.value - result.first.value)) < 1e-12
    return {step.kind: step for step in result.steps}


def counts(first, second, **options):
    return {kind: step.rows for kind, step in steps(first, second, **options).items()}


def average_precision(frame):
    return average_precision_score(frame["label"], frame["score"], sample_weight=frame.get("weight"))


def mean_over_orders(first, moves, measure=average_precision):
    """Each move's mean effect. `moves` are applied in their own order, whichever came first."""
    values = {}

    def value(applied):
        if (key := frozenset(applied)) not in values:
            frame = first
            for kind in filter(key.__contains__, moves):
                frame = moves[kind](frame)
            values[key] = measure(frame)
        return values[key]

    every = list(permutations(moves))
    return {
        kind: np.mean([value(one[: one.index(kind) + 1]) - value(one[: one.index(kind)]) for one in every])
        for kind in moves
    }
