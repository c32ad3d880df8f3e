"""Pieces of code that differ only in their literals become a loop over those."""

import re
from collections.abc import Iterator, Sequence
from itertools import groupby

from whichauc.recipes.text import STRING, NotPlain, block, bracketed

_LITERAL = re.compile(rf"((?<=\.isin\()\[(?:{STRING}|[^'\"\]])*\]|{STRING}|(?<![\w.])\d[\d.]*(?:e[-+]\d+)?)")
# A loop's variable is named after the code before it.
_NAMES = {
    ".between(": "start",
    ">= ": "start",
    "< ": "before",
    ".isin(": "chosen",
    "value(rows, ": "model",
    "value(df, ": "model",
}
_MOST_LOOPS = 8


def looped(pieces: Sequence[str]) -> list[str]:
    """Code that does what the pieces do, in their order."""
    runs = groupby((_LITERAL.split(piece) for piece in pieces), key=lambda parts: parts[::2])
    loops = [_loop(list(run)) for _, run in runs]
    if len(loops) > _MOST_LOOPS:
        raise NotPlain
    return loops


def _loop(run: list[list[str]]) -> str:
    """Each piece of the run alternates between code and a literal."""
    if len(run) == 1:
        return "".join(run[0])
    names: dict[tuple[str, ...], str] = {}
    body = "".join(_with_names(run, names)).split("\n")
    if not names:
        return block(f"for _ in range({len(run)})", body)
    items = [f"({', '.join(each)})" if each[1:] else each[0] for each in zip(*names, strict=True)]
    return block(bracketed(f"for {', '.join(names.values())} in [", items, "]"), body)


def _with_names(run: list[list[str]], names: dict[tuple[str, ...], str]) -> Iterator[str]:
    for place, literals in enumerate(zip(*run, strict=True)):
        if len(set(literals)) == 1:
            yield literals[0]
            continue
        if literals not in names:
            before = run[0][place - 1]
            ends_period = before == ", " and run[0][place - 3].endswith(".between(")
            name = next((name for code, name in _NAMES.items() if before.endswith(code)), "number")
            name = "before" if ends_period else name
            names[literals] = f"{name}{len(names) + 1}" if name in names.values() else name
        yield names[literals]
