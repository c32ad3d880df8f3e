"""An audit as a whole: its sources together, and what kind of audit it is."""

from dataclasses import dataclass
from functools import cached_property

from whichauc.model.results import AuditResult
from whichauc.render.pages.audit.views import SourceView
from whichauc.render.pages.quote import Quote, of_audit

# Checks that any declaration brings with it. The others are the rules of a release.
_OF_ANY_AUDIT = ("cross_check", "value_defined", "all_read")


@dataclass(frozen=True)
class AuditView:
    result: AuditResult

    @cached_property
    def quote(self) -> Quote:
        return of_audit(self.result)

    @cached_property
    def sources(self) -> list[SourceView]:
        return [SourceView(source, self.result, self.quote) for source in self.result.sources]

    def of_kind(self, *kinds: str) -> list[SourceView]:
        return [view for view in self.sources if view.is_of(*kinds)]

    @property
    def incomparable(self) -> list[SourceView]:
        return [view for view in self.sources if view.kind.incomparable]

    @cached_property
    def thresholds(self) -> set[float | None]:
        """Those that the sources use, unless all use that of the number to quote. None is an unknown one."""
        own = [view for view in self.sources if view.target.threshold is not None]
        used = {None if view.lacks_threshold else view.target.threshold for view in own}
        quoted = self.result.headline.threshold
        return set() if quoted is None or used == {quoted} else used

    def most_pressing(self, most: int) -> list[SourceView]:
        """In their own order, unless some have to be left out."""
        if len(self.sources) <= most:
            return self.sources
        return sorted(self.sources, key=lambda each: (not each.source.fails, each.is_right))[:most]

    @property
    def is_gated(self) -> bool:
        """Whether anything was agreed beforehand."""
        agreed = any(check.kind != "cross_check" for check in self.result.checks)
        return not self.result.on_probe and (agreed or any(each.declared for each in self.result.sources))

    @property
    def is_release(self) -> bool:
        """Whether a model is judged, and not only the figures that describe it."""
        has_rules = any(check.kind not in _OF_ANY_AUDIT for check in self.result.checks)
        return self.is_gated and (has_rules or self.result.comparison is not None)

    @property
    def has_unruled_comparison(self) -> bool:
        ruled = any(check.kind in ("candidate_better", "not_worse_by") for check in self.result.checks)
        return self.result.comparison is not None and not ruled
