"""Slips about what was passed as the labels and the scores."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from whichauc.catalog.slips.base import Absent, Code, Slip, Variant, column, is_plain
from whichauc.compute.arrays import Bools, Floats
from whichauc.compute.evaluation import Evaluation, with_scores
from whichauc.compute.preparation import PLAIN
from whichauc.model.definition import Definition

Predict = Callable[[Evaluation], Bools]


def predictions(data: Evaluation) -> Iterator[tuple[str, str, Predict, Code]]:
    """Each source of hard predictions: its key, its words, and the code that sets `predicted`."""
    if data.shape == "multiclass":
        code = Code("predicted = s.argmax(axis=1)[:, None] == np.arange(s.shape[1])")
        yield (
            "top",
            "the top class",
            lambda d: d.scores.argmax(axis=1)[:, None] == range(len(d.classes)),
            code,
        )
        return
    for cut in (0.5,) if data.is_probability else (0, 0.5):  # predict() cuts margins at 0
        for ending, exceeds, sign in (("", np.greater, ">"), (", inclusive", np.greater_equal, ">=")):
            code = Code(f"predicted = s {sign} {-cut if data.negated else cut}")
            yield f"{sign}{cut}", f"cut at {cut}{ending}", partial(_beyond, exceeds, cut), code
    if data.shape == "binary":
        for other in data.others():
            if other.as_labels is not None:
                code = Code("predicted = {column}", column=other.name, holds="labels")
                yield (
                    f"column={other.name}",
                    f"column '{other.name}'",
                    partial(_from_column, other.name),
                    code,
                )


def _beyond(exceeds: np.ufunc, cut: float, data: Evaluation) -> Bools:
    flagged: Bools = exceeds(data.scores, data.signed(cut))
    return flagged


def _from_column(name: str, data: Evaluation) -> Bools:
    labels = column(data, name).as_labels
    if labels is None:
        raise Absent
    return labels


def _hard(data: Evaluation) -> Iterator[Variant]:
    def rows(predict: Predict, data: Evaluation) -> Evaluation:
        return with_scores(data, predict(data).astype(np.float64))

    for key, origin, predict, code in predictions(data):
        passed = replace(code, lines=f"{code.lines}\ns = predicted.astype(float)")
        yield Variant(
            key, f"hard predictions passed as scores ({origin})", partial(rows, predict), code=passed
        )


def _swapped(data: Evaluation) -> Iterator[Variant]:
    def rows(predict: Predict, data: Evaluation) -> Evaluation:
        return with_scores(data, data.labels.astype(np.float64), labels=predict(data))

    for key, origin, predict, code in predictions(data):
        swapped = replace(code, lines=f"{code.lines}\ny, s = predicted, y.astype(float)")
        yield Variant(key, f"labels and predictions swapped ({origin})", partial(rows, predict), code=swapped)


def _opposite(data: Evaluation) -> Floats:
    """The other class's scores."""
    return 1 - data.scores if data.is_probability and not data.negated else -data.scores


def _both_in_code(data: Evaluation) -> tuple[str, str]:
    """The other class's scores and the positive class's, as `_opposite` and `shift` give them."""
    return "1 - s" if data.is_probability and not data.negated else "-s", "1 + s" if data.shift else "s"


def _flipped(data: Evaluation) -> Evaluation:
    def flipped() -> Evaluation:
        return with_scores(data, _opposite(data), labels=~data.labels)

    # Two slips share its sorted scores. With folds it also holds their tallies, which are too large to keep.
    return data.remember("flipped", flipped) if data.folds is None else flipped()


def _other_class(data: Evaluation) -> Iterator[Variant]:
    phrase = "the other class taken as positive"
    yield Variant(
        "own-scores",
        f"{phrase}, with its own scores",
        _flipped,
        code=Code(f"y, s = ~y, {_both_in_code(data)[0]}"),
    )
    yield Variant(
        "same-scores",
        f"{phrase}, with the scores unchanged",
        lambda d: replace(d, labels=~d.labels),
        code=Code("y = ~y"),
    )


