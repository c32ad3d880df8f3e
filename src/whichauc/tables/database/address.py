"""What --database names, and how to speak of it without its secrets."""

import os
import re
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import quote, unquote, unquote_plus

from whichauc.errors import InputError
from whichauc.tables.files import InputFile
from whichauc.text import quoted, without_secrets

STAND_IN = "${DATABASE_URL}"
BAD_URL = "The database's URL is not of the form KIND://USER:PASSWORD@HOST:PORT/NAME."
_VARIABLE = re.compile(r"\$\{(\w+)\}")
_URL = re.compile(r"(?P<scheme>[\w+]+)://((?P<login>.*)@)?.*", re.DOTALL)
# Any other setting in a URL may be a key or a token.
_HARMLESS = {"sslmode", "host", "port", "connect_timeout", "application_name", "charset", "driver"}
_HARMLESS |= {"warehouse", "role", "user", "schema", "catalog", "http_path", "location"}


@dataclass(frozen=True)
class Address:
    # SQLAlchemy's name for the kind of database.
    kind: str
    # A file, or else a URL.
    path: Path | None = None
    url: str = field(default="", repr=False)

    @classmethod
    def of(cls, given: str) -> "Address":
        text = _expanded(given.strip())
        if local := re.fullmatch(r"(?:sqlite|duckdb)(?:\+\w+)?:///([^?]*).*", text):
            text = local[1]  # which a driver would create if it is not there
        if not (url := _URL.fullmatch(text)):
            return cls.of_file(text, given)
        if text.count("@") > 1:
            raise InputError(
                "The database's URL has more than one @. Write the others as %40, or keep the password in "
                "the environment and write ${NAME}."
            )
        if any(each[0] == "$" and each[1:] in os.environ for each in _secrets(given)):
            raise InputError("Write a variable in the database's URL with braces, as ${NAME}.")
        kind = url["scheme"].partition("+")[0].lower()
        return cls("postgresql" if kind == "postgres" else kind, url=text)

    @classmethod
    def of_file(cls, location: str, given: str) -> "Address":
        path = Path(os.path.expanduser(location))  # noqa: PTH111 (never raises)
        if not (os.path.isfile(path) and (kind := kind_of_file(InputFile(path)))):  # noqa: PTH113
            if "@" in given:  # a broken URL, in which the password could be anywhere
                raise InputError(BAD_URL)
            problem = "is no DuckDB or SQLite file" if os.path.exists(path) else "is no file that exists"  # noqa: PTH110
            raise InputError(f"--database {quoted(given)} {problem}, and no URL.")
        return cls(kind, path)

    @property
    def title(self) -> str:
        """Without a host or a user, since reports are passed on."""
        return self.path.name if self.path else f"the {self.kind} database"

    def scrubbed(self, message: str) -> str:
        """For a driver's words, which may repeat anything that it was given."""
        spellings = {form(each) for each in _secrets(self.url) for form in (str, unquote, unquote_plus)}
        for secret in sorted(spellings, key=len, reverse=True):
            message = message.replace(secret, "***")
        return without_secrets(message)


def kind_of_file(file: InputFile) -> str | None:
    start = file.start()
    if start.startswith(b"SQLite format 3"):
        return "sqlite"
    return "duckdb" if start[8:12] == b"DUCK" and start.endswith(b"\0") else None


def shareable(given: str) -> str:
    """As it may be written into a script or a saved file."""
    has_secret = any(_VARIABLE.sub("", each) for each in _secrets(given.strip()))
    return STAND_IN if has_secret else given


def _secrets(text: str) -> list[str]:
    """Either a password or a setting may hold an @ or a ?, so each is looked for by itself."""
    if not (url := _URL.fullmatch(text)):
        return []
    settings = re.findall(r"[?&]([^=&?]*)=([^&]*)", text)
    values = [value for name, value in settings if name.lower() not in _HARMLESS]
    return list(filter(None, [(url["login"] or "").partition(":")[2], *values]))


def _expanded(given: str) -> str:
    """In a login or a setting, a variable holds the value as it is, with any @ or / in it."""

    def value(variable: re.Match[str]) -> str:
        if variable[1] not in os.environ:
            raise InputError(f"--database needs the environment variable {variable[1]}, which is not set.")
        before, after = given[: variable.start()], given[variable.end() :]
        is_value = "://" in before and ("@" in after or "?" in before)
        return quote(os.environ[variable[1]], safe=":") if is_value else os.environ[variable[1]]

    return _VARIABLE.sub(value, given)
