"""Rules that cannot be told apart by any number are one story."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from whichauc.compute.evaluation import Evaluation
from whichauc.explain.observed import counts_of
from whichauc.explain.rows.measurer import Measurer, RowFit

# With fewer positives, quite different rows can give the very same value.
_FEW_POSITIVES = 30


def merged(measurer: Measurer, fits: Iterable[RowFit]) -> list[RowFit]:
    """Each story under its likeliest rule, with all their shares. The best first.

    Rules are one story if they choose the same rows with the same labels, or differ only in negatives that
    rank below every positive, which no area sees. Those that are one story with no rule at all are left out.
    """
    alike: dict[object, list[RowFit]] = {}
    for fit in sorted(fits, key=lambda each: -each.share):
        if not _changes_nothing(measurer, fit):
            alike.setdefault((fit.definition, fit.positives, fit.fits, _rounded(fit.values)), []).append(fit)
    stories = [story for group in alike.values() for story in _by_rows(measurer, group)]
    told = [replace(story[0], share=sum(fit.share for fit in story)) for story in stories]
    return sorted(told, key=lambda fit: (-sum(fit.fits), -fit.share))


def _changes_nothing(measurer: Measurer, fit: RowFit) -> bool:
    counts = np.array([counts_of(each) for each in measurer.plain])
    if fit.positives != tuple(counts[:, 1]):
        return False
    counts_fit = measurer.observed.counts_fit(counts, len(measurer.space.data.classes))
    is_same = np.allclose(
        measurer.plain_values(fit.definition), fit.values, rtol=0, atol=1e-12, equal_nan=True
    )
    return is_same and bool(counts_fit[np.array(fit.fits)].all())


def _by_rows(measurer: Measurer, alike: list[RowFit]) -> Iterable[list[RowFit]]:
    if len(alike) == 1 or (sum(alike[0].positives) >= _FEW_POSITIVES and set(alike[0].values) != {1.0}):
        return [alike]
    stories: dict[object, list[RowFit]] = {}
    for fit in alike:
        stories.setdefault(
            tuple(map(_positive_scores, measurer.selected(fit.rule, range(measurer.size)))), []
        ).append(fit)
    return stories.values()


def _positive_scores(data: Evaluation | None) -> bytes:
    return np.sort(data.scores[data.labels]).tobytes() if data else b""


def _rounded(values: Iterable[float]) -> bytes:
    return bytes(np.nan_to_num(np.round(list(values), 12), nan=-1))
