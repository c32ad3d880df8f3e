"""Every definition worth trying on some data, each once, with its prior and the calls that compute it."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import NamedTuple

from whichauc.catalog import priors
from whichauc.catalog.areas import BY_NAME, NAMED
from whichauc.catalog.libraries import Call, calls, resolve
from whichauc.compute.evaluate import evaluate
from whichauc.compute.evaluation import Evaluation
from whichauc.errors import NotTried
from whichauc.explain.question import Question
from whichauc.model.definition import Definition

# No library entry brings these in, but home-made loops and other options do.
_EXTRA = (
    (Definition(area="step", points="rows"), 0.6),
    (Definition(area="step", points="rows", ties="reverse-order"), 0.3),
    (Definition(area="step", points="rows", ties="any"), 0.6),
    (Definition(area="trapezoid", points="rows"), 0.1),
    *(
        (BY_NAME["roc"].definition.but(max_fpr=rate), 0.005)
        for rate in (0.01, 0.05, 0.1, 0.2, 0.25, 0.3, 0.5)
    ),
)
_USUAL = ("step", "trapezoid")
_WELL_KNOWN = (*_USUAL, "trapezoid-flat", "integral", "roc")


@dataclass(eq=False)
class Entry:
    definition: Definition
    # Its share among the definitions.
    prior: float = 0.0
    # Step or the trapezoid, as scikit-learn computes them.
    usual: bool = False
    # One of those, or a library's default.
    common: bool = False
    # Shown by `values` without --all.
    main: bool = False
    calls: list[Call] = field(default_factory=list)
    name: str | None = None  # given by the user
    # Follows its title.
    remark: str = ""


class _Form(NamedTuple):
    """What decides which definitions apply to some rows."""

    shape: str
    has_weights: bool
    has_folds: bool
    is_probability: bool
    of_metric: tuple[Entry, ...]


# For each way of weighting and averaging: whether positives or negatives are missing somewhere.
_Averaging = tuple[bool, str, str]
_Lacking = tuple[tuple[_Averaging, frozenset[str]], ...]


def entries(
    selections: Sequence[Evaluation], custom: Mapping[str, Definition], of_metric: tuple[Entry, ...] = ()
) -> list[Entry]:
    """PR AUC's by default; likeliest first. Placeholders that these rows do not need are merged."""
    data = selections[0]
    probabilities = all(each.is_probability for each in selections)
    form = _Form(data.shape, data.weights is not None, data.folds is not None, probabilities, of_metric)
    own = tuple((name, resolve(name, data, custom)) for name in custom)
    if of_metric:
        own = tuple(each for each in own if each[1].metric == of_metric[0].definition.metric)
    ways = dict.fromkeys([*_averagings(form), *(_averaging(definition) for _, definition in own)])
    return _merged(form, own, tuple((way, _lacks(way, selections)) for way in ways))


@lru_cache(maxsize=64)
def _merged(form: _Form, own: tuple[tuple[str, Definition], ...], lacking: _Lacking) -> list[Entry]:
    merged: dict[Definition, Entry] = {}
    users = (Entry(each, priors.OWN_DEFINITION, common=True, main=True, name=name) for name, each in own)
    for entry in (*_pooled_and_folded(form), *users):
        lacks = dict(lacking)[_averaging(entry.definition)]
        if any(call.raises_without & lacks for call in entry.calls):
            continue
        definition = _simplified(entry.definition, lacks, form.is_probability)
        known = merged.setdefault(definition, Entry(definition))
        known.prior += entry.prior
        known.usual |= entry.usual
        known.common |= entry.common
        known.main |= entry.main
        known.calls += entry.calls
        known.name, known.remark = known.name or entry.name, known.remark or entry.remark
    total = sum(entry.prior for entry in merged.values())
    shares = (replace(entry, prior=entry.prior / total) for entry in merged.values())
    return sorted(shares, key=lambda entry: (not entry.usual, -entry.prior))


def shares_for(found: Sequence[Entry], question: Question) -> dict[Entry, float]:
    """Each entry's share of the definitions' prior, for this source."""
    claim = question.claim
    shares = _with_tool(found, [claim.tool or "", *re.findall(r"[a-z][a-z0-9]*", claim.name.lower())])
    if not question.on_probe:
        return shares
    # Nobody turns to the probe for a usual calculation, which their own rows would have shown.
    total = sum(share**0.5 for share in shares.values())
    return {entry: share**0.5 / total for entry, share in shares.items()}


