"""The definitions worth trying for a metric other than PR AUC, with priors on any common scale."""

import math
from collections.abc import Iterator, Mapping

import numpy as np

from whichauc.catalog.areas import BY_NAME, of_metric, usual_threshold
from whichauc.catalog.libraries import calls
from whichauc.compute.arrays import Bools, Floats
from whichauc.compute.confusion import Confusion, shortest_cut
from whichauc.compute.evaluation import Evaluation
from whichauc.explain.entries import Entry
from whichauc.model.definition import Definition

# Each column of predicted classes, by its name.
Decisions = Mapping[str, Bools]

_USUAL = 35.0
# By what a threshold is a multiple of, in hundredths of the scores' scale.
_ROUND = {10: 4.0, 25: 2.0, 5: 1.0, 1: 0.12}
_AVERAGES = {
    "binary": {"binary": 1.0, "macro": 0.15, "support": 0.15, "micro": 0.03},
    "multiclass": {"macro": 1.0, "support": 0.7, "micro": 0.5},
    "multilabel": {"macro": 1.0, "micro": 1.0, "support": 0.5, "samples": 0.4},
}
_DIVISORS: dict[str, dict[str | None, float]] = {
    "step": {"lesser": 1.0, "positives": 0.7, "hits": 0.5, "k": 0.2},
    "precision": {None: 1.0, "rows": 0.4, "lesser": 0.1},
    "recall": {None: 1.0, "lesser": 0.2},
}
_GRIDS: dict[str, tuple[float, dict[str, object]]] = {
    "as in Keras": (8, {"points": "grid", "bins": 200, "dtype": "float32", "result": "float32"}),
    "as in Spark": (4, {"points": "partitioned", "bins": 1000}),
    "as in TorchMetrics": (
        1,
        {"points": "inclusive-grid", "bins": 100, "dtype": "float32", "result": "float32"},
    ),
}


def metric_entries(
    agreed: Definition, data: Evaluation, decisions: Decisions, is_open: bool
) -> Iterator[Entry]:
    """With `is_open`, nothing says which metric of the predicted classes is meant."""
    plain = agreed.but(weights=False, folds="pooled")
    if agreed.top_k:
        yield from _at_k(plain)
    elif agreed.is_roc:
        yield from _of_roc(plain.area, data)
    elif is_open:
        yield Entry(of_metric("accuracy", data), 3.0, True, True, True, remark="which is also micro F1")
        for area, share in {"f1": 1.0, "recall": 0.4, "precision": 0.4}.items():
            for average in ("macro", "support"):
                is_mirror = (area, average) == ("precision", "macro")
                remark = "which is also recall with its arguments swapped" if is_mirror else ""
                yield Entry(plain.but(area=area, average=average), share, True, True, True, remark=remark)
    else:
        yield from _at_a_cut(plain, data, decisions)


def _at_k(plain: Definition) -> Iterator[Entry]:
    for divisor, share in _DIVISORS[plain.area].items():
        for empty, no_positives in (("count", 0), ("skip", None)):
            definition = plain.but(divisor=divisor, empty=empty, no_positives=no_positives)
            yield Entry(definition, share, share == 1, True, True)


def _of_roc(area: str, data: Evaluation) -> Iterator[Entry]:
    averages = ("binary",) if data.shape == "binary" else ("macro", "support", "micro")
    for average in averages:
        usual = BY_NAME["roc"].definition.but(area=area, average=average)
        yield Entry(usual, 20, True, True, True)
        yield Entry(usual.but(dtype="float32", result="float32"), 3, common=True)
        for remark, (prior, settings) in _GRIDS.items():
            yield Entry(usual.but(**settings), prior, common=True, main=True, remark=remark)
            if not data.is_probability and "grid" in str(settings["points"]):
                yield Entry(usual.but(**settings, squash="sigmoid"), prior, common=True, remark=remark)
        # A number may be under the wrong heading.
        yield Entry(usual.but(area="roc" if area == "gini" else "gini"), 0.3)
        yield Entry(Definition(area="step").but(average=average), 0.5)
    for call in calls():
        if call.definition.area == "roc" and data.shape in call.shapes:
            own = [call] if area == "roc" else []
            yield Entry(call.definition.but(area=area), 8 * call.prior, common=call.is_default, calls=own)


