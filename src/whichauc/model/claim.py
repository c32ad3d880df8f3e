"""The numbers that people saw, kept as the text that was displayed."""

import math
import re
import struct
import unicodedata
from dataclasses import dataclass, replace
from decimal import Decimal
from functools import lru_cache
from typing import Literal

from pydantic import Field, ValidationInfo, field_validator

from whichauc.errors import InputError
from whichauc.model.base import Frozen
from whichauc.model.definition import Average
from whichauc.model.metrics import is_known
from whichauc.model.rows import Filters, RowRule

_NUMBER = re.compile(r"([-+]?(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d{1,2})?)\s*(%?)", re.ASCII)
_COUNT = re.compile(r"(\d{1,15}(?:\.\d{1,9})?)([km]?)", re.ASCII)
_NO_NUMBER = {"nan", "-nan", "na", "n/a", "none", "null", "undefined"}


@dataclass(frozen=True)
class Displayed:
    """A displayed number: what it reads, and the size of its last digit."""

    value: float
    unit: float
    note: str | None = None
    # True when it is above 1 and has no % sign, so that it could also be a sum of areas.
    taken_as_percentage: bool = False
    # True when it has under two decimals, which is what remains when a display drops zeros.
    is_short: bool = False

    @classmethod
    @lru_cache(maxsize=1 << 16)
    def parse(cls, text: str, metric: str | None = None) -> "Displayed":
        if _plain(text) in _NO_NUMBER:
            return cls(math.nan, 0.0)
        if metric and (metric == "lift" or not is_known(metric)):  # which are no shares
            digits, is_percentage = as_written(text.rstrip("xX\N{MULTIPLICATION SIGN}"))
            digits = digits.scaleb(-2 * is_percentage)
            return cls(float(digits), 10.0 ** -_decimals(digits), is_short=_decimals(digits) < 1)
        (number, has_sign), note = as_written(text), None
        if abs(number) > 100:
            raise InputError(f"'{text}' is above 100, so it is neither an area nor a percentage")
        # A library's own rounding error can print a perfect score as 1.0000001.
        unsigned = not has_sign and abs(number) > Decimal("1.000001")
        if has_sign or unsigned:
            note = f"{text} is above 1, so it was read as {text}%." if unsigned else None
            number = number.scaleb(-2)
        is_short = _decimals(number) < 2
        if _decimals(number) <= 0 and not (has_sign or unsigned):
            # Nobody rounds an area to a whole number: the display dropped trailing zeros.
            number = number.quantize(Decimal("0.01"))
            note = f"{text} was read as {number}."
        return cls(float(number), 10.0 ** -_decimals(number), note, unsigned, is_short)

    @property
    def decimals(self) -> int:
        return round(-math.log10(self.unit)) if self.unit else 0

    def without_padding(self, added: int) -> "Displayed":
        """Less the digits that nobody measured: a format's zeros, or a short number printed in full."""
        decimals = self.decimals - added
        if not added and self.unit:
            single = struct.unpack("f", struct.pack("f", self.value))[0]
            # Two zeros at the end come by chance one time in a hundred.
            for fewer in range(2, min(self.decimals - 1, 7)):
                short = round(self.value, fewer)
                widened = self.decimals > 8 and struct.unpack("f", struct.pack("f", short))[0] == single
                if abs(short - self.value) < max(self.unit / 2, 1e-15) or (widened and fewer < 5):
                    return replace(self, value=short, unit=10.0**-fewer)
        return replace(self, unit=10.0**-decimals, is_short=decimals < 2) if added else self


def _plain(text: str) -> str:
    return " ".join(text.lower().replace("\N{MINUS SIGN}", "-").replace(",", ".").split())


def _decimals(number: Decimal) -> int:
    return -int(number.as_tuple().exponent)


