"""The release rules, and the exit code. A rule passes only when it was evaluated for every model."""

from collections.abc import Iterator, Sequence
from typing import Any, Literal

from whichauc.model.config import Rules
from whichauc.model.findings import Calculation, Source
from whichauc.model.metrics import metric_title
from whichauc.model.record import CrossCheck
from whichauc.model.review import Check, CheckKind, Comparison, Difference, Obstacle, OperatingPoint

_SLACK = 1e-12
_LACKS = {
    "no_positives": "there are no positives",
    "no_negatives": "there are no negatives",
    "undefined": "the value is undefined",
    "few_positives": "there are too few positives",
    "few_negatives": "there are too few negatives",
}
_NOT_RANKING = {
    "constant": "are the same in every row",
    "guessing": "do no better than guessing",
    "backwards": "do worse than guessing",
}


def exit_code(sources: Sequence[Source], checks: Sequence[Check]) -> Literal[0, 1, 3]:
    if any(source.fails for source in sources) or any(check.fails for check in checks):
        return 1
    unsettled = any(source.verdict == "tentative" and not source.within_tolerance for source in sources)
    return 3 if unsettled or any(check.undecided for check in checks) else 0


def _failed(kind: CheckKind, name: str, detail: str, **facts: Any) -> Check:
    return Check(name=name, passed=False, detail=detail, kind=kind, **facts)


def _leak(name: str, detail: str, **facts: Any) -> Check:
    return _failed("no_leak", name, detail, undecided=True, if_not="accept_perfect = true", **facts)


def unmeasurable(obstacle: Obstacle, places: Sequence[str] = (), source: str | None = None) -> Check:
    """A release must not pass on rows that measure nothing, as after a broken join of the labels."""
    where = f" in the rows of {source}" if source else (f" in {', '.join(places)}" if places else "")
    name = "value defined" + (f" for {source}" if source else "")
    detail = f"Nothing is measured: {_LACKS[obstacle]}{where}."
    return _failed("value_defined", name, detail, source=source, obstacle=obstacle, items=tuple(places))


def not_read(unread: Sequence[str]) -> Check:
    detail = f"Not read, and so not checked: {'; '.join(unread)}"
    return _failed("all_read", "every number read", detail, items=tuple(unread))


def does_not_rank(how: str, model: str | None) -> Check:
    """Such scores can still reach a minimum: the trapezoid gives a constant more than 0.5."""
    detail = f"The scores{_of(model)} {_NOT_RANKING[how]}."
    return _failed("scores_rank", f"scores{_of(model)} rank", detail, model=model, items=(how,))


def leaked(model: str | None) -> Check:
    detail = (
        f"{model} ranks the rows all but perfectly, and the champion does not. That usually means "
        "that the labels leaked into its scores, or that it was trained on these rows."
    )
    return _leak(f"no leak of the labels into {model}", detail, model=model)


def own_prediction(label: str, model: str | None) -> Check:
    detail = (
        f"'{label}' is just the scores{_of(model)} cut at a threshold, as a model's own prediction "
        "is, or as leaked labels are. Then it measures nothing."
    )
    return _leak("labels are not predictions", detail, model=model, column=label)


def disagreement(found: CrossCheck) -> Check:
    name, ours, theirs = found.name, found.ours, found.theirs
    detail = f"scikit-learn gives {theirs!r} for {name}, not {ours!r}."
    facts = {"value": ours, "limit": theirs, "missed_by": abs(ours - theirs), "items": (name,)}
    return _failed("cross_check", f"scikit-learn agrees on {name}", detail, **facts)


def unchanged(pinned: str, found: str) -> Check:
    same = pinned.lower() == found
    detail = (
        "The data are the agreed file, unchanged."
        if same
        else f"The data have changed: their SHA-256 is now {found}."
    )
    return Check(name="data unchanged", passed=same, detail=detail, kind="sha256", items=(found,))


def enough_positives(least: int, positives: int, repeated: str | None) -> Check:
    detail = f"The data have {positives:,} positives; the rule asks for {least:,}."
    return _at_least("min_positives", "enough positives", detail, positives, least, column=repeated)


def high_enough(least: float, value: float | None, model: str | None, of: Calculation | None = None) -> Check:
    """`of` is the calculation, where the rule names its metric."""
    what, metric = (metric_title(of.metric), of.metric) if of else ("value", None)
    detail = f"The {what}{_of(model)}{_at(of)} is {_beside(value, least)}; the rule asks for {least:g}."
    return _at_least(
        "min_value", f"minimum {what}{_of(model)}", detail, value, least, model=model, metric=metric
    )


def _at(calculation: Calculation | None) -> str:
    return (
        ""
        if not calculation or calculation.threshold is None
        else f" at a threshold of {calculation.threshold:g}"
    )


