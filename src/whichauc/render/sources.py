"""What there is to say about one source, in sentences that every format shares."""

from collections.abc import Iterator, Sequence

from whichauc.model.findings import Gap, Hints, Match, Source
from whichauc.render import phrases
from whichauc.render.phrases import listed


def shown(source: Source) -> str:
    few = len(source.numbers) <= 3
    return " / ".join(number.text for number in source.numbers) if few else f"{len(source.numbers)} numbers"


def label(match: Match) -> str:
    """The calculation, with its slip."""
    if not match.slip:
        return match.title
    return f"{match.slip}, under {match.title}" if match.title else match.slip


def decimals(source: Source) -> int:
    return min(max(6, *((number.decimals or 0) + 1 for number in source.numbers)), 16)


def recomputed(match: Match, source: Source, index: int = 0) -> str:
    band, places = match.bands[index], decimals(source)
    return (
        " to ".join(phrases.value(end, places) for end in band)
        if band
        else phrases.value(match.values[index], places)
    )


def _with_value(match: Match, source: Source) -> str:
    return f"{label(match)} ({recomputed(match, source)})" if len(source.numbers) == 1 else label(match)


def equal_matches(source: Source) -> list[Match]:
    """The first match, and those that equal it on these rows."""
    return [match for match in source.matches if match.group == 0]


def folded(matches: Sequence[Match]) -> list[Match]:
    """One of each group of calculations that are equal on these rows."""
    firsts: dict[int, Match] = {}
    for match in matches:
        firsts.setdefault(match.group, match)
    return list(firsts.values())


def _declared(match: Match, source: Source) -> str:
    return f"the declared {_with_value(match, source).removeprefix('the ')}"


def finding(source: Source) -> str:
    """Continues "<name> <number> ...": what fits, stated no more firmly than the evidence allows."""
    failed = ""
    if source.declared and source.verdict == "contradicted":
        failed = f"is not {_declared(source.declared, source)}; it "
    if not source.matches:
        return f"{failed}fits nothing that was tried"
    lead = source.matches[0]
    if lead.slip:
        return f"{failed}{'matches' if source.is_explained else 'may be'} a slip: {_with_value(lead, source)}"
    libraries = f", as in {listed(source.tools, 6)}" if source.tools else ""
    if lead.placeholder:
        return f"{failed}is a placeholder, not a measurement{libraries}"
    if source.verdict == "confirmed":
        return f"matches {_declared(lead, source)}{libraries}"
    return f"{failed}{'matches' if source.is_explained else 'may be'} {_with_value(lead, source)}{libraries}"


def how_sure(source: Source) -> str:
    if source.chance is None:
        return f"None of the {source.tried:,} calculations and slips that were tried fits."
    if source.matches[0].placeholder and not source.matches[0].slip:
        return "These rows allow no real value."
    if source.verdict == "confirmed":
        return "The declared calculation gives every digit shown."
    luck = f"a number from other rows would fit by chance {phrases.chance(source.chance)} of the time"
    return phrases.sentence(luck) if source.is_explained else f"Not certain: {luck}."


def rivals(source: Source) -> list[Match]:
    """Other calculations that the digits cannot exclude. Rare ones are left out once it is settled."""
    others = [match for match in folded(source.matches) if match.group]
    common = {match.group for match in source.matches if match.common}
    rare = source.slips_searched
    return [match for match in others if match.group in common or (rare and not any(match.bands))]


def details(source: Source) -> Iterator[str]:
    """Whatever else the reader needs, most important first."""
    yield from dict.fromkeys(number.note for number in source.numbers if number.note)
    if source.matches:
        yield from _about_the_fit(source, source.matches[0])
    if source.hints and not (source.verdict == "tentative" and source.matches[0].common):
        yield from _hints(source, source.hints)


