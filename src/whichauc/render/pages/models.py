"""Models compared with the champion: for `compare`, and for an audit that names several."""

from collections.abc import Iterator, Sequence

from whichauc.model.metrics import AREAS
from whichauc.model.results import AuditResult, Curve
from whichauc.model.review import Comparison, Difference, Interval
from whichauc.render import phrases
from whichauc.render.blocks import (
    Answer,
    Block,
    Bullets,
    Download,
    Entry,
    Fold,
    Grid,
    Numeral,
    PageOnly,
    Paragraph,
    Part,
    Section,
    Tone,
)
from whichauc.render.charts import curves, scales
from whichauc.render.pages import segments
from whichauc.render.phrases import amount_numeral, listed, signed, value, value_numeral

_MOST_LISTED = 12
_TONES: dict[str, Tone] = {"better": "good", "worse": "bad", "cannot_tell": "unsure"}


def best(comparison: Comparison) -> Difference:
    """The candidate's difference from the champion."""
    return next(found for found in comparison.differences if found.name == comparison.candidate.name)


def cleared(result: AuditResult) -> list[str]:
    """The candidates that meet every rule, where nothing but other candidates holds the review."""
    missed = {check.model for check in result.checks if not check.passed}
    if not result.comparison or not missed or None in missed or any(each.fails for each in result.sources):
        return []
    ranked = sorted(result.comparison.differences, key=lambda found: -(found.value or 0))
    return [found.name for found in ranked if found.name not in missed]


def ranking(comparison: Comparison, found: Difference) -> str:
    finding = {"cannot_tell": "not shown to be better or worse"}.get(found.verdict, found.verdict)
    return f"{found.name} is {finding} than {comparison.champion}"


def both_values(comparison: Comparison, found: Difference) -> str:
    if found.value is None:
        return "These rows give no value to compare."
    champion, model = (
        comparison.models[0],
        next(each for each in comparison.models if each.name == found.name),
    )
    # As they are quoted, unless they would then look equal.
    apart = (n for n in range(model.decimals, 5) if value(model.value, n) != value(champion.value, n))
    places = next(apart, model.decimals)
    own, base = value(model.value, places), value(champion.value, places)
    said = f"{found.name} gets {own}, against {base} for {champion.name}, the model in use."
    if found.low is None or comparison.reason:
        return said
    low, high = (
        f"{value(abs(end or 0), places)} {'behind' if (end or 0) < 0 else 'ahead'}"
        for end in (found.low, found.high)
    )
    return f"{said} With other test cases it could be anywhere from {low} to {high}."


def headline(comparison: Comparison) -> str:
    return _overall(comparison) + _but_segments(comparison) + "."


def _overall(comparison: Comparison) -> str:
    if len(comparison.differences) == 1:
        (only,) = comparison.differences
        if only.verdict == "cannot_tell":
            return f"These data cannot tell whether {only.name} is better than {comparison.champion}"
        return ranking(comparison, only)
    ranked = sorted(comparison.differences, key=lambda found: -(found.value or 0))
    better, worse = (
        [found.name for found in ranked if found.verdict == verdict] for verdict in ("better", "worse")
    )
    total = phrases.spelt(len(ranked))
    if len(worse) == len(ranked):
        return (
            f"{'Both' if len(worse) == 2 else f'All {total}'} candidates are worse than {comparison.champion}"
        )
    losers = f"; {phrases.spelt(len(worse))} {phrases.agreeing(worse, 'is', 'are')} worse" if worse else ""
    if not better:
        nobody = "Neither candidate" if len(ranked) == 2 else f"None of the {total} candidates"
        return f"{nobody} is shown to be better than {comparison.champion}{losers}"
    who = listed(better) if len(better) < 3 else phrases.spelt(len(better))
    verb = phrases.agreeing(better, "is", "are")
    return f"Of {total} candidates, {who} {verb} better than {comparison.champion}{losers}"


def weak_segments(comparison: Comparison) -> list[str]:
    """Where the candidate is worse than the champion."""
    name = comparison.candidate.name
    return [
        phrases.segment(segment.column, segment.name)
        for segment in comparison.segments
        if any(found.name == name and found.verdict == "worse" for found in segment.differences)
    ]


def _but_segments(comparison: Comparison) -> str:
    weak = weak_segments(comparison)
    if not weak or best(comparison).verdict == "worse":
        return ""
    who = "it" if len(comparison.differences) == 1 else comparison.candidate.name
    return f" overall, but {who} is worse in {listed(weak, 3)}"


def tone(comparison: Comparison) -> Tone:
    return "bad" if weak_segments(comparison) else _TONES[best(comparison).verdict]


def answer(comparison: Comparison) -> Answer:
    found = best(comparison)
    short = {"better": "Yes", "worse": "No, it is worse", "cannot_tell": "Too close to call"}[found.verdict]
    said = [both_values(comparison, found)]
    if comparison.reason:
        short = "Cannot tell"
        said.append(f"They cannot be told apart: {comparison.reason}.")
    elif found.only_ties:
        said.append("It comes mostly from how equal scores are treated, not from a better ranking.")
    if (weak := weak_segments(comparison)) and found.verdict != "worse":
        short = "Not everywhere"
        said.append(f"That hides a loss in {listed(weak, 3)}.")
    if len(comparison.differences) > 1:
        said.append(f"It is the highest of {phrases.spelt(len(comparison.differences))} candidates.")
    return Answer(f"Is {found.name} better than {comparison.champion}?", " ".join(said), short)


