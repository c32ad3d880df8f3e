"""Pairing classes with the columns that are named after them."""

import os
import re
from bisect import bisect_left
from collections.abc import Callable, Sequence
from functools import lru_cache

import numpy as np

from whichauc.errors import InputError
from whichauc.predictions.labels import is_yes_or_no
from whichauc.predictions.roles.candidates import Candidate
from whichauc.tables.frames import are_positions
from whichauc.text import FALSE, TRUE, is_number, listing, plain

# From a class, in the plain spelling of its label, to its column; in the order of the file.
Family = dict[str, Candidate]
_MOST_DIGITS = 8


@lru_cache(maxsize=1 << 16)
def slug(text: str) -> str:
    signed = re.sub(r"(?<![^\W_])-(?=\d)", "minus", re.sub(r"\.0\b", "", plain(text)))
    return re.sub(r"[\W_]+", "_", signed).strip("_")


def spellings(keys: Sequence[str]) -> list[dict[str, str]]:
    """The ways in which columns may name these classes: p_007 serves for 7, and p0 for no."""
    found = [{slug(key): key for key in keys}]
    if all(map(str.isdigit, keys)):
        found += [{key.zfill(width): key for key in keys} for width in range(1, _MOST_DIGITS + 1)]
    if is_yes_or_no(keys):
        pairs = (("0", "1"), ("neg", "pos"), ("negative", "positive"))
        found += [{pair[key in TRUE]: key for key in keys} for pair in pairs]
    return [spelling for spelling in found if len(spelling) == len(keys) > 0]


def families(
    columns: Sequence[Candidate], keys: Sequence[str], is_wanted: Callable[[str], bool] = lambda shared: True
) -> dict[str, Family]:
    """Sets of columns that differ only by class and cover every class, by the part that they share."""
    ordered = sorted((slug(column.name), position) for position, column in enumerate(columns))
    slugs = {name for name, _ in ordered}
    found: dict[str, Family] = {}
    for spelt in spellings(keys):
        for before, after in _affixes(slugs, spelt):
            if before + after in found or not is_wanted(before + after):
                continue
            family: Family = {}
            alike = ordered[bisect_left(ordered, (before,)) : bisect_left(ordered, (before + "\U0010ffff",))]
            for name, position in sorted(alike, key=lambda each: each[1]):
                middle, column = name.removeprefix(before).removesuffix(after), columns[position]
                fits = middle in spelt or _is_class(middle, spelt, before + after)
                if not fits or before + middle + after != name:
                    continue
                if (first := family.setdefault(spelt.get(middle, middle), column)) is not column:
                    names = listing([first.name, column.name])
                    raise InputError(f"{column.file} has two columns for one class: {names}. Rename one.")
            if len(family) > 1:
                found[before + after] = family
    return found


def _affixes(slugs: set[str], spelt: dict[str, str]) -> list[tuple[str, str]]:
    """What stands before or after every class in some column's name."""
    first = max(spelt, key=len)
    found = [(name.removesuffix(first), "") for name in slugs if name.endswith(first)]
    found += [("", name.removeprefix(first)) for name in slugs if name.startswith(first + "_")]
    return sorted(
        (before, after)
        for before, after in found
        if not (before[-1:] + first[:1]).isdigit() or not before  # f10 and f11 are not classes 0 and 1 of f1
        if all(before + middle + after in slugs for middle in spelt)
    )


def _is_class(middle: str, spelt: dict[str, str], affix: str) -> bool:
    """Whether a column could be that of a class without rows."""
    if middle in TRUE | FALSE and affix and set(spelt) <= TRUE | FALSE:
        return True
    if all(map(str.isdigit, spelt)):
        return middle.isdigit()
    return bool(affix and middle) and middle not in ("class", "label")


def pair(
    columns: Sequence[Candidate], classes: dict[str, str], labels: Sequence[Candidate]
) -> tuple[Family, list[str]]:
    """Each of these columns with its class: by name, or in order if the columns have no names."""
    keys, names = list(classes), [column.name for column in columns]
    for family in families(columns, keys).values():
        by_column = dict(zip(columns, map(plain, own_names(names)), strict=True))
        by_column |= {column: key for key, column in family.items()}
        if len(set(by_column.values())) == len(columns):
            return {by_column[column]: column for column in columns}, []
    if len(columns) == len(keys) and (are_positions([each.name for each in labels]) or are_positions(names)):
        if len(labels) == 1 and not all(map(is_number, keys)):
            keys.sort(key=classes.__getitem__)  # as np.unique does, and so predict_proba: capitals first
        shown = listing(classes[key] for key in keys)
        note = f"The score columns were paired with the classes by position: {shown}."
        return dict(zip(keys, columns, strict=True)), [note]
    named = set(map(plain, own_names(names)))
    raise InputError(
        f"{labels[0].column.place} has classes with no score column named after them: "
        f"{listing([key for key in keys if key not in named] or keys)}. The columns are "
        f"{listing(names)}. Rename them, or pass one column as --score."
    )


def refuse_other_order(family: Family, label: Candidate) -> None:
    """Columns without names may follow any order, such as Spark's by frequency, and their values show it."""
    levels, found = label.levels, [each.numbers for each in family.values() if each.numbers is not None]
    if levels is None or len(found) < len(family):
        return
    top = np.nan_to_num(np.column_stack(found), nan=-np.inf).argmax(axis=1)
    kept = [code for code, key in enumerate(levels.keys) if key in family]
    counts = np.zeros((len(levels.keys), len(family)))
    np.add.at(counts, (levels.codes, top), 1)
    counts, position = counts[kept], {key: index for index, key in enumerate(family)}
    favourites, assumed = counts.argmax(axis=1), [position[levels.keys[code]] for code in kept]
    best, ours = counts.max(axis=1).sum(), counts[np.arange(len(kept)), assumed].sum()
    if len(set(favourites.tolist())) == len(kept) and best - ours > 4 * np.sqrt(best + ours):
        order = listing(levels.names[kept[index]] for index in favourites.argsort())
        raise InputError(
            f"The score columns of {label.file} are not named after the classes, and seem not to be in their "
            f"sorted order but in this one: {order}. Name each column after its class, or "
            "pass one as --score."
        )


def own_names(names: Sequence[str]) -> list[str]:
    """The names without the words that they all begin or end with."""
    parts = [re.findall(r"[^\W\d_]+|\d+|.", name) for name in names]
    before = len(os.path.commonprefix(parts))
    after = len(os.path.commonprefix([part[before:][::-1] for part in parts]))
    own = ["".join(part[before : len(part) - after]) for part in parts]
    return own if all(own) and len(set(map(plain, own))) == len(own) else list(names)


def as_pattern(names: Sequence[str]) -> str:
    """Several columns as the pattern that names them, or else as a list."""
    if len(names) == 1:
        return names[0]
    before = re.sub(r"(?<=[\W_])[^\W_]+$", "", os.path.commonprefix(names))
    after = re.sub(r"^[^\W_]+", "", os.path.commonprefix([name[len(before) :][::-1] for name in names])[::-1])
    return f"{before}*{after}" if before or after else ", ".join(names)
