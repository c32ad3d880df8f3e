"""Sentences about the data, the uncertainty, the models and the operating point."""

from collections.abc import Iterator

from whichauc.model.findings import ValueEntry
from whichauc.model.record import Record
from whichauc.model.results import AuditResult
from whichauc.model.review import Comparison, Difference, OperatingPoint, Point
from whichauc.render import phrases
from whichauc.render.phrases import amount, count, listed, percent, value

FEW_POSITIVES = 100
ONLY_TIES = "The difference comes mostly from breaking ties between equal scores, not from a better ranking."


def population(record: Record) -> str:
    data = record.population
    if data.shape != "binary":
        return f"{count(data.rows, 'row')}, {count(len(data.classes), 'class', 'classes')} ({data.shape})."
    distinct = f", {count(record.distinct_scores, 'distinct score')}" if record.distinct_scores else ""
    return (
        f"{count(data.rows, 'row')}, {count(data.positives, 'positive')} "
        f"({percent(data.prevalence)}){distinct}."
    )


def columns(record: Record) -> str:
    data = record.population
    used = data.model_dump(
        include={"label", "score", "weight", "fold", "group", "positive"}, exclude_none=True
    )
    extras = ["lower is positive"] * data.lower_is_positive + [f"where {phrases.rows(data.filters)}"] * bool(
        data.filters
    )
    return "  ".join([*(f"{role}={name}" for role, name in used.items()), *extras])


def is_measured(result: AuditResult) -> bool:
    return result.headline.value is not None and not result.headline.placeholder


def is_backwards(result: AuditResult) -> bool:
    """Clearly worse than guessing, which far more often means a misread file than such a model."""
    span = result.uncertainty.interval
    return (
        span is not None
        and result.headline.definition.startswith(("step", "roc"))
        and span.high < result.uncertainty.baseline - 1e-9
    )


def undefined_because(entry: ValueEntry) -> str:
    return (entry.reason or "these rows allow no value").partition(", so")[0]


def quote(result: AuditResult) -> str:
    headline = result.headline
    if not is_measured(result):
        return f"There is no number to quote: the value is undefined, because {undefined_because(headline)}."
    if result.on_probe:
        return "There is no number to quote: these are the probe's rows, not a model's."
    whose = f" for {result.record.population.score}" * bool(result.comparison)
    number = value(headline.value, result.uncertainty.decimals) + " as ROC AUC" * headline.is_roc
    return f"Quote {number}{whose} ({quote_basis(result)})."


def quote_basis(result: AuditResult) -> str:
    spread, positives = result.uncertainty, result.record.population.positives
    basis = "only " * (positives < FEW_POSITIVES) + count(positives, "positive")
    span = spread.interval
    if not span or span.high - span.low <= 1e-9:
        return f"{basis}; these rows cannot show how uncertain it is"
    return f"plausibly {value(span.low, spread.decimals)} to {value(span.high, spread.decimals)}; {basis}"


def uncertainty(result: AuditResult) -> Iterator[str]:
    headline, spread = result.headline, result.uncertainty
    if not is_measured(result) or result.on_probe:
        return
    places = spread.decimals + 1
    if headline.reason:
        yield phrases.sentence(headline.reason)
    if (span := spread.interval) and span.high - span.low <= 1e-9:
        yield f"Every resample gives the same value. Guessing would score {value(spread.baseline, places)}."
    elif span:
        how = f"{span.resamples:,} resamples of {span.unit}" + ", approximate" * span.approximate
        yield (
            f"The plausible range is a 95% bootstrap interval ({how}). Guessing would score "
            f"{value(spread.baseline, places)}."
        )
    else:
        yield f"There is no interval: {spread.reason}."
    if spread.without_top_positive is not None:
        warning = "The result rests on one row. " * spread.rests_on_top_positive
        yield f"{warning}Without the top-scored positive it is {value(spread.without_top_positive, places)}."
    elif spread.rests_on_top_positive:
        yield "The result rests on one row: without the top-scored positive it is undefined."
    if spread.definition_gap_ratio is not None and abs(spread.definition_gap or 0) > 1e-9:
        size = "less than" if spread.definition_gap_ratio < 1 else f"{spread.definition_gap_ratio:.1f} times"
        side = "above" if (spread.definition_gap or 0) > 0 else "below"
        yield (
            f"The trapezoid lies {value(abs(spread.definition_gap or 0), places)} {side} step, which "
            f"is {size} the sampling noise."
        )
    if folds := spread.folds:
        spreads = {"folds": folds.spread, "repeats": folds.repeat_spread}
        across = "".join(
            f", standard deviation across {what} {value(size, places)}"
            for what, size in spreads.items()
            if size is not None
        )
        yield (
            f"Pooled it is {value(folds.pooled, places)}; the mean over "
            f"{count(len(folds.folds), 'fold')} is {value(folds.mean, places)}{across}."
        )
        if empty := sum(fold.value is None for fold in folds.folds):
            yield f"That mean leaves out {count(empty, 'fold')} whose value is undefined."
        if len(folds.repeats) > 1 and span and span.unit == "rows":
            yield (
                "Repeats score the same cases again, so the interval is too narrow: name the case's "
                "id with --group."
            )
    if spread.production_prevalence:
        yield (
            f"With {percent(spread.production_prevalence)} positives, as in production, it would be "
            f"{value(spread.value_at_production_prevalence, places)}."
        )


