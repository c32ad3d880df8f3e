"""Functions as people write them, each with what it is."""

import numpy as np
import pandas as pd


def curve(y, s):
    """Recall and precision at each distinct score, strictest first."""
    order = np.argsort(-s)
    ends = np.append(np.flatnonzero(np.diff(s[order])), len(y) - 1)
    hits = np.cumsum(y[order])[ends]
    return hits / hits[-1], hits / (ends + 1)


def step(y, s):
    recall, precision = curve(y, s)
    return np.diff(recall, prepend=0) @ precision


def by_row(y, s, kind="stable", offset=1):
    y = y[np.argsort(-s, kind=kind)]
    return (y * np.cumsum(y) / (np.arange(len(y)) + offset)).sum() / y.sum()


def at_thresholds(y, s, thresholds, strict=False, empty=1.0):
    flagged = [s > cut if strict else s >= cut for cut in np.sort(thresholds)[::-1]]
    recall = np.array([y[each].sum() / y.sum() for each in flagged])
    return recall, np.array([y[each].mean() if each.any() else empty for each in flagged])


def stairs(recall, precision):
    return np.diff(recall, prepend=0) @ precision


def lines(recall, precision):
    return np.trapezoid(precision, recall)


def from_one(y, s):
    recall, precision = curve(y, s)
    return np.append(0, recall), np.append(1, precision)


def at_k(y, s, k):
    top = y[np.argsort(-s, kind="stable")][:k]
    return (top * np.cumsum(top) / np.arange(1, len(top) + 1)).sum() / y.sum()


def sorted_pairs(labels, scores):
    ranked = np.array([label for _, label in sorted(zip(scores, labels, strict=True), reverse=True)])
    return by_row(ranked, -np.arange(len(ranked)))


def pandas_ranks(y, s):
    scores = pd.Series(s)
    return (scores[y == 1].rank(ascending=False) / scores.rank(ascending=False)[y == 1]).mean()


def with_lists(predictions, targets):
    if not targets:
        return None
    levels = {}
    for score, label in zip(predictions, targets, strict=True):
        levels.setdefault(score, [0, 0])[label == 1] += 1
    area = hits = rows = 0
    for _, (negatives, positives) in sorted(levels.items(), reverse=True):
        hits, rows = hits + positives, rows + positives + negatives
        area += positives * hits / (rows + 1e-9)
    return area / hits


def on_a_frame(frame):
    return step(frame["churned_label"].to_numpy(), frame["churn_probability"].to_numpy())


def guarded(y, s):
    if s.min() < 0 or s.max() > 1:
        raise ValueError("expected probabilities")
    return step(y, s)


RIGHT = {
    "arrays": step,
    "lists, scores first": with_lists,
    "keywords only": lambda *, probs, truth: step(truth, probs),
    "no telling names, scores first": lambda a, b: step(b, a),
    "series": lambda y, s: step(y.to_numpy(), s.to_numpy()),
    "a frame": on_a_frame,
    "a float32 array": lambda y, s: np.array([step(y, s)], dtype=np.float32),
    "two decimals": lambda y, s: round(step(y, s), 2),
    "a percentage": lambda y, s: round(100 * step(y, s), 1),
    "probabilities only": guarded,
}

