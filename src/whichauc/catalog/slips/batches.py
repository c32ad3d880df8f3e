"""Slips of evaluation loops: rows are scored in batches or by several workers, and the values combined."""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np

from whichauc.catalog.slips.base import SELDOM, Absent, Code, Slip, Variant, is_plain
from whichauc.compute import counting
from whichauc.compute.areas import Rule
from whichauc.compute.arrays import Bools, Floats, Ints
from whichauc.compute.evaluate import values_by_group
from whichauc.compute.evaluation import Evaluation
from whichauc.compute.tally import Tally, tally_by_group
from whichauc.errors import NotTried
from whichauc.model.definition import Definition
from whichauc.model.metrics import PR_AUC

_BATCH_SIZES = (8, 16, 32, 50, 64, 100, 128, 200, 256, 500, 512, 1000, 1024, 2048, 4096, 10_000)
_USUAL_BATCH_SIZES = (32, 64, 128, 256)
_WORKERS = {2: 1.0, 3: SELDOM, 4: 1.0, 6: SELDOM, 8: 1.0, 16: 0.3, 32: SELDOM, 64: SELDOM}
_DEALT = {"in turn": "in-turn", "in turn, with padding": "padded", "in blocks": "in-blocks"}
_MOST_RUNNING_CELLS = 1_000_000
_RULES = (Rule("step"), Rule("trapezoid", "one"))

# The rows that are scored, or a slice for all of them, and the part that each goes to.
Split = Callable[[int], tuple[Ints | slice, Ints]]


def _areas(key: object, split: Split, definition: Definition, data: Evaluation) -> Floats:
    """Each part's area; NaN for a part without positives."""

    def by_rule() -> dict[str, Floats]:
        codes = data.cell_codes()
        (rows, parts), mass = split(len(codes)), data.mass(definition.weights)
        labels, codes, size = data.labels[rows], codes[rows], int(parts.max()) + 1
        if not labels.any():
            return {rule.name: np.full(size, np.nan) for rule in _RULES}
        kept = _reaching_a_positive(labels, codes, parts, size)
        weights = None if mass is None else mass[rows][kept]
        tally, part = tally_by_group(labels[kept], codes[kept], weights, parts[kept])
        return {rule.name: rule.area_by_group(tally, part, size) for rule in _RULES}

    if definition.average != "binary":
        raise NotTried("average over classes too")
    if definition.metric != PR_AUC:
        rows, parts = split(len(data.labels))
        dealt = data if isinstance(rows, slice) else data.take(rows)
        return data.remember((key, definition), lambda: values_by_group(definition, dealt, parts))
    return data.remember((key, definition.weights), by_rule)[definition.area]


def _reaching_a_positive(labels: Bools, codes: Ints, parts: Ints, size: int) -> Ints | slice:
    """Rows below all of their part's positives change no area. In small parts, those are most."""
    if np.count_nonzero(labels) > 20 * size:
        return slice(None)
    lowest = np.full(size, np.iinfo(codes.dtype).max, codes.dtype)
    np.minimum.at(lowest, parts.compress(labels), codes.compress(labels))
    return np.flatnonzero(codes >= lowest.take(parts))


def _filled(areas: Floats, definition: Definition) -> Floats:
    """With what scikit-learn gives a part without positives."""
    return np.where(np.isnan(areas), 0.5 if definition.area == "trapezoid" else 0.0, areas)


