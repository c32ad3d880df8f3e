"""Python as text. Whatever a user wrote enters it through `repr` or `comment` alone."""

import re
from collections.abc import Callable, Iterable, Sequence
from textwrap import indent

WIDTH = 100
STRING = r"""'(?:[^'\\\n]|\\.)*'|"(?:[^"\\\n]|\\.)*\""""
_NOT_CODE = re.compile(rf"({STRING}|#.*)")
_METRICS = r"\b(?:auc|hamming_loss|precision_recall_curve|\w+_score)(?=\()"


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
