"""An audit's sources and rules, sorted into the groups that its summary speaks of."""

from collections.abc import Sequence
from dataclasses import dataclass

from whichauc.model.findings import Source, Verdict
from whichauc.model.results import AuditResult
from whichauc.model.review import Check, Comparison
from whichauc.render import sources
from whichauc.render.phrases import listed


def names(group: Sequence[Source]) -> str:
    return listed([source.name for source in group], 3)


def agreeing(group: Sequence[object], one: str, many: str) -> str:
    return one if len(group) == 1 else many


@dataclass(frozen=True)
class Standing:
    result: AuditResult

    def with_verdict(self, verdict: Verdict) -> list[Source]:
        return [source for source in self.result.sources if source.verdict == verdict]

    @property
    def gated(self) -> bool:
        """Whether anything was agreed beforehand, which makes this a release decision."""
        return bool(self.result.checks) or any(source.declared for source in self.result.sources)

    @property
    def has_no_negatives(self) -> bool:
        data = self.result.record.population
        return data.shape == "binary" and data.positives == data.rows

    @property
    def broken_rules(self) -> list[Check]:
        return [check for check in self.result.checks if not check.passed]

    def is_about_models(self, check: Check) -> bool:
        comparison = self.result.comparison
        return comparison is not None and check.name.endswith(f" than {comparison.champion}")

    @property
    def unruled_comparison(self) -> Comparison | None:
        """The models' comparison, if no rule depends on it."""
        return None if any(map(self.is_about_models, self.result.checks)) else self.result.comparison

    @property
    def slipped(self) -> list[Source]:
        return [source for source in self.result.sources if source.is_explained and source.matches[0].slip]

    @property
    def placeholders(self) -> list[Source]:
        return [source for source in self._without_slip if source.matches[0].placeholder]

    @property
    def sound(self) -> list[Source]:
        """Those that a proper calculation on these predictions explains, agreed or not."""
        return [source for source in self._without_slip if not source.matches[0].placeholder]

    @property
    def roc(self) -> list[Source]:
        """Those that match ROC AUC although nobody agreed on it."""
        return [source for source in self.sound if source.matches[0].is_roc and source.verdict != "confirmed"]

    @property
    def lucky(self) -> list[Source]:
        return [source for source in self.result.sources if source.matches and not source.is_explained]

    @property
    def ways(self) -> int:
        """How many calculations it takes to explain the sound sources."""
        shared: list[set[str]] = []
        for source in self.sound:
            own = {match.definition for match in sources.equal_matches(source) if not match.slip}
            if known := next((known for known in shared if own & known), None):
                known &= own
            else:
                shared.append(own)
        return len(shared)

    @property
    def same_rows(self) -> bool:
        covered = {
            frozenset(frozenset(number.where.items()) for number in source.numbers) for source in self.sound
        }
        return len(covered) == 1

    @property
    def _without_slip(self) -> list[Source]:
        return [
            source for source in self.result.sources if source.is_explained and not source.matches[0].slip
        ]
