"""Every definition worth trying on some data, each once, with the library calls that compute it."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from whichauc.catalog.areas import BY_NAME, DEFAULT, NAMED, RARE, UNCOMMON, USUAL
from whichauc.catalog.libraries import Call, calls
from whichauc.catalog.lookup import resolve
from whichauc.compute.evaluate import evaluate
from whichauc.compute.evaluation import Evaluation
from whichauc.errors import NotTried
from whichauc.model.definition import Definition

# No library entry brings these in, but home-made loops and other options do.
_EXTRA = (
    (Definition(area="step", points="rows"), UNCOMMON),
    (Definition(area="trapezoid", points="rows"), RARE),
    (Definition(area="step", points="rows", ties="any"), RARE),
    *((BY_NAME["roc"].definition.but(max_fpr=rate), RARE) for rate in (0.01, 0.05, 0.1, 0.2, 0.25, 0.3, 0.5)),
)


@dataclass
class Entry:
    definition: Definition
    tier: int
    # Shown by `values` without --all.
    main: bool = False
    calls: list[Call] = field(default_factory=list)
    name: str | None = None  # given by the user


def entries(selections: Sequence[Evaluation], custom: Mapping[str, Definition]) -> list[Entry]:
    """Most common first. Definitions that differ only in a placeholder merge unless the rows need one."""
    data = selections[0]
    merged: dict[Definition, Entry] = {}
    own = [Entry(resolve(name, data, custom), DEFAULT, main=True, name=name) for name in custom]
    for entry in (*_pooled_and_folded(data), *own):
        if any(
            call.raises_without and call.raises_without & _lacks(entry.definition, selections)
            for call in entry.calls
        ):
            continue
        definition = simplified(entry.definition, selections)
        known = merged.setdefault(definition, Entry(definition, entry.tier))
        known.tier, known.main = min(known.tier, entry.tier), known.main or entry.main
        known.calls += entry.calls
        known.name = known.name or entry.name
    return sorted(merged.values(), key=lambda entry: entry.tier)


def _lacks(definition: Definition, selections: Sequence[Evaluation]) -> frozenset[str]:
    step = Definition(
        area="step", weights=definition.weights, folds=definition.folds, average=definition.average
    )
    try:
        return frozenset().union(*(evaluate(step, data).lacks for data in selections))
    except NotTried:
        return frozenset()


def simplified(definition: Definition, selections: Sequence[Evaluation]) -> Definition:
    """Without the settings that cannot matter on these rows."""
    lacks = _lacks(definition, selections)
    inside = definition.squash == "if-outside" and all(data.is_probability for data in selections)
    return definition.but(
        squash="none" if inside else definition.squash,
        no_positives=definition.no_positives if "positives" in lacks else None,
        no_negatives=definition.no_negatives
        if "negatives" in lacks or definition.area == "roc"
        else "computed",
        empty=definition.empty if lacks and definition.is_mean else "skip",
    )


def _pooled_and_folded(data: Evaluation) -> Iterator[Entry]:
    for entry, takes_weights in _unweighted(data):
        for weights in (True, False) if takes_weights and data.weights is not None else (False,):
            definition = entry.definition.but(weights=weights)
            yield Entry(definition, entry.tier, entry.main, entry.calls)
            if data.folds is None or not (entry.main or entry.tier <= DEFAULT):
                continue
            # A loop around a library call averages in whatever the call returned.
            folded = definition.but(empty="count") if entry.calls and data.shape == "binary" else definition
            usual = entry.tier == USUAL
            tier = USUAL if usual else UNCOMMON if entry.tier == DEFAULT else RARE
            yield Entry(folded.but(folds="mean"), tier, usual, entry.calls)
            for kind in ("by-size", "by-weight") if weights else ("by-size",):
                yield Entry(folded.but(folds=kind), UNCOMMON if usual else RARE, usual, entry.calls)


def _unweighted(data: Evaluation) -> Iterator[tuple[Entry, bool]]:
    """Each entry, and whether it takes row weights."""
    averages = ("binary",) if data.shape == "binary" else ("macro", "micro", "support")
    for named in NAMED:
        if named.tier is None:
            continue
        for average in averages:
            main = average in ("binary", "macro") or named.tier == USUAL
            yield Entry(named.definition.but(average=average), named.tier, main), True
            if named.tier <= DEFAULT and data.shape == "multiclass" and not data.is_probability:
                yield (
                    Entry(named.definition.but(average=average, squash="if-outside"), named.tier, main),
                    True,
                )
        if named.tier == USUAL and data.shape != "binary":
            yield Entry(named.definition.but(average="samples"), UNCOMMON, main=True), True
    for call in calls():
        if data.shape in call.shapes:
            tier = max(call.tier, UNCOMMON) if call.definition.average == "samples" else call.tier
            yield Entry(call.definition, tier, calls=[call]), call.weights is not None
    for definition, tier in _EXTRA:
        if data.shape != "multiclass" or not definition.max_fpr:
            for average in averages:
                yield Entry(definition.but(average=average), tier), definition.takes_weights
