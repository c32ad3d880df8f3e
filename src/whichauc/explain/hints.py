"""Leads for numbers that nothing explains."""

import math
from collections.abc import Sequence
from dataclasses import replace

from whichauc.catalog.areas import UNCOMMON, USUAL
from whichauc.compute import counting
from whichauc.compute.evaluate import evaluate
from whichauc.compute.evaluation import Evaluation
from whichauc.explain import describe
from whichauc.explain.evidence import Evidence, is_beyond_chance
from whichauc.explain.search import Candidate
from whichauc.model.claim import Displayed
from whichauc.model.definition import Definition
from whichauc.model.findings import Hints, OddOneOut


def hints(
    candidates: Sequence[Candidate], evidence: Evidence, selections: list[Evaluation], headline: Definition
) -> Hints:
    shown = [target.shown.value for target in evidence.targets]
    noise = _within_noise(evidence, selections, headline)
    unsigned = fit_as_percentages(candidates, evidence)
    return Hints(
        nearest=describe.matches(_nearest(candidates, shown), selections[0]),
        odd_one_out=_odd_one_out(candidates, evidence, selections[0]),
        as_percentage=describe.match(unsigned, selections[0]) if unsigned else None,
        within_noise=noise,
        prevalence=_fitting_prevalence(shown[0], selections[0], headline),
    )


def fit_as_percentages(candidates: Sequence[Candidate], evidence: Evidence) -> Candidate | None:
    """Step or the trapezoid, if it gives the numbers once they are taken for percentages below 1."""
    targets = [
        replace(each, shown=Displayed(each.shown.value / 100, each.shown.unit / 100))
        for each in evidence.targets
    ]
    for candidate in candidates:
        if candidate.tier == USUAL and not candidate.is_placeholder and not all(candidate.fits):
            pairs = zip(targets, candidate.values, strict=True)
            if all(target.fits(value, candidate.entry.definition.slack) for target, value in pairs):
                return candidate
    return None


def _nearest(candidates: Sequence[Candidate], shown: list[float]) -> list[Candidate]:
    def distance(candidate: Candidate) -> float:
        return sum(abs(value.value - number) for value, number in zip(candidate.values, shown, strict=True))

    comparable = [
        candidate
        for candidate in candidates
        if len(candidate.values) == len(shown) and candidate.tier <= UNCOMMON and not all(candidate.fits)
        if not any(value.band for value in candidate.values) and not math.isnan(distance(candidate))
    ]
    nearest: list[Candidate] = []
    for candidate in sorted(comparable, key=lambda candidate: round(distance(candidate), 9)):
        if len(nearest) < 3 and not any(candidate.equals(other) for other in nearest):
            nearest.append(candidate)
    return nearest


def _odd_one_out(candidates: Sequence[Candidate], evidence: Evidence, data: Evaluation) -> OddOneOut | None:
    count = len(evidence.targets)
    almost = [candidate for candidate in candidates if candidate.fits.count(True) == count - 1]
    if count < 3 or not almost:
        return None
    best = evidence.ranked(almost)[0]
    # Any of the numbers could have been the odd one, which makes a lucky fit that much likelier.
    if not is_beyond_chance(best, evidence.chance(best, candidates) * count):
        return None
    return OddOneOut(index=best.fits.index(False), match=describe.match(best, data))


def _within_noise(evidence: Evidence, selections: list[Evaluation], headline: Definition) -> bool | None:
    """Within two standard errors, by the binomial formula."""
    for target, data in zip(evidence.targets, selections, strict=True):
        value = evaluate(headline, data)
        if value.placeholder or math.isnan(target.shown.value):
            return None
        error = math.sqrt(max(value.value * (1 - value.value), 0.0) / data.positives)
        if abs(value.value - target.shown.value) > 2 * error + target.shown.unit / 2:
            return False
    return True


def _fitting_prevalence(shown: float, data: Evaluation, headline: Definition) -> float | None:
    """Precision falls as negatives multiply, so bisect on their number."""
    if data.shape != "binary" or headline.area == "roc" or not 0 < data.prevalence(headline.weights) < 1:
        return None
    tally = data.tally(headline.weights)
    rule = counting.rule(headline if headline.takes_weights else Definition(area="step"))

    def area(power: float) -> float:
        return float(rule.area(tally.with_negatives_times(10**power)))

    low, high = -4.0, 4.0
    if not area(high) < shown < area(low):
        return None
    for _ in range(16):
        middle = (low + high) / 2
        low, high = (middle, high) if area(middle) > shown else (low, middle)
    return float(tally.positives / (tally.positives + tally.negatives * 10**low))