def next_step(comparison: Comparison, found: Difference | None = None) -> str:
    found = found or best(comparison)
    if found.verdict == "worse":
        return f"Keep {comparison.champion}, and find out why {found.name} is worse."
    if found is best(comparison) and (weak := weak_segments(comparison)):
        return f"Keep {comparison.champion} until {found.name} is mended for {listed(weak, 3)}."
    if found.verdict == "better":
        return f"Check {found.name} at the cut-off you will use."
    if found.positives_needed and (found.value or 0) > 0 and not comparison.reason:
        return (
            f"Keep {comparison.champion}, or test on more cases: if the difference is real, about "
            f"{found.positives_needed:,} positives would show it."
        )
    return f"Keep {comparison.champion}."


def warnings(comparison: Comparison) -> Iterator[str]:
    yield from segments.warnings(comparison, hidden=len(comparison.differences) > 1)
    wins: dict[str, list[str]] = {}
    for how, name in comparison.winners.items():
        wins.setdefault(name, []).append(how)
    if len(wins) > 1:
        each = "; ".join(f"{name} by {listed(hows)}" for name, hows in wins.items())
        yield f"The winner depends on the formula: {each}."


def resampling(drawn: Comparison | Interval) -> tuple[str, str]:
    return "Bootstrap", f"{drawn.resamples:,} resamples, seed {drawn.seed}"


def sections(comparison: Comparison, own_curves: Sequence[Curve], part: Part) -> Iterator[Section]:
    yield from segments.sections(comparison)
    yield Section(part, "The models, side by side", _models(comparison, own_curves))


def _models(comparison: Comparison, own_curves: Sequence[Curve]) -> Iterator[Block]:
    yield _ranked(comparison, exact=False)
    lift = f" Lift is the value divided by the {value(comparison.baseline, 4)} that guessing gets."
    best = (
        " Precision and recall are at the cut-off with the best F-score." if comparison.models[0].best else ""
    )
    yield Paragraph(
        f"All are graded on the same rows, by {comparison.calculation.title}. Low and high are the "
        "plausible range." + (lift + best if comparison.calculation.metric in AREAS else ""),
        quiet=True,
    )
    yield Bullets(list(_notes(comparison)))
    more: list[Block] = []
    if own_curves[0].positives:
        more.append(curves.models(own_curves, len(comparison.models)))
    differences = _differences(comparison)
    more += [differences, Download("differences", differences), Download("models", _ranked(comparison, True))]
    yield PageOnly([scales.differences(comparison), Fold("Their curves, and every difference", more)])


def _notes(comparison: Comparison) -> Iterator[str]:
    for found in comparison.differences if len(comparison.differences) <= 3 else ():
        neutral = found.tie_neutral[0] if found.tie_neutral else None
        mostly_ties = found.verdict != "cannot_tell" and found.value and (neutral or 0) / found.value < 0.5
        if neutral is not None and (found.only_ties or mostly_ties):
            yield (
                f"The difference of {found.name} comes mostly from breaking ties between equal scores. With "
                f"ties treated alike, it is {signed(neutral, 3)}."
            )
        elif (
            found.verdict == "cannot_tell"
            and (found.low or 0) * (found.high or 0) > 0
            and not comparison.reason
        ):
            yield f"With tied scores treated alike, the difference of {found.name} could be luck."
    if comparison.ranking_depends_on_definition and len(set(comparison.winners.values())) == 1:
        yield "The ranking depends on the formula, though the same model comes first under each."
    if (total := len(comparison.differences)) > 1 and not comparison.reason:
        yield f"The ranges of the differences allow for testing {total} candidates at once."
    if comparison.approximate:
        yield "The ranges are approximate: similar rows were resampled together."


def _ranked(comparison: Comparison, exact: bool) -> Grid:
    """For people, without the columns that only repeat another."""
    models = sorted(comparison.models, key=lambda model: model.rank)
    columns: dict[str, list[Entry]] = {
        "rank": [amount_numeral(model.rank) for model in models],
        "model": [model.name for model in models],
    }
    is_area = comparison.calculation.metric in AREAS
    for name in ("value", "low", "high", *(("step", "trapezoid", "unweighted step") if is_area else ())):
        column: list[Entry] = [value_numeral(getattr(model, name.replace(" ", "_"))) for model in models]
        if exact or name in ("low", "high") or column not in columns.values():
            columns[name] = column
    if is_area:
        columns["lift"] = [value_numeral(model.lift, 2) for model in models]
    if points := [model.best for model in models if model.best and is_area]:
        columns["best threshold"] = [Numeral(phrases.cutoff(each), each.threshold) for each in points]
        for name, field in (("precision", "precision"), ("recall", "recall"), ("F-score", "f_beta")):
            columns[name] = [value_numeral(getattr(each, field), 3) for each in points]
    return Grid(list(columns), list(zip(*columns.values(), strict=True)), most=_MOST_LISTED)


def _differences(comparison: Comparison) -> Grid:
    rows: list[list[Entry]] = [
        [
            found.name,
            *(Numeral(signed(end), end) for end in (found.value, found.low, found.high)),
            found.verdict.replace("_", " ") + (" (only ties)" if found.only_ties else ""),
            Numeral(f"{found.positives_needed:,}" if found.positives_needed else "", found.positives_needed),
        ]
        for found in sorted(comparison.differences, key=lambda found: -(found.value or 0))
    ]
    return Grid(("candidate", "difference", "low", "high", "verdict", "positives needed"), rows)
