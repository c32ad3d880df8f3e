"""The filters that somebody may have set on a column."""

import math
from collections.abc import Sequence
from functools import cache
from itertools import combinations

import numpy as np

from whichauc.compute.arrays import Floats
from whichauc.compute.evaluation import Covariate
from whichauc.explain.rows import priors
from whichauc.explain.rows.choices import Choices, Member, gather, normalised, shared_out
from whichauc.explain.rows.roles import Roles
from whichauc.model.rows import Filter, Operator, RowRule

# A column's filters, each as its operator and its values.
Recipe = tuple[tuple[Operator, tuple[str, ...]], ...]
Bounds = tuple[tuple[Operator, float], ...]

_PAIRED_VALUES = 25
_PAIRED_THRESHOLDS = 12
# A threshold that keeps or drops less than this share of the rows is not tried, unless it is 0.
_RAREST = 0.0003


def filter_choices(roles: Roles) -> list[Choices]:
    """The shares of all their members add up to one."""
    makers = {"category": _by_value, "amount": _by_threshold, "missing": _by_presence}
    shares = normalised({use: use.weight for use in roles.filtered})
    return [choices for use, share in shares.items() for choices in makers[use.kind](use.column, share)]


def _rule(column: str, recipe: Recipe) -> RowRule:
    return RowRule(where=tuple(Filter(column=column, op=op, values=values) for op, values in recipe))


def _by_value(column: Covariate, share: float) -> list[Choices]:
    assert column.codes is not None
    names, codes = column.names, column.codes
    absent = set() if column.missing is None else set(np.unique(codes[column.missing]).tolist())
    sizes = np.bincount(codes, minlength=len(names))
    present = [
        code for code in np.argsort(-sizes, kind="stable").tolist() if sizes[code] and code not in absent
    ]
    kept = {code: math.sqrt(sizes[code]) for code in present}
    dropped = {
        code: kept[code] ** 0.5 * (priors.LEFT_OUT_FACTOR if _is_left_out(names[code]) else 1)
        for code in present
    }

    def only(chosen: Sequence[int]) -> Member[Recipe]:
        values = tuple(names[code] for code in sorted(chosen))
        recipe: Recipe = (("=" if len(values) == 1 else "in", values),)
        return _edges(chosen), math.prod(kept[code] for code in chosen), recipe

    def without(chosen: Sequence[int]) -> list[Member[Recipe]]:
        values, weight = tuple(names[code] for code in sorted(chosen)), math.prod(dropped[c] for c in chosen)
        recipe: Recipe = (("!=" if len(values) == 1 else "not in", values),)
        # pandas keeps the missing cells, and SQL drops them.
        ways = [(chosen, recipe), ([*chosen, *absent], (*recipe, ("present", ())))][: 1 + bool(absent)]
        return [([0, *_edges(out), len(names)], weight, way) for out, way in ways]

    pairs = list(combinations(present[:_PAIRED_VALUES], 2)) if len(present) > 3 else []
    forms = {
        "value": [only([code]) for code in present],
        "all but a value": [member for code in present for member in without([code])],
        "two values": [only(pair) for pair in pairs],
        "all but two values": [member for pair in pairs for member in without(pair)],
    }
    # Without the levels that no row has, a member has at most four ranges.
    used = np.flatnonzero(sizes)
    members = [
        (closed, weight, recipe)
        for edges, weight, recipe in shared_out(forms, priors.CATEGORY_FORMS, share)
        if (closed := _closed_up(used.searchsorted(edges).tolist()))
    ]
    if len(present) == 2 and not absent:  # "is_test = false" reads better than "without is_test true"
        members = [(edges, weight, only([used[int(edges[0])]])[2]) for edges, weight, _ in members]
    values = (np.cumsum(sizes > 0) - 1).astype(np.min_scalar_type(len(names)))[codes]
    return gather(column.name, values, members, lambda recipe: _rule(column.name, recipe))


def _is_left_out(name: str) -> bool:
    return name.lower().startswith(priors.LEFT_OUT)


def _edges(codes: Sequence[int]) -> list[int]:
    return [edge for code in sorted(codes) for edge in (code, code + 1)]


