"""A foreign query as DuckDB's SQL, with the arithmetic of the database that it was written for."""

import sqlglot
from sqlglot import exp
from sqlglot.optimizer.annotate_types import annotate_types
from sqlglot.optimizer.qualify import qualify

from whichauc.catalog.dialects import Dialect
from whichauc.errors import InputError
from whichauc.trials.runner import brief

Type = exp.DataType.Type
_TRUNCATING = ("sqlite", "spark", "databricks")
_FAILING_ON_ZERO = ("postgres", "bigquery", "snowflake", "databricks")
_BARE_DECIMAL = {"bigquery": "DECIMAL(38, 9)", "spark": "DECIMAL(10, 0)", "databricks": "DECIMAL(10, 0)"}
_APPROXIMATE = (exp.ApproxQuantile, exp.ApproxQuantiles, exp.ApproxDistinct, exp.TableSample)


def translate(query: exp.Query, schema: dict[str, dict[str, str]], dialect: Dialect) -> str:
    try:
        if dialect.key != "duckdb":
            _refuse_unknown(query, dialect)
            tables: dict[str, object] = dict(schema)
            query = qualify(query, dialect=dialect.key, schema=tables, validate_qualify_columns=False)
            if dialect.key == "trino":
                _refuse_decimals(query.copy(), tables)
            query = annotate_types(query, schema=tables, dialect=dialect.key)
            # Innermost first, so that each change is part of what its parent sees.
            for node in reversed(list(query.walk())):
                if (changed := _faithful(node, dialect)) is not None:
                    node.replace(changed)
        return query.sql("duckdb", comments=False, unsupported_level=sqlglot.ErrorLevel.RAISE)
    except sqlglot.errors.SqlglotError as error:
        raise refusal(brief(error)) from None


def refusal(reason: str) -> InputError:
    return InputError(
        f"The query cannot be run faithfully here: {reason}. Use --command to run it on its own database."
    )


def _refuse_unknown(query: exp.Query, dialect: Dialect) -> None:
    if found := query.find(*_APPROXIMATE):
        raise refusal(f"{brief(found.sql(dialect.key))} is approximate, in a way of its database's own")
    if found := query.find(exp.Anonymous):
        raise refusal(f"the function {found.name} has no known counterpart in DuckDB")


def _faithful(node: exp.Expr, dialect: Dialect) -> exp.Expr | None:
    if isinstance(node, exp.Div):
        return _division(node, dialect)
    if isinstance(node, exp.Cast):
        return _cast(node, dialect)
    if isinstance(node, exp.GenerateSeries):
        return _series(node)
    if isinstance(node, exp.WidthBucket) and node.args.get("num_buckets"):
        return _width_bucket(node)
    if dialect.key == "postgres" and isinstance(node, exp.Sum):
        _postgres_sum(node)
    return None


def _series(node: exp.GenerateSeries) -> exp.Expr | None:
    """DuckDB's takes only whole steps."""
    step = node.args.get("step")
    if step is None or step.is_type(*exp.DataType.INTEGER_TYPES):
        return None
    count = "CAST(FLOOR((:end - :start) / :step + 1e-9) AS BIGINT)"
    formula = f"LIST_TRANSFORM(GENERATE_SERIES(0, {count}), LAMBDA i: ROUND(:start + i * :step, 12))"
    parts = {name: exp.cast(node.args[name], Type.DOUBLE) for name in ("start", "end", "step")}
    values = exp.replace_placeholders(sqlglot.parse_one(formula, "duckdb"), **parts)
    return exp.Explode(this=values) if isinstance(node, exp.ExplodingGenerateSeries) else values


def _width_bucket(node: exp.Expr) -> exp.Expr:
    """DuckDB lacks it. Adding 0 * x keeps NULL, which its GREATEST would skip."""
    formula = (
        "CAST(LEAST(GREATEST(FLOOR((:x - :low) / (:high - :low) * :n) + 1, 0), :n + 1) + 0 * :x AS INTEGER)"
    )
    parts = {"x": "this", "low": "min_value", "high": "max_value", "n": "num_buckets"}
    filled = {name: exp.paren(node.args[key]) for name, key in parts.items()}
    return exp.replace_placeholders(sqlglot.parse_one(formula, "duckdb"), **filled)


def _postgres_sum(total: exp.Sum) -> None:
    """In Postgres a sum of integers is a bigint, but a sum of bigints is numeric and divides exactly."""
    if total.this.is_type(Type.UNKNOWN):
        raise refusal(f"the type of {brief(total.sql('postgres'))} is unknown, and decides how it divides")
    if total.this.is_type(Type.BIGINT):
        total.set("this", exp.cast(total.this, Type.DOUBLE))


def _division(node: exp.Div, dialect: Dialect) -> exp.Expr:
    top, bottom = node.left, node.right
    is_exact = dialect.key == "trino" and node.is_type(*exp.DataType.INTEGER_TYPES)
    if (dialect.key in _FAILING_ON_ZERO or is_exact) and not node.find_ancestor(exp.Try):
        failure = exp.Anonymous(this="error", expressions=[exp.Literal.string("division by zero")])
        bottom = exp.case().when(bottom.eq(0), failure).else_(bottom)
    else:
        bottom = exp.Nullif(this=bottom, expression=exp.Literal.number(0))
    # DuckDB's // cuts off the fraction only between integers.
    divide = exp.IntDiv if dialect.divides_integers else exp.Div
    return divide(this=top, expression=bottom)


def _refuse_decimals(query: exp.Query, tables: dict[str, object]) -> None:
    """In Trino 1.0 is a decimal, and a mean or a quotient keeps no more digits than went into it."""
    for literal in list(query.find_all(exp.Literal)):
        if literal.is_number and not literal.is_int and "e" not in literal.name.lower():
            literal.replace(exp.cast(literal.copy(), Type.DECIMAL))
    for kind in query.find_all(exp.DataType):
        if kind.is_type(Type.DECIMAL):
            kind.set("expressions", None)
    for node in annotate_types(query, schema=tables, dialect="trino").find_all(exp.Div, exp.Avg):
        parts = [node.left, node.right] if isinstance(node, exp.Div) else [node.this]
        is_exact = all(part.is_type(Type.DECIMAL, *exp.DataType.INTEGER_TYPES) for part in parts)
        if is_exact and any(part.is_type(Type.DECIMAL) for part in parts):
            raise InputError(
                "Trino rounds this query's divisions and means: a number such as 1.0 makes them decimals, "
                "which can keep as little as one digit. Write 1e0, or cast to DOUBLE, and check it again."
            )


def _cast(node: exp.Cast, dialect: Dialect) -> exp.Expr | None:
    to, key = node.to, dialect.key
    if to.is_type(Type.DECIMAL) and key == "sqlite":  # an integer stays one
        return exp.paren(node.this)
    if to.is_type(Type.BIGDECIMAL) or (to.is_type(Type.FLOAT) and key in ("snowflake", "bigquery")):
        node.set("to", exp.DataType.build(Type.DOUBLE))
    elif to.is_type(Type.DECIMAL) and not to.expressions:  # DuckDB's own has three decimals
        node.set(
            "to",
            exp.DataType.build("DOUBLE" if key == "postgres" else _BARE_DECIMAL.get(key, "DECIMAL(38, 0)")),
        )
    elif to.is_type(*exp.DataType.INTEGER_TYPES) and key in _TRUNCATING:
        node.set("this", exp.Anonymous(this="trunc", expressions=[exp.cast(node.this, Type.DOUBLE)]))
    return None
