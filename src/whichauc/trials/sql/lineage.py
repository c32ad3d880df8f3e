"""Traces a query's columns back to the tables that it reads."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from sqlglot import exp
from sqlglot.optimizer.scope import Scope, traverse_scope

from whichauc.errors import InputError
from whichauc.trials.runner import brief
from whichauc.trials.sql.parsing import is_template

_GENERATED = (exp.GenerateSeries, exp.ExplodingGenerateSeries, exp.Unnest)
# These give one of their rows' own values.
PICKING = (exp.Max, exp.Min, exp.AnyValue, exp.First, exp.Last, exp.LogicalOr)


@dataclass(eq=False)
class Field:
    """A column of one of the tables that the query reads."""

    table: str
    name: str
    # Every mention, also under a plain alias; and every mention of something worked out from it row by row.
    mentions: list[exp.Column] = field(default_factory=list)
    derived: list[exp.Column] = field(default_factory=list)
    # Those of `derived` that hold its value, and not only the outcome of a test of it.
    amounts: list[exp.Column] = field(default_factory=list)

    @property
    def key(self) -> tuple[str, str]:
        return self.table, self.name.lower()


class _Link(NamedTuple):
    # None for what is no row's own: a count, a rank or a generated number.
    field: Field | None
    is_plain: bool = True
    is_amount: bool = True


class Lineage:
    def __init__(self, query: exp.Query) -> None:
        self.query, self.scopes = query, traverse_scope(query)
        self.fields: dict[tuple[str, str], Field] = {}
        # By their names as written.
        self.tables: dict[str, list[exp.Table]] = {}
        # By the id of each column: the fields and the outputs that it reads, and the stars that it passes.
        self.origins: dict[int, list[Field | exp.Expr]] = {}
        self.stars: dict[int, list[Scope]] = {}
        # The ids of the outputs that something reads.
        self.used: set[int] = set()
        # The pairs of fields that hold two tables' rows together.
        self.joined: list[tuple[Field, Field]] = []
        for scope in self.scopes:
            for table in scope.sources.values():
                if isinstance(table, exp.Table) and _is_stored(table):
                    self.tables.setdefault(path_of(table), []).append(table)
        columns = [(scope, column) for scope in self.scopes for column in scope.find_all(exp.Column)]
        for scope, column in columns:
            self._passed = self.stars[id(column)] = []
            self.origins[id(column)] = [] if is_template(column) else list(self._resolve(scope, column))
        self._passed = []
        for _, column in columns:
            for found, is_plain, is_amount in self._links(column):
                if found:
                    found.derived.append(column)
                    found.mentions += [column] if is_plain else []
                    found.amounts += [column] if is_amount else []
        for scope in self.scopes:
            self._note_joins(scope)

    def behind(self, value: exp.Expr) -> set[Field | None]:
        """The fields from which a value is worked out, and None if it also rests on anything else."""
        return {link.field for column in value.find_all(exp.Column) for link in self._links(column)}

    def meaning(self, value: exp.Expr) -> list[Field]:
        """The fields that it is, unchanged: one, or one for each branch of a UNION."""
        links = list(self._links(value)) if isinstance(value, exp.Column) else []
        return [link.field for link in links if link.field and link.is_plain]

    def finals(self, scope: Scope | None = None) -> list[exp.Select]:
        """The SELECTs whose outputs are the result."""
        scope = scope or self.scopes[-1]
        if scope.set_operation_scopes:
            return [each for branch in scope.set_operation_scopes for each in self.finals(branch)]
        select, sources = scope.expression, selected(scope)
        if not isinstance(select, exp.Select):
            return []
        if len(select.selects) == len(sources) == 1 and select.is_star and isinstance(sources[0], Scope):
            return self.finals(sources[0])
        return [select]

    def _links(self, column: exp.Column, seen: frozenset[int] = frozenset()) -> Iterator[_Link]:
        origins = self.origins.get(id(column), [])
        if id(column) in seen or not (origins or is_template(column)):
            yield _Link(None)
            return
        for origin in origins:
            if isinstance(origin, Field):
                yield _Link(origin)
            elif not is_row_level(origin.this if isinstance(origin, PICKING) else origin):
                yield _Link(None)
            else:
                for inner in origin.find_all(exp.Column):
                    is_amount = not isinstance(inner.find_ancestor(exp.Predicate, exp.Select), exp.Predicate)
                    for link in self._links(inner, seen | {id(column)}):
                        yield _Link(
                            link.field, link.is_plain and inner is origin, link.is_amount and is_amount
                        )

    def _note_joins(self, scope: Scope) -> None:
        pairs = [(self.meaning(each.left), self.meaning(each.right)) for each in scope.find_all(exp.EQ)]
        for test in scope.find_all(exp.In):
            if subquery := test.args.get("query"):
                pairs.append((self.meaning(test.this), self.meaning(subquery.selects[0].unalias())))
        for join in scope.find_all(exp.Join):
            for name in join.args.get("using") or ():
                origins = [each for source in selected(scope) for each in self._within(source, name.name)]
                fields = [
                    f for each in origins for f in ([each] if isinstance(each, Field) else self.meaning(each))
                ]
                pairs.append((fields, fields))
        self.joined += [(a, b) for left, right in pairs for a in left for b in right if a.table != b.table]

    def _resolve(self, scope: Scope, column: exp.Column) -> Iterator[Field | exp.Expr]:
        name, outer = column.name.lower(), scope
        if column.is_star:
            return
        if column.table:
            while outer.parent and column.table.lower() not in map(str.lower, outer.sources):
                outer = outer.parent
            for key, source in outer.sources.items():
                if key.lower() == column.table.lower():
                    yield from self._within(source, column.name)
            return
        sources = selected(scope)
        made = [each for each in sources if _names(each, name)]
        aliases = (each for each in _outputs(scope) if isinstance(each, exp.Alias))
        own = next((each for each in aliases if each.alias.lower() == name), None)
        if own and not made and _can_mean(column, own):
            self.used.add(id(own))
            yield own.this
        elif candidates := made or [each for each in sources if _is_open(each)]:
            # In a join any table can hold it, since all of them get the same rows.
            tables = (each for each in candidates if isinstance(each, exp.Table))
            known = (each for each in tables if (path_of(each), name) in self.fields)
            yield from self._within(next(known, candidates[0]), column.name)
        elif scope.parent and scope.is_subquery:
            yield from self._resolve(scope.parent, column)

    def _within(self, source: exp.Table | Scope, name: str) -> Iterator[Field | exp.Expr]:
        if isinstance(source, exp.Table):
            if _is_stored(source):
                yield self.fields.setdefault((path_of(source), name.lower()), Field(path_of(source), name))
        elif name.lower() in (names := _output_names(source)):
            place = names.index(name.lower())
            for branch in _branches(source):
                for output in _outputs(branch)[place : place + 1]:
                    self.used.add(id(output))
                    yield output.unalias()
        elif source.expression.is_star:
            for branch in _branches(source):
                inner = selected(branch)
                self._passed.append(branch)
                holders = [each for each in inner if _names(each, name.lower())] or list(
                    filter(_is_open, inner)
                )
                yield from self._within(holders[0], name) if holders else ()


def is_row_level(value: exp.Expr) -> bool:
    return not value.find(exp.AggFunc, exp.Window, exp.Select, exp.Explode, *_GENERATED)


def path_of(table: exp.Table) -> str:
    return ".".join(f'"{part.name}"' if "." in part.name else part.name for part in table.parts)


def selected(scope: Scope) -> list[exp.Table | Scope]:
    return [source for _, source in scope.selected_sources.values()]


def _is_stored(source: exp.Table) -> bool:
    if isinstance(source.this, _GENERATED) or source.name == "range":
        return False
    if not isinstance(source.this, exp.Identifier):
        raise InputError(
            f"The query reads from {brief(source.this.sql())}. Only a table, by its name, is filled in."
        )
    return True


def _branches(scope: Scope) -> list[Scope]:
    return [leaf for each in scope.set_operation_scopes for leaf in _branches(each)] or [scope]


def _outputs(scope: Scope) -> list[exp.Expr]:
    return list(scope.expression.selects) if isinstance(scope.expression, exp.Query) else []


def _output_names(scope: Scope) -> list[str]:
    return [name.lower() for name in scope.outer_columns or [each.alias_or_name for each in _outputs(scope)]]


def _names(source: exp.Table | Scope, name: str) -> bool:
    """Whether the query itself gives this source a column of that name."""
    if isinstance(source, exp.Table):
        own = source.alias_column_names or ([] if _is_stored(source) else [source.alias])
        return name in map(str.lower, own)
    passed_on = source.expression.is_star and any(_names(each, name) for each in selected(source))
    return name in _output_names(source) or passed_on


def _is_open(source: exp.Table | Scope) -> bool:
    """Whether any column of a stored table can come through it."""
    if isinstance(source, exp.Table):
        return _is_stored(source)
    return source.expression.is_star and any(map(_is_open, source.set_operation_scopes or selected(source)))


def _can_mean(column: exp.Column, alias: exp.Alias) -> bool:
    """Not before the alias is defined; nor, outside ORDER BY, if it is made from a column of its own name."""
    clause: exp.Expr = column
    while clause.parent is not alias.parent and clause.parent:
        clause = clause.parent
    if clause.arg_key == "expressions" and (clause.index or 0) <= (alias.index or 0):
        return False
    shadows = any(each.name.lower() == column.name.lower() for each in alias.find_all(exp.Column))
    return clause.arg_key == "order" or not shadows