def as_written(text: str) -> tuple[Decimal, bool]:
    """The digits, and whether a % sign follows them."""
    found = _NUMBER.fullmatch(_plain(text))
    if not found or len(found[0]) > 80:
        raise InputError(f"'{text}' is not a number as displayed, such as 0.80, 79.2%, 0,792 or nan")
    return Decimal(found[1]), bool(found[2])


class Beside(Frozen):
    """Other figures that a source shows beside its number, each as displayed."""

    rows: str | None = None
    positives: str | None = None
    prevalence: str | None = None
    roc_auc: str | None = None
    precision: str | None = None
    recall: str | None = None
    f1: str | None = None
    log_loss: str | None = None

    @property
    def beside(self) -> dict[str, str]:
        return {name: text for name in _BESIDE if (text := getattr(self, name)) is not None}

    def count(self, name: str) -> tuple[int, int] | None:
        """The fewest and the most that a displayed count allows: 12.5k is 12,450 to 12,550."""
        if (text := getattr(self, name)) is None:
            return None
        found = _COUNT.fullmatch(re.sub(r"[\s_']|,(?=\d{3}\b)", "", text.lower()))
        if not found or (not found[2] and Decimal(found[1]) % 1):
            raise InputError(f"'{text}' is not a count of {name}, such as 12480 or 12.5k")
        number, scale = Decimal(found[1]), {"": 0, "k": 3, "m": 6}[found[2]]
        half = Decimal(5).scaleb(scale - _decimals(number) - 1) if scale else 0
        return math.ceil(number.scaleb(scale) - half), math.floor(number.scaleb(scale) + half)


_BESIDE = tuple(Beside.model_fields)


class Number(Beside):
    metric: str | None = None
    """What it measures, such as f1 or map@10. By default what its source's name says, or else the audit's."""
    average: Average | None = None
    """How it says that it averages over classes."""
    value: str
    """The number as displayed: its digits set the tolerance."""
    padded: int = Field(default=0, ge=0)
    """How many of its last zeros a cell's format added, so that they may never have been measured."""
    where: Filters = ()
    """The rows that it covers. Empty for all."""
    covers: RowRule | None = None
    """Further rows that its export says it covers, such as a chunk's."""
    at: str | None = None
    """The stamp of a point in a series: an ISO day or moment, with its offset if that is known."""

    @field_validator("value")
    @classmethod
    def _must_read_as_a_number(cls, text: str, others: ValidationInfo) -> str:
        Displayed.parse(text, others.data.get("metric"))
        return text.strip()

    @property
    def displayed(self) -> Displayed:
        return Displayed.parse(self.value, self.metric)


class History(Frozen):
    """A metric over a training run, in the order of its steps."""

    steps: tuple[int, ...] = Field(min_length=1)
    """As the file counts them. One can repeat."""
    values: tuple[float | None, ...]
    decimals: tuple[int, ...] | None = None
    """How many each value was printed with; left out where the file holds the floats themselves."""
    float32: bool = False
    """True when the file stores them in single precision."""
    by_position: bool = False
    """True when the file gives no steps that tell its values apart, so that they are counted from 0."""


Step = Literal["best", "last"] | int


class Claim(Frozen):
    """What one source shows. One explanation has to fit all its numbers."""

    name: str = Field(min_length=1)
    numbers: tuple[Number, ...] = ()
    """Left out when they come from the reported file or the command. With a history: its last value."""
    expect: str | None = None
    """The definition that this source should use, in place of the audit's."""
    rule: RowRule | None = None
    """The rows that this source should use."""
    tool: str | None = None
    """The library that computed the numbers, as far as is known: a name from `whichauc definitions`."""
    history: History | None = None
    step: Step | None = None
    """The step of the history that the predictions should come from."""
    run: str | None = None
    """Its run, when it comes from a store or an export of several."""


def source_key(name: str) -> str:
    """Names with the same key are one source, wherever they come from."""
    return " ".join(unicodedata.normalize("NFKC", name).casefold().split())
