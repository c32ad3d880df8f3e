"""Sentences about the data, the uncertainty, the models and the operating point."""

from collections.abc import Iterator

from whichauc.model.findings import ValueEntry
from whichauc.model.record import Record
from whichauc.model.results import AuditResult
from whichauc.model.review import Comparison, Difference, OperatingPoint, Point
from whichauc.render import phrases
from whichauc.render.phrases import amount, count, listed, percent, value

FEW_POSITIVES = 100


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


def undefined_because(entry: ValueEntry) -> str:
    return (entry.reason or "these rows allow no value").partition(", so")[0]


def quote(result: AuditResult) -> str:
    headline = result.headline
    if not is_measured(result):
        return f"There is no number to quote: the value is undefined, because {undefined_because(headline)}."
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
    if headline.value is None or headline.placeholder:
        return
    places = spread.decimals + 1
    if headline.reason:
        yield phrases.sentence(headline.reason)
    if span := spread.interval:
        how = f"{span.resamples:,} resamples of {span.unit}" + ", approximate" * span.approximate
        yield (
            f"The range is a 95% bootstrap interval ({how}). Guessing would score "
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


def difference(comparison: Comparison, found: Difference) -> str:
    finding = {
        "better": "is better than",
        "worse": "is worse than",
        "cannot_tell": "is not shown to be better or worse than",
    }
    size = phrases.signed(found.value, 3)
    if found.low is not None and not comparison.reason:
        size += f", plausibly {phrases.signed(found.low, 3)} to {phrases.signed(found.high, 3)}"
    return f"{found.name} {finding[found.verdict]} {comparison.champion} ({size})."


def why_undecided(comparison: Comparison, found: Difference) -> str | None:
    if found.only_ties and found.tie_neutral:
        neutral = phrases.signed(found.tie_neutral[0], 3)
        return (
            "The difference comes from breaking ties, not from a better ranking: by the exact "
            f"integral it is {neutral}."
        )
    if found.positives_needed:
        return (
            f"If the difference is real, about {found.positives_needed:,} positives would show it; "
            "more negatives would not help."
        )
    return None


def models(comparison: Comparison) -> str:
    """The comparison in one sentence."""
    if len(comparison.differences) == 1:
        return difference(comparison, comparison.differences[0])
    ranked = sorted(comparison.differences, key=lambda found: -(found.value or 0))
    better, worse = (
        [found.name for found in ranked if found.verdict == verdict] for verdict in ("better", "worse")
    )
    total = len(comparison.differences)
    losers = f"; {len(worse)} {'is' if len(worse) == 1 else 'are'} worse" * bool(worse)
    if not better:
        return f"None of the {total} candidates is shown to be better than {comparison.champion}{losers}."
    return (
        f"Of {total} candidates, {listed(better, 3)} {'is' if len(better) == 1 else 'are'} better "
        f"than {comparison.champion}{losers}."
    )


def comparison_notes(comparison: Comparison) -> Iterator[str]:
    if comparison.reason:
        yield f"No difference can be told: {comparison.reason}."
    if len(set(comparison.winners.values())) > 1:
        yield (
            "The winner depends on the definition: "
            f"{'; '.join(f'{name} by {how}' for how, name in comparison.winners.items())}."
        )
    elif comparison.ranking_depends_on_definition:
        yield "The ranking depends on the definition, though the same model comes first under each."
    if len(comparison.differences) > 1 and not comparison.reason:
        yield (
            f"The ranges of the differences allow for testing {len(comparison.differences)} "
            "candidates at once."
        )
    if comparison.approximate:
        yield "The ranges are approximate: similar rows were resampled together."


def in_people(point: OperatingPoint, selected: Point | None = None) -> str:
    chosen = selected or point.selected
    flagged, caught, wasted, all_positives = (
        amount(number * point.scale)
        for number in (chosen.tp + chosen.fp, chosen.tp, chosen.fp, chosen.tp + chosen.fn)
    )
    lead = f"Of {amount(point.volume)} cases, " if point.volume else ""
    return (
        f"{lead}{flagged} flagged: {caught} of the {all_positives} positives caught, and {wasted} "
        "wasted on negatives."
    )


def point_notes(point: OperatingPoint) -> Iterator[str]:
    if not point.met:
        yield f"No threshold gives {point.rule}; this one comes closest."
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
    if point.weighted:
        yield "Counts are sums of row weights."
    yield from point.notes


def threshold(point: Point) -> str:
    """In full, since a rounded threshold can flag other rows."""
    return "none" if point.threshold is None else repr(point.threshold)