def _closed_up(edges: list[int]) -> list[int]:
    """Joins ranges that touch."""
    kept: list[int] = []
    for edge in edges:
        if kept and kept[-1] == edge:
            kept.pop()
        else:
            kept.append(edge)
    return kept


def _by_presence(column: Covariate, share: float) -> list[Choices]:
    assert column.missing is not None
    shares = normalised(priors.MISSING_FORMS, share)
    members: list[Member[Recipe]] = [
        ((0, 1), shares["present"], (("present", ()),)),
        ((1, 2), shares["missing"], (("missing", ()),)),
    ]
    return gather(
        column.name, column.missing.view(np.uint8), members, lambda recipe: _rule(column.name, recipe)
    )


def _by_threshold(column: Covariate, share: float) -> list[Choices]:
    assert column.numbers is not None
    ordered = np.sort(column.numbers)
    ordered = ordered[: np.searchsorted(ordered, np.inf)]
    rounds = _thresholds(ordered)
    # Thresholds with no value between them are one, so an edge is the lowest value that reaches it.
    lowest, values = np.append(ordered, np.inf), list(rounds)
    least = float(lowest[0])
    reaching = dict(zip(values, lowest[ordered.searchsorted(values)].tolist(), strict=True))
    passing = dict(zip(values, lowest[ordered.searchsorted(values, "right")].tolist(), strict=True))

    def member(
        start: float, end: float, weight: float, *recipe: tuple[Operator, float]
    ) -> list[Member[Bounds]]:
        is_trivial = start >= end or (start, end) == (least, np.inf)
        return [] if is_trivial else [((start, end), weight, recipe)]

    def rule(bounds: Bounds) -> RowRule:
        written = tuple((op, (np.format_float_positional(value, trim="-"),)) for op, value in bounds)
        return _rule(column.name, written)

    forms: dict[str, list[Member[Bounds]]] = {form: [] for form in priors.AMOUNT_FORMS}
    for value, weight in rounds.items():
        forms[">="] += member(reaching[value], np.inf, weight, (">=", value))
        forms[">"] += member(passing[value], np.inf, weight, (">", value))
        forms["<"] += member(least, reaching[value], weight, ("<", value))
        forms["<="] += member(least, passing[value], weight, ("<=", value))
    roundest = sorted(sorted(rounds, key=lambda value: -rounds[value])[:_PAIRED_THRESHOLDS])
    for low, high in combinations(roundest, 2):
        start, weight = reaching[low], rounds[low] * rounds[high]
        forms["between"] += member(start, reaching[high], weight, (">=", low), ("<", high))
        forms["between"] += member(start, passing[high], weight, (">=", low), ("<=", high))
    return gather(column.name, column.numbers, shared_out(forms, priors.AMOUNT_FORMS, share), rule)


def _thresholds(ordered: Floats) -> dict[float, float]:
    """Round numbers among these ascending values. Those that split off only a sliver weigh less."""
    values, weights = _round_numbers()
    sides = [np.searchsorted(ordered, values, side) / len(ordered) for side in ("right", "left")]
    smaller = np.minimum(sides[0], 1 - sides[1])
    tried = (smaller >= _RAREST) | ((values == 0) & (smaller > 0))
    weights = weights * np.where(values == 0, 1, np.clip(np.sqrt(smaller / 0.05), 0.3, 1))
    return dict(zip(values[tried].tolist(), weights[tried].tolist(), strict=True))


@cache
def _round_numbers() -> tuple[Floats, Floats]:
    weights = {0.0: float(priors.ROUND_NUMBERS["0"])}
    for digits in (str(number) for number in range(1, 100) if number % 10):
        kind = "one digit" if len(digits) == 1 else "ends in 5" if digits[1] == "5" else "two digits"
        weight = priors.ROUND_NUMBERS.get(digits, priors.LESS_ROUND[kind])
        weights |= {float(f"{sign}{digits}e{power}"): weight for sign in "+-" for power in range(-7, 12)}
    weights |= dict.fromkeys(priors.OTHER_THRESHOLDS, priors.LESS_ROUND["one digit"])
    weights |= dict.fromkeys(map(float, range(1990, 2050)), priors.LESS_ROUND["two digits"]) | {2000.0: 3.5}
    return np.array(list(weights)), np.array(list(weights.values()))
