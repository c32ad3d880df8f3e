"""Parses one SELECT, and traces its columns back to the tables that it reads."""

import logging
from collections.abc import Iterator
from dataclasses import dataclass, field

import sqlglot
from sqlglot import exp
from sqlglot.optimizer.scope import Scope, traverse_scope

from whichauc.catalog.dialects import Dialect
from whichauc.errors import InputError
from whichauc.trials.runner import brief

MAX_CHARACTERS = 100_000
_WRITING = (exp.DML, exp.DDL, exp.Into, exp.Command, exp.Lock)
_GENERATED = (exp.GenerateSeries, exp.ExplodingGenerateSeries, exp.Unnest)


def parse(text: str, dialect: Dialect) -> exp.Query:
    if len(text) > MAX_CHARACTERS:
        raise InputError(f"The query is longer than {MAX_CHARACTERS:,} characters.")
    logger = logging.getLogger("sqlglot")  # warns of statements that are refused below anyway
    was_disabled, logger.disabled = logger.disabled, True
    try:
        parsed = sqlglot.parse(text, dialect.key)
    except sqlglot.errors.SqlglotError as error:
        details = getattr(error, "errors", None)
        place = f" near '{brief(details[0]['highlight'])}' on line {details[0]['line']}" if details else ""
        advice = "Fill in its template first" if "{{" in text else "Check --dialect"
        raise InputError(f"The query cannot be read as {dialect.key} SQL{place}. {advice}.") from None
    finally:
        logger.disabled = was_disabled
    statements = [each for each in parsed if each and not isinstance(each, exp.Semicolon)]
    query = statements[0].unnest() if len(statements) == 1 else None
    if not isinstance(query, exp.Query) or query.find(*_WRITING):
        raise InputError("The query must be a single SELECT. No other statement is run.")
    if query.find(exp.Placeholder, exp.Parameter):
        raise InputError("The query has a parameter. Put a value in its place.")
    return query


@dataclass(eq=False)
class Field:
    """A column of one of the tables that the query reads."""

    table: str
    name: str
    # Every mention, also under a plain alias; and every mention of something worked out from it row by row.
    mentions: list[exp.Expr] = field(default_factory=list)
    derived: list[exp.Expr] = field(default_factory=list)


class Lineage:
    def __init__(self, query: exp.Query) -> None:
        self.fields: dict[tuple[str, str], Field] = {}
        # By their names as written; `join_keys` are the columns that hold the tables' rows together.
        self.tables: dict[str, list[exp.Table]] = {}
        self.join_keys: set[Field] = set()
        # By the id of each column in the query that is a field under some name.
        self.meaning: dict[int, Field] = {}
        scopes = traverse_scope(query)
        for scope in scopes:
            for table in filter(_is_stored, scope.sources.values()):
                assert isinstance(table, exp.Table)
                self.tables.setdefault(_path(table), []).append(table)
        for scope in scopes:
            for column in scope.find_all(exp.Column):
                for found, is_plain in self._trace(scope, column):
                    found.derived.append(column)
                    if is_plain:
                        found.mentions.append(column)
                        self.meaning[id(column)] = found
        for scope in scopes:
            self._note_joins(scope)

    def _note_joins(self, scope: Scope) -> None:
        for join in scope.find_all(exp.Join):
            for name in join.args.get("using") or ():
                for source in _selected(scope):
                    self.join_keys |= {found for found, _ in self._within(source, name.name)}
            for equality in join.find_all(exp.EQ):
                sides = [self.meaning.get(id(side)) for side in (equality.left, equality.right)]
                if sides[0] and sides[1] and sides[0].table != sides[1].table:
                    self.join_keys |= {sides[0], sides[1]}

    def _trace(self, scope: Scope, column: exp.Column) -> Iterator[tuple[Field, bool]]:
        """The fields behind a column, and whether it is that very field."""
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
        sources = _selected(scope)
        made = [each for each in sources if _names(each, name)]
        own = next(
            (each for each in _outputs(scope) if isinstance(each, exp.Alias) and each.alias.lower() == name),
            None,
        )
        if own and not made and not _precedes(column, own):
            yield from self._behind(scope, own.this)
        elif candidates := made or [each for each in sources if _is_open(each)]:
            # In a join any table can hold it, since all of them get the same rows.
            known = (
                each
                for each in candidates
                if isinstance(each, exp.Table) and (_path(each), name) in self.fields
            )
            yield from self._within(next(known, candidates[0]), column.name)
        elif scope.parent and scope.is_subquery:
            yield from self._trace(scope.parent, column)

    def _within(self, source: exp.Table | Scope, name: str) -> Iterator[tuple[Field, bool]]:
        if isinstance(source, exp.Table):
            if _is_stored(source):
                yield self.fields.setdefault((_path(source), name.lower()), Field(_path(source), name)), True
            return
        if source.set_operation_scopes:
            yield from self._within(source.set_operation_scopes[0], name)
            return
        for output, called in zip(_outputs(source), _output_names(source), strict=False):
            if called == name.lower():
                yield from self._behind(source, output.unalias())
                return
        inner = _selected(source)
        passed_on = [each for each in inner if _names(each, name.lower())] or list(filter(_is_open, inner))
        if passed_on and source.expression.is_star:
            yield from self._within(passed_on[0], name)

    def _behind(self, scope: Scope, value: exp.Expr) -> Iterator[tuple[Field, bool]]:
        if not value.find(exp.AggFunc, exp.Window, exp.Select):
            for column in value.find_all(exp.Column):
                yield from ((found, plain and column is value) for found, plain in self._trace(scope, column))


def _is_stored(source: exp.Table | Scope) -> bool:
    if not isinstance(source, exp.Table) or isinstance(source.this, _GENERATED) or source.name == "range":
        return False
    if not isinstance(source.this, exp.Identifier):
        raise InputError(
            f"The query reads from {brief(source.this.sql())}. Only a table, by its name, is filled in."
        )
    return True


def _path(table: exp.Table) -> str:
    return ".".join(f'"{part.name}"' if "." in part.name else part.name for part in table.parts)


def _selected(scope: Scope) -> list[exp.Table | Scope]:
    return [source for _, source in scope.selected_sources.values()]


def _outputs(scope: Scope) -> list[exp.Expr]:
    return list(scope.expression.selects) if isinstance(scope.expression, exp.Query) else []


def _output_names(scope: Scope) -> list[str]:
    named = scope.outer_columns or getattr(scope.expression, "named_selects", [])
    if not scope.outer_columns and isinstance(scope.expression, exp.Query):
        named = [each.alias_or_name for each in scope.expression.selects]
    return [name.lower() for name in named]


def _names(source: exp.Table | Scope, name: str) -> bool:
    """Whether the query itself gives this source a column of that name."""
    if isinstance(source, exp.Table):
        return name in map(str.lower, source.alias_column_names or [source.alias] * (not _is_stored(source)))
    passed_on = source.expression.is_star and any(_names(each, name) for each in _selected(source))
    return name in _output_names(source) or passed_on


def _is_open(source: exp.Table | Scope) -> bool:
    """Whether any column of a stored table can come through it."""
    if isinstance(source, exp.Table):
        return _is_stored(source)
    return source.expression.is_star and any(map(_is_open, source.set_operation_scopes or _selected(source)))


def _precedes(column: exp.Column, alias: exp.Expr) -> bool:
    """Whether the column stands where that alias is not defined yet."""
    clause: exp.Expr = column
    while clause.parent is not alias.parent and clause.parent:
        clause = clause.parent
    return clause.arg_key == "expressions" and (clause.index or 0) <= (alias.index or 0)
