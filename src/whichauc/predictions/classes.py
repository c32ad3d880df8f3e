"""Pairing classes with the columns that are named after them."""

import os
import re
from collections import Counter
from collections.abc import Sequence

import numpy as np

from whichauc.errors import InputError
from whichauc.predictions.labels import FALSE, TRUE, is_yes_or_no
from whichauc.tables.field import Field
from whichauc.tables.text import is_number, listing, plain

# From a class, in the plain spelling of its label, to its column; in the order of the file.
Family = dict[str, Field]


def _slug(text: str) -> str:
    return re.sub(r"[\W_]+", "_", re.sub(r"(?<![^\W_])-(?=\d)", "minus", re.sub(r"\.0\b", "", plain(text))))


def families(fields: Sequence[Field], keys: Sequence[str]) -> dict[str, Family]:
    """Sets of columns that differ only by class and cover every class, by the part that they share."""
    slugs = {field: _slug(field.name).strip("_") for field in fields}
    spellings = [{_slug(key).strip("_"): key for key in keys}]
    if is_yes_or_no(keys):  # p0 and p1 serve for no and yes too
        spellings += [{pair[key in TRUE]: key for key in keys} for pair in (("0", "1"), ("neg", "pos"))]
        spellings += [{("negative", "positive")[key in TRUE]: key for key in keys}]
    found: dict[str, Family] = {}
    for spelt in (spelling for spelling in spellings if len(spelling) == len(keys) > 0):
        first = max(spelt, key=len)
        affixes = [(slug.removesuffix(first), "") for slug in slugs.values() if slug.endswith(first)]
        affixes += [("", slug.removeprefix(first)) for slug in slugs.values() if slug.startswith(first + "_")]
        for before, after in affixes:
            family: Family = {}
            for field, slug in slugs.items():
                middle = slug.removeprefix(before).removesuffix(after)
                fits = middle in spelt or _is_class(middle, spelt, before + after)
                if not fits or before + middle + after != slug:
                    continue
                if (first_found := family.setdefault(spelt.get(middle, middle), field)) is not field:
                    names = listing([first_found.name, field.name])
                    raise InputError(f"{field.file} has two columns for one class: {names}. Rename one.")
            if set(keys) <= set(family) and len(family) > 1:
                found.setdefault(before + after, family)
    return found


def _is_class(middle: str, spelt: dict[str, str], affix: str) -> bool:
    """Whether a column could be that of a class without rows."""
    if set(spelt) <= TRUE | FALSE and middle in TRUE | FALSE and affix:
        return True
    if all(map(str.isdigit, spelt)):
        return middle.isdigit()
    return bool(affix and middle) and middle not in ("class", "label")


def pair(fields: Sequence[Field], keys: Sequence[str], label: Field) -> tuple[Family, list[str]]:
    """Each of these columns with its class: by name, or in order if the columns have no names."""
    for family in families(fields, keys).values():
        by_field = dict(zip(fields, map(plain, own_names(fields)), strict=True))
        by_field |= {field: key for key, field in family.items()}
        if len(set(by_field.values())) == len(fields):
            return {by_field[field]: field for field in fields}, []
    if len(fields) == len(keys) and (label.positional or all(field.positional for field in fields)):
        note = f"The score columns were paired with the classes by position: {listing(keys)}."
        return dict(zip(keys, fields, strict=True)), [note]
    named = {plain(name) for name in own_names(fields)}
    raise InputError(
        f"{label.place()} has classes with no score column named after them: "
        f"{listing([key for key in keys if key not in named] or keys)}. The columns are "
        f"{listing(field.name for field in fields)}. Rename them, or pass one column as --score."
    )


def own_names(fields: Sequence[Field]) -> list[str]:
    """The columns' names without the words that they all begin or end with."""
    parts = [re.findall(r"[^\W\d_]+|\d+|.", field.name) for field in fields]
    before = len(os.path.commonprefix(parts))
    after = len(os.path.commonprefix([part[before:][::-1] for part in parts]))
    names = ["".join(part[before : len(part) - after]) for part in parts]
    distinct = all(names) and max(Counter(map(plain, names)).values()) == 1
    return names if distinct else [field.name for field in fields]


def sums_to_one(fields: Sequence[Field]) -> bool:
    """Whether the columns are probabilities of classes that exclude each other; one-hot flags are not."""
    try:
        values = np.column_stack([field.sample.numbers for field in fields])
    except InputError:
        return False
    totals = values[np.isfinite(values).all(axis=1)].sum(axis=1)
    near = np.allclose(totals, 1, atol=0.03) or np.allclose(totals, 100, atol=3)
    return bool(near and len(totals) and not np.isin(values, (0, 1)).all())


def is_numeric(field: Field) -> bool:
    """Whether most cells are numbers. The rest are reported if the column is used."""
    try:
        return bool(np.isfinite(field.sample.numbers).any())
    except InputError:
        try:
            texts = [text for text in field.sample.texts.to_pylist()[::-1][:200] if text.strip()]
        except InputError:
            return False
        return 2 * sum(map(is_number, texts)) >= len(texts) > 0
