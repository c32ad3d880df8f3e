"""Decides what each column that a query reads has to hold."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass

from sqlglot import exp

from whichauc import names as conventions
from whichauc.errors import InputError
from whichauc.text import listing
from whichauc.trials.runner import Names, Role, name_ranks
from whichauc.trials.sql.labels import Labels, is_optional, labels_in
from whichauc.trials.sql.lineage import PICKING, Field, Lineage

_COUNTING = (exp.Sum, exp.Avg, exp.Count, exp.CountIf, exp.Filter)
_ON_TEXT = {"lower", "upper", "like", "trim", "substring", "dpipe", "concat"}


@dataclass(frozen=True)
class Roles:
    # A UNION can have a column of each role in each branch. The label has none if a row's presence is it.
    main: dict[Role, list[Field]]
    labels: Labels
    # Each holds one value in a trial. Any other column numbers the rows.
    segments: list[Field]
    # The same, with those together that are joined or named alike.
    dimensions: list[list[Field]]

    def of(self, field: Field | None) -> Role | None:
        return next((role for role, fields in self.main.items() if field in fields), None)


def assign(lineage: Lineage, names: Names) -> Roles:
    free, main = list(lineage.fields.values()), dict[Role, list[Field]]()

    def take(role: Role, fields: list[Field]) -> None:
        twins = [twin for field in fields for each in field.mentions for twin in lineage.meaning(each)]
        main[role] = [each for each in dict.fromkeys([*fields, *twins]) if each in free]
        free[:] = [each for each in free if each not in main[role]]

    for role, name in names.given.items():
        if found := [each for each in free if each.name.lower() == name.lower()]:
            take(role, found[:1])
        elif names.binding and role != "weight":
            raise InputError(f"--{role}: the query reads no column '{name}', only {_listed(free)}.")
    keys = {field for pair in lineage.joined for field in pair}
    if "score" not in main:
        take("score", _likeliest("score", _orders_rows, [each for each in free if each not in keys], lineage))
    scored = {field.table for field in main["score"]}
    optional = [table for table in lineage.tables if table not in scored and is_optional(table, lineage)]
    if "label" not in main:
        could_be = [each for each in free if each not in keys or each.table in optional]
        take("label", _likeliest("label", _is_counted, could_be, lineage, optional))
    if "weight" not in main:
        summed = [each for each in free if each not in keys and any(map(_is_summed, each.amounts))]
        take("weight", summed[:1])
        if set(summed) & set(free):
            raise InputError(
                f"The query adds up {_listed(summed)}. Name the column of row weights with --weight."
            )
    segments = [each for each in free if _is_segment(each, main["score"], lineage)]
    dimensions = _dimensions(segments, lineage)
    segments = list(dict.fromkeys([*segments, *(each for fields in dimensions for each in fields)]))
    is_time = any(type_of(field, lineage) == "TIMESTAMP" for field in main["label"])
    return Roles(main, labels_in(main["label"], optional, is_time, names.positive), segments, dimensions)


def _dimensions(segments: list[Field], lineage: Lineage) -> list[list[Field]]:
    pairs = [*lineage.joined]
    pairs += [(one, other) for one in segments for other in segments if one.key[1] == other.key[1]]
    found: list[list[Field]] = []
    for field in segments:
        linked = [field, *(each for pair in pairs if field in pair for each in pair)]
        touched = [fields for fields in found if set(fields) & set(linked)]
        merged = dict.fromkeys([*(each for fields in touched for each in fields), *linked])
        found = [*(fields for fields in found if fields not in touched), list(merged)]
    return found


def _both_ways(lineage: Lineage) -> list[tuple[Field, Field]]:
    return [*lineage.joined, *((other, one) for one, other in lineage.joined)]


def _listed(fields: Iterable[Field]) -> str:
    return listing(dict.fromkeys(each.name for each in fields)) or "none"


def _likeliest(
    role: Role,
    sign: Callable[[exp.Expr], bool],
    fields: list[Field],
    lineage: Lineage,
    optional: Iterable[str] = (),
) -> list[Field]:
    """By its name and by how the query uses it. A row in an optional table can stand for the label."""
    optional = list(optional)

    def points(field: Field) -> int:
        ranks = name_ranks(field.name)
        is_id = _is_id(field) and field.table not in optional
        against = sum(rank for other, rank in ranks.items() if other != role) + 2 * is_id
        tested = role == "label" and any(
            each.find_ancestor(exp.EQ, exp.CountIf) for each in field.mentions if sign(each)
        )
        return 2 * ranks[role] + 4 * any(map(sign, field.derived)) + tested - 2 * against

    best = max(map(points, fields), default=0)
    leading = [each for each in fields if points(each) == best > 0]
    if len(optional) == 1 and not any(sign(column) for each in leading for column in each.derived):
        return []
    if not leading or (leading[1:] and not _are_alternatives(leading, role, lineage)):
        raise InputError(f"Which column holds the {role}s? The query reads {_listed(fields)}. Pass --{role}.")
    return leading


def _are_alternatives(fields: list[Field], role: Role, lineage: Lineage) -> bool:
    """As those in the branches of a UNION are: several models' scores, or two tables' labels."""
    is_one_name = len({field.name.lower() for field in fields}) == 1
    return bool(lineage.query.find(exp.SetOperation)) and (role == "score" or is_one_name)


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
    return conventions.is_like_an_id(field.name) or conventions.is_entity(field.name)


def _is_segment(field: Field, scores: list[Field], lineage: Lineage) -> bool:
    """It has a result for each of its values, or the scores are ranked within each."""
    finals = list(map(id, lineage.finals()))
    for column in field.derived:
        clause = column.find_ancestor(exp.AggFunc, exp.Window, exp.Join, exp.Where, exp.Select)
        if id(clause) in finals:
            return True

    def has_score(node: exp.Expr | None) -> bool:
        return node is not None and not lineage.behind(node).isdisjoint(scores)

    for column in () if _is_id(field) else field.derived:
        if window := partition_of(column):
            if has_score(window.args.get("order")):
                return True
        elif is_grouped(column) and (select := column.parent_select):
            totals = (total for each in select.selects for total in each.find_all(exp.Avg, *PICKING))
            if not any(map(has_score, totals)):
                return True
    return False


def partition_of(column: exp.Expr) -> exp.Expr | None:
    """The window that is partitioned by it."""
    node: exp.Expr | None = column
    while node and not isinstance(node, exp.Select):
        if node.arg_key == "partition_by":
            return node.parent
        node = node.parent
    return None


def is_grouped(column: exp.Expr) -> bool:
    """In GROUP BY, by name or by position."""
    node, select = column, column.parent_select
    while node.parent and node.parent is not select:
        node = node.parent
    is_key = node.arg_key == "group" or (node.arg_key == "expressions" and not node.find(exp.AggFunc))
    return bool(select and select.args.get("group")) and is_key


def type_of(field: Field, lineage: Lineage) -> str:
    """For a column that is neither label, score nor weight. Those that are joined get one type."""
    alike = [field, *(other for one, other in _both_ways(lineage) if one is field)]
    uses = [each.parent for own in alike for each in own.mentions if each.parent]
    is_time = any(conventions.is_time(own.name) for own in alike)
    if is_time or any(re.search("date|time|extract", use.key) for use in uses):
        return "TIMESTAMP"
    tests = (use for use in uses if isinstance(use, exp.EQ | exp.NEQ | exp.In))
    is_compared = any(text.is_string for test in tests for text in test.find_all(exp.Literal))
    return "VARCHAR" if is_compared or any(use.key in _ON_TEXT for use in uses) else "BIGINT"
