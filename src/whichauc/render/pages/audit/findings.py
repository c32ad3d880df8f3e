"""A source's row on the first screen: what it shows, why, and what to do, for a reader without statistics."""

import shlex
from collections.abc import Iterator
from dataclasses import dataclass, replace

from whichauc.model.findings import Match
from whichauc.model.metrics import metric_title
from whichauc.render import phrases
from whichauc.render.blocks import Action, Finding
from whichauc.render.pages import formulas
from whichauc.render.pages.audit import causes, series
from whichauc.render.pages.audit.kinds import filled, has_late_labels, metric_behind
from whichauc.render.pages.audit.notes import cheapest_first, notes, request
from whichauc.render.pages.audit.views import SourceView

_CHECK_FIRST = Action("Nothing yet: the predictions have to be checked first.")


def finding(view: SourceView) -> Finding:
    source, kind, words = view.source, view.kind, Words(view)
    tone, label = kind.tone, kind.label
    if source.verdict == "contradicted" and kind.breach:
        tone, label = "bad", "Not as agreed"
    elif view.is_right:
        label = {"confirmed": "As agreed", "agrees": "Agrees"}.get(source.verdict, label)
    if tone == "bad" and not view.is_of("mistake") and not source.fails:
        tone = "unsure"
    is_change = view.is_of("changes") and source.verdict == "unexplained"
    is_told = not (view.is_of("right", "placeholder") or view.is_split)
    return Finding(
        view.name,
        causes.each_shown(view),
        "changed" if is_change else causes.verdict(source),
        causes.cause(view),
        tone,
        label,
        phrases.sentence(series.stretches(view, words.of)) if view.is_split else words.fill(kind.explanation),
        action(view),
        list(notes(view)),
        causes.sure(view) if is_told else None,
    )


def action(view: SourceView) -> Action:
    source, lead = view.source, view.lead
    if view.result.on_probe and lead and view.is_of("right", "formula"):
        return Action(
            "Declare this formula when you audit your own predictions.", f"--expect {shlex.quote(lead.name)}"
        )
    step = _remedy(view)
    if view.is_right and (other := source.at_other_threshold):
        return Action(f"Agree with the owner of {other.source} on one threshold.")
    others = (each.at_other_threshold for each in view.result.sources)
    if view.is_right and any(each and each.source == view.name for each in others):
        return Action("Agree with the other sources' owners on one threshold.")
    if view.is_right:
        return step
    if not view.is_measured and not view.is_of("placeholder") and not view.quote.obstacle:
        return _CHECK_FIRST
    if source.within_tolerance:
        return replace(step, text=f"Within the tolerance, so this can wait. {step.text}")
    if view.matters is False and view.distance and view.kind.minor and not source.declared:
        return replace(step, text=f"Not urgent, as its gap is within the margin of error. {step.text}")
    return step


def _remedy(view: SourceView) -> Action:
    words, hints = Words(view), view.source.hints
    if view.is_split:
        return Action(" ".join(dict.fromkeys(_for_stretches(view))) or "Ask its owner what changed.")
    if view.kind.action:
        return Action(words.fill(view.kind.action), words.fill(view.kind.command) or None)
    if hints and hints.as_percentage:
        return Action("If it is a percentage, add the % sign and run the audit again.")
    if hints and hints.impossible:
        return Action(
            "Ask its owner whether these come from one run and threshold, and whether they are means."
        )
    if not view.is_measured:
        return _CHECK_FIRST
    ask = cheapest_first(view)[0]
    if view.is_of("unsure") or view.result.on_probe:
        return ask
    return replace(
        ask, text=f"Check that it is about this very model, not another version or checkpoint. {ask.text}"
    )


def _for_stretches(view: SourceView) -> Iterator[str]:
    for stretch in view.stretches[:3]:
        story, which = stretch.match, series.which(view, stretch.indices)
        if story and story.slip:
            yield f"Have its owner fix it. For the engineer: {story.slip_fix}"
        elif story and has_late_labels(story):
            yield f"Treat {which} as provisional until the labels have arrived."
        elif story and story.rows:
            yield "Agree with its owner which rows should count."
        if story and not story.slip and not view.is_target(story):
            yield f"Switch {Words(view).switch}"
    if rest := [at for at, each in enumerate(view.numbers) if each.fits is False and not each.story]:
        yield f"Ask its owner what was different for {series.which(view, rest)}."


