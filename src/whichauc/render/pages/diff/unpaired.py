"""For two sets that share no case: whether the model changed, and each segment on both sides."""

from collections.abc import Iterator
from dataclasses import replace

from whichauc.model.diff import DiffResult, SegmentChange
from whichauc.render import phrases
from whichauc.render.blocks import Answer, Block, Download, Entry, Grid, Numeral, PageOnly, Paragraph, Tone
from whichauc.render.charts.shapes import Row, Scale
from whichauc.render.pages import quote
from whichauc.render.pages.diff.answers import GapView
from whichauc.render.pages.diff.steps import place
from whichauc.render.phrases import signed, value, value_numeral
from whichauc.text import counted

# A model ranks as well as it did if a fall by this share of its value is ruled out, without luck's help.
_CLOSE = 0.15
_MOST_SHOWN = 10
_MISSING_LABELS = "But positives got rarer while the scores did not change, as when labels have not arrived."


class UnpairedView(GapView):
    def __init__(self, result: DiffResult) -> None:
        super().__init__(result)
        self.ranking = next(step for step in result.steps if step.kind == "ranking")
        self.like_for_like = result.like_for_like or 0.0
        self.has_changed = result.model_change != "cannot_tell"
        low, least = self.ranking.low, -_CLOSE * self.like_for_like
        is_close = low is not None and low - max(self.ranking.effect or 0, 0) >= least
        self.holds = is_close and not (self.has_changed or result.doubt)
        # Rows that were set aside, and that pull the second file's value down.
        self.new = next(
            (each for each in result.steps if each.kind == "only_second" and (each.high or 0) < 0), None
        )

    @property
    def tone(self) -> Tone:
        return (
            "bad"
            if self.result.model_change == "worse"
            else "good"
            if self.holds and not self.new
            else "unsure"
        )

    @property
    def headline(self) -> str:
        first, second = self.result.first, self.result.second
        moved = f"{self.metric} {'rose' if (self.gap or 0) > 0 else 'fell'}"
        if self.has_changed:
            files = f"in {second.name} than in {first.name}"
            return f"The model ranks {self.result.model_change} {files}{place(self.ranking)}."
        if self.result.doubt:
            return f"We cannot tell whether the model changed: {second.name} may lack some of its labels."
        if self.new:
            rest = "ranks as well as it did" if self.holds else "shows no sure change"
            return (
                f"The model does worse on the {counted(self.new.rows, 'row')} {self.new.pattern}, of which "
                f"{first.name} has none. On the others it {rest}."
            )
        if not self.has_gap:
            why = f"Both give {self.shown(first)}."
        elif self.along and abs(self.along[0].effect or 0) > abs(self.ranking.effect or 0):
            why = f"{moved} {'mostly ' * (len(self.along) > 1)}because {self.along[0].reason}."
        else:
            why = f"{self.metric} is {self.shown(second)} in {second.name}, against {self.shown(first)}."
        if self.holds:
            return f"The model ranks as well as it did. {why}"
        return f"We cannot tell whether the model changed{self._needed(': that takes ')}. {why}"

    def _needed(self, lead: str) -> str:
        needed = self.result.positives_needed
        return f"{lead}about {needed:,} positives in each file" if needed else ""

    def answers(self) -> Iterator[Answer]:
        yield self._did_it_change()
        if self.has_gap and self.notable and (self.matters is not False or self.has_changed):
            yield replace(self.why(), question="Why do the numbers differ?")
        elif self.holds:
            yield self.does_it_matter()
        yield self.without_the_fault() or self.what_to_quote()

    def _did_it_change(self) -> Answer:
        question, step, result = "Did the model change?", self.ranking, self.result
        fewest = min((result.first, result.second), key=lambda side: side.record.population.positives)
        has = f"{fewest.name} has {counted(fewest.record.population.positives, 'positive')}"
        if step.low is None:
            return Answer(question, f"There are too few cases of one label: {has}.", "Cannot tell")
        said = (
            f"On like cases, the change is {signed(step.effect)}, "
            f"and could be anything from {signed(step.low)} to {signed(step.high)}."
        )
        there = next((each for each in result.segments if each.rule == step.rule and each.change), None)
        if there and not step.is_beyond_luck:
            alone = f"For {there.description}, the change is {signed(there.change)}. The whole shows none."
            return Answer(question, alone, "In one segment")
        if self.has_changed:
            return Answer(question, said, f"Yes, for the {result.model_change}")
        if result.doubt:
            return Answer(question, f"{said} {_MISSING_LABELS}", "Cannot tell")
        if self.new:
            return Answer(
                question, f"The rows {self.new.pattern} could not be compared. {said}", "Cannot tell"
            )
        if self.holds:
            return Answer(question, said, "No sign of it")
        return Answer(question, f"{said} That is wide because {has}.", "Cannot tell")

    def what_to_quote(self) -> Answer:
        first, second = self.result.first, self.result.second
        ours, theirs, alike = (
            value(each, self.places) for each in (first.value, second.value, self.like_for_like)
        )
        if not any(step.kind != "ranking" and step.is_beyond_luck for step in self.result.steps):
            if self.holds:
                return Answer(
                    quote.QUESTION,
                    f"{ours} and {theirs} are two samples' estimates. Say which it is.",
                    "Either",
                )
            return Answer(
                quote.QUESTION,
                f"{ours} holds for {first.name}, and {theirs} for {second.name}.",
                "Each for its own",
            )
        against = value(self.like_for_like + (self.ranking.effect or 0), self.places)
        return Answer(
            quote.QUESTION,
            f"That is for {second.name}, and {ours} holds only for cases like those of {first.name}. "
            f"To judge the model, set {against} against {alike}, which {first.name} gives on like cases.",
            theirs,
        )

    def actions(self) -> list[str]:
        if self.result.doubt:
            return [
                f"The labels' owner: check that all have arrived in {self.result.second.name}. "
                "If they have, the model is worse."
            ]
        more = f"Whoever exports the files: fetch more cases{self._needed(', until there are ')}."
        return [*super().actions(), *([] if self.has_changed or self.holds else [more])]


