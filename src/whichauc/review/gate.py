"""The release rules, and the exit code."""

from collections.abc import Iterator, Sequence
from typing import Literal

from whichauc.model.config import Rules
from whichauc.model.findings import Source, ValueEntry
from whichauc.model.record import Population
from whichauc.model.review import Check, Comparison, Difference, OperatingPoint

_SLACK = 1e-12


def checks(
    rules: Rules, population: Population, comparison: Comparison | None, point: OperatingPoint | None
) -> Iterator[Check]:
    if rules.sha256:
        same = rules.sha256.lower() == population.sha256
        detail = (
            "The data are the agreed file, unchanged."
            if same
            else f"The data have changed: their SHA-256 is now {population.sha256}."
        )
        yield _check("data unchanged", same, detail)
    if rules.min_positives is not None:
        detail = (
            f"The data have {population.positives:,} positives; the rule asks for {rules.min_positives:,}."
        )
        yield _check("enough positives", population.positives >= rules.min_positives, detail)
    if comparison:
        for difference in comparison.differences:
            yield from _candidate_checks(rules, comparison, difference)
    if point:
        if not point.met:
            yield _check("operating point", False, f"No threshold gives {point.rule}.")
        candidates = comparison.models[1:] if comparison else ()
        selections = {f" of {model.name}": model.operating_point for model in candidates} or {
            "": point.selected
        }
        for whose, selected in selections.items():
            for name, least in (("precision", rules.min_precision), ("recall", rules.min_recall)):
                if least is not None:
                    value = getattr(selected, name)
                    passed = value is not None and value >= least - _SLACK
                    found = "undefined" if value is None else _beside(value, least)
                    detail = (
                        f"The {name}{whose} at the chosen cut-off is {found}; the rule asks for {least:g}."
                    )
                    yield _check(f"minimum {name}{whose}", passed, detail)


def undefined(headline: ValueEntry) -> Check:
    """A release must not pass on rows that measure nothing, as after a broken join of the labels."""
    return _check("value defined", False, f"The value is undefined: {headline.reason}.")


def _candidate_checks(rules: Rules, comparison: Comparison, difference: Difference) -> Iterator[Check]:
    name, champion = difference.name, comparison.champion
    if rules.candidate_better:
        finding = {
            "better": "better than",
            "worse": "worse than",
            "cannot_tell": "not shown to be better than",
        }
        yield _check(
            f"{name} better than {champion}",
            difference.verdict == "better",
            f"{name} is {finding[difference.verdict]} {champion}.",
        )
    if rules.not_worse_by is not None:
        margin, title = rules.not_worse_by, f"{name} not worse than {champion}"
        if comparison.reason or difference.low is None or difference.tie_neutral is None:
            yield _check(title, False, f"{name} cannot be compared with {champion}: {comparison.reason}.")
            return
        loss = max(-difference.low, -difference.tie_neutral[1])
        worst = f"could be up to {_beside(loss, margin)} below" if loss > 0 else "is no lower than"
        yield _check(
            title,
            loss <= margin + _SLACK,
            f"{name} {worst} {champion}; the rule allows a loss of {margin:g}.",
        )


def _beside(value: float, limit: float) -> str:
    """With enough decimals not to look equal to a limit that it misses."""
    decimals = next((count for count in range(3, 13) if round(value, count) != limit), 3)
    return f"{value:.{decimals}f}"


def _check(name: str, passed: bool, detail: str) -> Check:
    return Check(name=name, passed=passed, detail=detail)


def exit_code(sources: Sequence[Source], rules: Sequence[Check]) -> Literal[0, 1, 3]:
    if any(source.fails for source in sources) or not all(check.passed for check in rules):
        return 1
    return 3 if any(source.verdict == "tentative" for source in sources) else 0
