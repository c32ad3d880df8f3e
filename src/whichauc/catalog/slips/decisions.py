"""Slips in a metric at one cut, or at the top of each list."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from whichauc.catalog.slips.base import SELDOM, Absent, Code, Slip, Variant, column
from whichauc.compute.confusion import decided
from whichauc.compute.evaluate import Measure, by_part, evaluate
from whichauc.compute.evaluation import Evaluation, with_scores
from whichauc.model.definition import Definition

_MOST_ABSENT = 10


def _on_decisions(alter: Callable[[Evaluation], Evaluation]) -> Measure:
    def measure(definition: Definition, data: Evaluation) -> float:
        at_half, hard = decided(definition, data)
        return evaluate(at_half, hard.remember(alter, lambda: alter(hard))).value

    return measure


def _swap(hard: Evaluation) -> Evaluation:
    return replace(hard, labels=hard.scores > 0, scores=hard.labels * 1.0)


def _flip(hard: Evaluation) -> Evaluation:
    return replace(hard, labels=~hard.labels, scores=1 - hard.scores)


def _swapped(_: Evaluation) -> Iterator[Variant]:
    code = Code("y, predicted = predicted, y")
    yield Variant("", "labels and predictions swapped", measure=_on_decisions(_swap), code=code)


def _other_class(_: Evaluation) -> Iterator[Variant]:
    code = Code("y, predicted = ~y, ~predicted")
    yield Variant("", "the other class taken as positive", measure=_on_decisions(_flip), code=code)


def _other_predictions(data: Evaluation) -> Iterator[Variant]:
    def rows(name: str, data: Evaluation) -> Evaluation:
        if (flags := column(data, name).as_labels) is None:
            raise Absent
        return with_scores(data, flags * 1.0)

    change = partial(Definition.but, threshold=0.5, strict=False)
    for other in data.others():
        if other.as_labels is not None:
            code = Code("predicted = {column}", column=other.name, holds="labels")
            phrase = f"the predictions in column '{other.name}'"
            yield Variant(f"column={other.name}", phrase, partial(rows, other.name), change, code=code)


def _with_absent(absent: int, definition: Definition, data: Evaluation) -> float:
    values = [each.value for each in by_part(definition, data) if not each.placeholder]
    return sum(values) / (len(values) + absent)


def _absent_classes(data: Evaluation) -> Iterator[Variant]:
    for absent in range(1, _MOST_ABSENT + 1) if data.shape == "multiclass" else ():
        phrase = f"{absent} {'class' if absent == 1 else 'classes'} without rows counted as 0"
        yield Variant(
            str(absent), phrase, measure=partial(_with_absent, absent), prior=max(1 / absent, SELDOM)
        )


def _of_class(index: int, definition: Definition, data: Evaluation) -> float:
    return by_part(definition, data)[index].value


def _one_class(data: Evaluation) -> Iterator[Variant]:
    for index, name in enumerate(data.classes[:50]):
        yield Variant(f"class={name}", f"only the class '{name}'", measure=partial(_of_class, index))


def _with_hits(definition: Definition, data: Evaluation) -> float:
    values = [each.value for each in by_part(definition, data) if each.value > 0]
    return float(np.mean(values)) if values else np.nan


def _lists_with_hits(_: Evaluation) -> Iterator[Variant]:
    yield Variant("", "lists without a hit left out of the mean", measure=_with_hits)


def _is_macro(definition: Definition) -> bool:
    return (definition.average, definition.folds) == ("macro", "pooled")


AT_A_CUT = (
    Slip("swapped-arguments", _swapped, binary_only=False),
    Slip("other-class", _other_class, lambda definition: definition.average == "binary"),
    Slip("other-predictions", _other_predictions, needs="rows"),
    Slip("absent-classes", _absent_classes, _is_macro, binary_only=False),
    Slip("one-class", _one_class, _is_macro, binary_only=False),
)
AT_K = (
    Slip("lists-with-hits", _lists_with_hits, lambda definition: definition.folds == "mean", needs="rows"),
)