def segments(result: DiffResult) -> Iterator[Block]:
    if not result.model_change:
        return
    if result.segments:
        yield from _table_and_chart(result)
    mix = f" and in their mix of {phrases.listed(result.columns, 20)}" if result.columns else ""
    yield Paragraph(
        f"Like for like, the files were made equal in their share of positives{mix}. Another mix of anything "
        "else counts as a change in the model. --by names the columns to use.",
        quiet=True,
    )


def _table_and_chart(result: DiffResult) -> Iterator[Block]:
    first, second = result.first.name, result.second.name
    header = ["Segment", f"In {first}", f"In {second}", "Like for like", "From", "To", "Positives"]
    rows: list[list[Entry]] = [
        [
            each.description,
            *map(value_numeral, each.values),
            *(Numeral("" if end is None else signed(end), end) for end in (each.change, each.low, each.high)),
            "{:,} and {:,}".format(*each.positives),
        ]
        for each in result.segments
    ]
    named = next(step.rule for step in result.steps if step.kind == "ranking")
    marked = [at for at, each in enumerate(result.segments) if each.rule == named]
    yield Grid(header, rows, marked, most=_MOST_SHOWN)
    yield Download("segments", Grid(header, rows))
    if drawn := [_row(each) for each in result.segments[:_MOST_SHOWN] if each.change is not None]:
        about = (
            "Each dot is the change within a segment, like for like. Its line is how far luck could "
            "move it. Among many segments, a line that just misses zero is no finding."
        )
        yield PageOnly([Scale("segments", "The change in each segment", about, drawn, line=0.0)])


def _row(segment: SegmentChange) -> Row:
    span = segment.low or 0.0, segment.high or 0.0
    return Row(segment.description, segment.change or 0.0, signed(segment.change), span=span)


def effects(result: DiffResult) -> Iterator[Block]:
    """For engineers."""
    grid = Grid(
        ["Difference", "Effect", "From", "To", "Pattern"],
        [
            [
                step.kind.replace("_", " "),
                *(Numeral(signed(end, 6), end) for end in (step.effect, step.low, step.high)),
                step.pattern or "",
            ]
            for step in result.steps
        ],
    )
    yield Paragraph(
        f"Both values and every effect use one calculation: {result.calculation.title}. "
        f"{result.first.name} was reweighted to the prevalence and mix of {result.second.name}, in both "
        "orders. The ranges are 98% intervals, from resampling both files."
    )
    yield grid
    yield Download("effects", grid)
