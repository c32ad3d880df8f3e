"""Slips in which groups of rows, such as folds, queries or days, were treated one by one."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from whichauc.catalog.slips.base import SELDOM, Absent, Code, Slip, Variant, column, is_plain, is_plain_step
from whichauc.catalog.slips.columns import limited
from whichauc.compute.areas import Rule
from whichauc.compute.arrays import Ints, places_in_runs, ratio
from whichauc.compute.evaluation import Evaluation
from whichauc.compute.tally import tally_by_group
from whichauc.model.definition import Definition
from whichauc.names import hints_at

_MOST_GROUPS = 2000
_TOP = {10: 1.0, 5: 0.7, 20: 0.5, 3: 0.3, 12: SELDOM, 50: 0.3, 100: 0.5}
_HITS, _SOME_HITS = "the hits among them", "the hits among them, skipping groups without any"
_POSITIVES = "all its positives"
_DIVISORS = {
    "hits": _HITS,
    "some-hits": _SOME_HITS,
    "positives": _POSITIVES,
    "most": "the most hits that it could have",
}
_STRETCHED = """\
groups = pd.Series(s).groupby({column}.to_numpy())
low, high = groups.transform('min').to_numpy(), groups.transform('max').to_numpy()
s = (s - low) / np.where(high > low, high - low, 1)"""
# Each row's group, from 0.
Grouping = Callable[[Evaluation], Ints]


def _codes(name: str, data: Evaluation) -> Ints:
    codes = column(data, name).codes
    assert codes is not None
    return codes


def _named_folds(data: Evaluation) -> Ints:
    assert data.folds is not None
    return data.folds


def _unnamed(data: Evaluation) -> Iterator[tuple[str, str, Grouping, float]]:
    """Neither ids, which have about a value per row, nor measurements, which have fractions."""
    for other in data.others():
        if other.codes is None or other.times is not None:
            continue
        are_few = 0 < other.codes.max() < min(len(data.labels) / 2, _MOST_GROUPS)
        if are_few and (other.numbers is None or not (other.numbers > np.floor(other.numbers)).any()):
            prior = 1.0 if hints_at("fold", other.name) else SELDOM
            yield f"column '{other.name}'", other.name, partial(_codes, other.name), prior


def _any_groups(data: Evaluation) -> Iterator[tuple[str, str | None, Grouping, float]]:
    """In words, by the column's name, and by row; with a prior."""
    if data.folds is not None:
        yield "the fold column", None, _named_folds, 1.0
    yield from _unnamed(data)


def _as_folds(grouping: Grouping, data: Evaluation) -> Evaluation:
    codes = grouping(data)
    with_positives = np.bincount(codes.compress(data.labels.reshape(len(codes), -1).any(axis=1)))
    if np.count_nonzero(with_positives) < 2:
        raise Absent  # a mean over one group is no mean
    return replace(data, folds=codes, fold_names=tuple(map(str, range(codes.max() + 1))))


def _key(column: str | None) -> str:
    return "fold" if column is None else f"column={column}"


def _means(key: str, phrase: str, grouping: Grouping, prior: float, code: Code) -> Iterator[Variant]:
    rows = partial(_as_folds, grouping)
    yield Variant(key, phrase, rows, partial(Definition.but, folds="mean"), prior=prior, code=code)
    by_size = partial(Definition.but, folds="by-size")
    yield Variant(f"by-size,{key}", f"{phrase}, by size", rows, by_size, prior=prior / 4, code=code)
    counted = partial(Definition.but, folds="mean", empty="count", no_positives=0.0)
    yield Variant(
        f"zeros,{key}",
        f"{phrase}, with 0 where there are no positives",
        rows,
        counted,
        prior=prior / 4,
        code=code,
    )


def _over_columns(data: Evaluation) -> Iterator[Variant]:
    for which, name, grouping, prior in _unnamed(data):
        code = Code("fold = {column}", column=name, holds="groups")
        yield from _means(_key(name), f"a mean over the values of {which}", grouping, prior, code)


