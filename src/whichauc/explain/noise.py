"""How far a value moves from one sample of rows to another, and how far numbers move together."""

import math
from collections.abc import Callable, Mapping, Sequence

import numpy as np

from whichauc.compute.areas import Rule
from whichauc.compute.arrays import Floats, ratio
from whichauc.compute.evaluate import evaluate
from whichauc.compute.evaluation import Evaluation
from whichauc.model.claim import Displayed
from whichauc.model.definition import Definition
from whichauc.model.metrics import AT_A_CUT

# Precision at the positives predicts how models' values move together to within about a fifth.
_CAUTION = 0.75
_NEAR_COPY = 0.05
_FEW_LISTS = 100


def standard_error(data: Evaluation, weighted: bool) -> float:
    """Of step average precision; 0 where it is undefined."""
    estimate = _from_influence if data.shape == "binary" else _binomial
    return data.remember(("standard error", weighted), lambda: estimate(data, weighted))


def _from_influence(data: Evaluation, weighted: bool) -> float:
    """The infinitesimal jackknife: each row's weight times how fast the value moves with it, squared."""
    tally = squares = data.tally(weighted)
    if not len(tally.hits):
        return 0.0
    if weighted and data.weights is not None:
        own = data.weights**2 if data.counts is None else data.weights**2 / data.counts
        # No weight that counts may vanish, or the cells would differ.
        squares = data.ranking_by(np.maximum(own, 1e-300 * (data.weights > 0))).tally()
    value, rising = float(Rule("step").area(tally)), slice(None, None, -1)
    variance = later_gain = later_loss = 0.0
    # A row changes the precision of its own cell and of every later one, so the sums run from the last.
    for part, squared in zip(tally.part(rising).blocks(), squares.part(rising).blocks(), strict=True):
        per_flag = ratio(part.hits, part.found + part.above + part.tied)
        own_loss = per_flag * part.precision
        gain, loss = later_gain + np.cumsum(per_flag - own_loss), later_loss + np.cumsum(own_loss)
        variance += (squared.hits * (part.precision - value + gain) ** 2).sum()
        # Summed by parts: the negatives down to a cell, times what it adds to the squared loss.
        variance += ((squared.above + squared.tied) * own_loss * (2 * loss - own_loss)).sum()
        later_gain, later_loss = gain[-1], loss[-1]
    return math.sqrt(max(variance, 0.0)) / float(tally.positives)


def _binomial(data: Evaluation, weighted: bool) -> float:
    value = evaluate(Definition(area="step", average="macro", weights=weighted), data)
    if value.placeholder:
        return 0.0
    mass = data.mass(weighted)
    kish = 1.0 if mass is None else _effective_share(mass)
    return math.sqrt(max(value.value * (1 - value.value), 0.0) / (data.positives * kish))


def _effective_share(weights: Floats) -> float:
    """Kish's effective size, as a share of the rows."""
    return float(weights.mean() ** 2 / (weights**2).mean())


def _divisor(metric: str, data: Evaluation) -> int:
    """About how many cases a metric is a share of."""
    name, _, k = metric.partition("@")
    size = data.positives
    if name == "accuracy":
        size = data.rows
    elif name in ("roc_auc", "gini"):
        size = min(size, data.labels.size - size)
    elif k and name != "recall":
        size = min(int(k) * max(len(data.fold_names), 1), data.rows if name == "precision" else size)
    return max(size, 1)


def error_of_share(metric: str, value: float, data: Evaluation) -> float:
    """The binomial standard error of any other metric, at this value."""
    scale = {"gini": 2.0, "lift": 1 / (data.prevalence(False) or 1.0)}.get(metric, 1.0)
    size, mass = float(_divisor(metric, data)), data.weights
    share = np.nan_to_num((value + (metric == "gini")) / scale, nan=0.5)
    if mass is not None and data.counts is None and mass.any():
        size *= _effective_share(mass)
    return scale * math.sqrt(max(share * (1 - share), 1 / (size + 2)) / size)


def grain(metric: str, shown: Displayed, data: Evaluation, is_paired: bool) -> float:
    """As wide a stretch as has the same chance as this very ratio, which other scores often give too."""
    if metric.startswith(("recall@", "map@")) and 0 < (lists := len(data.fold_names)) <= _FEW_LISTS:
        sixtieths = shown.value * 60 * lists  # as are the small fractions of which it is a mean
        if shown.unit and abs(sixtieths - round(sixtieths)) <= shown.unit * 30 * lists + 1e-9:
            return 1 / (3 * lists)
    is_ratio = metric in AT_A_CUT or (metric.startswith(("precision@", "recall@")))
    if not is_ratio or not shown.unit or data.weights is not None:
        return 0.0
    size, scale = _divisor(metric, data), 1 / (data.prevalence(False) or 1.0) if metric == "lift" else 1.0
    value, half = shown.value / scale, shown.unit / scale / 2 + 1e-12
    has_fixed_divisor = metric in ("recall", "accuracy") or "@" in metric
    if has_fixed_divisor and abs(round(value * size) / size - value) <= half:
        return 1 / size
    divisors = np.arange(1, min(3 * size, 20_000) + 1)
    fitting = divisors[np.abs(np.round(value * divisors) / divisors - value) <= half]
    if not len(fitting):
        return 0.0
    if has_fixed_divisor:
        return 1 / (int(fitting[0]) * size)
    # Few counts of flags are likely among few rows, so more of them have this divisor.
    alone = min(3 / math.sqrt(size), 15 / size) / int(fitting[0])
    # Beside a second metric the hits are known, and only the number of flags is free.
    return scale * max(alone, value**2 / (2 * size) * is_paired)


def noise_shares(
    selections: Mapping[int, Evaluation], overlap: Callable[[int, int], bool]
) -> dict[int, tuple[int, float]]:
    """For each number: the first number on the same rows, and the share of its noise that is its own.

    A near-copy of an earlier model adds nothing, so it stands alone, as a number that overlaps the rest.
    """
    return {
        index: (group[0], share) if share > _NEAR_COPY else (index, 1.0)
        for group in _on_same_rows(selections, overlap)
        for index, share in zip(group, _own_noise([selections[index] for index in group]), strict=True)
    }


def _on_same_rows(
    selections: Mapping[int, Evaluation], overlap: Callable[[int, int], bool]
) -> list[list[int]]:
    """The numbers, by index, in groups that cover the very same binary rows: one per model, as a rule."""
    groups: list[list[int]] = []
    for index, data in selections.items():
        comparable = data.shape == "binary" and data.detail == "rows" and data.positives > 1
        for group in groups if comparable else ():
            other = selections[group[0]]
            if np.array_equal(other.labels, data.labels) and overlap(group[0], index):
                group.append(index)
                break
        else:
            groups.append([index])
    return groups


def _own_noise(models: Sequence[Evaluation]) -> list[float]:
    """The share of each model's sampling noise that the models before it do not predict."""
    if all(each is models[0] for each in models):
        return [1.0] + [0.0] * (len(models) - 1)
    moves = np.column_stack([_precision_at_positives(data) for data in models])
    moves -= moves.mean(axis=0)
    sizes = np.linalg.norm(moves, axis=0)
    left = np.abs(np.diag(np.linalg.qr(moves / np.where(sizes > 1e-9, sizes, np.inf), mode="r")))
    shares = np.append(_CAUTION * left, np.zeros(len(models) - len(left)))
    return [1.0, *shares[1:].tolist()]


def _precision_at_positives(data: Evaluation) -> Floats:
    cell = np.searchsorted(data.ranking().keys()[0], data.scores[data.labels])
    return data.tally().precision[::-1][cell]
