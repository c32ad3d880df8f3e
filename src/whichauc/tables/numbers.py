"""Cells as exact floats, however they were written."""

from contextlib import suppress

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from whichauc.compute.arrays import Bools, Floats
from whichauc.tables.frames import converted
from whichauc.text import MISSING, WRAPPED

_FLOAT = r"^[-+]?((\d+\.?\d*|\.\d+)(e[-+]?\d+)?|inf|infinity)$"
_GROUPED = r"^[-+]?[1-9]\d{{0,2}}(\{0}\d{{3}})+{1}$"


class BadCell(Exception):
    def __init__(self, row: int, problem: str) -> None:
        self.row, self.problem = row, problem


def plain_numbers(cells: pa.ChunkedArray) -> Floats | None:
    """If every cell is a number as it stands, as Python too would read it."""
    kind = cells.type
    if not (pa.types.is_float64(kind) or pa.types.is_boolean(kind) or pa.types.is_integer(kind)):
        # Through text, a float32 shown as 0.7 is 0.7, as in a CSV of it, and not 0.69999999. Decimals go
        # the same way, because Arrow's direct cast is not correctly rounded.
        cells = cells.cast(pa.large_string())
    try:
        numbers = _floats(cells)
    except pa.ArrowInvalid:
        return None
    if not pa.types.is_floating(cells.type):
        _refuse_rounded_integers(cells, numbers)
    return numbers


def written_numbers(cells: pa.ChunkedArray) -> Floats:
    """With gaps, which are NaN, and with separators, per cent signs and the like."""
    cells, numbers = _parsed(cells.cast(pa.large_string()))
    _refuse_rounded_integers(cells, numbers)
    return numbers


def _parsed(cells: pa.ChunkedArray) -> tuple[pa.ChunkedArray, Floats]:
    """The cells as they were parsed, and their numbers. The commonest forms come first, for speed."""
    cells = _without_gaps(cells)
    with suppress(pa.ArrowInvalid):
        # No thousands start with "0,".
        has_commas = (
            _flags(pc.starts_with(cells, "0,")).any() and not _flags(pc.match_substring(cells, ".")).any()
        )
        usual = pc.replace_substring(cells, ",", ".") if has_commas else cells
        return usual, _floats(usual)
    cells = _cleaned(cells)
    return cells, _floats(cells)


def _without_gaps(cells: pa.ChunkedArray) -> pa.ChunkedArray:
    gaps = pc.is_in(pc.ascii_lower(cells), pa.array(sorted(MISSING)))
    return pc.if_else(gaps, None, cells) if pc.any(gaps).as_py() else cells


def _floats(cells: pa.ChunkedArray) -> Floats:
    return np.asarray(converted(cells, pa.float64(), safe=False))


def _refuse_rounded_integers(cells: pa.ChunkedArray, numbers: Floats) -> None:
    if max(np.fmax.reduce(numbers, initial=0), -np.fmin.reduce(numbers, initial=0)) < 2**53:
        return
    seen: dict[float, str] = {}
    large = np.flatnonzero(np.isfinite(numbers) & (np.abs(numbers) >= 2**53))
    for row, text in zip(large, map(str, cells.take(large).to_pylist()), strict=True):
        if text.lstrip("-").isdigit() and seen.setdefault(numbers[row], text) != text:
            raise BadCell(int(row), "has too many digits for a float, which would tie it with another row")


def _cleaned(cells: pa.ChunkedArray) -> pa.ChunkedArray:
    cells = pc.utf8_lower(pc.utf8_trim(pc.utf8_trim_whitespace(cells), '"'))
    if not pc.all(pc.string_is_ascii(cells)).as_py():
        cells = pc.replace_substring(pc.utf8_normalize(cells, "NFKC"), "\N{MINUS SIGN}", "-")
    cells = _without_gaps(cells)
    if _matches(cells, r"^[tan\[]").any():
        for wrapper in (WRAPPED, r"^\[+\s*([^\s,\[\]]+)\s*\]+$"):
            cells = pc.replace_substring_regex(cells, wrapper, r"\1")
    percent = _flags(pc.ends_with(cells, "%"))
    if percent.any():
        cells = pc.utf8_rtrim(cells, "% ")
    if (spaced := _matches(cells, _GROUPED.format(" ", r"([.,]\d*)?"))).any():
        cells = pc.if_else(spaced, pc.replace_substring(cells, " ", ""), cells)
    cells = _with_decimal_points(cells)
    _refuse(_flags(cells.is_valid()) & ~_matches(cells, _FLOAT), "is not a number")
    if percent.any():
        bare = _floats(cells)
        _refuse(~percent & (np.abs(bare) > 1), "has no % sign, although other rows do")
        _refuse(percent & _matches(cells, "[ei]"), "is not a plain percentage")
        # Moving the point in the text is exact, where dividing by 100 is not.
        cells = pc.if_else(percent, pc.replace_substring_regex(cells, r"^(.+)$", r"\1e-2"), cells)
    return cells


def _with_decimal_points(cells: pa.ChunkedArray) -> pa.ChunkedArray:
    commas = _flags(pc.match_substring(cells, ","))
    if not commas.any():
        return cells
    points = _flags(pc.match_substring(cells, "."))
    if not (commas & ~_matches(cells, _GROUPED.format(",", r"(\.\d*)?"))).any():
        if not points.any():
            _refuse(commas, "may have a decimal comma or a thousands separator; save it without separators")
        return pc.replace_substring(cells, ",", "")
    if points.any():
        _refuse(commas & ~_matches(cells, r"^[-+]?[\d.]*,\d+(e[-+]?\d+)?$"), "is not a number")
        grouped = _matches(cells, _GROUPED.format(".", r"(,\d*)?"))
        _refuse(points & ~grouped, "has a decimal point, although other rows have a decimal comma")
        cells = pc.replace_substring(cells, ".", "")
    return pc.replace_substring(cells, ",", ".")


def _matches(cells: pa.ChunkedArray, pattern: str) -> Bools:
    return _flags(pc.match_substring_regex(cells, pattern))


def _flags(flags: pa.ChunkedArray) -> Bools:
    return np.asarray(flags.fill_null(False))


def _refuse(bad: Bools, problem: str) -> None:
    if bad.any():
        raise BadCell(int(bad.argmax()), problem)
