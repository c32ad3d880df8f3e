"""SQL that gives a definition's value, or the totals from which `audit` computes any of them."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from whichauc.catalog.areas import title
from whichauc.catalog.dialects import DIALECTS, Dialect, table_parts
from whichauc.errors import InputError
from whichauc.model.definition import Definition
from whichauc.model.metrics import AT_A_CUT
from whichauc.model.moments import readings
from whichauc.model.rows import Filter, RowRule
from whichauc.model.rows_facts import Clock, ColumnFacts, Compared, During, FileFacts, OneOf, conditions
from whichauc.model.rows_sql import as_sql

_OWN_TABLES = ("totals", "running", "points")
_OWN_COLUMNS = ("score", "positives", "negatives", "tp", "fp", "prec", "previous_prec")
_RESULTS = {"step": "average_precision", "trapezoid": "pr_auc", "roc": "roc_auc", "gini": "gini"}
_RESULTS |= {name: f"{name}_score" for name in AT_A_CUT}


@dataclass(frozen=True)
class QuerySource:
    """Where the rows are, by the user's own names."""

    table: str = "predictions"
    label: str = "label"
    score: str = "score"
    weight: str | None = None
    positive: str | None = None
    lower_is_positive: bool = False
    by: tuple[str, ...] = ()
    where: tuple[Filter, ...] = ()
    # Further conditions, already in SQL.
    conditions: tuple[str, ...] = ()
    # In place of another query: its steps that make `table`, as SQL by name; the names of the tables that
    # those read; and how it gives its result.
    steps: Mapping[str, str] = field(default_factory=dict)
    taken: tuple[str, ...] = ()
    result: str | None = None
    percent: bool = False


def over_query(source: QuerySource, sql: str) -> QuerySource:
    """With the result of the user's own query in place of a table."""
    return replace(source, table="audited", steps={"audited": f"audited AS (\n{sql}\n)"})


def core_of(definition: Definition) -> Definition:
    """Without the settings that do not show on unweighted rows with both classes."""
    return definition.but(weights=False, result="float64", no_positives=None, no_negatives="computed")


def has_query(definition: Definition) -> bool:
    """Step, a trapezoid, ROC AUC or a metric at a cut, on every distinct score as it stands."""
    plain = Definition(
        area=definition.area, start=definition.start, threshold=definition.threshold, strict=definition.strict
    )
    return definition.area in _RESULTS and core_of(definition) == plain


def query_for(
    definition: Definition, source: QuerySource, dialect: Dialect = DIALECTS["postgres"]
) -> str | None:
    """The query that computes the definition, or None if SQL for it is not offered."""
    if not has_query(definition):
        return None
    if definition.weights and not source.weight:
        raise InputError("This definition uses row weights: name their column with --weight.")
    own = _own_names(source, _RESULTS[definition.area])
    by = [dialect.name(column) for column in source.by]
    order = f"ORDER BY {own['score']}{'' if source.lower_is_positive else ' DESC'}"
    window = f"PARTITION BY {', '.join(by)} {order}" if by else order
    steps, area = (
        ({}, _at_cut(definition, own, source)) if definition.is_at_cut else _area(definition, own, window)
    )
    tables = {own["totals"]: _totals(source, dialect, own, definition.weights, as_doubles=True)}
    for name, columns in steps.items():
        tables[name] = _select([*by, *columns], list(tables)[-1])
    named = (f"{name} AS (\n{_text(lines, '  ')}\n)" for name, lines in tables.items())
    defined = ",\n".join([*source.steps.values(), *named])
    result = dialect.name(source.result) if source.result else own[_RESULTS[definition.area]]
    area = f"100 * {area}" if source.percent else area
    last = _text(_select([*by, f"{area} AS {result}"], list(tables)[-1]))
    groups = f"\nGROUP BY {', '.join(by)}\nORDER BY {', '.join(by)}" if by else ""
    words = title(core_of(definition).but(weights=definition.weights))
    return (
        f"-- {words[0].upper()}{words[1:]}. Tied scores enter together, so row order does not matter.\n"
        f"-- Rows without a label or a score are left out. The result is NULL where it is undefined.\n"
        f"WITH {defined}\n{last}{groups};\n"
    )


def totals_query(source: QuerySource, dialect: Dialect) -> str:
    if source.weight:
        raise InputError(
            "Totals count rows, so they take no --weight. Export the rows to audit with weights."
        )
    if taken := {"score", "positives", "negatives"} & {column.lower() for column in source.by}:
        raise InputError(f"The totals have their own column '{taken.pop()}', so --by cannot name it.")
    body = _text(_totals(source, dialect, _own_names(source, ""), weighted=False, as_doubles=False))
    if source.steps:
        return f"WITH {', '.join(source.steps.values())}\n{body};\n"
    return f"-- Export the result with every digit of the scores, then run: whichauc audit FILE\n{body};\n"


def _own_names(source: QuerySource, result: str) -> dict[str, str]:
    """The query's own names, each changed if the user's table or a segment has it."""
    taken = {name.lower() for name in (*table_parts(source.table), *source.by, *source.steps, *source.taken)}
    names = {}
    for name in (*_OWN_TABLES, *_OWN_COLUMNS, result):
        names[name] = name
        while names[name] in taken:
            names[name] += "_"
    return names


