"""The numbers that people saw, kept as the text that was displayed."""

import math
import re
import unicodedata
from dataclasses import dataclass
from decimal import Decimal
from typing import Literal

from pydantic import Field, field_validator

from whichauc.errors import InputError
from whichauc.model.base import Frozen
from whichauc.model.rows import Filters, RowRule

_NUMBER = re.compile(r"([-+]?(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d{1,2})?)\s*(%?)", re.ASCII)
_NO_NUMBER = {"nan", "-nan", "na", "n/a", "none", "null", "undefined"}


@dataclass(frozen=True)
class Displayed:
    """A displayed number: what it reads, and the size of its last digit."""

    value: float
    unit: float
    note: str | None = None

    @classmethod
    def parse(cls, text: str) -> "Displayed":
        plain = " ".join(text.lower().replace("\N{MINUS SIGN}", "-").replace(",", ".").split())
        if plain in _NO_NUMBER:
            return cls(math.nan, 0.0)
        found = _NUMBER.fullmatch(plain)
        if not found or len(plain) > 80:
            raise InputError(f"'{text}' is not a number as displayed, such as 0.80, 79.2%, 0,792 or nan")
        number, note = Decimal(found[1]), None
        if abs(number) > 100:
            raise InputError(f"'{text}' is above 100, so it is neither an area nor a percentage")
        # A library's own rounding error can print a perfect score as 1.0000001.
        if found[2] or abs(number) > Decimal("1.000001"):
            note = None if found[2] else f"{text} is above 1, so it was read as {text}%."
            number = number.scaleb(-2)
        elif int(number.as_tuple().exponent) >= 0:
            # Nobody rounds an area to a whole number: the display dropped trailing zeros.
            number = number.quantize(Decimal("0.01"))
            note = f"{text} was read as {number}."
        return cls(float(number), 10.0 ** int(number.as_tuple().exponent), note)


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
        return {name: text for name in Beside.model_fields if (text := getattr(self, name)) is not None}


class Number(Beside):
    value: str
    """The number as displayed: its digits set the tolerance."""
    padded: int = Field(default=0, ge=0)
    """How many of its last zeros a cell's format added, so that they may never have been measured."""
    where: Filters = ()
    """The rows that it covers. Empty for all."""
    at: str | None = None
    """The stamp of a point in a series: an ISO day or moment, with its offset if that is known."""

    @field_validator("value")
    @classmethod
    def _must_read_as_a_number(cls, text: str) -> str:
        Displayed.parse(text)
        return text.strip()

    @property
    def displayed(self) -> Displayed:
        return Displayed.parse(self.value)


class History(Frozen):
    """A metric over a training run, in the order of its steps."""

    steps: tuple[int, ...] = Field(min_length=1)
    """As the file counts them. One can repeat."""
    values: tuple[float | None, ...]
    decimals: tuple[int, ...] | None = None
    """How many each value was printed with; left out where the file holds the floats themselves."""
    float32: bool = False
    """True when the file stores them in single precision."""


Step = Literal["best", "last"] | int


class Claim(Frozen):
    """What one source shows. One explanation has to fit all its numbers."""

    name: str = Field(min_length=1)
    numbers: tuple[Number, ...] = Field(min_length=1)
    """With a history: its last value, which is what a tracker displays."""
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
