"""From a query as people keep it, with templates and in a CREATE TABLE, to one SELECT."""

import logging
import re
from dataclasses import dataclass, field

import sqlglot
from sqlglot import exp

from whichauc.catalog.dialects import DIALECTS, Dialect
from whichauc.errors import InputError
from whichauc.trials.runner import brief

MAX_CHARACTERS = 100_000
_WRITING = (exp.DML, exp.DDL, exp.Into, exp.Command, exp.Lock)
_MASK = re.compile(r"whichauc_(\d+)_template", re.IGNORECASE)
_PIECE = re.compile(
    r"""(?P<text> --[^\n]* | /\*.*?\*/ | '(?:\{\{.*?\}\}|[^'])*' | "[^"]*" | `[^`]*` )
    | (?P<remark> \{\#.*?\#\} | \{\{-?\s*config\(.*?\}\} )
    | (?P<block> \{%-?\s*else\s*-?%\}.*?\{%-?\s*endif\s*-?%\} | \{%-?\s*(?:if|endif)\b.*?%\}
        | \[\[(?=\s*(?:and|where)\b)(?P<optional>.*?)\]\] )
    | (?P<template> \{\{.*?\}\} | \$\{[^}]*\} | \{[a-z_][\w.\[\]'"()]*\} | %\(\w+\)s | \?
        | (?<![\w$])\$\w+ | (?<![\w:\]\[)]):[a-z_]\w* | (?<![\w@])@\w+ | (?<=[\s=(])%s\b )""",
    re.VERBOSE | re.DOTALL | re.IGNORECASE,
)


@dataclass
class Templates:
    """Stands a plain name in for each template or parameter, so that the query can be parsed."""

    texts: list[str] = field(default_factory=list)
    # Whether parts that a template switches on and off were taken as on.
    has_blocks: bool = False

    def masked(self, text: str) -> str:
        # Grafana's macro brings its own alias.
        return _PIECE.sub(self._mask, re.sub(r"(\$__timeGroup)Alias(\([^()]*\))", r'\1\2 AS "time"', text))

    def _mask(self, piece: re.Match[str]) -> str:
        if piece["template"]:
            return self._name(piece)
        if piece["text"]:  # Jinja within a string can hold quotes of its own
            return re.sub(r"\{\{.*?\}\}", self._name, piece[0])
        self.has_blocks |= bool(piece["block"])
        return f" {self.masked(piece['optional'] or '')} "

    def _name(self, template: re.Match[str]) -> str:
        self.texts.append(template[0])
        return f"whichauc_{self.texts.index(template[0])}_template"

    def restored(self, text: str) -> str:
        return _MASK.sub(lambda mask: self.texts[int(mask[1])], text)


def is_template(node: exp.Expr) -> bool:
    return isinstance(node, exp.Column | exp.Anonymous) and bool(_MASK.search(node.name))


def parse(text: str, dialect: Dialect) -> tuple[exp.Query, Templates]:
    if len(text) > MAX_CHARACTERS:
        raise InputError(f"The query is longer than {MAX_CHARACTERS:,} characters.")
    templates = Templates()
    text = templates.masked(text)
    if found := re.search(r"\bML\.\w+(?=\s*\()", text, re.IGNORECASE):
        raise InputError(
            f"The query takes its numbers from {found[0]}, which BigQuery works out from a stored model, "
            "so it cannot be given the trials' rows. Export the predictions, and audit its number."
        )
    if found := re.search(r"\{%.*?%\}", text, re.DOTALL):
        raise InputError(f"The query's template has {brief(found[0])}. Pass the query as it is compiled.")
    try:
        query = _select(_statements(text, dialect))
    except sqlglot.errors.SqlglotError as error:
        raise InputError(templates.restored(_unreadable(text, dialect, error))) from None
    if not isinstance(query, exp.Query) or query.find(*_WRITING):
        raise InputError(
            "The query must be a single SELECT, perhaps within CREATE TABLE AS or INSERT. "
            "No other statement is run."
        )
    return query, templates


def _statements(text: str, dialect: Dialect) -> list[exp.Expr]:
    logger = logging.getLogger("sqlglot")  # warns of statements that are refused anyway
    was_disabled, logger.disabled = logger.disabled, True
    try:
        return [
            each for each in sqlglot.parse(text, dialect.key) if each and not isinstance(each, exp.Semicolon)
        ]
    finally:
        logger.disabled = was_disabled


def _select(statements: list[exp.Expr]) -> exp.Expr | None:
    """What the last statement selects. The tables that earlier ones create become its first steps."""
    if not statements:
        return None
    *earlier, last = statements
    query = _selected_by(last)
    for step in reversed(earlier):
        if isinstance(step, exp.Drop) and step.args.get("exists"):
            continue
        table, body = step.this, _selected_by(step)
        is_step = isinstance(step, exp.Create) and isinstance(table, exp.Table) and not table.db
        if not (is_step and isinstance(body, exp.Query) and isinstance(query, exp.Query)):
            return None
        named = exp.CTE(this=body, alias=exp.TableAlias(this=table.this))
        query.set("with_", exp.With(expressions=[named, *query.ctes]))
    return query


def _selected_by(statement: exp.Expr) -> exp.Expr | None:
    body = statement.expression if isinstance(statement, exp.Create | exp.Insert) else statement
    if body is None:
        return None
    body = body.unnest().copy()
    if isinstance(statement, exp.Insert) and (steps := statement.args.get("with_")):
        body.set("with_", steps)
    return body


def _unreadable(text: str, dialect: Dialect, error: sqlglot.errors.SqlglotError) -> str:
    details = getattr(error, "errors", None)
    place = f" near '{brief(details[0]['highlight'])}'" if details else ""
    problem = f"The query cannot be read as {dialect.key} SQL{place}."
    for other in DIALECTS.values():
        try:
            _statements(text, other)
        except sqlglot.errors.SqlglotError:
            continue
        return f"{problem} It can be read with --dialect {other.key}."
    if _MASK.search(text):
        return f"{problem} A template can name a table or filter rows; fill in any other first."
    return f"{problem} If its database takes it, run it there through --command."
