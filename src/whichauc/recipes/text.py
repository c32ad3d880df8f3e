"""Python as text. Whatever a user wrote enters it through `repr` or `comment` alone."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import groupby
from textwrap import indent

WIDTH = 100
STRING = r"""'(?:[^'\\\n]|\\.)*'|"(?:[^"\\\n]|\\.)*\""""
_NOT_CODE = re.compile(rf"({STRING}|#.*)")
_METRICS = r"\b(?:auc|hamming_loss|precision_recall_curve|\w+_score)(?=\()"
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


class NotPlain(Exception):
    """Plain pandas and scikit-learn would not be short, or not certain to give the same value."""


def comment(words: str) -> str:
    return "# " + "".join(each if each.isprintable() else repr(each)[1:-1] for each in words)


def in_code(text: str, change: Callable[[str], str]) -> str:
    """Changes everything but strings and comments."""
    return "".join(part if place % 2 else change(part) for place, part in enumerate(_NOT_CODE.split(text)))


def block(header: str, lines: Iterable[str]) -> str:
    return f"{header}:\n" + indent("\n".join(lines), "    ")


def bracketed(opening: str, items: Sequence[str], closing: str) -> str:
    """On one line if that fits, and else an item to a line."""
    line = f"{opening}{', '.join(items)}{closing}"
    if len(line) <= WIDTH and "\n" not in line:
        return line
    return "\n".join([opening, *(indent(f"{item},", "    ") for item in items), closing])


def with_imports(body: str) -> str:
    code = _NOT_CODE.sub("", body)
    metrics = ", ".join(sorted(set(re.findall(_METRICS, code))))
    needs = {
        "import numpy as np": "np." in code,
        "import pandas as pd": "pd." in code,
        f"from sklearn.metrics import {metrics}": metrics,
        "from sklearn.utils.class_weight import compute_sample_weight": "compute_sample_weight" in code,
    }
    return "\n".join(line for line, needed in needs.items() if needed) + f"\n\n{body}\n"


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
