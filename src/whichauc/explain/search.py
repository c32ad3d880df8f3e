"""Works out the values of the definitions, and of the slips, for one source's numbers."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from functools import cache, partial

import numpy as np

from whichauc.catalog import priors
from whichauc.catalog.areas import BY_NAME, title
from whichauc.catalog.slips import SLIPS
from whichauc.catalog.slips.base import Absent, Slip, Variant
from whichauc.compute.counting import NEEDS_ORDER, NEEDS_SCORES
from whichauc.compute.evaluate import evaluate
from whichauc.compute.evaluation import Evaluation
from whichauc.compute.value import Value
from whichauc.errors import NotTried
from whichauc.explain.candidates import Entry
from whichauc.explain.hypothesis import NO_ROWS, Hypothesis
from whichauc.explain.targets import Targets
from whichauc.model.base import Progress
from whichauc.model.definition import Definition

# Slips are tried on step, the trapezoid, and these.
_BASE_NAMES = ("integral", "trapezoid-flat", "trapezoid-open", "davis-goadrich", "roc")
_BASE_LIBRARIES = ("keras", "torchmetrics", "torcheval")
# Up to this many numbers, every definition is worked out for all of them, to show what is ruled out.
_FEW_NUMBERS = 12
# Threads pay from this many cells on. Past the other two sizes, two jobs at once take too much memory.
_FEWEST_CELLS, _MOST_FOR_SLIPS, _MOST_FOR_DEFINITIONS = 200_000, 5_000_000, 20_000_000
# More folds are mostly Python's own work, in which threads only hinder each other.
_MOST_FOLDS = 500
_Job = Callable[["Search"], Iterator[Hypothesis]]


@dataclass
class Search:
    # None for a point outside the file.
    selections: Sequence[Evaluation | None]
    progress: Progress
    # With several numbers: a hypothesis that misses those at issue early on is not worked out further.
    targets: Targets | None = None
    at_issue: Sequence[int] = ()
    tried: int = 0
    # Why something could not be tried -> what.
    skipped: dict[str, dict[str, None]] = field(default_factory=dict)
    _outcomes: dict[Entry, bytes] = field(default_factory=dict)

    def recompute(self, entry: Entry, prior: float = 0.0) -> Hypothesis:
        return Hypothesis(entry, self._all(partial(evaluate, entry.definition)), prior)

    def definitions(self, shares: Mapping[Entry, float]) -> Iterator[Hypothesis]:
        jobs = [partial(Search._definition, entry=entry, share=share) for entry, share in shares.items()]
        return self._run("Computing the definitions", jobs, _MOST_FOR_DEFINITIONS)

    def slips(self, shares: Mapping[Entry, float], whole: Evaluation) -> Iterator[Hypothesis]:
        bases = {entry: share for entry, share in shares.items() if _is_base(entry)}
        slips = [slip for slip in SLIPS if whole.shape == "binary" or not slip.binary_only]
        if whole.detail == "rows":
            self.progress("Reading the other columns", 0)
            whole.others()  # once, before any thread asks
        jobs = [partial(Search._slip, slip=slip, bases=bases, whole=whole) for slip in slips]
        return self._run("Trying pipeline slips", jobs, _MOST_FOR_SLIPS)

    def _run(self, stage: str, jobs: Sequence[_Job], most_cells: int) -> Iterator[Hypothesis]:
        """On many rows, two jobs at a time. Each keeps its own counts, so the result is the same."""

        def run(job: _Job) -> tuple[list[Hypothesis], Search]:
            own = replace(self, tried=0, skipped={})
            return list(job(own)), own

        data = self.selections[0] if len(self.selections) == 1 else None
        is_large = data and data.detail == "rows" and _FEWEST_CELLS <= data.labels.size <= most_cells
        if data and len(data.fold_names) > _MOST_FOLDS:
            is_large = False
        self.progress(stage, 0)
        with ThreadPoolExecutor(2) as pool:
            for done, (found, own) in enumerate(pool.map(run, jobs) if is_large else map(run, jobs), 1):
                self.progress(stage, done / len(jobs))
                self.tried += own.tried
                for why, what in own.skipped.items():
                    self.skipped.setdefault(why, {}).update(what)
                yield from found

    def _definition(self, entry: Entry, share: float) -> Iterator[Hypothesis]:
        try:
            exempt = entry.usual or len(self.selections) <= _FEW_NUMBERS
            if exempt or self._may_fit(partial(evaluate, entry.definition), entry.definition):
                yield self.recompute(entry, priors.DEFINITIONS * share)
            self.tried += 1
        except NotTried as why:
            self._skip(why, entry.calls[0].title if entry.calls else title(entry.definition))

    def _slip(self, slip: Slip, bases: Mapping[Entry, float], whole: Evaluation) -> Iterator[Hypothesis]:
        variants: list[Variant] = []
        try:
            if not slip.has_enough(whole):
                raise NotTried(NEEDS_ORDER if slip.needs == "rows" else NEEDS_SCORES)
            variants.extend(slip.variants(whole))  # keeps those that came before a refusal
        except NotTried as why:
            self._skip(why, f"the {slip.kind} slip")
        own = {entry: share for entry, share in bases.items() if slip.applies(entry.definition)}
        return self._variants(slip, variants, own)

    def not_tried(self) -> tuple[str, ...]:
        return tuple(f"Those that {why}: {'; '.join(what)}." for why, what in self.skipped.items())

    def _skip(self, why: NotTried, what: str) -> None:
        self.skipped.setdefault(str(why), {})[what] = None

    def _variants(
        self, slip: Slip, variants: list[Variant], bases: dict[Entry, float]
    ) -> Iterator[Hypothesis]:
        share = priors.SLIPS * priors.SLIP_WEIGHTS[slip.kind] / sum(priors.SLIP_WEIGHTS.values())
        # A slip with only unlikely variants on these data is itself unlikely.
        total = max(sum(variant.prior for variant in variants), 1.0) * sum(bases.values())
        # Altered rows are made only if needed, and live only as long as the variants that share them.
        sharing: dict[object, list[int]] = {}
        for index, variant in enumerate(variants):
            sharing.setdefault(variant.rows, []).append(index)
        found: dict[int, list[Hypothesis]] = {}
        for indices in sharing.values():
            altered = cache(variants[indices[0]].rows or (lambda data: data))
            for index in indices:
                shares = {entry: share * variants[index].prior * own / total for entry, own in bases.items()}
                found[index] = list(self._variant(slip, variants[index], altered, shares))
        distinct: dict[tuple[Entry, bytes], Hypothesis] = {}
        for index in sorted(found):
            for each in found[index]:
                distinct.setdefault((each.entry, each.outcome), each)
        yield from distinct.values()

    def _variant(
        self,
        slip: Slip,
        variant: Variant,
        altered: Callable[[Evaluation], Evaluation],
        shares: Mapping[Entry, float],
    ) -> Iterator[Hypothesis]:
        for entry, prior in shares.items():
            compute = partial(_with_slip, entry.definition, variant, altered)
            try:
                self.tried += 1
                if not self._may_fit(compute, entry.definition, variant.truncated):
                    continue
                found = Hypothesis(entry, self._all(compute), prior, slip, variant)
                if variant.truncated or found.outcome != self._outcome(entry):
                    yield found
            except NotTried as why:
                self._skip(why, f"the {slip.kind} slip with some libraries or sizes")
            except Absent:
                self.tried -= 1
                break

    def _outcome(self, entry: Entry) -> bytes:
        if entry not in self._outcomes:
            self._outcomes[entry] = self.recompute(entry).outcome
        return self._outcomes[entry]

    def _all(self, compute: Callable[[Evaluation], Value]) -> tuple[Value, ...]:
        return tuple(NO_ROWS if data is None else compute(data) for data in self.selections)

    def _may_fit(
        self, compute: Callable[[Evaluation], Value], base: Definition, truncated: bool = False
    ) -> bool:
        """Whether it gives two of three numbers from the start, the middle and the end, or all of fewer."""
        if self.targets is None:
            return True
        last, misses = len(self.at_issue) - 1, 0
        for index in dict.fromkeys(self.at_issue[place] for place in (last // 2, last, 0)):
            data = self.selections[index]
            assert data is not None
            value = compute(data)
            ends = np.array([value.low]), np.array([value.high])
            misses += not self.targets.take([index]).likelihood(*ends, base.slack, truncated)[0]
            if misses > (last > 1):
                return False
        return True


def _with_slip(
    base: Definition, variant: Variant, altered: Callable[[Evaluation], Evaluation], data: Evaluation
) -> Value:
    return data.remember((variant.phrase, base), lambda: variant.value(base, altered(data)))


def _is_base(entry: Entry) -> bool:
    definition = entry.definition
    if entry.usual:
        return True
    if definition.folds != "pooled" or definition.average not in ("binary", "macro", "micro"):
        return False
    plain = definition.but(weights=False, average="binary", no_positives=None, empty="skip")
    if any(plain == BY_NAME[name].definition for name in _BASE_NAMES) or definition.points == "every-nth":
        return True
    usual_options = definition.area in ("step", "integral") and definition.bins in (None, 100, 200)
    return (
        usual_options
        and definition.dtype == "float32"
        and any(call.library in _BASE_LIBRARIES for call in entry.calls)
    )