def _reversed(data: Evaluation) -> Iterator[Variant]:
    def rows(data: Evaluation) -> Evaluation:
        if data.detail == "cells":  # the cells' edges suit no preparation of the reversed scores
            return replace(data, scores=-data.scores, exact_for=frozenset({PLAIN}), distinct=None)
        return with_scores(data, _opposite(data))

    yield Variant("", "score direction reversed", rows, code=Code(f"s = {_both_in_code(data)[0]}"))


def _confidence(data: Evaluation) -> Iterator[Variant]:
    if data.is_probability:
        phrase = "confidence in the predicted class used as the score"
        code = Code("s = np.maximum({}, {})".format(*_both_in_code(data)))
        yield Variant(
            "", phrase, lambda d: with_scores(d, np.maximum(d.scores + d.shift, _opposite(d))), code=code
        )


def _both_classes(data: Evaluation) -> Iterator[Variant]:
    def pooled(data: Evaluation) -> Evaluation:
        labels = np.column_stack([~data.labels, data.labels])
        scores = np.column_stack([_opposite(data), data.scores + data.shift])
        return with_scores(data, scores, labels=labels, shape="multilabel", classes=("negative", "positive"))

    def by_class(data: Evaluation) -> Evaluation:
        both = pooled(data)
        both.memo.update({("class", 0): _flipped(data), ("class", 1): data})  # both are already sorted
        return both

    code = Code("y, s = np.column_stack([~y, y]), np.column_stack([{}, {}])".format(*_both_in_code(data)))
    for average, words, rows, prior in (
        ("macro", "averaged", by_class, 1.0),
        ("support", "averaged by support", by_class, 1.0),
        ("micro", "pooled", pooled, 0.3),
    ):
        change = partial(Definition.but, average=average)
        yield Variant(average, f"both classes {words}", rows, change, prior=prior, code=code)


def _balanced(_: Evaluation) -> Iterator[Variant]:
    def rows(data: Evaluation) -> Evaluation:
        share = data.prevalence(False)
        weights = np.where(data.labels, 0.5 / (share or 1), 0.5 / (1 - share or 1))
        return data.weighted_by(weights if data.counts is None else weights * data.counts)

    code = Code("w = compute_sample_weight('balanced', y)")
    yield Variant("", "classes balanced by weights", rows, partial(Definition.but, weights=True), code=code)


def _doubled_positives(_: Evaluation) -> Iterator[Variant]:
    def rows(data: Evaluation) -> Evaluation:
        return data.take(np.append(np.arange(len(data.labels)), np.flatnonzero(data.labels)))

    code = Code("part = np.append(np.arange(len(y)), np.flatnonzero(y))", "{part}")
    yield Variant("", "every positive counted twice", rows, code=code)


def _class_order(data: Evaluation) -> Iterator[Variant]:
    if data.shape != "binary":
        order = np.argsort(data.classes, kind="stable")
        phrase = "score columns paired with the classes in alphabetical order"
        yield Variant(
            "",
            phrase,
            lambda d: replace(d, labels=d.labels[:, order]),
            code=Code(f"y = y[:, {order.tolist()}]"),
        )


def _one_class(data: Evaluation) -> Iterator[Variant]:
    for index, name in enumerate(data.classes[:50]):
        rows = partial(Evaluation.one_class, index=index)
        code = Code(f"y, s = y[:, {index}], s[:, {index}]")
        yield Variant(
            f"class={name}",
            f"only the class '{name}'",
            rows,
            partial(Definition.but, average="binary"),
            code=code,
        )


SLIPS = (
    Slip("hard-predictions", _hard, binary_only=False),
    Slip("swapped-arguments", _swapped),
    Slip("other-class", _other_class, needs="scores", is_slow=True),
    Slip("reversed-scores", _reversed),
    Slip("confidence", _confidence, needs="scores"),
    Slip("both-classes", _both_classes, needs="scores", is_slow=True),
    Slip("balanced-classes", _balanced, applies=lambda definition: not definition.weights),
    Slip("doubled-positives", _doubled_positives, applies=is_plain),
    Slip("class-order", _class_order, binary_only=False),
    Slip(
        "one-class", _one_class, applies=lambda definition: definition.average == "macro", binary_only=False
    ),
)
