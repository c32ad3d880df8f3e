"""Labels from a second file."""

from dataclasses import replace

import numpy as np
import pyarrow.compute as pc

from whichauc.errors import InputError
from whichauc.tables.arrow import to_numpy
from whichauc.tables.field import Field
from whichauc.tables.table import Table
from whichauc.tables.text import counted, plain, quoted, words


def align(table: Table, truth: Table, key: str | None) -> Table:
    """The labels file with its rows in the order of the predictions."""
    if key is None:
        _check_positions(table, truth)
        return truth.noting(f"The labels in {truth.file} were matched to the predictions by position.")
    ours, theirs = table.get(key, "--key"), truth.get(key, "--key")
    for field in (ours, theirs):
        if (empty := to_numpy(pc.binary_length(field.identifiers)) == 0).any():
            raise InputError(
                f"{field.place(int(empty.argmax()))}: the key is empty, in {counted(empty.sum(), 'row')}."
            )
        repeated = to_numpy(pc.index_in(field.identifiers, field.identifiers)) != np.arange(len(empty))
        if repeated.any():
            problem = (
                f"is a repeated key, as in {counted(repeated.sum(), 'row')} in all; each must appear once"
            )
            raise field.fault(int(repeated.argmax()), problem)
    rows = to_numpy(pc.index_in(ours.identifiers, theirs.identifiers), -1)
    unused = ~to_numpy(pc.is_in(theirs.identifiers, ours.identifiers))
    if (rows < 0).any() or unused.any():
        field, row = (ours, rows.argmin()) if (rows < 0).any() else (theirs, unused.argmax())
        raise field.fault(
            int(row),
            f"has no match. Unmatched keys: {(rows < 0).sum():,} of {table.rows:,} in {table.file}, "
            f"and {unused.sum():,} of {truth.rows:,} in {truth.file}",
        )
    return replace(truth, fields=tuple(field for field in truth.fields if field is not theirs)).take(rows)


def _check_positions(table: Table, truth: Table) -> None:
    if table.rows != truth.rows:
        raise InputError(
            f"{table.file} has {counted(table.rows, 'row')} and {truth.file} has {truth.rows:,}, so they "
            "cannot be matched by position. Pass --key with a column that both have."
        )
    for theirs in truth.fields:
        ours = table.find(theirs.name)
        if ours and not ours.positional and _disagree(ours, theirs):
            raise InputError(
                f"{table.file} and {truth.file} differ in {quoted(ours.name)}, so their rows may not be in "
                f"the same order. Pass --key {quoted(ours.name)}, or remove that column from one of them."
            )


def _disagree(ours: Field, theirs: Field) -> bool:
    left, right = ours.identifiers, theirs.identifiers
    if left.equals(right):
        return False
    if "id" in words(ours.name):
        return True
    return len(pc.unique(left)) > 2 and bool(pc.all(pc.is_in(left, right)).as_py())


def combine(table: Table, truth: Table, label: str | None) -> tuple[Table, Table, str | None]:
    """Both files as one table, the part of it that holds the labels, and their column's name there."""
    fields = []
    for field in truth.fields:
        ours = table.find(field.name)
        if ours and ours.identifiers.equals(field.identifiers) and len(truth.fields) > 1:
            table = replace(table, fields=tuple(other for other in table.fields if other is not ours))
        elif ours:  # a submission and its solution both say `target`
            renamed = f"true {field.name}"
            label = renamed if label and plain(label) == plain(field.name) else label
            field = replace(field, name=renamed)
        fields.append(field)
    joined = replace(table, fields=(*table.fields, *fields)).noting(*truth.notes)
    return joined, replace(truth, fields=tuple(fields)), label
