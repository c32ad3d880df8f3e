"""The numbers that people saw, kept as the text that was displayed."""

import math
import re
from dataclasses import dataclass
from decimal import Decimal

from pydantic import Field, field_validator

from whichauc.errors import InputError
from whichauc.model.base import Frozen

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


class Number(Frozen):
    value: str
    """The number as displayed: its digits set the tolerance."""
    where: dict[str, str] = {}
    """The rows that it covers, as column = value. Empty for all."""

    @field_validator("value")
    @classmethod
    def _must_read_as_a_number(cls, text: str) -> str:
        Displayed.parse(text)
        return text.strip()

    @property
    def displayed(self) -> Displayed:
        return Displayed.parse(self.value)


class Claim(Frozen):
    """What one source shows. One explanation has to fit all its numbers."""

    name: str = Field(min_length=1)
    numbers: tuple[Number, ...] = Field(min_length=1)
    expect: str | None = None
    """The definition that this source should use, in place of the audit's."""
