"""Decides what each column that a query reads has to hold."""

import re
from collections.abc import Callable
from dataclasses import dataclass

from sqlglot import exp

from whichauc.errors import InputError
from whichauc.tables.text import listing, words
from whichauc.trials.runner import Names, Role, name_ranks
from whichauc.trials.sql.reading import Field, Lineage

_IDS = {"id", "key", "uuid", "idx", "index", "rowid"}
_TIMES = {"date", "day", "time", "timestamp", "ts", "at", "dt", "ds", "month", "week", "hour"}
_COUNTING = (exp.Sum, exp.Avg, exp.Count, exp.CountIf, exp.Filter)


@dataclass(frozen=True)
class Roles:
    main: dict[Role, Field]
    # Each holds one value in a trial. Any other column numbers the rows.
    segments: list[Field]
    # The negative and the positive label, if the query compares it with text.
    classes: tuple[str, str] | None


def assign(query: exp.Query, lineage: Lineage, names: Names) -> Roles:
    free, main = list(lineage.fields.values()), dict[Role, Field]()
    for role, name in names.given.items():
        if found := [each for each in free if each.name.lower() == name.lower()]:
            main[role] = free.pop(free.index(found[0]))
        elif names.binding and role != "weight":
            raise InputError(f"--{role}: the query reads no column '{name}', only {_listed(free)}.")
    free = [each for each in free if each not in lineage.join_keys]
    signs: dict[Role, Callable[[exp.Expr], bool]] = {"score": _orders_rows, "label": _is_counted}
    for role, sign in signs.items():
        if role not in main:
            main[role] = free.pop(free.index(_likeliest(role, sign, free)))
    if "weight" not in main:
        summed = [each for each in free if any(map(_is_summed, each.derived))]
        if len(summed) > 1:
            raise InputError(
                f"The query adds up {_listed(summed)}. Name the column of row weights with --weight."
            )
        if summed:
            main["weight"] = summed[0]
    others = [each for each in free if each not in main.values()]
    segments = [each for each in others if _is_segment(each, query)]
    return Roles(main, segments, _classes(main["label"], names.positive))


def _listed(fields: list[Field]) -> str:
    return listing(each.name for each in fields) or "none"


def _likeliest(role: Role, sign: Callable[[exp.Expr], bool], fields: list[Field]) -> Field:
    """By its name and by how the query uses it."""

    def points(field: Field) -> int:
        ranks = name_ranks(field.name)
        against = sum(rank for other, rank in ranks.items() if other != role) + 2 * _is_id(field)
        tested = role == "label" and any(
            each.find_ancestor(exp.EQ, exp.CountIf) for each in field.mentions if sign(each)
        )
        return 2 * ranks[role] + 4 * any(map(sign, field.derived)) + tested - 2 * against

    best = max(map(points, fields), default=0)
    if len(leading := [each for each in fields if points(each) == best]) != 1 or best <= 0:
        raise InputError(f"Which column holds the {role}s? The query reads {_listed(fields)}. Pass --{role}.")
    return leading[0]


def _orders_rows(column: exp.Expr) -> bool:
    """As the first key of a window's order, or in an inequality with another column."""
    ordered, parent = column.find_ancestor(exp.Ordered), column.parent
    if isinstance(parent, exp.GTE | exp.GT | exp.LTE | exp.LT):
        return isinstance(parent.left, exp.Column) and isinstance(parent.right, exp.Column)
    return bool(ordered and ordered.index == 0 and ordered.find_ancestor(exp.Window))


def _is_counted(column: exp.Expr) -> bool:
    return isinstance(column.find_ancestor(*_COUNTING, exp.Select), _COUNTING)


def _is_summed(column: exp.Expr) -> bool:
    return isinstance(column.find_ancestor(exp.Sum, exp.Predicate, exp.Select), exp.Sum)


def _is_id(field: Field) -> bool:
    return bool(_IDS & set(words(field.name)))


def _is_segment(field: Field, query: exp.Query) -> bool:
    if any(
        each.parent_select is query and not each.find_ancestor(exp.AggFunc, exp.Window, exp.Join)
        for each in field.derived
    ):
        return True
    return not _is_id(field) and any(map(_is_grouped, field.derived))


def _is_grouped(column: exp.Expr) -> bool:
    """In GROUP BY, by name or by position, or in PARTITION BY."""
    node, select = column, column.parent_select
    while node.parent and node.parent is not select and node.arg_key != "partition_by":
        node = node.parent
    beside_totals = (
        select and select.args.get("group") and node.arg_key == "expressions" and not node.find(exp.AggFunc)
    )
    return node.arg_key in ("group", "partition_by") or bool(beside_totals)


def compared_texts(field: Field) -> list[str]:
    tests = (each.parent for each in field.mentions if isinstance(each.parent, exp.EQ | exp.NEQ | exp.In))
    return list(
        dict.fromkeys(text.name for test in tests for text in test.find_all(exp.Literal) if text.is_string)
    )


def _classes(label: Field, positive: str | None) -> tuple[str, str] | None:
    texts = compared_texts(label)
    if not texts or {*texts} <= {"0", "1"}:
        return ("0", "1") if texts else None
    if positive is None and len(texts) > 1:
        raise InputError(f"The query compares the labels with {listing(texts)}. Pass --positive.")
    positive = positive or texts[0]
    return next((text for text in texts if text != positive), f"not {positive}"), positive


def type_of(field: Field) -> str:
    """For a column that is neither label, score nor weight."""
    uses = [each.parent.key for each in field.mentions if each.parent]
    if _TIMES & set(words(field.name)) or any(re.search("date|time|extract", use) for use in uses):
        return "TIMESTAMP"
    is_text = compared_texts(field) or {"lower", "upper", "like", "trim", "substring", "dpipe", "concat"} & {
        *uses
    }
    return "VARCHAR" if is_text else "BIGINT"


def lift_filters(query: exp.Query, lineage: Lineage, roles: Roles, dialect: str) -> list[str]:
    """Makes every condition on other columns true, since the trials' rows could not meet them."""
    lifted = []
    for where in list(query.find_all(exp.Where)):
        whole = where.this.unnest()
        for condition in list(whole.flatten()) if isinstance(whole, exp.And) else [whole]:
            read = [lineage.meaning.get(id(each)) for each in condition.find_all(exp.Column)]
            relates_rows = len(
                {each.table for each in condition.find_all(exp.Column)}
            ) > 1 and not condition.find(exp.Select)
            if read and not relates_rows and all(each and each not in roles.main.values() for each in read):
                lifted.append(condition.sql(dialect, comments=False))
                condition.replace(exp.true())
    return lifted
