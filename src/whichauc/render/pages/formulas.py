"""How a calculation differs from the one to quote, for a reader without statistics."""

from collections.abc import Iterator

from whichauc.model.definition import Definition
from whichauc.model.findings import Calculation
from whichauc.model.metrics import PR_AUC, metric_title
from whichauc.render import phrases

# Each continues "a formula that ...".
_AREAS = {
    "step": "credits only results that the model reached",
    "trapezoid": "joins the measured points with straight lines",
    "integral": "joins the measured points with curved lines",
    "envelope": "smooths over the dips in the curve",
    "lower": "fills each gap in the curve at its lower end",
    "upper": "fills each gap in the curve at its higher end",
    "rocr": "keeps only the curve's highest points",
    "roc": "measures another curve, on which guessing already gets 0.5",
}
_AREAS |= dict.fromkeys(("davis-goadrich", "precrec"), _AREAS["integral"])
_AREAS |= dict.fromkeys(("11-point", "101-point", "trec-11-point", "yolo"), _AREAS["envelope"])
_AVERAGES = {
    "macro": "gives every class the same say",
    "micro": "lumps all classes together",
    "support": "gives large classes more say",
    "samples": "grades each row on its own",
    "pairs": "compares the classes two at a time",
    "pairs-support": "compares the classes two at a time",
}


def area(calculation: Calculation) -> str:
    return Definition.parse(calculation.definition).area


def is_usual(calculation: Calculation) -> bool:
    """Step or the trapezoid, as most code computes them."""
    own = Definition.parse(calculation.definition)
    plain = own.points == "scores" and own.folds == "pooled" and own.start in (None, "one")
    return own.area in ("step", "trapezoid") and plain


def contrast(calculation: Calculation, right: Calculation) -> str:
    """Continues "a formula that ..."."""
    return between(Definition.parse(calculation.definition), Definition.parse(right.definition))


def between(own: Definition, other: Definition) -> str:
    return phrases.listed(list(_differences(own, other))[:2]) or "differs in a technical detail"


def _differences(own: Definition, other: Definition) -> Iterator[str]:
    if own.area != other.area:
        yield _AREAS.get(own.area, f"measures {metric_title(own.metric)}")
    if own.threshold != other.threshold and own.threshold is not None:
        yield f"flags cases from a score of {own.threshold:g} on"
    elif own.strict != other.strict:
        yield f"{'does not flag' if own.strict else 'also flags'} a score that equals the threshold"
    if own.divisor != other.divisor:
        yield "divides by another count"
    if own.metric != PR_AUC and (own.empty, own.zero_division) != (other.empty, other.zero_division):
        yield "treats classes or lists with nothing to count in another way"
    if own.average != other.average and own.average in _AVERAGES:
        yield _AVERAGES[own.average]
    if (own.folds == "pooled") != (other.folds == "pooled"):
        yield (
            "grades all rows together"
            if own.folds == "pooled"
            else "averages over separate parts of the data"
        )
    if own.weights != other.weights:
        yield "counts some rows more than others" if own.weights else "ignores the rows' weights"
    if own.top_k and own.top_k != other.top_k:
        yield f"looks only at the top {own.top_k:,} rows"
    if own.bins and own.bins != other.bins:
        yield f"first sorts the scores into about {own.bins:,} bands"
    if own.ties and own.ties != other.ties:
        yield "ranks equal scores one by one, where they should count together"
    if own.area == other.area and own.start != other.start:
        yield "starts its curve elsewhere"
