"""A reported table as text, and what its columns are for."""

import re
from collections import Counter
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any

from whichauc.errors import InputError
from whichauc.names import is_period
from whichauc.reported.export import Export
from whichauc.reported.metrics import meaning
from whichauc.reported.stamps import stamps, week_start
from whichauc.tables.files import InputFile
from whichauc.tables.reading import read_texts
from whichauc.text import MISSING, is_number, plain, quoted, tidy, words

if TYPE_CHECKING:
    import pandas as pd

METRIC_KEYS = ("metric", "metricname", "metrictype", "key", "tag")
VALUE_KEYS = ("value", "metricvalue")
RUN_IDS = ("runid", "runuuid")
RUN_NAMES = ("runname", "run", "modelid")
SOURCES = ("source", "series", "tool", "dashboard")
NAMES = ("source", "runname", "name", "run", "modelid", "model", "series", "tool", "dashboard")
STEPS = ("globalstep", "trainerglobalstep", "step", "iter", "iteration", "round", "epoch")
# When a number was written down says nothing about its rows.
_PAPERWORK = {"created", "updated", "checked", "logged", "exported", "trained", "run", "modified", "reported"}


def key_of(name: str) -> str:
    """`Run ID` and `info.run_id` as runid."""
    return "".join(words(name.rpartition(".")[2]))


@dataclass
class Sheet:
    file: str
    cells: dict[str, list[str]]
    rows: list[int]
    """Their numbers in the file."""
    has_header: bool = True
    padded: Mapping[tuple[int, str], int] = field(default_factory=dict)

    @classmethod
    def of(cls, frame: "pd.DataFrame", file: str) -> "Sheet":
        names = [tidy(str(name)) for name in frame.columns]
        columns = [[cell.strip() for cell in cells] for cells in frame.fillna("").to_numpy().T.tolist()]
        kept = [
            (name, cells) for name, cells in zip(names, columns, strict=True) if not _is_index(name, cells)
        ]
        for name, times in Counter(plain(name) for name, _ in kept).items():
            if times > 1:
                raise InputError(
                    f"{file} has the column {quoted(name)} more than once. Rename or remove one."
                )
        padded = {(row, tidy(name)): zeros for (row, name), zeros in frame.attrs.get("padded", {}).items()}
        return cls(file, dict(kept), frame.index.tolist(), frame.attrs.get("has_header", True), padded)

    def find(self, *keys: str) -> str | None:
        """The column for the first of the keys that has one. `au_prc.value` is a metric, not `value`."""
        return next((self._keys[key] for key in keys if key in self._keys), None)

    @cached_property
    def _keys(self) -> dict[str, str]:
        names = sorted(self.cells, key=lambda name: (len(name), name), reverse=True)
        return {key_of(name): name for name in names if "." not in name or key_of(name) not in VALUE_KEYS}

    def find_text(self, *keys: str) -> str | None:
        return next((name for key in keys if (name := self.find(key)) and not self.is_numeric(name)), None)

    def column(self, name: str | None) -> list[str]:
        return self.cells[name] if name else [""] * len(self.rows)

    def place(self, name: str, index: int) -> str:
        return f"{self.file}, column {quoted(name)}, row {self.rows[index]}"

    def is_numeric(self, name: str) -> bool:
        cells = [
            cell for cell in list(filter(None, self.cells[name]))[:200] if plain(cell) not in MISSING | {"-"}
        ]
        return 2 * sum(map(is_number, cells)) >= len(cells) > 0

    def times(self, names: Collection[str], export: Export) -> tuple[str | None, list[str | None]]:
        """The column that dates the points, and its stamps."""

        def rank(name: str) -> tuple[bool, bool, str]:
            return plain(name) not in export.columns, "start" not in words(name), name

        for name in sorted(names, key=rank):
            theirs, cells = export.columns.get(plain(name)), self.cells[name]
            if name.startswith("where.") or (not theirs and _PAPERWORK.intersection(words(name))):
                continue
            if not theirs:  # else the predictions may spell their weeks alike
                cells = [week_start(cell) or cell for cell in cells]
            try:
                found = stamps(name, cells, partial(self.place, name))
            except InputError:
                if theirs:  # it may be spelt as in the predictions, and then selects rows like any other
                    continue
                raise
            if found:
                export.time = theirs
                return name, found
        return None, [None] * len(self.rows)

    def seems_to_date(self, name: str) -> bool:
        """Whether its name says which period a number covers."""
        return is_period(name) and not _PAPERWORK.intersection(words(name))

    def selecting(self, names: Collection[str], export: Export) -> dict[str, str]:
        """The columns that select rows, each with the predictions' name for it."""
        found = {}
        for name in sorted(names):
            bare = re.sub(r"^(data\.)?(params|tags|where)\.", "", name)
            filled = [cell for cell in self.cells[name] if cell]
            kind = meaning(name).kind
            # Unless a table says where its values are, a column of fractions may hold them.
            is_measured = kind == "area" or (
                kind != "other"
                and not self.find(*VALUE_KEYS)
                and any(re.search(r"^\d*[.,]\d*[1-9]\d*$|%", cell) for cell in filled)
            )
            if name.startswith("where."):
                found[name] = bare
            elif (
                plain(bare) in ("model", "score")
                and filled
                and all(plain(cell) in export.columns for cell in filled)
            ):
                found[name] = plain(bare)
            elif filled and (theirs := export.selecting(bare)) and not is_measured:
                found[name] = theirs
        return found

    def where(self, selecting: Mapping[str, str], export: Export) -> list[tuple[tuple[str, str], ...]]:
        """For each row. An empty cell selects everything."""
        for name, theirs in selecting.items():
            export.note(f"{quoted(name)} in {self.file} selects rows by {quoted(theirs)}.")
        return [
            tuple(
                (theirs, self.cells[name][index])
                for name, theirs in selecting.items()
                if self.cells[name][index]
            )
            for index in range(len(self.rows))
        ]


