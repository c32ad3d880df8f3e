"""From the text of a query to something that runs it on a trial's rows."""

import re
from functools import partial

from sqlglot import exp

from whichauc.catalog.dialects import DIALECTS, Dialect
from whichauc.catalog.queries import QuerySource
from whichauc.catalog.trial_rows import Rows
from whichauc.errors import InputError
from whichauc.tables.text import listing, words
from whichauc.trials.child import Child
from whichauc.trials.runner import Names, Outcome, Runner
from whichauc.trials.sql.engine import Engine, Plan
from whichauc.trials.sql.reading import Field, Lineage, parse
from whichauc.trials.sql.roles import Roles, assign, lift_filters, type_of
from whichauc.trials.sql.translation import translate

# From the surest name for the result to the least sure.
_RESULTS = (
    r"\b(ap|pr|prauc|aucpr|auprc?|(average|avg) precision)\b",
    r"auc|area|precision",
    r"\b(value|metric|result)\b",
)


class Query(Runner):
    def __init__(self, text: str, dialect: Dialect | None, names: Names) -> None:
        try:
            plan = self._prepare(text, dialect, names)
        except RecursionError:
            raise InputError("The query is nested too deeply.") from None
        self._child = Child(partial(Engine, plan))

    def _prepare(self, text: str, named: Dialect | None, names: Names) -> Plan:
        dialect = named or DIALECTS["duckdb"]
        query = parse(text, dialect)
        lineage = Lineage(query)
        if not lineage.tables:
            raise InputError("The query reads no table, so there is nowhere to put the trials' rows.")
        roles = assign(query, lineage, names)
        result, result_name = _result_column(query, lineage, names.result)
        self.setup = [_described(roles, result_name, dialect)]
        if lifted := lift_filters(query, lineage, roles, dialect.key):
            self.setup += [f"Not tested, since it only chooses rows: {' AND '.join(lifted)}."]
        if len(lineage.tables) > 1:
            self.setup += ["Not tested: the join. Each of the tables held every row once."]
        label, weight = roles.main["label"], roles.main.get("weight")
        self.takes_weights, self.has_segments = bool(weight), bool(roles.segments)
        self.keeps_order = any(
            each.find_ancestor(exp.Ordered)
            for field in lineage.fields.values()
            if field not in (*roles.main.values(), *roles.segments)
            for each in field.mentions
        )
        self.source = QuerySource(
            roles.main["score"].table,
            label.name,
            roles.main["score"].name,
            weight.name if weight else None,
            roles.classes[1] if roles.classes else None,
            by=tuple(each.name for each in roles.segments),
        )
        tables, schema = dict[str, dict[str, str]](), dict[str, dict[str, str]]()
        for number, (path, mentions) in enumerate(lineage.tables.items()):
            filled = {
                each.name: _filling(each, roles) for each in lineage.fields.values() if each.table == path
            }
            name = f"whichauc_{number}"
            tables[name] = {column: f"CAST({value} AS {kind})" for column, (value, kind) in filled.items()}
            schema[name] = {column: kind for column, (_, kind) in filled.items()} or {"place": "BIGINT"}
            for table in mentions:
                table.set("alias", table.args.get("alias") or exp.TableAlias(this=table.this))
                for part, value in {"this": exp.to_identifier(name), "db": None, "catalog": None}.items():
                    table.set(part, value)
        return Plan(translate(query, schema, dialect), tables, result, dialect_unknown=named is None)

    def run(self, rows: Rows, seconds: float | None) -> Outcome:
        return self._child.run(rows, seconds)

    def close(self) -> None:
        self._child.close()


def _filling(field: Field, roles: Roles) -> tuple[str, str]:
    """What a column holds, and its type."""
    role = next((role for role, each in roles.main.items() if each is field), None)
    if role == "label" and roles.classes:
        negative, positive = map(DIALECTS["duckdb"].text, roles.classes)
        return f"CASE label WHEN 0 THEN {negative} WHEN 1 THEN {positive} END", "VARCHAR"
    if role == "label" and any(isinstance(each.parent, exp.CountIf) for each in field.mentions):
        return role, "BOOLEAN"  # anywhere else DuckDB takes an integer for a condition
    if role:
        return role, "INTEGER" if role == "label" else "DOUBLE"
    number, kind = "segment" if field in roles.segments else "place", type_of(field)
    if kind == "TIMESTAMP":  # segments lie a year apart, and rows a second
        return (
            f"TIMESTAMP '2020-01-01' + to_{'years' if number == 'segment' else 'seconds'}({number}::INTEGER)",
            kind,
        )
    return (f"printf('%08d', {number}::INTEGER)" if kind == "VARCHAR" else number), kind


def _result_column(query: exp.Query, lineage: Lineage, wanted: str | None) -> tuple[int, str | None]:
    """Its place, and its name if there was a choice."""
    outputs = list(query.selects)
    if query.is_star and query.ctes and len(outputs) == 1:  # SELECT * FROM final
        read = query.args["from_"].name.lower()
        outputs = next((list(each.selects) for each in query.ctes if each.alias.lower() == read), outputs)
    names = [each.alias_or_name for each in outputs]
    if wanted:
        places = [place for place, name in enumerate(names) if name.lower() == wanted.lower()]
    else:
        places = [place for place, each in enumerate(outputs) if id(each.unalias()) not in lineage.meaning]
        for pattern in _RESULTS:
            places = [each for each in places if re.search(pattern, " ".join(words(names[each])))] or places
        dividing = [place for place in places if outputs[place].find(exp.Div, exp.Avg, exp.Mul)]
        places = dividing or places
    if len(places) != 1:
        raise InputError(
            f"Which of the query's results is the area? It gives {listing(names)}. Pass --column."
        )
    return (-1, None) if len(outputs) == 1 else (places[0], names[places[0]] or None)


def _described(roles: Roles, result: str | None, dialect: Dialect) -> str:
    parts = [
        f"the {role}s in '{roles.main[role].name}'"
        for role in ("label", "score", "weight")
        if role in roles.main
    ]
    parts += [f"'{roles.classes[1]}' as the positive label"] if roles.classes else []
    parts += [f"a single value of '{each.name}'" for each in roles.segments]
    parts += [f"the result in '{result}'"] if result else []
    how = "Run on DuckDB" if dialect.key == "duckdb" else f"Translated from {dialect.key} and run on DuckDB"
    return f"{how}, with {', '.join(parts)}."
