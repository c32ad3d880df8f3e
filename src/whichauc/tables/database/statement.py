"""Lets only a single SELECT through. The connection is read-only too, where the database can be told so."""

from sqlglot import Dialect
from sqlglot.errors import TokenError
from sqlglot.tokenizer_core import Token, TokenType

from whichauc.errors import InputError

_DIALECTS = {"postgresql": "postgres", "mariadb": "mysql", "mssql": "tsql", "awsathena": "athena"}
_OPENINGS = {"SELECT", "WITH", "FROM", "TABLE", "VALUES", "("}
_WRITING = {"INTO", "UPDATE", "DELETE", "CREATE", "ALTER", "DROP", "GRANT", "REVOKE", "EXEC", "EXECUTE"}
_WRITING_OR_FUNCTIONS = {"INSERT", "MERGE", "TRUNCATE"}


def single_select(text: str, name: str, kind: str) -> str:
    """Without its closing semicolon."""
    dialect = Dialect.get(_DIALECTS.get(kind, kind)) or Dialect
    try:
        tokens = dialect().tokenize(text)
    except TokenError:
        raise InputError(f"{name}: a quotation mark or a comment is not closed.") from None
    while tokens and tokens[-1].token_type == TokenType.SEMICOLON:
        tokens.pop()
    if not tokens:
        raise InputError(f"{name} holds no query.")
    if problem := _problem([_as_typed(token, text) for token in tokens]):
        raise InputError(f"{name} {problem}. Only one SELECT is run, and nothing that could write.")
    return text[: tokens[-1].end + 1]


def _as_typed(token: Token, text: str) -> str:
    """With its quotation marks, so that a text or a quoted name is no keyword."""
    return text[token.start : token.end + 1].upper()


def _problem(words: list[str]) -> str | None:
    if ";" in words:
        return "holds several statements"
    if words[0] not in _OPENINGS:
        return "does not begin with SELECT or WITH"
    for before, word, after in zip(["", *words], words, [*words[1:], ""], strict=False):
        if before not in (".", "AS") and (
            word in _WRITING or (word in _WRITING_OR_FUNCTIONS and after != "(")
        ):
            return f"has the word {word}; if that is a column, put it in quotes"
    return None