def _at_a_cut(plain: Definition, data: Evaluation, decisions: Decisions) -> Iterator[Entry]:
    likely = list(_likely_thresholds(plain, data, decisions))
    for average, share in _AVERAGES[data.shape].items():
        is_agreed = average == plain.average
        if plain.area in ("accuracy", "lift") and average == "support" and data.shape != "multilabel":
            continue
        averaged = plain.but(
            average=average, empty="count" if data.shape == "multilabel" else "skip", zero_division="0"
        )
        for threshold, remark in likely:
            for definition, part in _with_ties(averaged, threshold, data, 0.5):
                prior = _USUAL * part * (max(share, 1.5) if is_agreed else share)
                yield Entry(definition, prior, is_agreed, True, True, remark=remark)
                if average != "binary":
                    yield Entry(
                        definition.but(empty="count" if definition.empty == "skip" else "skip"), prior / 8
                    )
                    yield Entry(definition.but(zero_division="1"), prior / 10)
                    yield Entry(definition.but(zero_division="1", empty="count"), prior / 80)
                    yield Entry(definition.but(zero_division="skip", empty="skip"), prior / 20)
    if data.shape == "multiclass" and data.is_probability and plain.area in ("precision", "recall"):
        yield Entry(plain.but(average="micro", threshold=0.5, strict=True), 8, remark="as in Keras")
    if data.shape != "multiclass" and data.detail != "cells" and len(np.unique(data.scores[:5000])) > 2:
        for threshold, prior, remark in (*_round_thresholds(data), *_chosen_thresholds(plain, data)):
            for definition, part in _with_ties(plain, threshold, data, 0.35):
                yield Entry(definition, prior * part, remark=remark)
                if data.shape == "multilabel":
                    yield from (
                        Entry(definition.but(average=each), prior * part / 2) for each in ("macro", "micro")
                    )


def _with_ties(
    plain: Definition, threshold: float | None, data: Evaluation, strict: float
) -> list[tuple[Definition, float]]:
    """> differs from >= only where a score equals the threshold."""
    definition = plain.but(threshold=threshold, strict=False)
    if threshold is None:
        return [(definition, 1.0)]
    ordered, cut = (data.remember("sorted scores", lambda: _sorted_scores(data)), data.signed(threshold))
    if not any(np.searchsorted(each, cut) < np.searchsorted(each, cut, "right") for each in ordered):
        return [(definition, 1.0)]
    return [(definition, 1 - strict), (definition.but(strict=True), strict * 0.99)]


def _sorted_scores(data: Evaluation) -> list[Floats]:
    if data.shape != "binary":
        return [np.sort(data.scores, axis=None)]
    return [data.ranking().positive.scores, data.ranking().negative.scores]


def _likely_thresholds(
    plain: Definition, data: Evaluation, decisions: Decisions
) -> Iterator[tuple[float | None, str]]:
    usual = usual_threshold(data)
    is_predicts = usual is not None and (data.is_probability or usual == 0)
    yield usual, "as predict() gives" if is_predicts else ""
    if plain.threshold != usual:
        yield plain.threshold, ""
    for name, flags in decisions.items():
        if (
            flags.any()
            and not flags.all()
            and (low := data.scores[flags].min()) > (below := data.scores[~flags].max())
        ):
            cut = data.signed(usual or 0.0)
            if not below <= cut <= low:
                yield data.signed(shortest_cut(low, below)), f"as in column '{name}'"


def _round_thresholds(data: Evaluation) -> Iterator[tuple[float, float, str]]:
    some = data.scores.ravel()[:: data.scores.size // 10_000 + 1] * (-1 if data.negated else 1)
    low, high = (0.0, 1.0) if data.is_probability else np.quantile(some, [0.001, 0.999]).tolist()
    if high <= low:
        return
    exponent = math.ceil(math.log10(high - low)) - 2
    for step in range(math.floor(low / 10.0**exponent) + 1, math.ceil(high / 10.0**exponent)):
        prior = next(prior for multiple, prior in _ROUND.items() if step % multiple == 0)
        yield float(f"{step}e{exponent}"), prior, ""
    if data.is_probability:
        yield from ((threshold, 0.2, "") for threshold in (0.001, 0.005, 0.995, 0.999))
        yield 1 / (1 + math.exp(-0.5)), 0.5, "as when logits are cut at 0.5"
    else:
        yield 0.5, 8.0, ""


def _chosen_thresholds(plain: Definition, data: Evaluation) -> Iterator[tuple[float, float, str]]:
    if data.shape != "binary" or not data.positives:
        return
    ranking = data.ranking()
    own = np.unique(ranking.positive.scores)
    lowest = [(own[Confusion.at(ranking, own).metric("f1").argmax()], 6.0, "which gives the best F1")]
    tops = {f"{share:.0%}": int(share * data.rows) for share in (0.01, 0.05, 0.1, 0.2)}
    tops |= {f"{count:,} rows": count for count in (10, 20, 50, 100, 200, 500, 1000)}
    levels = ranking.levels
    flags = Confusion.at(ranking, levels[: max(tops.values()) + 1])
    for name, count in tops.items():
        if 0 < count < data.rows:
            prior = 0.4 if "rows" in name else 25.0 if (plain.area, name) == ("lift", "10%") else 1.0
            lowest.append(
                (levels[np.searchsorted(flags.tp + flags.fp, count)], prior, f"which flags the top {name}")
            )
    for level, prior, remark in lowest:
        place = len(levels) - np.searchsorted(levels[::-1], level)
        below = levels[place] if place < len(levels) else -math.inf
        yield data.signed(shortest_cut(float(level), float(below))), prior, remark
