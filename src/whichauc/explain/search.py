"""Works out every candidate's values for one source's numbers."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache, partial

from whichauc.catalog.areas import BY_NAME, USUAL, title
from whichauc.catalog.slips import SLIPS
from whichauc.catalog.slips.base import Absent, Slip, Variant
from whichauc.compute.counting import NEEDS_ORDER, NEEDS_SCORES
from whichauc.compute.evaluate import evaluate
from whichauc.compute.evaluation import Evaluation
from whichauc.compute.value import Value
from whichauc.errors import NotTried
from whichauc.explain.candidates import Entry
from whichauc.explain.chance import Target
from whichauc.model.base import Progress

_DETAIL = ("cells", "scores", "rows")
# Slips are tried on step, the trapezoid, and these.
_BASE_NAMES = ("integral", "trapezoid-flat", "trapezoid-open", "davis-goadrich", "roc")
_BASE_LIBRARIES = ("keras", "torchmetrics", "torcheval")


@dataclass(frozen=True, eq=False)
class Candidate:
    entry: Entry
    # One per number. A slip's stop early, after its second miss.
    values: tuple[Value, ...]
    fits: tuple[bool, ...]
    tier: int
    slip: Slip | None = None
    variant: Variant | None = None

    @property
    def truncated(self) -> bool:
        return self.variant is not None and self.variant.truncated

    @property
    def is_placeholder(self) -> bool:
        return all(value.placeholder for value in self.values)

    def equals(self, other: "Candidate") -> bool:
        return all(mine.same_as(theirs) for mine, theirs in zip(self.values, other.values, strict=False))


@dataclass
class Search:
    selections: Sequence[Evaluation]
    targets: Sequence[Target]
    progress: Progress
    # Why something could not be tried -> what.
    skipped: dict[str, dict[str, None]] = field(default_factory=dict)

    def recompute(self, entry: Entry) -> Candidate:
        values = tuple(evaluate(entry.definition, data) for data in self.selections)
        fits = tuple(
            target.fits(value, entry.definition.slack)
            for target, value in zip(self.targets, values, strict=False)
        )
        return Candidate(entry, values, fits, entry.tier)

    def definitions(self, entries: Sequence[Entry]) -> Iterator[Candidate]:
        for done, entry in enumerate(entries):
            self.progress("Computing the definitions", done / len(entries))
            try:
                yield self.recompute(entry)
            except NotTried as why:
                self._skip(why, entry.calls[0].title if entry.calls else title(entry.definition))

    def slips(self, definitions: Sequence[Candidate], whole: Evaluation) -> Iterator[Candidate]:
        bases = [candidate for candidate in definitions if _is_base(candidate.entry)]
        for done, slip in enumerate(SLIPS):
            self.progress("Trying pipeline slips", done / len(SLIPS))
            if slip.binary_only and whole.shape != "binary":
                continue
            try:
                if _DETAIL.index(whole.detail) < _DETAIL.index(slip.needs):
                    raise NotTried(NEEDS_ORDER if slip.needs == "rows" else NEEDS_SCORES)
                yield from self._variants(
                    slip, [base for base in bases if slip.applies(base.entry.definition)], whole
                )
            except NotTried as why:
                self._skip(why, f"the {slip.kind} slip")
        self.progress("Trying pipeline slips", 1.0)

    def not_tried(self) -> tuple[str, ...]:
        return tuple(f"Those that {why}: {'; '.join(what)}." for why, what in self.skipped.items())

    def _skip(self, why: NotTried, what: str) -> None:
        self.skipped.setdefault(str(why), {})[what] = None

    def _variants(self, slip: Slip, bases: Sequence[Candidate], whole: Evaluation) -> Iterator[Candidate]:
        has_usual = any(base.tier == USUAL for base in bases)
        seen = set()
        for variant in slip.variants(whole):
            # The altered rows live only as long as their variant, and are made only if needed.
            altered = cache(variant.rows or (lambda data: data))
            for base in bases:
                try:
                    values, fits = self._walk(base, variant, altered)
                except NotTried as why:
                    self._skip(why, f"the {slip.kind} slip with some libraries")
                    continue
                except Absent:
                    break
                tier = variant.tier + (has_usual and base.tier != USUAL)
                candidate = Candidate(base.entry, values, fits, tier, slip, variant)
                changed = (
                    fits != base.fits[: len(fits)] or not all(fits)
                    if variant.truncated
                    else not candidate.equals(base)
                )
                key = (base.entry.definition, tuple(value.number for value in values))
                if changed and key not in seen:
                    seen.add(key)
                    yield candidate

    def _walk(
        self, base: Candidate, variant: Variant, altered: Callable[[Evaluation], Evaluation]
    ) -> tuple[tuple[Value, ...], tuple[bool, ...]]:
        original = base.entry.definition
        values: list[Value] = []
        fits: list[bool] = []

        def compute(data: Evaluation) -> Value:
            if variant.measure is None:
                return evaluate(variant.change(original) if variant.change else original, altered(data))
            number = variant.measure(original, altered(data))
            return Value.exact(number, placeholder=number != number)

        for data, target in zip(self.selections, self.targets, strict=True):
            values.append(data.remember((variant.phrase, original), partial(compute, data)))
            fits.append(target.fits(values[-1], original.slack, variant.truncated))
            if fits.count(False) == 2:
                break
        return tuple(values), tuple(fits)


def _is_base(entry: Entry) -> bool:
    definition = entry.definition
    if entry.tier == USUAL:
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
