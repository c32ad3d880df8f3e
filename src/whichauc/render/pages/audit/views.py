"""A source's facts, sorted into what the page speaks of. Nothing here is a sentence."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from functools import cached_property

from whichauc.model.findings import (
    AtPrevalence,
    Match,
    Shown,
    Source,
    SteadyGap,
    Stretch,
    Training,
    ValueEntry,
)
from whichauc.model.metrics import metric_title
from whichauc.model.results import AuditResult
from whichauc.model.rows import RowRule
from whichauc.render import phrases
from whichauc.render.pages import formulas
from whichauc.render.pages.audit.kinds import KINDS, Kind, kind_of, measuring, metric_behind
from whichauc.render.pages.quote import Quote

# The rounding of a log that prints four decimals.
_LOGGED = 5e-5


@dataclass(frozen=True)
class NumberView:
    """One displayed number, beside what gives it and what it should be."""

    number: Shown
    # Null when no story is told of this source at all.
    fits: bool | None
    story: Match | None
    recomputed: float | None
    right: float | None
    # True when its source shows several metrics.
    names_metric: bool = False

    @property
    def label(self) -> str:
        """Its stamp, and the rows that it names."""
        where = self.number.where
        values = list(where.values())
        speaks = len(values) == 1 and not values[0].replace(".", "").isdigit() and phrases.is_equality(where)
        rows = values[0] if speaks else phrases.rows(where) if where else None
        metric = metric_title(self.number.metric) if self.names_metric else None
        return ", ".join(filter(None, (metric, self.number.at, rows)))

    @property
    def gap(self) -> float | None:
        """Shown minus right; nothing where the display only rounds."""
        number = self.number
        if number.value is None or self.right is None or number.outside:
            return None
        gap = number.value - self.right
        return 0.0 if abs(gap) <= 0.5 * 10.0 ** -max(number.decimals or 0, 2) else gap


@dataclass(frozen=True)
class SourceView:
    """All that the page needs to know of one source."""

    source: Source
    result: AuditResult
    quote: Quote

    @property
    def is_measured(self) -> bool:
        return self.quote.is_given or self.result.on_probe

    def limit(self, point: NumberView | None) -> float | None:
        """The widest gap that does not matter. Some of the rows are no surer a guide than all of them."""
        if self.result.tolerance is not None:
            return self.result.tolerance
        if not self.quote.is_given or self.quote.noise is None:
            return None
        if point and point.number.metric != self.result.headline.metric:
            return point.number.noise if point.gap else 0.0
        return max(self.quote.noise, (point and point.number.noise) or 0)

    @property
    def name(self) -> str:
        return self.source.name

    @property
    def target(self) -> Match | ValueEntry:
        """The calculation that it should use."""
        return self.source.declared or self.source.target or self.result.headline

    @property
    def lead(self) -> Match | None:
        """The story to tell, if any is likely enough."""
        return self.source.matches[0] if self.source.matches and self.source.is_told else None

    @cached_property
    def usual_fits(self) -> list[Match]:
        """Step and the trapezoid, which are worth a mention whenever they fit."""
        plain = [each for each in self.source.matches if not (each.slip or each.rows or each.placeholder)]
        first: dict[str, Match] = {}
        for each in filter(formulas.is_usual, plain):
            first.setdefault(formulas.area(each), each)
        return list(first.values())

    @property
    def has_other_rows(self) -> bool:
        """Whether its story has a rule for rows, and not the one that was declared."""
        rule, declared = self.lead and _rule(self.lead), self.source.declared
        return rule is not None and not (declared and rule == _rule(declared))

    def is_target(self, match: Match) -> bool:
        """Whatever either prints where no value exists."""
        return measuring(match) == measuring(self.target)

    @property
    def equals_target(self) -> bool:
        """Whether its story is equal to the right calculation in every digit, also those not shown."""
        equal = (each for each in self.source.matches if self.lead and each.group == self.lead.group)
        return any(each.definition == self.target.definition for each in equal)

    @cached_property
    def uses_target(self) -> bool:
        """Whether the right calculation gives its numbers, on the rows and at the round of its story."""
        lead = self.lead
        return lead is not None and any(
            self.is_target(each) and (each.slip, _rule(each), each.step) == (None, _rule(lead), lead.step)
            for each in self.source.matches
        )

    @property
    def slips_with_target(self) -> bool:
        """Whether mending its slip leaves the right calculation. Some slips are calculations of their own."""
        lead = self.lead
        assert lead is not None
        return not lead.title or any(
            each.slip == lead.slip and self.is_target(each) for each in self.source.matches
        )

    @property
    def rows_are_open(self) -> bool:
        """Whether it counts other rows than this file, and no agreement says which are right."""
        has_rows = self.is_of("rows", "mistake") and bool(self.lead and self.lead.rows) and not self.is_split
        return self.is_of("file") or (has_rows and not self.source.declared)

    @property
    def other_metric(self) -> Match | None:
        """What gives its numbers, or else would, if they are another metric than they were taken for."""
        found = [self.lead] if self.lead else self.source.matches
        return next((each for each in found if not each.rows and metric_behind(each, self.target)), None)

    @property
    def other_share(self) -> AtPrevalence | None:
        return self.source.hints.at_its_prevalence if self.source.hints else None

    @property
    def has_other_figures(self) -> bool:
        """Whether a metric beside its numbers is not what these rows give."""
        figures = (figure for each in self.source.numbers for figure in each.beside)
        return any(each.agrees is False and not each.fits for each in figures)

    @property
    def lacks_threshold(self) -> bool:
        """Whether none was declared and none is found, so that no number can be called its right one."""
        return "threshold" in self.source.ask_for and not self.lead

    @property
    def differs_as_agreed(self) -> bool:
        """Whether it is right by an agreement of its own, which is not that of the number to quote."""
        own, headline = self.source.declared, self.result.headline
        if (
            not self.is_right
            or not own
            or own.metric != headline.metric
            or (own.definition == headline.definition and not own.rows)
        ):
            return False
        return any(each.label or replace(each, right=headline.value).gap for each in self.numbers)

    @property
    def training(self) -> Training | None:
        """A history of one step is only a number."""
        training = self.source.training
        return training if training and (len(training.steps) > 1 or training.overwritten) else None

    @property
    def shows_another_round(self) -> bool:
        """Whether the predictions come from a round other than the one that a tracker displays."""
        training = self.training
        return training is not None and (
            training.matching not in (None, training.shown) or training.overwritten
        )

    @property
    def round_is_off(self) -> bool:
        """Whether even the matching round does not show the right number."""
        assert self.training and self.training.matching is not None
        return (
            abs((self.training.value_at(self.training.matching) or 0) - (self.numbers[0].right or 0))
            > _LOGGED
        )

    @cached_property
    def placeholders(self) -> list[int]:
        """The numbers that it shows although no value exists."""
        return [
            index
            for index, each in enumerate(self.numbers)
            if each.right is None and each.number.value is not None and each.fits
        ]

    @cached_property
    def stretches(self) -> Sequence[Stretch]:
        source = self.source
        if source.stretches or not (source.hints and (odd := source.hints.odd_one_out)):
            return source.stretches
        rest = tuple(index for index in range(len(source.numbers)) if index != odd.index)
        return Stretch(indices=rest, match=odd.match), Stretch(indices=(odd.index,), match=None)

    @property
    def is_split(self) -> bool:
        """Whether some of its numbers have a story that the others lack."""
        return any(stretch.match for stretch in self.stretches)

    @cached_property
    def kind(self) -> Kind:
        return KINDS[kind_of(self)]

    def is_of(self, *kinds: str) -> bool:
        return self.kind in [KINDS[name] for name in kinds]

    @property
    def is_right(self) -> bool:
        return self.is_of("right")

    @cached_property
    def other_model(self) -> str | None:
        """The compared model whose right number it shows, without having said so."""
        lead, comparison = self.lead, self.result.comparison
        if not (lead and comparison and self.source.is_explained and lead.slip_kind == "other-scores"):
            return None
        if len(lead.values) > 1 or self.has_other_rows or self.source.numbers[0].where:
            return None
        if lead.rows:  # the declared ones, on which the comparison has no value
            column = (lead.slip_id or "").partition("column=")[2]
            is_model = any(each.name == column for each in comparison.models)
            return column if is_model and self.is_target(lead) else None
        own = [each for each in comparison.models if abs((each.value or 0) - (lead.values[0] or -1)) < 1e-9]
        return own[0].name if own else None

    @cached_property
    def numbers(self) -> list[NumberView]:
        told = [stretch for stretch in self.stretches if stretch.match]
        stories = {index: stretch.match for stretch in told for index in stretch.indices}
        main = told[0].match if told else self.lead
        first = set(told[0].indices) if told else set()
        found, is_mixed = [], len({number.metric for number in self.source.numbers}) > 1
        for index, number in enumerate(self.source.numbers):
            fits = index in first if told else (number.fits is not False if main else None)
            found.append(
                NumberView(
                    number,
                    None if number.outside else fits,
                    stories.get(index) if told else (main if fits else None),
                    main.values[index] if main else None,
                    self._right(index),
                    is_mixed,
                )
            )
        return found

    @cached_property
    def moments(self) -> list[datetime] | None:
        """Each number's stamp on the source's own clock, if all have one."""
        stamps = [each.number.at or each.label for each in self.numbers]
        try:
            return [datetime.fromisoformat(stamp).replace(tzinfo=None) for stamp in stamps]
        except ValueError:
            return None

    @cached_property
    def in_order(self) -> list[int]:
        indices = range(len(self.numbers))
        return sorted(indices, key=self.moments.__getitem__) if self.moments else list(indices)

    def _right(self, index: int) -> float | None:
        """Results of the first release do not state it."""
        source, number = self.source, self.source.numbers[index]
        if self.other_model and self.lead:
            return self.lead.values[index]
        if number.agreed is not None:
            return number.agreed
        for each in filter(None, (source.declared, *source.matches, *source.ruled_out)):
            if each.definition == self.target.definition and not (each.slip or each.rows or each.placeholder):
                return each.values[index]
        headline = self.result.headline
        is_other = number.where or number.at or number.metric != headline.metric
        return None if is_other or headline.placeholder else headline.value

    @cached_property
    def furthest(self) -> NumberView | None:
        """The number that lies furthest from what it should be, among those whose gap matters if any does."""
        numbers = self.numbers
        if (training := self.training) and self.shows_another_round:
            last = training.value_at(training.shown)
            shown = Shown(
                text=phrases.value(last, 5), value=last, decimals=5, metric=numbers[0].number.metric
            )
            numbers = [NumberView(shown, None, None, None, numbers[0].right)]

        def weight(point: NumberView) -> tuple[bool, float]:
            size = abs(point.gap or 0)
            return size > (self.limit(point) or 0), size

        return max((each for each in numbers if each.gap), key=weight, default=None)

    @property
    def distance(self) -> float:
        return abs(self.furthest.gap or 0) if self.furthest and not self.is_right else 0.0

    @cached_property
    def matters(self) -> bool | None:
        """Against the tolerance, or else the sampling noise; null when that cannot be judged."""
        if self.is_right or self.source.within_tolerance:
            return False
        if self.lacks_threshold:
            return None
        judged = [each for each in self.numbers if not each.number.outside]
        measured = judged and all(each.gap is not None for each in judged)
        if self.result.tolerance is not None:
            return True if measured or self.distance > self.result.tolerance else None
        if (noise := self.limit(self.furthest)) is None:
            return None
        return True if self.distance > noise or self.steady_gap else False if measured else None

    @property
    def steady_gap(self) -> SteadyGap | None:
        """A mean gap beyond its own margin of error, and beyond that of the number to quote."""
        steady = self.source.steady_gap
        if steady is None or self.result.tolerance is not None or self.is_right:
            return None
        return steady if abs(steady.mean) > max(steady.noise, self.limit(None) or 0) else None


def _rule(match: Match) -> RowRule | None:
    return match.rows.rule if match.rows else None


def names(group: Sequence[SourceView]) -> str:
    return phrases.listed([view.name for view in group], 3)
