"""The first screen: does the gap matter, why is it there, which number to quote, and who changes what."""

from collections.abc import Iterator

from whichauc.model.diff import DiffResult, Export
from whichauc.model.metrics import metric_title
from whichauc.render import phrases
from whichauc.render.blocks import (
    Answer,
    Block,
    Bullets,
    Heading,
    PageOnly,
    Paragraph,
    Tone,
)
from whichauc.render.charts.shapes import Row, Scale, decimals_apart
from whichauc.render.pages import data, quote
from whichauc.render.pages.diff.steps import StepView, waterfall
from whichauc.render.phrases import sentence, signed, value

# A step that moves less than this is no reason for anyone to act.
_NEGLIGIBLE = 5e-5


class GapView:
    """From the first number, as displayed if it was given, to the second."""

    def __init__(self, result: DiffResult) -> None:
        self.result, self.steps = result, waterfall(result)
        first, second = result.first.value, result.second.value
        self.start = None if first is None else first - sum(step.delta for step in result.first.walk)
        self.end = None if second is None else second + sum(step.delta for step in result.second.walk)
        self.gap = None if self.start is None or self.end is None else self.end - self.start
        self.has_gap = self.gap is None or abs(self.gap) > 1e-12
        self.places = decimals_apart(end for end in (self.start, self.end) if end is not None)
        self.shown_gap = round(self.end or 0, self.places) - round(self.start or 0, self.places)
        self.limit = limit = result.noise if result.tolerance is None else result.tolerance
        self.matters = None if self.gap is None or limit is None else abs(self.gap) > limit + 1e-12
        by_size = sorted(self.steps, key=lambda step: -abs(step.effect or 0))
        least = min(_NEGLIGIBLE, abs(self.gap or 1) / 10)
        self.notable = [
            step for step in by_size if step.effect is None or (abs(step.effect) >= least and step.is_sure)
        ]
        self.metric = phrases.capital(metric_title(result.calculation.metric))

    @property
    def tone(self) -> Tone:
        return "good" if not self.has_gap else "unsure" if self.matters is False else "bad"

    @property
    def along(self) -> list[StepView]:
        """The notable steps that go the way of the gap."""
        return [step for step in self.notable if (step.effect or 0) * (self.gap or 0) > 0]

    def answers(self) -> Iterator[Answer]:
        yield self.does_it_matter()
        if self.has_gap and self.notable:
            yield self.why()
        yield self.without_the_fault() or self.what_to_quote()

    def shown(self, side: Export) -> str:
        if side.source:
            return side.source.numbers[0].text
        return value(side.value, self.places)

    @property
    def headline(self) -> str:
        first, second = self.result.first, self.result.second
        if self.start is None or self.end is None:
            undefined = [side.name for side in (first, second) if side.value is None]
            return f"There is no gap to explain: the value is undefined for {phrases.listed(undefined)}."
        if not self.has_gap:
            same_rows = self.result.matched_by and not self.result.steps
            return (
                f"Both give {self.shown(first)}" + ", and their rows agree."
                if same_rows
                else f"Both give {self.shown(first)}."
            )
        side = "higher" if self.end > self.start else "lower"
        both = f"{self.shown(second)} against {self.shown(first)}"
        return f"{self.metric} is {side} for {second.name} than for {first.name}: {both}."

    def actions(self) -> list[str]:
        return list(dict.fromkeys(step.action for step in self.notable))

    def does_it_matter(self) -> Answer:
        question, result = "Does the gap matter?", self.result
        if not self.has_gap:
            return Answer(
                question,
                "The differences below cancel out." if self.notable else "The numbers are equal.",
                "No gap",
            )
        size = f"The gap is {value(abs(self.shown_gap), self.places)}"
        if self.matters is None:
            return Answer(
                question, f"{size}, and these rows cannot show whether that is a lot.", "Cannot tell"
            )
        if result.tolerance is not None:
            said = f"{size}, {'beyond' if self.matters else 'within'} your tolerance of {result.tolerance:g}."
        else:
            side = "larger than" if self.matters else "within"
            said = f"{size}, {side} the margin of error, {value(result.noise, self.places)}."
        if not self.matters and any(abs(step.effect or 0) > (self.limit or 0) for step in self.steps):
            return Answer(question, f"{said} But it hides larger differences that cancel.", "Not in size")
        return Answer(question, said, "Yes" if self.matters else "No")

    def why(self) -> Answer:
        along = self.along or self.notable
        main, share = along[0], (along[0].effect or 0) / sum(step.effect or 0 for step in along)
        lead = (
            "Because"
            if len(self.notable) == 1
            else "Mostly because"
            if share > 0.5
            else "The largest is that"
        )
        others = list(dict.fromkeys(step.reason for step in self.notable if step.reason != main.reason))
        more = (
            f" Also, {others[0]}."
            if len(others) == 1
            else f" There are {phrases.spelt(len(others))} more reasons below."
            if others
            else ""
        )
        return Answer(
            "Why is it there?",
            f"{lead} {main.reason}.{more}",
            main.short if share > 0.5 else "Several reasons",
        )

    def what_to_quote(self) -> Answer:
        question, first, second = quote.QUESTION, self.result.first, self.result.second
        assert first.value is not None and second.value is not None
        ours, theirs = (value(side.value, self.places) for side in (first, second))
        if abs(first.value - second.value) <= 1e-12:
            return Answer(
                question,
                "Both files give it" + ", once calculated in the same way."
                if self.has_gap
                else "Both files give it.",
                ours,
            )
        own = f"{ours} holds for {first.name} and {theirs} for {second.name}."
        if self.matters is False:
            return Answer(question, f"{own} Say which file it comes from.", "Either")
        return Answer(
            question,
            f"{own} Quote each with its file until their owners agree which data are right.",
            "Both, for now",
        )

    def without_the_fault(self) -> Answer | None:
        """A number that a known fault put wrong is not one to quote."""
        faults = {step.faulty: step.corrected for step in reversed(self.notable) if step.faulty}
        if not faults:
            return None
        sides = {"first": self.result.first, "second": self.result.second}
        said = " ".join(
            f"Not {value(sides[which].value, self.places)}: {text}." for which, text in faults.items()
        )
        sound = [side for which, side in sides.items() if which not in faults]
        if sound and self.result.matched_by and all(step.faulty for step in self.notable):
            return Answer(
                quote.QUESTION, f"That is for {sound[0].name}. {said}", value(sound[0].value, self.places)
            )
        if self.result.matched_by and not all(step.faulty for step in self.notable):
            return Answer(
                quote.QUESTION, f"{said} Other differences remain, so settle those first.", "Neither yet"
            )
        return Answer(quote.QUESTION, said, "A corrected one" if sound else "Neither")


