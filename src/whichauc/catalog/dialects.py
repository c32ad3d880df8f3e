"""How each SQL dialect spells names, text and doubles."""

import re
from dataclasses import dataclass

from whichauc.errors import InputError

_SYNONYMS = {"postgresql": "postgres", "sparksql": "spark", "sqlite3": "sqlite"}
# One part of schema.table. Quotes keep a dot within a name.
_PART = r'"[^"]+"(?=\.|\Z)|`[^`]+`(?=\.|\Z)|[^.]+'
# As booleans, integers and doubles read once they are cast to text.
_TRUTHS = {"true": ("true", "1", "1.0", "1.0e0"), "false": ("false", "0", "0.0", "0e0")}


@dataclass(frozen=True)
class Dialect:
    key: str
    double: str = "DOUBLE"
    quote: str = '"'
    # Whether a backslash in a string escapes the next character.
    escapes: bool = False
    # Whether 1 / 2 is 0.
    divides_integers: bool = False
    string: str = "VARCHAR"

    def name(self, name: str) -> str:
        """Always in quotes, so that no name can be a keyword or more SQL."""
        if not name:
            raise InputError("A table or column needs a name that is not empty.")
        self._refuse_unwritable(name)
        if self.key == "bigquery":
            return f"`{_escaped(name, '`')}`"
        if self.key == "snowflake" and re.fullmatch(r"[a-z_][a-z0-9_$]*", name):
            name = name.upper()  # as Snowflake stores a name that was created without quotes
        return self.quote + name.replace(self.quote, self.quote * 2) + self.quote

    def table(self, path: str) -> str:
        return ".".join(self.name(part) for part in table_parts(path))

    def text(self, text: str) -> str:
        self._refuse_unwritable(text)
        inside = _escaped(text, "'") if self.escapes else text.replace("'", "''")
        return f"'{inside}'"

    def equals(self, column: str, value: str) -> str:
        """Whether a column of text, numbers or booleans holds a value that was typed."""
        literal, as_text = self.text(value), f"CAST({column} AS {self.string})"
        if spellings := _TRUTHS.get(value.lower()):
            return f"LOWER({as_text}) IN ({', '.join(map(self.text, spellings))})"
        if not re.fullmatch(r"-?(0|[1-9]\d*)(\.\d+)?", value, re.ASCII):
            return f"{column} = {literal}"
        if self.key == "sqlite":
            return f"{column} IN ({value}, {literal})"
        if self.key not in ("trino", "bigquery"):  # the others read a literal as the column's type
            return f"{column} = {literal}"
        boolean = {"1": ", 'true'", "0": ", 'false'"}.get(value, "")
        number = f"{'TRY' if self.key == 'trino' else 'SAFE'}_CAST({as_text} AS {self.double})"
        # Trino writes the double 12 as 1.2E1, and BigQuery 12.0 as 12.
        is_fraction = f"{as_text} LIKE '%.%' AND " if "." not in value else ""
        return f"{as_text} IN ({literal}{boolean}) OR {is_fraction}{number} = {value}"

    def _refuse_unwritable(self, text: str) -> None:
        # Spark fills in ${variables} before it parses, even between quotes.
        if "\0" in text or (self.key in ("spark", "databricks") and "${" in text):
            raise InputError(f"{text!r} cannot be written safely in {self.key} SQL.")


DIALECTS = {
    dialect.key: dialect
    for dialect in (
        Dialect("postgres", "DOUBLE PRECISION", divides_integers=True),
        Dialect("bigquery", "FLOAT64", "`", escapes=True, string="STRING"),
        Dialect("snowflake", escapes=True),
        Dialect("spark", quote="`", escapes=True, string="STRING"),
        Dialect("databricks", quote="`", escapes=True, string="STRING"),
        Dialect("trino", divides_integers=True),
        Dialect("duckdb"),
        # In double quotes, SQLite would take a misspelt column for a string.
        Dialect("sqlite", "REAL", "`", divides_integers=True),
    )
}


def dialect_named(name: str) -> Dialect:
    key = name.strip().lower()
    if (key := _SYNONYMS.get(key, key)) not in DIALECTS:
        raise InputError(f"Unknown dialect '{name}'. Choose from {', '.join(DIALECTS)}.")
    return DIALECTS[key]


def table_parts(path: str) -> list[str]:
    parts = re.findall(_PART, path)
    if not parts or ".".join(parts) != path:
        raise InputError(f"Write the table '{path}' as TABLE or SCHEMA.TABLE.")
    return [part[1:-1] if re.fullmatch(r'"[^"]+"|`[^`]+`', part) else part for part in parts]


def _escaped(text: str, quote: str) -> str:
    return text.translate({ord("\\"): "\\\\", ord(quote): f"\\{quote}", 10: "\\n", 13: "\\r"})
