"""Any file as a DataFrame. The content decides the format, not the name."""

import re
from collections.abc import Callable

import pandas as pd

from whichauc.errors import InputError
from whichauc.tables import arrays, delimited, excel, json_records, parquet
from whichauc.tables.column import Column
from whichauc.tables.database.address import kind_of_file
from whichauc.tables.database.fetching import misplaced_database
from whichauc.tables.files import InputFile, check_archive, reading, to_utf8
from whichauc.tables.frames import are_positions, as_written, noting

_REFUSED = {
    rb"\x80[\x02-\x05]": "a pickle, which is never opened because it can run code",
    rb"\xd0\xcf\x11\xe0": "an old or password-protected Excel workbook",
    rb"ARROW1": "a Feather file",
    rb"\x89HDF": "an HDF5 file",
    rb"%PDF|\x89PNG|\xff\xd8\xff": "a document or picture",
    rb"BZh\d1AY|\xfd7zXZ|\x28\xb5\x2f\xfd": "compressed with something other than gzip",
    rb"PK\x03\x04": "an archive that is neither .xlsx nor .npz",
}


def is_plain_csv(source: InputFile) -> bool:
    """Whether the file is delimited text that can be cut into pieces at any line break."""
    with reading(source.name), source.unzipped() as stream:
        start = stream.read(200).removeprefix(b"\xef\xbb\xbf")
    is_other = any(re.match(magic, start) for magic in _REFUSED) or parquet.is_parquet(source)
    return 0 not in start and not is_other and not json_records.looks_like_json(start)


def read_table(
    source: InputFile,
    is_known: Callable[[str], bool],
    encoding: str | None = None,
    sheet: str | None = None,
    as_displayed: bool = False,
) -> pd.DataFrame:
    """`is_known` says which column names are expected, which is how a header is told from a title."""
    file = source.name
    if not as_displayed and (database := kind_of_file(source)):
        raise misplaced_database(source, database)
    if parquet.is_parquet(source):
        return parquet.ParquetParts(source).read()
    data = source.read("bytes of settings or reported numbers" if as_displayed else None)
    members = check_archive(data, file) if data.startswith(b"PK\x03\x04") else []
    if any(name.startswith("xl/") for name in members):
        return excel.read(data, file, is_known, sheet, as_displayed)
    if data.startswith(b"\x93NUMPY") or (members and all(name.endswith(".npy") for name in members)):
        return arrays.read(data, file, is_known)
    for start, kind in _REFUSED.items():
        if re.match(start, data):
            raise InputError(f"{file} is {kind}. Save the table as CSV or Parquet.")
    data, notes = to_utf8(data, file, encoding)
    if json_records.looks_like_json(data):
        return noting(json_records.read(data, file, is_known, as_displayed), *notes)
    return noting(delimited.read(data, file, is_known), *notes)


def read_texts(
    source: InputFile, is_known: Callable[[str], bool], encoding: str | None = None
) -> pd.DataFrame:
    """A small table with every cell as it is displayed, under the names as written, repeated or not.

    `attrs` also holds "has_header", and "padded": by row number and column, how many trailing zeros a cell's
    format added to the stored value.
    """
    frame = read_table(source, is_known, encoding, as_displayed=True)
    attrs, frame.attrs = frame.attrs, {}  # pandas copies them for every column
    cells = {name: Column(column).texts.to_pylist() for name, column in frame.items()}
    shown = pd.DataFrame(cells, index=frame.index, dtype=str).rename(columns=as_written)
    shown.attrs = {
        "padded": {},
        **attrs,
        "has_header": frame.columns.empty or not are_positions(list(frame.columns)),
    }
    return shown