def ranking(comparison: Comparison, found: Difference) -> str:
    finding = {
        "better": "is better than",
        "worse": "is worse than",
        "cannot_tell": "is not shown to be better or worse than",
    }
    return f"{found.name} {finding[found.verdict]} {comparison.champion}"


def _size(comparison: Comparison, found: Difference) -> str:
    size = phrases.signed(found.value, 3)
    if found.low is None or comparison.reason:
        return size
    return f"{size}, plausibly {phrases.signed(found.low, 3)} to {phrases.signed(found.high, 3)}"


def difference(comparison: Comparison, found: Difference) -> str:
    return f"{ranking(comparison, found)} (difference {_size(comparison, found)})."


def both_values(comparison: Comparison, found: Difference, subject: str) -> str | None:
    if found.value is None:
        return None
    own = next(model.value for model in comparison.models if model.name == found.name)
    return (
        f"{subject} scores {value(own, 3)} against {value(comparison.models[0].value, 3)}: a difference of "
        f"{_size(comparison, found)}."
    )


def best_candidate(comparison: Comparison) -> Difference:
    order = ("worse", "cannot_tell", "better")
    return max(comparison.differences, key=lambda found: (order.index(found.verdict), found.value or 0))


def after_comparison(comparison: Comparison) -> str:
    best = best_candidate(comparison)
    if best.verdict == "better":
        return f"check {best.name} at the cut-off you will use."
    could_win = best.positives_needed and (best.value or 0) > 0
    return f"keep {comparison.champion}{', or collect more positives' if could_win else ''}."


def why_undecided(comparison: Comparison, found: Difference) -> str | None:
    if found.only_ties and found.tie_neutral:
        return f"{ONLY_TIES} With ties treated alike, it is {phrases.signed(found.tie_neutral[0], 3)}."
    said = []
    if (
        found.verdict != "cannot_tell"
        and found.value
        and found.tie_neutral
        and found.tie_neutral[0] / found.value < 0.5
    ):
        said.append(
            "Most of that comes from tied scores: with ties treated alike, it is "
            f"{phrases.signed(found.tie_neutral[0], 3)}."
        )
    looks_decided = found.low is not None and found.high is not None and found.low * found.high > 0
    if found.verdict == "cannot_tell" and looks_decided and not comparison.reason:
        said.append("With tied scores treated alike, the difference could be luck.")
    if found.positives_needed and not comparison.reason:
        said.append(
            f"If the difference is real, about {found.positives_needed:,} positives would show it; "
            "more negatives would not help."
        )
    return " ".join(said) or None


