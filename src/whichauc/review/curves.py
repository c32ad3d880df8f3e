"""The numbers behind the charts."""

from collections.abc import Mapping, Sequence

import numpy as np

from whichauc.catalog.areas import title
from whichauc.catalog.probe import EXAMPLES
from whichauc.compute import counting, parts
from whichauc.compute.areas import along_path
from whichauc.compute.arrays import Floats, Ints, ratio, run_starts
from whichauc.compute.evaluate import evaluate
from whichauc.compute.evaluation import Evaluation
from whichauc.compute.tally import Ranking, Tally
from whichauc.model.definition import Definition
from whichauc.model.results import Curve, ExampleResult, Outline, Outlines
from whichauc.review.thresholds import cutoffs

# Columns of recall: finer than the pixels of a report's chart.
_COLUMNS, MOST_CURVES = 600, 8
_DRAWABLE = ("step", "trapezoid", "integral", "davis-goadrich", "precrec", "envelope", "lower", "upper")


def curve(name: str, data: Evaluation, weighted: bool, columns: int = _COLUMNS) -> Curve:
    if data.shape != "binary":
        data = parts.all_cells(data).data
    ranking = data.ranking(weighted)
    levels, thinned = ranking.levels, len(ranking.levels) > 2 * columns
    if thinned:
        tally, keys = data.tally(weighted), ranking.keys()[0][::-1]
        column = np.floor(ratio(tally.found, tally.positives) * columns)
        peaks, troughs = (
            keys[_top_of_each(column, tally.precision)],
            keys[_top_of_each(column, -tally.entering(1.0))],
        )
        # The lowest precision comes one score before a positive.
        before = levels[np.maximum(len(levels) - 2 - np.searchsorted(levels[::-1], troughs), 0)]
        kept = [peaks, before, keys[:1], keys[-1:], levels[[0, -1]], _along_drops(ranking, columns)]
        # So that a reader can flag about any number of cases, also a small one.
        kept.append(levels[np.geomspace(1, len(levels), columns // 4).astype(np.int64) - 1])
        levels = np.unique(np.concatenate(kept))[::-1]
    tp, fp = (side[1:-1] for side in ranking.running(levels))
    return Curve(
        name=name,
        threshold=tuple(((-levels if data.negated else levels) + 0.0).tolist()),
        tp=tuple(tp.tolist()),
        fp=tuple(fp.tolist()),
        positives=ranking.positive.total,
        negatives=ranking.negative.total,
        thinned=thinned,
        cutoff=tuple(cutoffs(data, weighted, levels)) if columns == _COLUMNS else (),
    )


def _along_drops(ranking: Ranking, columns: int) -> Floats:
    """Scores at which precision falls while recall stands still, so that a run of negatives shows."""
    size, rows = len(ranking.levels), columns // 2
    # Flagging 1/rows more cases lowers precision by at most 1/rows.
    places = np.geomspace(1, size, int(rows * np.log(size))).round().astype(np.int64) - 1
    levels = ranking.levels[np.unique(places)]
    tp, fp = (side[1:-1] for side in ranking.running(levels))
    column, row = np.floor(ratio(tp, ranking.positive.total) * columns), np.floor(ratio(tp, tp + fp) * rows)
    return np.extract((np.diff(column) == 0) & (np.diff(row) != 0), levels[1:])


def _top_of_each(column: Floats, values: Floats) -> Ints:
    if not len(column):
        return np.zeros(0, dtype=np.int64)
    starts = run_starts(column)
    tops = np.flatnonzero(
        values == np.repeat(np.maximum.reduceat(values, starts), np.diff(starts, append=len(column)))
    )
    return tops[run_starts(column[tops])]


def curves(data: Evaluation, weighted: bool) -> tuple[Curve, ...]:
    if data.shape == "binary":
        return (curve("these predictions", data, weighted),)
    support = data.support(False)
    largest = [
        index for index in np.argsort(-support, kind="stable")[:MOST_CURVES].tolist() if support[index]
    ]
    each = (curve(data.classes[index], data.one_class(index), weighted, _COLUMNS // 2) for index in largest)
    return (curve("all classes pooled", data, weighted), *each)


def outlines(data: Evaluation, wanted: Mapping[Definition, Sequence[str]]) -> Outlines | None:
    """For up to four of the wanted definitions that have a shape; each comes with the sources that use it."""
    drawn: dict[Definition, Tally] = {}
    for definition in wanted:
        drawable = definition.area in _DRAWABLE and definition.folds == "pooled" and not definition.top_k
        if (
            data.shape == "binary"
            and drawable
            and len(drawn) < 4
            and not evaluate(definition, data).placeholder
        ):
            drawn[definition] = counting.tallies(definition, data).main
    if not drawn:
        return None
    corners = [tally.found / tally.positives for tally in drawn.values() if len(tally.hits) <= _COLUMNS // 2]
    edges = np.unique(np.concatenate([np.linspace(0, 1, _COLUMNS + 1), *corners]).round(9))
    areas = (
        Outline(
            definition=definition.signature,
            title=title(definition),
            value=evaluate(definition, data).value,
            heights=tuple(_heights(definition, tally, edges).round(4).tolist()),
            sources=tuple(wanted[definition]),
        )
        for definition, tally in drawn.items()
    )
    return Outlines(recall=tuple(np.repeat(edges, 2)[1:-1].round(5).tolist()), areas=tuple(areas))


def _heights(definition: Definition, tally: Tally, edges: Floats) -> Floats:
    """The shape's height at both ends of each stretch between the edges."""
    found = np.repeat(edges, 2)[1:-1] * tally.positives
    cell = np.repeat(np.searchsorted(tally.found, (found[::2] + found[1::2]) / 2), 2)
    retrieved, heights = cell < len(tally.hits), np.zeros(len(cell))
    cell, found = cell[retrieved], found[retrieved]
    into = np.clip(found - tally.before[cell], 0, tally.hits[cell])
    if definition.area in ("integral", "davis-goadrich", "precrec"):
        heights[retrieved] = along_path(tally, cell, into)
        return heights
    level = counting.rule(definition).heights(tally)[cell]
    if definition.area == "trapezoid":  # a line with that mean height, ending at the point
        tilt = (tally.precision[cell] - level) * (2 * ratio(into, tally.hits[cell]) - 1)
        level = np.where((definition.start == "none") & (tally.ahead[cell] == 0), 0.0, level + tilt)
    heights[retrieved] = level
    return heights


def examples(definitions: Sequence[Definition]) -> tuple[ExampleResult, ...]:
    """The built-in evaluations are binary, with no weights or folds, so those settings fall away."""
    plain = {
        each.signature: each.but(weights=False, folds="pooled", average="binary") for each in definitions
    }
    results = []
    for example in EXAMPLES:
        data = example.evaluation()
        values = {signature: evaluate(definition, data).number for signature, definition in plain.items()}
        results.append(
            ExampleResult(
                name=example.name,
                about=example.about,
                labels=example.labels,
                scores=example.scores,
                values=values,
            )
        )
    return tuple(results)
