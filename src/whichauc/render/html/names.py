"""Shortens very long names, which would bury the sentences around them."""

from collections import Counter

from whichauc.model.results import AnyResult, AuditResult
from whichauc.render import charts

_LONGEST, _KEPT = 60, 18


def abbreviations(result: AnyResult) -> tuple[tuple[str, str], ...]:
    """Each long name with its short form, longest first. Names that would then look alike stay whole."""
    data, comparison = result.record.population, charts.comparison_of(result)
    names = {data.label, data.score, *data.classes}
    names |= {model.name for model in comparison.models} if comparison else set()
    names |= {source.name for source in result.sources} if isinstance(result, AuditResult) else set()
    short = {name: f"{name[:_KEPT]}…{name[-_KEPT:]}" for name in names if len(name) > _LONGEST}
    uses = Counter(short.values())
    # Whole names are listed too, so that a shorter name within one does not alter it.
    pairs = ((name, text if uses[text] == 1 else name) for name, text in short.items())
    return tuple(sorted(pairs, key=lambda pair: (-len(pair[0]), pair[0])))
