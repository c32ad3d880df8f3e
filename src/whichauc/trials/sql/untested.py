"""What a query does with its other columns, which the trials' made-up values cannot test."""

from collections.abc import Iterator
from dataclasses import dataclass

from sqlglot import exp

from whichauc.trials.sql.lineage import Field, Lineage, is_row_level, path_of
from whichauc.trials.sql.parsing import is_template
from whichauc.trials.sql.roles import Roles, is_grouped, partition_of


@dataclass(frozen=True)
class Lifted:
    """A condition that was made true, since the trials' rows could not meet it."""

    condition: exp.Expr
    # What stands in its place.
    stand_in: exp.Expr
    # One of its own columns, through which it can be made false for some rows.
    column: exp.Column | None
    # Whether it may hold for only some of the rows that it stands among.
    is_partial: bool


def lift_filters(lineage: Lineage, roles: Roles) -> list[Lifted]:
    lifted = []
    for clause in list(lineage.query.find_all(exp.Where, exp.Join)):
        whole = clause.args.get("on") if isinstance(clause, exp.Join) else clause.this
        if whole is None or clause.root() is not lineage.query:
            continue
        for condition in list(_outside(whole, lineage, roles)):
            own = (each for each in condition.find_all(exp.Column) if _is_own(each, condition))
            column = next((each for each in own if lineage.behind(each)), None)
            is_partial = _is_partial(condition)
            lifted.append(Lifted(condition, condition.replace(exp.true()), column, is_partial))
    return lifted


def lift_choice_of_segments(lineage: Lineage, roles: Roles) -> list[exp.Expr]:
    """A HAVING or a LIMIT on the results, such as one that hides small segments."""
    clauses = (select.args.get(key) for select in lineage.finals() for key in ("having", "limit"))
    return [clause.pop() for clause in list(clauses) if clause] if roles.segments else []


def _outside(condition: exp.Expr, lineage: Lineage, roles: Roles) -> Iterator[exp.Expr]:
    """Its largest parts that read no label, score or weight, with each term of an AND by itself."""
    inner = condition.unnest() if isinstance(condition, exp.Paren) else condition
    if not isinstance(inner, exp.And) and _is_outside(inner, lineage, roles):
        yield condition
    elif isinstance(inner, exp.And | exp.Or):
        for side in (inner.left, inner.right):
            yield from _outside(side, lineage, roles)


def _is_outside(condition: exp.Expr, lineage: Lineage, roles: Roles) -> bool:
    fields = lineage.behind(condition)
    if any(field is None or roles.of(field) for field in fields) or _relates_rows(condition, lineage):
        return False
    if any(path_of(table) == roles.labels.table for table in condition.find_all(exp.Table)):
        return False
    samples = condition.find(exp.Rand) and _is_partial(condition)
    return bool(fields or samples or any(map(is_template, condition.walk())))


def _is_partial(condition: exp.Expr) -> bool:
    return condition.find_ancestor(exp.Or, exp.SetOperation, exp.Filter) is not None


def _is_own(column: exp.Column, condition: exp.Expr) -> bool:
    """Not a column of a subquery's table."""
    inner = {table.alias_or_name for table in condition.find_all(exp.Table, exp.Subquery)}
    return column.parent_select is condition.parent_select or bool(column.table and column.table not in inner)


def _relates_rows(test: exp.Expr, lineage: Lineage) -> bool:
    """As a join's keys do, or an id that breaks ties in a self-join."""
    if not isinstance(test, exp.Binary) or not isinstance(test, exp.Predicate) or not is_row_level(test):
        return False
    if len({column.table for column in test.find_all(exp.Column)}) < 2:
        return False
    # A comparison with the latest day is a filter.
    origins = (each for column in test.find_all(exp.Column) for each in lineage.origins[id(column)])
    if not all(isinstance(each, Field) or is_row_level(each) for each in origins):
        return False
    left, right = (lineage.behind(side) for side in (test.left, test.right))
    return bool(left and right) and (isinstance(test, exp.EQ) or left == right)


def flattened(lineage: Lineage, roles: Roles) -> Iterator[tuple[Field, exp.Expr | None]]:
    """Other columns that bear on the result: within that expression, or else on what a row is."""
    for field in lineage.fields.values():
        if roles.of(field):
            continue
        is_segment = field in roles.segments
        for column in field.derived:
            if column.root() is not lineage.query or any(map(roles.of, lineage.behind(column))):
                continue
            if not is_segment and _merges_rows(column, lineage, roles):
                yield field, None
            elif (use := _use_of(column, lineage, roles)) is not None:
                yield field, use


def _merges_rows(column: exp.Column, lineage: Lineage, roles: Roles) -> bool:
    select = column.parent_select
    if partition_of(column) or isinstance(column.find_ancestor(exp.Distinct, exp.Select), exp.Distinct):
        return True
    # A list of the positives' keys stays one, however it is grouped.
    if not select or {field.table for field in lineage.behind(select) if field} == {roles.labels.table}:
        return False
    if select.args.get("distinct") and not column.find_ancestor(exp.Where, exp.Join, exp.Order):
        return True
    # A self-join on the scores is grouped by its rows' ids to undo it.
    tests = (
        test
        for join in select.args.get("joins") or ()
        for test in select.find_all(exp.GTE, exp.LTE, exp.GT, exp.LT)
    )
    is_self_join = any(
        all(map(lineage.behind, (each.left, each.right))) and lineage.behind(each) <= {*roles.main["score"]}
        for each in tests
    )
    return is_grouped(column) and not is_self_join


def _use_of(column: exp.Column, lineage: Lineage, roles: Roles) -> exp.Expr | None:
    """Where it meets the labels, the scores or a count. None if it only names, joins or orders rows."""
    node: exp.Expr = column
    while (parent := node.parent) is not None:
        is_clause = isinstance(parent, exp.Select | exp.Ordered | exp.Group | exp.Count | exp.Window)
        if (
            is_clause
            or _relates_rows(parent, lineage)
            or (isinstance(parent, exp.In) and parent.args.get("query"))
        ):
            return None
        if any(field is None or roles.of(field) for field in lineage.behind(parent)):
            return (
                parent.parent
                if isinstance(parent, exp.If) and isinstance(parent.parent, exp.Case)
                else parent
            )
        if isinstance(parent, exp.Sum | exp.Avg | exp.CountIf | exp.Having | exp.Qualify | exp.Where):
            return parent
        node = parent
    return None