def point_checks(rules: Rules, point: OperatingPoint) -> Iterator[Check]:
    model, whose = point.model, _of(point.model)
    if not point.met:
        limit = point.target if point.kind.startswith("min_") else None
        name = point.kind.removeprefix("min_")
        closest = None if limit is None else getattr(point.selected, name)
        demand = point.rule if limit is None else f"a {name} of at least {limit:g}"
        missed_by = None if closest is None or limit is None else limit - closest
        facts = {"model": model, "value": closest, "limit": limit, "missed_by": missed_by}
        yield _failed(
            "operating_point", f"operating point{whose}", f"No threshold{whose} gives {demand}.", **facts
        )
    for kind in ("min_precision", "min_recall"):
        least = getattr(rules, kind)
        if least is not None:
            name = kind.removeprefix("min_")
            value = getattr(point.selected, name)
            found = _beside(value, least)
            detail = f"The {name}{whose} at the chosen cut-off is {found}; the rule asks for {least:g}."
            yield _at_least(kind, f"minimum {name}{whose}", detail, value, least, model=model)


def comparison_checks(rules: Rules, comparison: Comparison) -> Iterator[Check]:
    for difference in comparison.differences:
        if rules.candidate_better:
            yield _better(comparison, difference)
        if isinstance(rules.not_worse_by, float):
            yield not_worse(rules.not_worse_by, comparison, difference)
    yield from _segment_checks(rules, comparison)


def _lowest(comparison: Comparison, difference: Difference) -> float | None:
    """How low the difference could be, with ties treated alike too."""
    if comparison.reason or difference.low is None or difference.tie_neutral is None:
        return None
    return min(difference.low, difference.tie_neutral[1])


def _better(comparison: Comparison, difference: Difference) -> Check:
    name, champion, lowest = difference.name, comparison.champion, _lowest(comparison, difference)
    finding = {"cannot_tell": "not shown to be better"}.get(difference.verdict, difference.verdict)
    return Check(
        name=f"{name} better than {champion}",
        passed=difference.verdict == "better",
        detail=f"{name} is {finding} than {champion}.",
        kind="candidate_better",
        model=name,
        value=lowest,
        limit=0.0,
        missed_by=-lowest if lowest is not None and lowest < 0 else None,
        obstacle=comparison.obstacle,
    )


def not_worse(
    margin: float, comparison: Comparison, difference: Difference, metric: str | None = None
) -> Check:
    within = f" in {metric_title(metric)}" if metric else ""
    name, champion, lowest = difference.name, comparison.champion, _lowest(comparison, difference)
    if lowest is None:
        detail = f"{name} cannot be compared with {champion}: {comparison.reason}."
    else:
        worst = f"could be up to {_beside(-lowest, margin)} below" if lowest < 0 else "is no lower than"
        where = within + _at(comparison.calculation)
        detail = f"{name} {worst} {champion}{where}; the rule allows a loss of {margin:g}."
    title, obstacle = f"{name} not worse than {champion}{within}", comparison.obstacle
    return _at_least(
        "not_worse_by", title, detail, lowest, 0.0 - margin, model=name, obstacle=obstacle, metric=metric
    )


def _segment_checks(rules: Rules, comparison: Comparison) -> Iterator[Check]:
    champion = comparison.champion
    for segment in comparison.segments:
        place = f"{segment.column}={segment.name or ''}"
        if segment.column not in rules.no_worse_in or (segment.obstacle and place in rules.accept_undecided):
            continue
        for found in segment.differences:
            worse, value = found.verdict == "worse", found.value
            if worse and found.tie_neutral and (found.high or 0) >= 0:
                value = found.tie_neutral[0]
            if segment.obstacle:
                finding = f"is undecided in {place}: {_LACKS[segment.obstacle]}"
            else:
                finding = f"is {'' if worse else 'not shown to be '}worse than {champion} in {place}"
                finding += f" (difference {value:+.3f})"
            yield Check(
                name=f"{found.name} no worse than {champion} in {place}",
                passed=not worse and not segment.obstacle,
                detail=f"{found.name} {finding}.",
                kind="no_worse_in",
                model=found.name,
                column=segment.column,
                segment=segment.name,
                value=value,
                limit=0.0,
                missed_by=-value if worse and value else None,
                obstacle=segment.obstacle,
                undecided=segment.obstacle is not None,
            )


def _at_least(
    kind: CheckKind, name: str, detail: str, value: float | None, limit: float, **facts: Any
) -> Check:
    passed = value is not None and value >= limit - _SLACK
    if value is None:
        facts["obstacle"] = facts.get("obstacle") or "undefined"
    elif not passed:
        facts["missed_by"] = limit - value
    return Check(name=name, passed=passed, detail=detail, kind=kind, value=value, limit=limit, **facts)


def _of(model: str | None) -> str:
    return f" of {model}" if model else ""


def _beside(value: float | None, limit: float) -> str:
    """With enough decimals not to look equal to a limit that it misses."""
    if value is None:
        return "undefined"
    decimals = next((count for count in range(3, 13) if round(value, count) != limit), 3)
    return f"{value:.{decimals}f}"