@dataclass(frozen=True)
class Words:
    """What the templates of kinds.toml call `it`. A sentence that does not apply is empty."""

    view: SourceView

    def fill(self, template: str) -> str:
        return filled(template, it=self, view=self.view, source=self.view.source, lead=self.view.lead)

    def of(self, match: Match) -> str:
        """A story as a noun."""
        view, words = self.view, self.formula
        if match.slip:
            words = f"a mistake ({match.slip})"
        elif not view.is_target(match) and not (match is view.lead and view.uses_target):
            words = f"a formula that {formulas.contrast(match, view.target)}"
        if has_late_labels(match) and view.is_split:
            return f"{words} with labels that had not arrived"
        return f"{words} on {match.rows.description}" if match.rows else words

    @property
    def _lead(self) -> Match:
        return self.view.lead or self.view.usual_fits[0]

    @property
    def story(self) -> str:
        return self.of(self._lead)

    @property
    def formula(self) -> str:
        is_agreed = self.view.source.declared or self.view.result.headline_declared
        return "the agreed formula" if is_agreed else "the standard formula"

    @property
    def tool(self) -> str | None:
        """A library's name, and not a call."""
        return next((name for name in self.view.source.tools[:1] if name[0].isupper()), None)

    @property
    def against_the_headline(self) -> str:
        return formulas.contrast(self._lead, self.view.result.headline)

    @property
    def covers(self) -> str:
        view, rows = self.view, self._lead.rows
        assert rows is not None
        if len(view.numbers) > 1:
            return f"It covers {rows.description}."
        return f"It covers {rows.description}: {causes.share_of_rows(self._lead, view)}."

    @property
    def also_uses(self) -> str:
        if self.view.uses_target:
            return ""
        return f"It also uses a formula that {formulas.contrast(self._lead, self.view.target)}."

    @property
    def switch(self) -> str:
        return f"it to {self.formula} ({self.view.target.title})."

    @property
    def also_switch(self) -> str:
        return "" if self.view.uses_target else f"Also switch {self.switch}"

    @property
    def then(self) -> str:
        if self.view.rows_are_open:
            numbers = self.on_its_own_rows
            return f"On its own rows it should then show {numbers}." if numbers else ""
        return f"It should then show {self._right}." if self._right else ""

    @property
    def on_its_own_rows(self) -> str:
        rows = self.view.lead.rows if self.view.lead else None
        return self._listed(rows.agreed if rows else ())

    @property
    def in_the_file(self) -> str:
        return f"The saved predictions give {self._right}." if self._right else ""

    @property
    def for_all_rows(self) -> str:
        view = self.view
        if (view.rows_are_open or view.is_of("mean")) and not any(each.label for each in view.numbers):
            return f"The number for all rows is {self._right}." if self._right else ""
        return self.in_the_file

    @property
    def other_metric(self) -> str:
        return metric_title(metric_behind(self._lead, self.view.target) or "") or "another metric"

    @property
    def metric_command(self) -> str:
        metric = metric_behind(self._lead, self.view.target)
        return f"whichauc audit ... --metric {metric}" if metric else ""

    @property
    def diff_command(self) -> str | None:
        return request("export", self.view).command

    @property
    def round(self) -> str:
        training = self.view.training
        assert training and training.matching is not None
        return causes.round_name(training, training.matching).removesuffix(",")

    @property
    def step(self) -> str:
        training = self.view.training
        assert training and training.matching is not None
        return phrases.step_name(training, training.matching)

    @property
    def undefined(self) -> str:
        return series.which(self.view, self.view.placeholders)

    @property
    def _right(self) -> str:
        return self._listed(tuple(each.right for each in self.view.numbers)) if self.view.furthest else ""

    def _listed(self, values: tuple[float | None, ...]) -> str:
        """In the source's own unit; nothing where that is too long to say, or cannot be relied on."""
        if len(values) > 3 or not self.view.is_measured:
            return ""
        said = []
        for number, value in zip(self.view.numbers, values, strict=False):
            if value is not None:
                text = causes.right_number(replace(number, right=value))
                said.append(f"{text} for {number.label}" if number.label else text)
        return phrases.listed(said)
