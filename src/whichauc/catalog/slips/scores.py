"""Slips that blur the scores, or the display."""

from collections.abc import Iterable, Iterator
from functools import partial

import numpy as np

from whichauc.catalog.slips.base import SELDOM, Code, Slip, Variant, is_plain
from whichauc.compute.evaluation import Evaluation, with_scores
from whichauc.model.definition import Definition

_ROUND_SIZES = (5, 10, 20, 25, 30, 40, 50, 100, 128, 150, 200, 250, 256, 300, 400, 500, 1000, 2000, 2500)
# One more than a round number of steps, as in linspace(0, 1, 101).
GRID_SIZES = tuple(sorted((*_ROUND_SIZES, 5000, 10_000, 11, 21, 51, 101, 201, 501, 1001)))


def _on_grid(definition: Definition) -> bool:
    return definition.points.endswith("grid")


def _rounded(_: Evaluation) -> Iterator[Variant]:
    for decimals, prior in ((2, 1.0), (1, 0.3), (3, 0.5), (4, 0.5)):
        phrase = f"scores rounded to {decimals} decimal{'s' if decimals > 1 else ''}"
        yield Variant(
            str(decimals), phrase, change=partial(Definition.but, decimals=decimals), prior=prior, code=Code()
        )


def _half_precision(_: Evaluation) -> Iterator[Variant]:
    for dtype in ("float16", "bfloat16"):
        yield Variant(
            dtype, f"scores held in {dtype}", change=partial(Definition.but, dtype=dtype), code=Code()
        )


def _missing_sigmoid(data: Evaluation) -> Iterator[Variant]:
    def logits(data: Evaluation) -> Evaluation:
        inside = np.clip(data.scores + data.shift, 1e-300, 1 - 1e-16)
        return with_scores(data, np.log(inside / (1 - inside)))

    rows = logits if data.is_probability else None
    phrase = "a sigmoid missing before the threshold grid"
    yield Variant("", phrase, rows, partial(Definition.but, squash="none"))


def _doubled_sigmoid(data: Evaluation) -> Iterator[Variant]:
    squash = "sigmoid" if data.is_probability else "double-sigmoid"
    phrase = "a sigmoid applied twice before the threshold grid"
    yield Variant("", phrase, change=partial(Definition.but, squash=squash))


def _saturated_sigmoid(data: Evaluation) -> Iterator[Variant]:
    for dtype, beyond in (("float32", 17), ("float64", 37)):
        # Only where it ties most of the positives; libraries rightly apply a sigmoid to smaller margins.
        if 2 * data.ranking().positive.at_least(np.array([beyond]))[0] > data.positives:
            change = partial(Definition.but, squash="sigmoid", dtype=dtype)
            yield Variant(
                dtype,
                f"large margins all turned into 1.0 by a sigmoid in {dtype}",
                change=change,
                code=Code(),
            )


def _other_grid(_: Evaluation) -> Iterator[Variant]:
    for bins in GRID_SIZES:
        prior = 1.0 if bins in (10, 11, 20, 21, 50, 100, 101, 500, 1000) else SELDOM
        yield Variant(
            str(bins),
            f"a grid of {bins:,} thresholds",
            change=partial(Definition.but, bins=bins),
            prior=prior,
        )


def blurred(definitions: Iterable[Definition]) -> Iterator[Definition]:
    """Every definition that these slips can turn the given ones into."""
    samples = [Evaluation(np.array([True]), np.array([score])) for score in (0.5, 2.0)]
    for definition in definitions:
        for slip in SLIPS:
            if slip.applies(definition):
                variants = (variant for sample in samples for variant in slip.variants(sample))
                yield from (variant.change(definition) for variant in variants if variant.change)


SLIPS = (
    Slip(
        "truncated-display",
        lambda _: [Variant("", "the display truncated instead of rounded", truncated=True, code=Code())],
        binary_only=False,
    ),
    Slip(
        "rounded-scores",
        _rounded,
        applies=lambda definition: not _on_grid(definition) and definition.dtype == "float64",
        binary_only=False,
    ),
    Slip(
        "half-precision",
        _half_precision,
        applies=lambda definition: (
            is_plain(definition) or (definition.area, definition.points) == ("step", "scores")
        ),
        binary_only=False,
    ),
    Slip("missing-sigmoid", _missing_sigmoid, applies=_on_grid, needs="scores", binary_only=False),
    Slip("doubled-sigmoid", _doubled_sigmoid, applies=_on_grid, binary_only=False),
    Slip("saturated-sigmoid", _saturated_sigmoid, applies=is_plain, needs="scores", outranks_libraries=True),
    Slip("other-grid", _other_grid, applies=_on_grid, binary_only=False),
)
