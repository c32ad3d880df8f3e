"""Sentences about models compared with the champion."""

from collections.abc import Iterator

from whichauc.model.review import Comparison, Difference
from whichauc.render import phrases
from whichauc.render.phrases import listed, value

ONLY_TIES = "The difference comes mostly from breaking ties between equal scores, not from a better ranking."


def ranking(comparison: Comparison, found: Difference) -> str:
    finding = {
        "better": "is better than",
        "worse": "is worse than",
        "cannot_tell": "is not shown to be better or worse than",
    }
    return f"{found.name} {finding[found.verdict]} {comparison.champion}"


def _size(comparison: Comparison, found: Difference) -> str:
    size = phrases.signed(found.value, 3)
    if found.low is None or comparison.reason:
        return size
    return f"{size}, plausibly {phrases.signed(found.low, 3)} to {phrases.signed(found.high, 3)}"


def difference(comparison: Comparison, found: Difference) -> str:
    return f"{ranking(comparison, found)} (difference {_size(comparison, found)})."


def both_values(comparison: Comparison, found: Difference, subject: str) -> str | None:
    if found.value is None:
        return None
    own = next(model.value for model in comparison.models if model.name == found.name)
    return (
        f"{subject} scores {value(own, 3)} against {value(comparison.models[0].value, 3)}: a difference of "
        f"{_size(comparison, found)}."
    )


def best_candidate(comparison: Comparison) -> Difference:
    order = ("worse", "cannot_tell", "better")
    return max(comparison.differences, key=lambda found: (order.index(found.verdict), found.value or 0))


def after_comparison(comparison: Comparison) -> str:
    best = best_candidate(comparison)
    if best.verdict == "better":
        return f"check {best.name} at the cut-off you will use."
    could_win = best.positives_needed and (best.value or 0) > 0
    return f"keep {comparison.champion}{', or collect more positives' if could_win else ''}."


def why_undecided(comparison: Comparison, found: Difference) -> str | None:
    if found.only_ties and found.tie_neutral:
        return f"{ONLY_TIES} With ties treated alike, it is {phrases.signed(found.tie_neutral[0], 3)}."
    said = []
    if (
        found.verdict != "cannot_tell"
        and found.value
        and found.tie_neutral
        and found.tie_neutral[0] / found.value < 0.5
    ):
        said.append(
            "Most of that comes from tied scores: with ties treated alike, it is "
            f"{phrases.signed(found.tie_neutral[0], 3)}."
        )
    looks_decided = found.low is not None and found.high is not None and found.low * found.high > 0
    if found.verdict == "cannot_tell" and looks_decided and not comparison.reason:
        said.append("With tied scores treated alike, the difference could be luck.")
    if found.positives_needed and not comparison.reason:
        said.append(
            f"If the difference is real, about {found.positives_needed:,} positives would show it; "
            "more negatives would not help."
        )
    return " ".join(said) or None


def models(comparison: Comparison) -> str:
    """The comparison in one sentence."""
    if len(comparison.differences) == 1:
        return difference(comparison, comparison.differences[0])
    ranked = sorted(comparison.differences, key=lambda found: -(found.value or 0))
    better, worse = (
        [found.name for found in ranked if found.verdict == verdict] for verdict in ("better", "worse")
    )
    total = phrases.spelt(len(ranked))
    if len(worse) == len(ranked):
        everyone = "Both" if len(worse) == 2 else f"All {total}"
        return f"{everyone} candidates are worse than {comparison.champion}."
    losers = f"; {phrases.spelt(len(worse))} {'is' if len(worse) == 1 else 'are'} worse" * bool(worse)
    if not better:
        nobody = "Neither candidate" if len(ranked) == 2 else f"None of the {total} candidates"
        return f"{nobody} is shown to be better than {comparison.champion}{losers}."
    who = listed(better) if len(better) < 3 else phrases.spelt(len(better))
    verb = "is" if len(better) == 1 else "are"
    return f"Of {total} candidates, {who} {verb} better than {comparison.champion}{losers}."


def comparison_warnings(comparison: Comparison) -> Iterator[str]:
    if comparison.reason:
        yield f"No difference can be told: {comparison.reason}."
    wins: dict[str, list[str]] = {}
    for how, name in comparison.winners.items():
        wins.setdefault(name, []).append(how)
    if len(wins) > 1:
        each = "; ".join(f"{name} by {listed(hows)}" for name, hows in wins.items())
        yield f"The winner depends on the definition: {each}."
    elif comparison.ranking_depends_on_definition:
        yield "The ranking depends on the definition, though the same model comes first under each."


def comparison_method(comparison: Comparison) -> Iterator[str]:
    if (total := len(comparison.differences)) > 1 and not comparison.reason:
        yield f"The ranges of the differences allow for testing {total} candidates at once."
    if comparison.approximate:
        yield "The ranges are approximate: similar rows were resampled together."


def comparison_notes(comparison: Comparison) -> Iterator[str]:
    yield from comparison_warnings(comparison)
    yield from comparison_method(comparison)