def _is_index(name: str, cells: list[str]) -> bool:
    """The row numbers that pandas writes under no name."""
    return words(name)[:1] in ((), ("unnamed",)) and all(not cell or cell.isdigit() for cell in cells)


def read_sheet(source: InputFile, export: Export) -> Sheet:
    def is_known(name: str) -> bool:
        return (
            key_of(name) in ("source", "value", "metric", "time", *STEPS, *RUN_IDS)
            or meaning(name).kind == "area"
        )

    frame = read_texts(source, is_known, export.config.data.encoding)
    for note in frame.attrs["notes"]:
        export.note(note)
    return Sheet.of(frame, source.name)


def sheet_of_frame(given: Any, file: str) -> Sheet:
    import pandas as pd

    given = given.collect() if type(given).__name__ == "LazyFrame" else given
    frame = given.to_pandas() if hasattr(given, "to_pandas") else given
    frame = pd.DataFrame(frame) if isinstance(frame, list) else frame
    if not isinstance(frame, pd.DataFrame):
        raise InputError(
            f"`reported` is a {type(given).__name__}. Give a path, a DataFrame, or a dict such as "
            "{'notebook': '0.80'}."
        )
    if any(frame.index.names) or not pd.api.types.is_integer_dtype(frame.index):
        is_text = frame.index.nlevels == 1 and pd.api.types.is_string_dtype(frame.index)
        frame = frame.reset_index(
            allow_duplicates=True, names=[frame.index.name or "source"] if is_text else None
        )
    texts = frame.astype(str).where(frame.notna(), "").set_axis(range(1, len(frame) + 1))
    texts.columns = pd.Index(
        ["_".join(map(str, name)) if isinstance(name, tuple) else name for name in frame.columns]
    )
    texts.attrs = {}
    return Sheet.of(texts, file)