def models(comparison: Comparison) -> str:
    """The comparison in one sentence."""
    if len(comparison.differences) == 1:
        return difference(comparison, comparison.differences[0])
    ranked = sorted(comparison.differences, key=lambda found: -(found.value or 0))
    better, worse = (
        [found.name for found in ranked if found.verdict == verdict] for verdict in ("better", "worse")
    )
    total = phrases.spelt(len(ranked))
    if len(worse) == len(ranked):
        everyone = "Both" if len(worse) == 2 else f"All {total}"
        return f"{everyone} candidates are worse than {comparison.champion}."
    losers = f"; {phrases.spelt(len(worse))} {'is' if len(worse) == 1 else 'are'} worse" * bool(worse)
    if not better:
        nobody = "Neither candidate" if len(ranked) == 2 else f"None of the {total} candidates"
        return f"{nobody} is shown to be better than {comparison.champion}{losers}."
    who = listed(better) if len(better) < 3 else phrases.spelt(len(better))
    verb = "is" if len(better) == 1 else "are"
    return f"Of {total} candidates, {who} {verb} better than {comparison.champion}{losers}."


def comparison_warnings(comparison: Comparison) -> Iterator[str]:
    if comparison.reason:
        yield f"No difference can be told: {comparison.reason}."
    wins: dict[str, list[str]] = {}
    for how, name in comparison.winners.items():
        wins.setdefault(name, []).append(how)
    if len(wins) > 1:
        each = "; ".join(f"{name} by {listed(hows)}" for name, hows in wins.items())
        yield f"The winner depends on the definition: {each}."
    elif comparison.ranking_depends_on_definition:
        yield "The ranking depends on the definition, though the same model comes first under each."


def comparison_method(comparison: Comparison) -> Iterator[str]:
    if (total := len(comparison.differences)) > 1 and not comparison.reason:
        yield f"The ranges of the differences allow for testing {total} candidates at once."
    if comparison.approximate:
        yield "The ranges are approximate: similar rows were resampled together."


def comparison_notes(comparison: Comparison) -> Iterator[str]:
    yield from comparison_warnings(comparison)
    yield from comparison_method(comparison)


def _people(point: OperatingPoint, chosen: Point) -> tuple[str, str, str, str]:
    """Flagged, caught, wasted and all positives. Scaled counts are estimates, so large ones are rounded."""
    flagged, caught, positives = (
        number * point.scale for number in (chosen.tp + chosen.fp, chosen.tp, chosen.tp + chosen.fn)
    )
    about = ""
    whole = all(abs(number - round(number)) < 1e-9 for number in (flagged, caught, positives))
    if point.scale != 1 and caught >= 10 and not whole:
        about, flagged, caught, positives = "about ", round(flagged), round(caught), round(positives)
    return amount(flagged), about + amount(caught), amount(flagged - caught), amount(positives)


def outcome(point: OperatingPoint, selected: Point | None = None) -> str:
    flagged, caught, wasted, positives = _people(point, selected or point.selected)
    cases = f" of {amount(point.volume)} cases" if point.volume else ""
    noun = "positive" if positives == "1" else "positives"
    weighted = " (weighted counts)" * point.weighted
    return f"{flagged}{cases} flagged, {caught} of {positives} {noun} caught, {wasted} wasted{weighted}"


def rival_outcome(point: OperatingPoint, rival: Point) -> str:
    flagged, caught, *_ = theirs = _people(point, rival)
    return "the same" if theirs == _people(point, point.selected) else f"{flagged} flagged, {caught} caught"


def in_people(point: OperatingPoint, selected: Point | None = None) -> str:
    return f"{outcome(point, selected)}."


def rates(point: Point) -> str | None:
    if point.precision is None or point.recall is None:
        return None
    return (
        f"{percent(point.precision)} of the flags are right (precision), and {percent(point.recall)} of the "
        "positives are found (recall)."
    )


def point_notes(point: OperatingPoint) -> Iterator[str]:
    if not point.met:
        demand = point.rule.rpartition(" with ")[2]
        yield f"No threshold gives {demand}; this one comes closest."
    if point.next_larger:
        below, above = (
            amount((each.tp + each.fp) * point.scale) for each in (point.selected, point.next_larger)
        )
        yield (
            "No cut fills the capacity exactly, since rows with the same score go together. The "
            "achievable sizes are "
            f"{below} and {above}; the larger would catch {amount(point.next_larger.tp * point.scale)}."
        )
    if point.cost is not None:
        yield f"The cost there is {amount(point.cost)}."
    yield from point.notes


def threshold(point: Point) -> str:
    """In full, since a rounded threshold can flag other rows."""
    return "none" if point.threshold is None else repr(point.threshold)
