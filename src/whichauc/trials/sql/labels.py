"""How a query tells the positives from the negatives."""

from collections.abc import Sequence
from dataclasses import dataclass

from sqlglot import exp

from whichauc.errors import InputError
from whichauc.text import listing
from whichauc.trials.sql.lineage import Field, Lineage

_AS_VALUE = (exp.Sum, exp.Avg, exp.Cast, exp.Mul, exp.Sub, exp.CountIf, exp.If, exp.Coalesce, exp.Not)


@dataclass(frozen=True)
class Labels:
    # The negative and the positive label, unless they are 0 and 1.
    classes: tuple[str, str] | tuple[float, float] | None = None
    # Set when only one class has a value in the column, or a row in `table`: 1 for the positives.
    present: int | None = None
    table: str | None = None
    # Whether a case can lack its row in the labels' table, which may or may not make it a negative.
    is_optional: bool = False


def is_optional(table: str, lineage: Lineage) -> bool:
    """Whether the query keeps cases that have no row there: by a LEFT JOIN, EXISTS or IN."""

    def is_outer(node: exp.Expr) -> bool:
        holder = node.find_ancestor(exp.Exists, exp.In, exp.Join, exp.CTE)
        if isinstance(holder, exp.CTE):
            readers = (each for each in lineage.query.find_all(exp.Table) if each.name == holder.alias)
            return any(is_outer(each) for each in readers if each.find_ancestor(exp.CTE) is not holder)
        return holder.side == "LEFT" if isinstance(holder, exp.Join) else holder is not None

    return any(map(is_outer, lineage.tables[table]))


def labels_in(
    fields: Sequence[Field], optional: Sequence[str], is_time: bool, positive: str | None
) -> Labels:
    if not fields:
        return Labels(present=1, table=optional[0])
    table = fields[0].table if fields[0].table in optional else None
    uses = [each.parent for field in fields for each in field.mentions if each.parent]
    literals = [
        (use, each) for use in uses if isinstance(use, exp.Predicate) for each in use.find_all(exp.Literal)
    ]
    null_tests = [use for use in uses if _is_null_test(use) and not _is_filter(use)]
    as_value = [use for use in uses if isinstance(use, _AS_VALUE)]
    is_counted = any(isinstance(use, exp.Count) for use in uses)
    if (null_tests or is_counted or is_time) and not as_value and (is_time or not literals):
        is_inverted = bool(null_tests) and all(map(_flags_absence, null_tests))
        return Labels(present=int(not is_inverted), table=table)
    if table and not literals and as_value and all(isinstance(use, exp.Coalesce) for use in as_value):
        return Labels(present=1, table=table)
    return Labels(_classes(literals, positive), is_optional=table is not None)


def _is_null_test(node: exp.Expr) -> bool:
    return isinstance(node, exp.Is) and isinstance(node.expression, exp.Null)


def _is_filter(node: exp.Expr) -> bool:
    clause = node.find_ancestor(exp.Where, exp.Select)
    return isinstance(clause, exp.Where) and not isinstance(clause.parent, exp.Filter)


def _flags_absence(test: exp.Expr) -> bool:
    """Whether it gives 1 for a missing cell, as `CASE WHEN paid_at IS NULL THEN 1` does."""
    is_null = not test.args.get("negate") and not isinstance(test.parent, exp.Not)
    branch = test.find_ancestor(exp.If)
    gives_zero = branch is not None and branch.args["true"].sql().upper() in ("0", "0.0", "FALSE", "NULL")
    return is_null != gives_zero


def _classes(
    literals: Sequence[tuple[exp.Expr, exp.Literal]], positive: str | None
) -> tuple[str, str] | tuple[float, float] | None:
    if texts := [(use, each.name) for use, each in literals if each.is_string]:
        return _texts(texts, positive)
    for use, literal in literals:
        number = float(literal.name)
        if literal is use.expression and isinstance(use, exp.GT | exp.GTE) and number not in (0, 0.5, 1):
            return number - 1, number + 1
        if literal is use.expression and isinstance(use, exp.EQ) and number not in (0, 1) and not positive:
            positive = literal.name if all(each.name == literal.name for _, each in literals) else None
    others = [float(each.name) for _, each in literals if each.name != positive]
    if positive not in (None, "1") and len(others) < len(literals):
        return next(iter(others), float(not float(positive or 0))), float(positive or 0)
    return None


def _texts(compared: Sequence[tuple[exp.Expr, str]], positive: str | None) -> tuple[str, str]:
    texts = list(dict.fromkeys(text for _, text in compared))
    if {*texts} <= {"0", "1"}:
        return "0", "1"
    counted = [
        (use, text) for use, text in compared if isinstance(use, exp.EQ | exp.In) and not _is_filter(use)
    ]
    # Unless the negatives are counted by name too, every test names the same texts.
    tests = {frozenset(text for other, text in counted if other is use) for use, _ in counted}
    if positive is None and texts[1:] and len(tests) != 1:
        raise InputError(f"The query compares the labels with {listing(texts)}. Pass --positive.")
    positive = positive or (counted[0][1] if counted else texts[0])
    positives = next((test for test in tests if positive in test), frozenset({positive}))
    excluded = {text for use, text in compared if isinstance(use, exp.NEQ) and _is_filter(use)}
    return next((text for text in texts if text not in positives | excluded), f"not {positive}"), positive
