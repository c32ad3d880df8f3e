"""Why matching two sets on a column would hide a real change. Each reason completes "since it ..."."""

from collections.abc import Sequence

import numpy as np

from whichauc import names
from whichauc.compute.arrays import Bools, Floats, Ints, ratio
from whichauc.compute.evaluation import Covariate, Evaluation
from whichauc.reconcile.sides import follows_an_outcome
from whichauc.text import words

_OCCASIONS = {
    "release",
    "deployment",
    "deploy",
    "build",
    "version",
    "endpoint",
    "month",
    "week",
    "quarter",
    "year",
}
# The spread, among the segments, of the change in their log odds of a positive.
_OTHER_LINK = 0.4


def why_an_outcome(
    pair: Sequence[Covariate], codes: Sequence[Ints], data: Sequence[Evaluation]
) -> str | None:
    name = pair[0].name
    if follows_an_outcome(name) and not pair[0].names or names.is_prediction(name):
        return "seems to be made from the scores or the labels"
    for own, each in zip(codes, data, strict=True):
        some = slice(None, None, len(own) // 50_000 + 1)
        if each.shape == "binary" and _is_cut_from(own[some], each.scores[some]):
            return "is made from the scores"
        if each.shape == "binary" and _gives_away(own[some], each.labels[some]):
            return "gives the labels away"
    return None


def why_no_mix(
    pair: Sequence[Covariate], codes: Sequence[Ints], data: Sequence[Evaluation], is_amount: bool
) -> str | None:
    """An amount may be one of the model's inputs, and a broken input looks like another mix of cases."""
    name, size = pair[0].name, max(int(own.max()) for own in codes) + 1
    shares = [np.bincount(own, minlength=size) / len(own) for own in codes]
    shared = [own[other > 0].sum() for own, other in (shares, shares[::-1])]
    if names.is_variant(name) or (words(name)[-1:] and words(name)[-1] in _OCCASIONS and min(shared) < 0.99):
        return "names a model, a release or a period"
    if max(shared) < 0.5 or min(shared) < (0.7 if is_amount else 0.05):
        return "has other values in each file"
    first, second = (0.0 if each.missing is None else each.missing.mean() for each in pair)
    if is_amount and second > 2 * first + 0.03:
        return f"is missing in {second:.0%} of the second file's rows, as a broken input would be"
    if is_amount and has_other_link(codes, data):
        return "goes with the labels in another way in each file, as a broken input would"
    return None


def has_other_link(codes: Sequence[Ints], data: Sequence[Evaluation]) -> bool:
    """Another mix leaves each segment's odds of a positive as they were, up to one factor for all."""
    if data[0].shape != "binary":
        return False
    size = max(int(own.max()) for own in codes) + 1
    counts = np.array(
        [
            np.bincount(each.labels * size + own, each.counts, 2 * size).reshape(2, size)
            for own, each in zip(codes, data, strict=True)
        ]
    )
    counts = counts[..., counts.sum(axis=1).min(axis=0) >= 20] + 0.5
    if counts.shape[-1] < 2:
        return False
    changes, weights = (
        np.diff(np.diff(np.log(counts), axis=1), axis=0).ravel(),
        1 / (1 / counts).sum(axis=(0, 1)),
    )
    spread, freedom = weights @ (changes - np.average(changes, weights=weights)) ** 2, len(weights) - 1
    return bool(
        spread > freedom + 5 * np.sqrt(2 * freedom) + 6 and spread - freedom > _OTHER_LINK**2 * weights.sum()
    )


def _is_cut_from(codes: Ints, scores: Floats) -> bool:
    """Whether cutting the scores at some thresholds gives nearly every row's segment."""
    sizes = np.bincount(codes)
    by_score = np.argsort(ratio(np.bincount(codes, scores), sizes))
    wrong = np.mean(np.repeat(by_score, sizes[by_score]) != codes[np.argsort(scores)])
    return bool(wrong < 0.15 * (1 - np.square(sizes / len(codes)).sum()))


def _gives_away(codes: Ints, labels: Bools) -> bool:
    sizes = np.bincount(codes)
    shares = ratio(np.bincount(codes, labels), sizes)
    return bool(sizes @ (shares * (1 - shares)) < 0.2 * len(labels) * labels.var())