# The start of the definition's signature, with the kind of slip and part of its phrase.
FAULTY = {
    "argsort with cumsum": (by_row, "step(points=rows,ties=file-order", None, ""),
    "argsort reversed": (
        lambda y, s: by_row(y[::-1], s[::-1]),
        "step(points=rows,ties=reverse-order",
        None,
        "",
    ),
    "unstable argsort": (lambda y, s: by_row(y, s, "heapsort"), "step(points=rows,ties=any", None, ""),
    "sorted pairs": (sorted_pairs, "step(points=rows", "ties-by-label", ""),
    "pandas ranks": (pandas_ranks, "step", "rank", "mean rank"),
    "off by one row": (lambda y, s: by_row(y, s, offset=2), "step(points=rows", "off-by-one", "too many"),
    "off by one point": (
        lambda y, s: np.diff(from_one(y, s)[0]) @ from_one(y, s)[1][:-1],
        "step(points=scores",
        "off-by-one",
        "before it",
    ),
    "trapezoid": (lambda y, s: round(lines(*from_one(y, s)), 3), "trapezoid(start=one", None, ""),
    "np.interp": (
        lambda y, s: np.interp(np.linspace(0, 1, 101), *from_one(y, s)).mean(),
        "trapezoid",
        "interpolated",
        " 101 ",
    ),
    "np.interp, trapezoids": (
        lambda y, s: np.trapezoid(np.interp(np.linspace(0, 1, 73), *curve(y, s)), dx=1 / 72),
        "trapezoid",
        "interpolated",
        " 73 ",
    ),
    "fixed thresholds": (
        lambda y, s: stairs(*at_thresholds(y, s, np.linspace(0, 1, 37))),
        "step",
        "threshold-grid",
        "37 ",
    ),
    "fixed thresholds, trapezoids": (
        lambda y, s: lines(*at_thresholds(y, s, np.arange(0, 1, 0.01), strict=True, empty=0)),
        "trapezoid",
        "threshold-grid",
        "100 ",
    ),
    "quantile thresholds": (
        lambda y, s: stairs(*at_thresholds(y, s, np.quantile(s, np.linspace(0, 1, 50)))),
        "step",
        "quantile-thresholds",
        " 50 ",
    ),
    "percentiles, trapezoids": (
        lambda y, s: lines(*at_thresholds(y, s, np.percentile(s, range(101)))),
        "trapezoid(start=none",
        "quantile-thresholds",
        " 101 ",
    ),
    "thresholds over the range": (
        lambda y, s: stairs(*at_thresholds(y, s, np.linspace(s.min(), s.max(), 100))),
        "step",
        "threshold-grid",
        "100 even",
    ),
    "clipping": (lambda y, s: step(y, np.clip(s, 0.01, 0.99)), "step", "clipped-scores", "0.01 and 0.99"),
    "clipping to 0 and 1": (lambda y, s: step(y, np.clip(s, 0, 1)), "step", "clipped-scores", "0 and 1"),
    "clipping for a log": (
        lambda y, s: step(y, np.clip(s, 1e-7, 1 - 1e-7)),
        "step",
        "clipped-scores",
        "1e-07",
    ),
    "row cap": (lambda y, s: step(y[:100_000], s[:100_000]), "step", "row-cap", "first 100,000 "),
    "odd row cap, rounded": (
        lambda y, s: round(step(y[-4321:], s[-4321:]), 4),
        "step",
        "row-cap",
        "last 4,321 ",
    ),
    "top-k": (lambda y, s: at_k(y, s, 730), "step(points=rows", "top-k", " 730 "),
    "small top-k": (lambda y, s: at_k(y, s, 10), "step(points=rows", "top-k", " 10 "),
    "float32": (lambda y, s: step(y, s.astype(np.float32)), "step(points=scores,dtype=float32", None, ""),
    "rounded scores": (lambda y, s: step(y, s.round(6)), "step", "rounded-scores", "6 decimals"),
    "hard predictions": (lambda y, s: step(y, 1.0 * (s > 0.5)), "step", "hard-predictions", ""),
    "truncated": (lambda y, s: np.floor(step(y, s) * 1000) / 1000, "step", "truncated-display", ""),
}


def _jittered(y, s):
    return step(y, s + np.random.default_rng().normal(0, 1e-3, len(s)))


# Close to something that has a name, but not it.
NAMELESS = {
    "a constant": lambda y, s: 0.5,
    "always zero": lambda y, s: 0,
    "nearly step": lambda y, s: step(y, s) * 0.9999,
    "between two": lambda y, s: (step(y, s) + lines(*from_one(y, s))) / 2,
    "between the tie orders": lambda y, s: (by_row(y, s) + by_row(y[::-1], s[::-1])) / 2,
    "above chance": lambda y, s: (step(y, s) - y.mean()) / (1 - y.mean()),
    "an uneven clip": lambda y, s: step(y, np.clip(s, 0.0103, 0.99)),
    "uneven thresholds": lambda y, s: stairs(*at_thresholds(y, s, np.linspace(0, 1, 101) ** 1.1)),
    "two slips": lambda y, s: step(y[:5000], s[:5000].round(2)),
    "another rule for large data": lambda y, s: step(y, s.round(2) if len(y) > 50_000 else s),
    "every other row of large data": lambda y, s: step(
        y[:: len(y) // 20_000 + 1], s[:: len(y) // 20_000 + 1]
    ),
    "random": _jittered,
}