def blocks(view: GapView) -> Iterator[Block]:
    result = view.result
    if view.gap is not None:
        yield from view.answers()
    yield data.meaning(result.first.record, result.calculation.metric, margin=result.tolerance is None)
    if actions := view.actions():
        yield Heading("Who changes what")
        yield Bullets(actions)
    else:
        yield Paragraph(
            "Nobody has to change anything." if view.gap is not None else "Export rows that have positives."
        )
    if view.steps and view.start is not None and view.end is not None:
        yield _waterfall(view, view.start, view.end)
    elif view.steps:
        yield Bullets([f"{step.what}: {step.detail}" for step in view.steps])
    yield PageOnly([Paragraph(note, quiet=True) for note in result.notes])


def _waterfall(view: GapView, start: float, end: float) -> Scale:
    first, second = view.result.first, view.result.second
    rows = [Row(first.name, start, view.shown(first), marker="diamond")]
    for step in view.steps:
        before = rows[-1].value
        reached = before + (step.effect or 0)
        # Rounded so that the column adds up.
        text = signed(round(reached, view.places) - round(before, view.places), view.places)
        rows.append(
            Row(sentence(step.what).removesuffix("."), reached, text, sentence(step.detail), start=before)
        )
    rows.append(Row(second.name, end, view.shown(second), marker="diamond"))
    about = (
        "Each arrow is the part of the gap that one kind of difference makes. Together they make all of it."
    )
    return Scale("waterfall", "Where the gap comes from", about, rows)
