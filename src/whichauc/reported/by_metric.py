"""Gives each number its metric, and each source only numbers that are judged together."""

from collections.abc import Iterator, Sequence

from whichauc.model.claim import Claim, Number
from whichauc.model.metrics import AT_A_CUT, PR_AUC, group_of, is_known
from whichauc.reported.metrics import stating


def by_metric(claims: Sequence[Claim], default: str | None) -> tuple[list[Claim], list[str]]:
    """And the names of those that state a metric which we lack."""
    named = [_named(claim) for claim in claims]
    shown = {(each.metric, each.value) for claim in named for each in claim.numbers}
    kept, set_aside = [], []
    for claim in named:
        groups: dict[tuple[str, str | None], list[Number]] = {}
        for number in (own for each in claim.numbers for own in _with_its_figures(each, default, shown)):
            groups.setdefault((group_of(number.metric or default or PR_AUC), number.average), []).append(
                number
            )
        for place, numbers in enumerate(groups.values()):
            metric, average = numbers[0].metric or default or PR_AUC, numbers[0].average
            suffix = "_".join(filter(None, (average and average.replace("support", "weighted"), metric)))
            name = (
                claim.name
                if place == 0 and (is_known(metric) or len(groups) == 1)
                else f"{claim.name}:{suffix}"
            )
            if is_known(metric):
                kept.append(claim.model_copy(update={"name": name, "numbers": tuple(numbers)}))
            else:
                set_aside.append(name)
    return kept, set_aside


def _named(claim: Claim) -> Claim:
    """A declared definition says more than a name does."""
    stated = stating(claim.name)
    if not claim.expect:
        numbers = tuple(each if each.metric else each.model_copy(update=stated) for each in claim.numbers)
    elif all(each.metric == stated.get("metric") for each in claim.numbers):
        numbers = tuple(each.model_copy(update={"metric": None, "average": None}) for each in claim.numbers)
    else:
        numbers = claim.numbers
    return claim.model_copy(update={"numbers": numbers})


def _with_its_figures(
    number: Number, default: str | None, shown: set[tuple[str | None, str]]
) -> Iterator[Number]:
    """Beside one metric at a cut, the others are numbers too, unless they are another source's."""
    if (number.metric or default) not in AT_A_CUT:
        yield number
        return
    figures = {name: text for name, text in number.beside.items() if name in AT_A_CUT}
    bare = number.model_copy(update={**dict.fromkeys(figures), "metric": number.metric or default})
    yield bare
    for name, text in figures.items():
        if (name, text) not in shown:
            yield bare.model_copy(update={"metric": name, "value": text, "padded": 0})