def _periods(name: str, unit: str, data: Evaluation) -> Ints:
    times = column(data, name).written
    if times is None or np.isnat(times).any():
        raise Absent
    # Weeks are counted from a Monday, and the epoch was a Thursday.
    shifted = times + np.timedelta64(3, "D") if unit == "W" else times
    counts = shifted.astype(f"datetime64[{unit}]").view(np.int64)
    codes: Ints = counts - counts.min()
    if codes.max() >= 20 * _MOST_GROUPS:
        raise Absent
    return codes


def _over_time(data: Evaluation) -> Iterator[Variant]:
    units = {"D": ("daily", 1.0), "W": ("weekly", 0.3), "M": ("monthly", 0.2), "h": ("hourly", SELDOM)}
    for other in data.others():
        for unit, (word, prior) in units.items() if other.times is not None else ():
            grouping = partial(_periods, other.name, unit)
            code = Code(f"fold = {{column}}.dt.to_period({unit!r})", column=other.name, holds="times")
            yield from _means(
                f"{word},{_key(other.name)}",
                f"the mean of the {word} values, by '{other.name}'",
                grouping,
                prior,
                code,
            )


def _stretched(grouping: Grouping, data: Evaluation) -> Evaluation:
    codes = grouping(data)
    lowest, highest = np.full(codes.max() + 1, np.inf), np.full(codes.max() + 1, -np.inf)
    np.minimum.at(lowest, codes, data.scores)
    np.maximum.at(highest, codes, data.scores)
    return replace(data, scores=ratio(data.scores - lowest[codes], (highest - lowest)[codes]), negated=False)


def _scaled(data: Evaluation) -> Iterator[Variant]:
    for which, name, grouping, _ in _any_groups(data):
        phrase = f"scores stretched to 0..1 within each value of {which}"
        yield Variant(
            _key(name), phrase, partial(_stretched, grouping), code=Code(_STRETCHED, None, name, "groups")
        )


def _top_mean(
    which: str, grouping: Grouping, top: int, divisor: str, _: Definition, data: Evaluation
) -> float:
    def places() -> Ints:
        order = np.lexsort((-data.scores, codes))
        place = np.empty(len(order), dtype=np.int64)
        place[order] = places_in_runs(sizes)
        return place

    codes = grouping(data)
    sizes = data.remember(("group sizes", which), lambda: np.bincount(codes))
    # Short lists, as in search; in long ones the top rows say nothing of a PR AUC.
    if not top < sizes.max() <= 100 * top:
        raise Absent
    place = data.remember(("place in group", which), places)
    kept = place < top
    labels, groups = data.labels[kept], codes[kept]
    if not labels.any():
        raise Absent
    areas = Rule("step").area_by_group(*tally_by_group(labels, top - place[kept], None, groups), len(sizes))
    hits, positives = np.bincount(groups, labels, len(sizes)), np.bincount(codes, data.labels)
    if divisor == _SOME_HITS:
        return float(np.nanmean(areas))
    totals = {_HITS: hits, _POSITIVES: positives}.get(divisor)
    values = ratio(np.nan_to_num(areas) * hits, np.minimum(positives, top) if totals is None else totals)
    return float(values[sizes > 0].mean())


def _tops(data: Evaluation) -> Iterator[Variant]:
    for which, name, grouping, prior in _any_groups(data):
        for top, usual in _TOP.items():
            for key, divisor in _DIVISORS.items():
                phrase = f"only the best {top} rows for each value of {which}, divided by {divisor}"
                measure = partial(_top_mean, which, grouping, top, divisor)
                yield Variant(f"{top},{key},{_key(name)}", phrase, measure=measure, prior=prior * usual)


SLIPS = (
    Slip(
        "unnamed-folds",
        lambda data: limited(_over_columns(data), data),
        applies=is_plain,
        needs="scores",
        binary_only=False,
        is_slow=True,
    ),
    Slip(
        "mean-over-time",
        lambda data: limited(_over_time(data), data),
        applies=is_plain,
        needs="scores",
        binary_only=False,
        is_slow=True,
    ),
    Slip("scaled-by-group", lambda data: limited(_scaled(data), data), applies=is_plain, needs="rows"),
    Slip(
        "top-of-each-group",
        _tops,
        applies=lambda definition: is_plain_step(definition) and not definition.weights,
        needs="rows",
        replaces_area=True,
    ),
)
