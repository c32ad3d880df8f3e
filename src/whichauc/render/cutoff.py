"""Sentences about the operating point."""

from collections.abc import Iterator

from whichauc.model.review import OperatingPoint, Point
from whichauc.render.phrases import amount, percent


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