def _about_the_fit(source: Source, lead: Match) -> Iterator[str]:
    if lead.reason:
        yield phrases.sentence(lead.reason)
    if lead.is_roc and not lead.placeholder:
        yield "ROC AUC is not a precision-recall area, and cannot be compared with one."
    if any(lead.bands):
        yield (
            "That calculation depends on row order or partitions, so it gives a range, which is "
            "weaker evidence."
        )
    slip = next((match for match in equal_matches(source) if match.slip), None)
    if slip is lead:
        yield f"{lead.slip_explanation} Fix: {lead.slip_fix}"
        if innocent := [match.title for match in equal_matches(source) if not match.slip]:
            yield f"With no mistake, these rows give the same value by {listed(innocent, 3, '; ')}."
    elif slip and slip.slip_kind in ("missing-sigmoid", "doubled-sigmoid"):
        yield (
            f"On these scores that call amounts to {slip.slip}. {slip.slip_explanation} Fix: {slip.slip_fix}"
        )
    twins = [
        match.title
        for match in equal_matches(source)
        if match.name in ("step", "trapezoid") and not match.slip and not lead.title.startswith(match.title)
    ]
    if twins and not lead.placeholder and not lead.slip:
        yield (
            f"On these rows it equals {listed(list(dict.fromkeys(twins)))}, so no number can tell them apart."
        )
    if rivals(source) and not lead.placeholder:
        yield f"These digits cannot exclude {listed([label(match) for match in rivals(source)], 4, '; ')}."
    if source.decimals_needed:
        yield (
            f"Showing {source.decimals_needed} decimals would "
            f"{'narrow it down' if source.is_explained else 'settle it'}."
        )


def ruled_out(source: Source) -> str | None:
    names = [_with_value(match, source) for match in folded(source.ruled_out)]
    return (
        f"Ruled out: {listed(names, 3, '; ')}."
        if names and not (source.matches and source.matches[0].placeholder)
        else None
    )


def _hints(source: Source, hints: Hints) -> Iterator[str]:
    if hints.as_percentage:
        yield (
            f"Hint: as a percentage it fits {_with_value(hints.as_percentage, source)}. If it is one, "
            "add the % sign."
        )
        return
    if hints.odd_one_out:
        index, match = hints.odd_one_out.index, hints.odd_one_out.match
        odd = source.numbers[index]
        yield (
            f"All numbers but one fit {label(match)}. The odd one out is {odd.text} for "
            f"{phrases.rows(odd.where)}, where that gives {recomputed(match, source, index)}."
        )
        return
    if hints.nearest and all(any(match.bands) for match in source.matches):
        nearest = [
            f"{_with_value(match, source)}, off by {phrases.value(miss(match, source), 4)}"
            for match in hints.nearest
        ]
        yield f"Nearest, but not matches: {'; '.join(nearest)}."
    if hints.within_noise:
        yield "Hint: it is within sampling noise of the value here, which points to slightly different rows."
    elif hints.within_noise is not None:
        yield "Hint: it is too far from the value here for sampling noise."
        if hints.prevalence:
            yield (
                f"Hint: it would fit if {phrases.percent(hints.prevalence)} of the rows were "
                "positives, as after resampling the negatives."
            )
    if not source.matches:
        yield "Never tried: two slips at once, and rows or columns that are not in this file."


def miss(match: Match, source: Source) -> float:
    """The furthest that any number lies from the match's value."""
    pairs = zip(match.values, source.numbers, strict=True)
    return max(
        (
            abs(value - number.value)
            for value, number in pairs
            if value is not None and number.value is not None
        ),
        default=0.0,
    )


def gap_heading(gap: Gap) -> str:
    heading = f"From {gap.source} ({phrases.value(gap.start)}) to {gap.target} ({phrases.value(gap.end)})"
    return heading + ", if the tentative fit is right" * gap.tentative


def gap_against_noise(gap: Gap) -> str | None:
    if gap.noise_ratio is None:
        return None
    if gap.noise_ratio < 1:
        return "This gap is smaller than the sampling noise."
    return f"This gap is {gap.noise_ratio:.1f} times the sampling noise."
