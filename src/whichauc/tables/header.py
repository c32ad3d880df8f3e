"""Which of a sheet's first rows names the columns."""

from collections.abc import Callable, Sequence

from whichauc.errors import InputError
from whichauc.text import FALSE, MISSING, TRUE, counted, is_number, plain

SEARCHED_ROWS = 60


def find_header(rows: Sequence[Sequence[str]], file: str, is_known: Callable[[str], bool]) -> int | None:
    """The header's index, or None if the rows are all data."""
    filled = {index: cells for index, row in enumerate(rows) if (cells := [c for c in row if c.strip()])}
    if not filled:
        raise InputError(f"{file} is empty.")
    first_wide = next((index for index, cells in filled.items() if len(cells) > 1), None)
    ranks = {}
    for index, cells in filled.items():
        # Classes can be called 0 and 1, but only the top of the table may mix names with numbers.
        if index != first_wide and any(map(is_number, cells)):
            continue
        if (known := sum(map(is_known, cells))) or not any(map(_is_value, cells)):
            ranks[index] = (len(cells) > 1, known, len(cells))
    header = max(ranks, key=ranks.__getitem__, default=None)
    above = [cells for index, cells in filled.items() if header is not None and index < header]
    if header is not None and (ranks[header][1] or not any(is_number(c) for cells in above for c in cells)):
        return header
    return _numbered_header(rows, list(filled), file)


def _is_value(cell: str) -> bool:
    return is_number(cell) or plain(cell) in MISSING | TRUE | FALSE


def _numbered_header(rows: Sequence[Sequence[str]], filled: list[int], file: str) -> int | None:
    """pandas calls unnamed columns 0, 1, 2, which could as well be a row of data."""
    first = [cell.strip() for cell in rows[filled[0]]]
    names = first if first[0] else first[1:]
    if names != [str(index) for index in range(len(names))]:
        named = sum(not _is_value(cell) for cell in first)
        later = max((sum(not _is_value(cell) for cell in rows[index]) for index in filled[1:]), default=named)
        return filled[0] if named > later else None
    if not first[0] or not any(cell.strip().isdigit() for index in filled[1:] for cell in rows[index]):
        return filled[0]
    if len(names) == 1:
        return None
    raise InputError(f"The first row of {file} may be a header or data. Give the columns names.")


def header_notes(header: int | None, rows: Sequence[Sequence[str]], file: str) -> tuple[str, ...]:
    if header is None:
        return (f"{file} has no header, so its first row was read as data.",)
    skipped = sum(any(cell.strip() for cell in row) for row in rows[:header])
    return (f"Skipped {counted(skipped, 'row')} above the header of {file}.",) if skipped else ()
