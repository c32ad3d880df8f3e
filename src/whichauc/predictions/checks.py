"""Faults of a file as a whole."""

from collections.abc import Callable
from dataclasses import dataclass, field

import pandas as pd

from whichauc.errors import InputError
from whichauc.model.config import DataOptions
from whichauc.model.record import Unscored
from whichauc.predictions.labels import name_positive
from whichauc.predictions.roles.layout import Layout
from whichauc.tables.frames import file_of, get_column, place
from whichauc.text import MISSING, counted, is_number, plain, quoted


@dataclass
class Checks:
    """What can be judged only once every piece of a file has been read."""

    labels: dict[str, str] = field(default_factory=dict)
    rows: int = 0
    dropped: int = 0
    # For each column with missing values: how many, and the first rows.
    gaps: dict[str, tuple[int, list[int]]] = field(default_factory=dict)
    unscored: list[Unscored] = field(default_factory=list)
    has_weight: bool = False
    # Up to three distinct scores.
    scores: set[float] = field(default_factory=set)
    # For each column that names models: each one's rows and positives.
    model_totals: dict[str, dict[str, tuple[int, int]]] = field(default_factory=dict)

    def conclude(
        self, frame: pd.DataFrame, layout: Layout, options: DataOptions
    ) -> tuple[str | None, list[str]]:
        """Raises the first fault. Returns the positive label, and notes."""
        unlabelled = {place(frame[name]) for name in layout.labels} if options.unlisted == "drop" else set()
        faults = [each for each in self.gaps.items() if each[0] not in unlabelled]
        if self.dropped and not ((options.drop_missing or not faults) and self.rows):
            column, (count, rows) = next(iter(faults or self.gaps.items()))
            first = (
                f" (row{'s' if count > 1 else ''} {', '.join(map(str, rows))}{', ...' if count > 5 else ''})"
                if rows
                else ""
            )
            fix = f"Pass --drop-missing to leave out {counted(self.dropped, 'incomplete row')}."
            if column == place(frame[layout.labels[0]]) and len(self.labels) == 1:
                fix = "All the others have one label. Fill the gaps with the other, as COALESCE does in SQL."
            fix = fix if self.rows else "No row is complete."
            raise InputError(f"{column} has {counted(count, 'missing value')}{first}. {fix}")
        if not self.rows:
            raise InputError(f"{file_of(frame)} has no rows.")
        if options.weight and not self.has_weight:
            raise InputError(f"{place(get_column(frame, options.weight, '--weight'))}: every weight is zero.")
        notes = [f"Left out {counted(self.dropped, 'row')} with missing values."] if faults else []
        if len(self.scores) == 1:
            notes.append("Every row has the same score, so the scores rank nothing.")
        elif layout.only_classes:
            notes.append("The file has predicted classes and no scores.")
        elif self.scores == {0, 1}:
            notes.append("The scores are only 0 and 1: hard predictions, which give a curve a single point.")
        if layout.shape != "binary" or layout.is_totals:
            return layout.labels[0] if layout.is_totals else None, notes
        positive, more = name_positive(frame[layout.labels[0]], self.labels, options.positive)
        return positive, more + notes


def refuse_units_row(frame: pd.DataFrame, is_known: Callable[[str], bool]) -> None:
    """A second row of headings would be reported as a third label, or as a score that is no number."""
    if frame.empty or any(is_number(str(frame[name].iloc[0])) for name in frame.columns):
        return
    top = [[str(cell) for cell in frame[name].iloc[:6]] for name in frame.columns if is_known(name)]
    above_numbers = [cells[0] for cells in top if cells[1:] and all(map(is_number, cells[1:]))]
    is_text = [not is_number(cell) and plain(cell) not in MISSING for cell in above_numbers]
    if any(is_text):
        raise InputError(
            f"{file_of(frame)}, row {frame.index[0]}: "
            f"{quoted(above_numbers[is_text.index(True)])} is not a number, "
            "nor is any other cell of this row. If it holds units or a second line of headings, remove it."
        )
