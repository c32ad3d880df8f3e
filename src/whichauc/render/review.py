"""Sentences about the data, the number to quote and its uncertainty."""

from collections.abc import Iterator

from whichauc.model.findings import ValueEntry
from whichauc.model.record import Record
from whichauc.model.results import AuditResult
from whichauc.render import phrases
from whichauc.render.phrases import count, percent, value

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
