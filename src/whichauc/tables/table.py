"""What `reported.reading` still takes in place of a frame."""

import pandas as pd

from whichauc.tables import frames
from whichauc.tables.field import Field


class Table:
    def __init__(self, frame: pd.DataFrame) -> None:
        self.frame, self.file, self.rows, self.notes = (
            frame,
            frame.attrs["file"],
            len(frame),
            frame.attrs["notes"],
        )
        self.fields = [Field(column) for _, column in frame.items()]

    def find(self, name: str) -> Field | None:
        return next((f for f in self.fields if f.name == frames.find_column(self.frame, name)), None)

    def refuse_repeats(self, fields: list[Field]) -> None:
        for field in fields:
            self.find(field.name)