def _with_tool(found: Sequence[Entry], names: Sequence[str]) -> dict[Entry, float]:
    """When the source is known or said to use the first of these that is a library."""
    for name in names:
        own = {entry: sum(call.prior for call in entry.calls if name in call.names) for entry in found}
        if total := sum(own.values()):
            share = priors.KNOWN_TOOL
            return {entry: (1 - share) * entry.prior + share * own[entry] / total for entry in found}
    return {entry: entry.prior for entry in found}


def _averaging(definition: Definition) -> _Averaging:
    return definition.weights, "pooled" if definition.folds == "pooled" else "mean", definition.average


@lru_cache
def _averagings(form: _Form) -> list[_Averaging]:
    return list(dict.fromkeys(_averaging(entry.definition) for entry in _pooled_and_folded(form)))


def _lacks(way: _Averaging, selections: Sequence[Evaluation]) -> frozenset[str]:
    step = Definition.model_validate({"area": "step", "weights": way[0], "folds": way[1], "average": way[2]})
    if selections[0].shape == "binary":  # whose two classes only a metric at a cut averages over
        step = step.but(average="binary")
    try:
        return frozenset().union(*(evaluate(step, data).lacks for data in selections))
    except NotTried:
        return frozenset()


def simplified(definition: Definition, selections: Sequence[Evaluation]) -> Definition:
    """Without the settings that cannot matter on these rows."""
    lacks = _lacks(_averaging(definition), selections)
    return _simplified(definition, lacks, all(data.is_probability for data in selections))


def _simplified(definition: Definition, lacks: frozenset[str], is_probability: bool) -> Definition:
    return definition.but(
        squash="none" if definition.squash == "if-outside" and is_probability else definition.squash,
        no_positives=definition.no_positives if "positives" in lacks else None,
        no_negatives=definition.no_negatives if "negatives" in lacks or definition.is_roc else "computed",
        empty=definition.empty if lacks and definition.is_mean else "skip",
    )


@lru_cache
def _pooled_and_folded(form: _Form) -> list[Entry]:
    found: list[Entry] = []
    others = [(entry, entry.definition.takes_weights) for entry in form.of_metric]
    for plain, takes_weights in others or _unweighted(form):
        for weights, share in (
            priors.USES_WEIGHTS if takes_weights and form.has_weights else {False: 1}
        ).items():
            prior = (
                plain.prior
                * share
                * (1 if plain.calls or others else priors.AVERAGES[plain.definition.average])
            )
            entry = replace(plain, definition=plain.definition.but(weights=weights), prior=prior)
            found += _over_folds(entry, form) if form.has_folds else [entry]
    return found


def _over_folds(entry: Entry, form: _Form) -> Iterator[Entry]:
    yield replace(entry, prior=entry.prior * priors.FOLDS["pooled"])
    if not (entry.main or entry.common):
        return
    # A loop around a library call averages in whatever the call returned.
    folded = (
        entry.definition.but(empty="count") if entry.calls and form.shape == "binary" else entry.definition
    )
    for kind in ("mean", "by-size", "by-weight")[: 2 + folded.weights]:
        usual, prior = entry.usual and kind == "mean", entry.prior * priors.FOLDS[kind]
        yield Entry(
            folded.but(folds=kind), prior, usual, usual, entry.usual, entry.calls, remark=entry.remark
        )


def _unweighted(form: _Form) -> Iterator[tuple[Entry, bool]]:
    """Each entry, and whether it takes row weights."""
    averages = ("binary",) if form.shape == "binary" else ("macro", "micro", "support")
    for named in (named for named in NAMED if named.prior):
        usual, common = named.name in _USUAL, named.name in _WELL_KNOWN
        for average in averages:
            definition, main = named.definition.but(average=average), usual or average in ("binary", "macro")
            yield Entry(definition, named.prior, usual, common, main), True
            if common and form.shape == "multiclass" and not form.is_probability:
                yield Entry(definition.but(squash="if-outside"), 10 * named.prior, usual, common, main), True
        if usual and form.shape != "binary":
            yield Entry(named.definition.but(average="samples"), named.prior, main=True), True
    for call in calls():
        if form.shape in call.shapes:
            common = call.is_default and call.definition.average != "samples"
            yield Entry(call.definition, call.prior, common=common, calls=[call]), call.weights is not None
    for definition, prior in _EXTRA:
        if form.shape != "multiclass" or not definition.max_fpr:
            for average in averages:
                yield Entry(definition.but(average=average), prior), definition.takes_weights
