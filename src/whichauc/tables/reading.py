"""One module per file format, each giving a Table. The content decides the format, not the file's name."""

import re
from collections.abc import Callable
from typing import TYPE_CHECKING

from whichauc.errors import InputError
from whichauc.tables import arrays, delimited, excel, json_records, parquet
from whichauc.tables.files import Source, check_archive, reading, to_utf8
from whichauc.tables.table import Table

if TYPE_CHECKING:
    import pandas as pd

_REFUSED = {
    rb"\x80[\x02-\x05]": "a pickle, which is never opened because it can run code",
    rb"\xd0\xcf\x11\xe0": "an old or password-protected Excel workbook",
    rb"ARROW1": "a Feather file",
    rb"\x89HDF": "an HDF5 file",
    rb"%PDF|\x89PNG|\xff\xd8\xff": "a document or picture",
    rb"BZh\d1AY|\xfd7zXZ|\x28\xb5\x2f\xfd": "compressed with something other than gzip",
    rb"PK\x03\x04": "an archive that is neither .xlsx nor .npz",
}


def is_plain_csv(source: Source) -> bool:
    """Whether the file is delimited text that can be cut into pieces at any line break."""
    with reading(source.name), source.unzipped() as stream:
        start = stream.read(200).removeprefix(b"\xef\xbb\xbf")
    is_other = any(re.match(magic, start) for magic in (*_REFUSED, parquet.MAGIC))
    return 0 not in start and not is_other and not json_records.looks_like_json(start)


def read_table(
    source: Source,
    is_known: Callable[[str], bool],
    encoding: str | None = None,
    sheet: str | None = None,
    as_displayed: bool = False,
) -> Table:
    """`is_known` says which column names are expected, which is how a header is told from a title."""
    file = source.name
    if source.start().startswith(parquet.MAGIC):
        return parquet.read(source)
    data = source.read("bytes of settings or reported numbers" if as_displayed else None)
    members = check_archive(data, file) if data.startswith(b"PK\x03\x04") else []
    if any(name.startswith("xl/") for name in members):
        return excel.read(data, file, is_known, sheet, as_displayed)
    if data.startswith(b"\x93NUMPY") or (members and all(name.endswith(".npy") for name in members)):
        return arrays.read(data, file)
    for start, kind in _REFUSED.items():
        if re.match(start, data):
            raise InputError(f"{file} is {kind}. Save the table as CSV or Parquet.")
    data, notes = to_utf8(data, file, encoding)
    if json_records.looks_like_json(data):
        return json_records.read(data, file).noting(*notes)
    return delimited.read(data, file, is_known).noting(*notes)


def read_texts(
    source: Source, is_known: Callable[[str], bool], encoding: str | None = None
) -> "pd.DataFrame":
    """A small table with every cell as it is displayed, indexed by its rows' numbers.

    `attrs` holds "notes" and "has_header".
    """
    import pandas as pd

    table = read_table(source, is_known, encoding, as_displayed=True)
    frame = pd.DataFrame(dict(enumerate(field.texts.to_pylist() for field in table.fields)), dtype=str)
    frame.columns = pd.Index(table.names)
    if table.fields:
        frame.index = pd.Index([table.fields[0].row_number(row) for row in range(table.rows)])
    frame.attrs = {"notes": table.notes, "has_header": not any(field.positional for field in table.fields)}
    return frame
