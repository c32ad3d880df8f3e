"""What `reported.reading` still takes in place of a frame."""

from functools import cached_property

import pandas as pd

from whichauc.compute.arrays import Floats
from whichauc.tables import columns, frames


class Field:
    def __init__(self, column: pd.Series) -> None:
        self.column, self.name, self.texts = column, str(column.name), columns.texts(column)
        self.positional = frames.are_positions([self.name])

    @cached_property
    def numbers(self) -> Floats:
        return columns.numbers(self.column)

    def place(self, row: int | None = None) -> str:
        return frames.place(self.column, row)