def _in_batches(size: int, rows: int) -> tuple[slice, Ints]:
    return slice(None), np.repeat(np.arange(-(-rows // size), dtype=np.int32), size)[:rows]


def _batch_mean(size: int, skip_empty: bool, last: str, definition: Definition, data: Evaluation) -> float:
    areas = _areas(("batches", size), partial(_in_batches, size), definition, data)
    shares = np.ones(len(areas))
    if len(data.labels) % size:
        shares[-1] = {"whole": 1.0, "by size": len(data.labels) % size / size, "dropped": 0.0}[last]
    if skip_empty:
        shares[np.isnan(areas)] = 0
    return float(np.average(_filled(areas, definition), weights=shares)) if shares.any() else np.nan


def _batches(data: Evaluation) -> Iterator[Variant]:
    endings = {"whole": "", "by size": ", weighted by their size", "dropped": ", without the last, short one"}
    for size in (size for size in _BATCH_SIZES if size < len(data.labels)):
        for last, ending in endings.items():
            for skip_empty in (False, True):
                skipping = ", skipping those without positives" if skip_empty else ""
                yield Variant(
                    f"{size},{last.replace(' ', '-')}" + (",skip-empty" if skip_empty else ""),
                    f"a mean over batches of {size:,} rows{ending}{skipping}",
                    measure=partial(_batch_mean, size, skip_empty, last),
                    prior=_batch_prior(size) * (1 if last == "whole" else 0.4) * (0.4 if skip_empty else 1),
                    code=_batch_code(size, skip_empty, last),
                )


def _batch_code(size: int, skip_empty: bool, last: str) -> Code:
    lines = [f"parts = np.split(np.arange(len(y)), range({size}, len(y), {size}))"]
    kept = ([f"len(part) == {size}"] if last == "dropped" else []) + (["y[part].any()"] if skip_empty else [])
    if kept:
        lines.append(f"parts = [part for part in parts if {' and '.join(kept)}]")
    if last == "by size":
        return Code("\n".join(lines), "np.average([{part} for part in parts], weights=list(map(len, parts)))")
    return Code("\n".join(lines), "np.mean([{part} for part in parts])")


def _batch_prior(size: int) -> float:
    return 1.0 if size in _USUAL_BATCH_SIZES else 0.2


def _deal(workers: int, how: str, rows: int) -> tuple[Ints | slice, Ints]:
    if how == "in blocks":  # as numpy's array_split: the first blocks take the remainder
        sizes = rows // workers + (np.arange(workers) < rows % workers)
        return slice(None), np.repeat(np.arange(workers, dtype=np.int32), sizes)
    in_turn = np.tile(np.arange(workers, dtype=np.int32), -(-rows // workers))
    if how == "in turn":
        return slice(None), in_turn[:rows]
    return np.append(np.arange(rows), np.arange(-rows % workers)), in_turn  # as PyTorch's DistributedSampler


def _over_workers(workers: int, how: str, added: bool, definition: Definition, data: Evaluation) -> float:
    if len(data.labels) < 2 * workers or (how.endswith("padding") and not len(data.labels) % workers):
        raise Absent
    areas = _filled(_areas((workers, how), partial(_deal, workers, how), definition, data), definition)
    return float(areas.sum() if added else areas.mean())


def _workers(added: bool, _: Evaluation) -> Iterator[Variant]:
    for workers, prior in _WORKERS.items():
        padded = f"np.arange(len(y) + -len(y) % {workers}) % len(y)"
        dealt = {
            "in turn": f"[np.arange(worker, len(y), {workers}) for worker in range({workers})]",
            "in turn, with padding": f"({padded}).reshape(-1, {workers}).T",
            "in blocks": f"np.array_split(np.arange(len(y)), {workers})",
        }
        for how, parts in dealt.items():
            yield Variant(
                f"{workers},{_DEALT[how]}",
                f"the {'sum' if added else 'mean'} of {workers} workers' values, with rows dealt {how}",
                measure=partial(_over_workers, workers, how, added),
                prior=prior,
                code=Code(
                    f"parts = {parts}", f"np.{'sum' if added else 'mean'}([{{part}} for part in parts])"
                ),
            )


def _running_mean(size: int, definition: Definition, data: Evaluation) -> float:
    prepare = counting.preparation_for(definition, data)
    keys = data.ranking().keys(prepare)[0]
    batches, width = -(-len(data.labels) // size), 2 * len(keys) + 1
    if not len(keys):
        raise Absent
    if batches * width > _MOST_RUNNING_CELLS:
        raise NotTried("need the value after each of too many batches")
    codes = data.cell_codes(prepare)
    places = _in_batches(size, len(codes))[1] * width + codes
    places += data.labels * np.int32(batches * width)
    totals = np.bincount(places, data.mass(definition.weights), 2 * batches * width)
    false, true = totals.reshape(2, batches, width).cumsum(axis=1, dtype=np.float64)
    return float(counting.rule(definition).area(Tally.by_place(true, false)).mean())


def _running(data: Evaluation) -> Iterator[Variant]:
    for size in (size for size in _BATCH_SIZES if size < len(data.labels)):
        phrase = f"the value so far, averaged over batches of {size:,} rows"
        yield Variant(str(size), phrase, measure=partial(_running_mean, size), prior=_batch_prior(size))


def _is_keras(definition: Definition) -> bool:
    return (definition.area, definition.bins, definition.squash) == ("integral", 200, "none")


SLIPS = (
    Slip("batch-mean", _batches, applies=is_plain, needs="rows", is_slow=True),
    Slip("running-mean", _running, applies=_is_keras, needs="rows", is_slow=True),
    Slip("rank-mean", partial(_workers, False), applies=is_plain, needs="rows", is_slow=True),
    Slip("rank-sum", partial(_workers, True), applies=is_plain, needs="rows", is_slow=True),
)
