"""Formulas that turn one file's values into the other's, and the search for one that fits beyond chance."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from whichauc.compute.arrays import Bools, Floats
from whichauc.compute.preparation import Preparation
from whichauc.model.diff import How, Which

# Writing a float as text and reading it back can move it by this share, which is no change.
FLOAT_NOISE = 1e-11
# A law must fit this many times the rows that narrowly miss it, as scattered values would not.
_SHARPNESS = 3
# Each type's significant bits, and half of its smallest number.
_FLOATS = {"bfloat16": (8, 5e-41), "float16": (11, 3e-8), "float32": (24, 7.1e-46)}


def same(first: Floats, second: Floats) -> Bools:
    equal: Bools = np.abs(first - second) <= FLOAT_NOISE * np.abs(first)
    return equal


@dataclass(frozen=True)
class Blur:
    """How much of each value its file has lost."""

    decimals: int | None
    digits: int | None
    # The narrowest type of float that holds the values.
    bits: str | None

    @classmethod
    def of(cls, values: Floats) -> "Blur":
        values = values[:: len(values) // 200 + 1]

        def fewest(options: Any, keeps: Callable[[Any], Bools]) -> Any:
            return next((option for option in options if keeps(option).mean() >= 0.99), None)

        with np.errstate(all="ignore"):
            return cls(
                fewest(range(11), lambda count: _on_grid(values, 10.0**-count)),
                fewest(range(1, 11), lambda count: _on_grid(values, _last_digit(values, count))),
                fewest(_FLOATS, partial(_is_held_by, values)),
            )

    def __call__(self, values: Floats) -> Floats:
        share = {None: FLOAT_NOISE, "float32": 4e-7, "float16": 5e-4, "bfloat16": 4e-3}[self.bits]
        blur = np.maximum(
            share * np.abs(values), 0 if self.decimals is None else 0.501 * 10.0**-self.decimals
        )
        return blur if self.digits is None else np.maximum(blur, 0.501 * _last_digit(values, self.digits))


def _last_digit(values: Floats, digits: int) -> Floats:
    unit: Floats = 10.0 ** (np.floor(np.log10(np.maximum(np.abs(values), 1e-290))) + 1 - digits)
    return unit


def _on_grid(values: Floats, unit: Any) -> Bools:
    steps = values / unit
    near: Bools = np.abs(steps - np.rint(steps)) <= 1e-13 * np.abs(steps)
    return near


def _is_held_by(values: Floats, dtype: str) -> Bools:
    """Exactly, or as the shortest text that reads back as that type."""
    held = Preparation(dtype=dtype)(values)
    printed = held.astype("float16" if dtype == "float16" else "float32").astype(str).astype(np.float64)
    return same(values, held.astype(np.float64)) | same(values, printed)


@dataclass(frozen=True)
class Law:
    how: How
    amounts: tuple[float, ...]
    # From the original and the altered values: how far each pair is off, where 1 is just within reach.
    misfit: Callable[[Floats, Floats], Floats]
    side: Which = "second"
    # For a loss of digits: which altered values show it, whatever else has happened to them.
    shows: Callable[[Floats], Bools] | None = None

    def off(self, first: Floats, second: Floats) -> Floats:
        with np.errstate(all="ignore"):
            return self.misfit(first, second) if self.side == "second" else self.misfit(second, first)

    def holds(self, first: Floats, second: Floats) -> Bools:
        return self.off(first, second) <= 1


def best_law(first: Floats, second: Floats) -> Law | None:
    """The one that fits most of these distinct pairs of unequal values; of near equals, the simplest."""
    best, most = None, 0.0
    blurs = Blur.of(first), Blur.of(second)
    with np.errstate(all="ignore"):
        for law in _candidates(first, second, *blurs):
            off = law.off(first, second)
            fits, misses = int((off <= 1).sum()), int(((off > 1) & (off <= 3)).sum())
            least = max(1 + len(law.amounts), 2) if fits == len(first) else max(5, len(first) / 50)
            if fits > 1.02 * most and fits >= max(_SHARPNESS * misses, least):
                best, most = law, fits
            if most == len(first):
                break
    return best


def _candidates(first: Floats, second: Floats, ours: Blur, theirs: Blur) -> Iterator[Law]:
    yield from _defaults(first, second, "second")
    yield from _defaults(second, first, "first")
    yield from _losses(theirs, "second")
    yield from _losses(ours, "first")
    # A handful of values, such as weights of 1 and 2, look far more rounded than they are.
    exact = Blur(None, None, None)
    for blurs in ([(exact, exact)] if len(first) <= 20 else []) + [(ours, theirs)]:
        yield from filter(None, (_fitted(how, first, second, *blurs) for how in _FORMULAS))


def _defaults(original: Floats, altered: Floats, side: Which) -> Iterator[Law]:
    """One value that stands out from the altered ones, and that the original ones seldom have."""
    values, counts = np.unique(altered, return_counts=True)
    value, rivals = float(values[counts.argmax()]), np.sort(counts)[-2:-1].sum()
    if counts.max() >= 10 * max(rivals, np.count_nonzero(original == value)):
        yield Law("default", (value,), lambda _, found: np.where(found == value, 0.0, np.inf), side)


def _losses(blur: Blur, side: Which) -> Iterator[Law]:
    def rounding(how: How, amount: int, unit: Callable[[Floats], Any], back: float = 0.0) -> Law:
        def shows(found: Floats) -> Bools:
            return _on_grid(found, unit(found))

        def misfit(original: Floats, found: Floats) -> Floats:
            steps = (original - found) / unit(found) - back * np.sign(original)
            return np.where(shows(found), np.abs(steps) / 0.5001, np.inf)

        return Law(how, (amount,), misfit, side, shows)

    if blur.bits:
        yield _stored_as(blur.bits, side)
    if (decimals := blur.decimals) is not None:
        yield rounding("rounded", decimals, lambda _: 10.0**-decimals)
        yield rounding("truncated", decimals, lambda _: 10.0**-decimals, back=0.5)
    if digits := blur.digits:
        yield rounding("digits", digits, partial(_last_digit, digits=digits))


def _stored_as(dtype: str, side: Which) -> Law:
    cast, (bits, smallest) = Preparation(dtype=dtype), _FLOATS[dtype]

    def misfit(original: Floats, found: Floats) -> Floats:
        off: Floats = np.abs(original - cast(found)) / (np.abs(found) / 2.0**bits + smallest) / 1.001
        return off

    return Law("precision", (bits,), misfit, side, lambda found: np.ones(len(found), dtype=bool))


def _logit(shares: Floats) -> Floats:
    return np.log(shares) - np.log1p(-shares)


def _line(x: Floats, y: Floats) -> list[Floats]:
    slope = (y - np.roll(y, 1)) / (x - np.roll(x, 1))
    return [slope, y - slope * x]


# Each formula, and the amounts at which it would fit each pair.
_FORMULAS: dict[How, tuple[Callable[..., Floats], Callable[[Floats, Floats], list[Floats]] | None]] = {
    "complement": (lambda x: 1 - x, None),
    "logit": (_logit, None),
    "sigmoid": (lambda x: 1 / (1 + np.exp(-x)), None),
    "log": (np.log, None),
    "exp": (np.exp, None),
    "multiplied": (lambda x, factor: x * factor, lambda x, y: [y / x]),
    "offset": (lambda x, offset: x + offset, lambda x, y: [y - x]),
    "power": (lambda x, power: x**power, lambda x, y: [np.log(y) / np.log(x)]),
    "odds": (lambda x, by: x * by / (x * by + 1 - x), lambda x, y: [np.exp(_logit(y) - _logit(x))]),
    "linear": (lambda x, factor, offset: x * factor + offset, _line),
}


def _fitted(how: How, first: Floats, second: Floats, ours: Blur, theirs: Blur) -> Law | None:
    formula, estimate = _FORMULAS[how]

    def within(x: Floats, own: Floats, other: Floats, amounts: tuple[float, ...]) -> tuple[Floats, Floats]:
        """What the formula gives, and how far off the files' own rounding can put that."""
        given = formula(x, *amounts)
        moved = np.fmax(*(np.abs(formula(x + step, *amounts) - given) for step in (-own, own)))
        return given, moved + other

    blurred = ours(first), theirs(second)

    def fits(amounts: tuple[float, ...]) -> Bools:
        given, reach = within(first, *blurred, amounts)
        return np.abs(given - second) <= reach

    amounts = _likeliest(np.column_stack(estimate(first, second)), fits) if estimate else ()
    if amounts is None or not (rows := fits(amounts)).any():
        return None
    # Where rounding alone could do as much, or leaves too few values, a fit shows nothing.
    given, reach = (each[rows] for each in within(first, *blurred, amounts))
    if np.mean(np.abs(given - first[rows]) > 2 * reach) < 0.25 or np.ptp(given) < 6 * np.median(reach):
        return None

    def misfit(x: Floats, y: Floats) -> Floats:
        given, reach = within(x, ours(x), theirs(y), amounts)
        return np.abs(given - y) / np.maximum(reach, 1e-300)

    return Law(how, amounts, misfit)


def _likeliest(estimates: Floats, fits: Callable[[tuple[float, ...]], Bools]) -> tuple[float, ...] | None:
    """The roundest amounts that fit as many pairs as any, starting from a few pairs' own."""
    usable = np.isfinite(estimates).all(axis=1)
    if not usable.any():
        return None
    seeds = [np.median(estimates[usable], axis=0), *estimates[usable][:12]]
    rows = max((fits(tuple(seed)) for seed in seeds), key=np.count_nonzero) & usable
    if not rows.any():
        return None
    centre = np.median(estimates[rows], axis=0)
    roundings = (tuple(float(f"{each:.{digits}g}") for each in centre) for digits in (*range(1, 9), 17))
    return max(roundings, key=lambda amounts: np.count_nonzero(fits(amounts)))