def _totals(
    source: QuerySource, dialect: Dialect, own: dict[str, str], weighted: bool, as_doubles: bool
) -> list[str]:
    label, score = dialect.name(source.label), dialect.name(source.score)
    tests = [f"{label} IS NOT NULL", f"{score} IS NOT NULL"]
    if dialect.key != "sqlite":  # which has no NaN; most of the others would rank it first
        tests.append(f"CAST({score} AS {dialect.string}) NOT IN ('NaN', 'nan')")
    tests += [_condition(each, dialect) for each in source.where]
    tests += source.conditions
    each_row = "1"
    if weighted and source.weight:
        each_row = f"CAST({dialect.name(source.weight)} AS {dialect.double})"
        tests.append(f"{dialect.name(source.weight)} <> 0")
    if source.positive is None:
        is_positive = f"CAST({label} AS INTEGER) = 1"  # the cast lets booleans in
    else:
        is_positive = _condition(Filter(column=source.label, values=(source.positive,)), dialect)
    columns = [*map(dialect.name, source.by), f"{score} AS {own['score']}"]
    groups = ", ".join(str(place + 1) for place in range(len(columns)))
    for name, (then, otherwise) in {"positives": (each_row, "0"), "negatives": ("0", each_row)}.items():
        total = f"SUM(CASE WHEN {is_positive} THEN {then} ELSE {otherwise} END)"
        total = f"CAST({total} AS {dialect.double})" if as_doubles and not weighted else total
        columns.append(f"{total} AS {own[name]}")
    where = [f"{'  AND' if place else 'WHERE'} {test}" for place, test in enumerate(tests)]
    return [*_select(columns, dialect.table(source.table)), *where, f"GROUP BY {groups}"]


def _condition(wanted: Filter, dialect: Dialect) -> str:
    """The column's type is unknown, so the test has to hold for whichever could hold such values."""
    rule, column = RowRule(where=(wanted,)), dialect.name(wanted.column)
    has_offset = any(moment.tzinfo for value in wanted.values for moment in readings(value).values())
    zoned = {wanted.column: ColumnFacts(wanted.column, clock=Clock("UTC"))}
    facts = FileFacts(zoned if has_offset else {})
    (condition,) = conditions(rule, facts)
    if isinstance(condition, OneOf) and any(wanted.values):
        tests = dict.fromkeys(dialect.equals(column, value) for value in wanted.values if value)
        test = " OR ".join([*tests, *([f"{column} IS NULL"] if condition.or_missing else [])])
        if condition.negated:
            return f"NOT ({test})" if condition.or_missing else f"(NOT ({test}) OR {column} IS NULL)"
        return f"({test})" if " OR " in test else test
    if isinstance(condition, During) and dialect.key == "trino":
        column = column if has_offset else f"CAST({column} AS TIMESTAMP)"
        return as_sql(rule, facts, name=lambda _: column, text=lambda text: f"TIMESTAMP {dialect.text(text)}")
    if isinstance(condition, Compared) and dialect.key == "sqlite":  # which would compare text as text
        column = f"CAST({column} AS NUMERIC)"
    return as_sql(rule, facts, name=lambda _: column, text=dialect.text)


def _area(definition: Definition, own: dict[str, str], window: str) -> tuple[dict[str, list[str]], str]:
    """The columns of each further step, and the area over the last step's rows."""
    score, positives, negatives, tp, fp, here, earlier = (own[name] for name in _OWN_COLUMNS)
    frame = f"OVER ({window} ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW)"
    true, false = f"SUM({positives}) {frame} AS {tp}", f"SUM({negatives}) {frame} AS {fp}"
    if definition.is_roc:
        pairs = f"NULLIF(SUM({positives}) * SUM({negatives}), 0)"
        area = f"SUM({negatives} * ({tp} - {positives} / 2)) / {pairs}"
        return {
            own["running"]: [positives, negatives, true]
        }, area if definition.area == "roc" else f"(2 * {area} - 1)"
    precision, all_positives = f"{tp} / ({tp} + {fp})", f"NULLIF(SUM({positives}), 0)"
    if definition.area == "step":
        return {own["running"]: [positives, true, false]}, f"SUM({positives} * {precision}) / {all_positives}"
    ends = {
        "one": f"({here} + COALESCE({earlier}, 1))",
        "flat": f"({here} + COALESCE({earlier}, {here}))",
        "none": f"COALESCE({here} + {earlier}, 0)",
    }[definition.start or "one"]
    steps = {
        own["running"]: [score, positives, true, false],
        own["points"]: [
            positives,
            f"{precision} AS {here}",
            f"LAG({precision}) OVER ({window}) AS {earlier}",
        ],
    }
    return steps, f"SUM({positives} * {ends} / 2) / {all_positives}"


def _at_cut(definition: Definition, own: dict[str, str], source: QuerySource) -> str:
    sign = ("<" if source.lower_is_positive else ">") + ("" if definition.strict else "=")
    is_flagged = f"{own['score']} {sign} {0.5 if definition.threshold is None else definition.threshold!r}"
    tp, fp = (
        f"SUM(CASE WHEN {is_flagged} THEN {own[side]} ELSE 0 END)" for side in ("positives", "negatives")
    )
    positives, negatives = f"SUM({own['positives']})", f"SUM({own['negatives']})"
    top, bottom = {
        "precision": (tp, f"{tp} + {fp}"),
        "recall": (tp, positives),
        "f1": (f"2 * {tp}", f"{tp} + {fp} + {positives}"),
        "accuracy": (f"({tp} + {negatives} - {fp})", f"{positives} + {negatives}"),
        "lift": (f"{tp} * ({positives} + {negatives})", f"({tp} + {fp}) * {positives}"),
    }[definition.area]
    return f"{top}\n    / NULLIF({bottom}, 0)"


def _select(columns: list[str], table: str) -> list[str]:
    return ["SELECT", *(f"  {column}," for column in columns[:-1]), f"  {columns[-1]}", f"FROM {table}"]


def _text(lines: list[str], margin: str = "") -> str:
    return "\n".join(margin + line for line in lines)
