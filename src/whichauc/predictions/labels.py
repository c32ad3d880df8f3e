"""Which label is the positive one."""

from collections.abc import Collection, Sequence

import pandas as pd

from whichauc.errors import InputError
from whichauc.tables.column import Levels
from whichauc.tables.frames import place
from whichauc.text import FALSE, MISSING, TRUE, listing, plain, quoted, spellings_of, words

_UNNAMED = TRUE | FALSE | MISSING


def present(levels: Levels, named_gaps: Collection[str] = ()) -> dict[str, str]:
    """The values that are not missing, from their plain spelling to the file's."""
    named = any(key not in _UNNAMED and not key.isdigit() for key in levels.keys)
    missing = (MISSING - {"none"} if named else MISSING).difference(named_gaps)
    return {key: name for key, name in zip(levels.keys, levels.names, strict=True) if key not in missing}


def is_yes_or_no(keys: Sequence[str]) -> bool:
    return bool(keys) and set(keys) <= TRUE | FALSE and len(keys) == len({key in TRUE for key in keys})


def positive_keys(positive: str | None) -> frozenset[str]:
    return spellings_of("1" if positive is None else positive)


def name_positive(column: pd.Series, values: dict[str, str], positive: str | None) -> tuple[str, list[str]]:
    """Checks a column's values. Returns the positive one as the file spells it, and notes."""
    found = [name for key, name in values.items() if key in positive_keys(positive)]
    holds = f"{place(column)} holds {listing(values.values())}"
    if positive is None:
        if is_yes_or_no(list(values)):
            return found[0] if found else {"false": "true", "no": "yes"}.get(next(iter(values)), "1"), []
        if len(values) <= 2:
            raise InputError(f"{holds}. Pass --positive to say which label is the positive one.")
        raise InputError(
            f"{holds}: more than two labels. Correct them, name a score column per class "
            "(--score 'score_*'), or pass --positive to set one label against the rest."
        )
    if not found and not (len(values) == 1 and is_yes_or_no([*values, plain(positive)])):
        raise InputError(f"{holds}, but not {quoted(positive)} (--positive).")
    rest = [name for name in values.values() if name not in found]
    if len(rest) < 2:
        return found[0] if found else positive, []
    if any(words(name) == words(positive) and not name.startswith("-") for name in rest):
        raise InputError(f"{holds}, so {quoted(positive)} is spelt in more than one way. Correct that.")
    return found[0], [f"Every label but {quoted(found[0])} counts as negative: {listing(rest)}."]
