"""The first screen has to be true for every mix of verdicts and rules."""

import re
from functools import cache
from itertools import combinations, product

import pytest
from report_cases import QUICK, ROWS, SHOWN, audit, result, step, trapezoid

import whichauc
from whichauc.model.findings import Source
from whichauc.model.review import Check
from whichauc.render.summary import Summary, summarise
from whichauc.review.gate import exit_code

# The calculation behind each source that is soundly explained.
SOUND = {"FREE_step": "step", "AGREED_step": "step", "FREE_trapezoid": "line", "AGREED_trapezoid": "line"}
SOUND |= {"FREE_roc": "roc", "AGREED_roc": "roc"}
RULES = [(), (True,), (False,), (False, True, False)]


@cache
def pool() -> tuple[Source, ...]:
    """Each kind of figure, with and without an agreed calculation, and a placeholder."""
    free = audit({f"FREE_{kind}": text for kind, text in SHOWN.items()})
    agreed = audit({f"AGREED_{kind}": text for kind, text in SHOWN.items()}, expect="step")
    empty = result("no positives").sources[0].model_copy(update={"name": "FREE_placeholder"})
    return (*free.sources, *agreed.sources, empty)


def summary_of(sources: tuple[Source, ...], rules: tuple[bool, ...]) -> tuple[Summary, int]:
    checks = tuple(
        Check(name=f"r{index}", passed=met, detail=f"Rule {index}.") for index, met in enumerate(rules)
    )
    code = exit_code(sources, checks)
    changes = {"sources": sources, "checks": checks, "exit_code": code}
    return summarise(result("matched").model_copy(update=changes)), code


def mixes() -> list[tuple[tuple[Source, ...], tuple[bool, ...]]]:
    return list(product((mix for size in range(4) for mix in combinations(pool(), size)), RULES))


def named_in(pattern: str, text: str) -> set[str]:
    found = re.search(pattern, text)
    return set(re.findall(r"[A-Z]+_\w+", found[1])) if found else set()


def test_the_pool_has_every_verdict() -> None:
    assert len({source.verdict for source in pool()}) == 6


def test_the_decision_blames_exactly_the_right_sources() -> None:
    clauses = {
        "contradicted": r"([^:;]+) do(?:es)? not match the agreed",
        "slip": r"([^:;]+) points? to a mistake",
        "unexplained": r"nothing explains what ([^;]+) shows?",
    }
    for sources, rules in mixes():
        summary, code = summary_of(sources, rules)
        for verdict, pattern in clauses.items():
            assert named_in(pattern, summary.decision) == {
                each.name for each in sources if each.verdict == verdict
            }
        gated = bool(rules) or any(each.declared for each in sources)
        assert (summary.tone == "bad") == (code == 1)
        assert summary.decision.startswith("Hold the release") == (code == 1 and gated)
        assert summary.decision.startswith("Not settled") == (code == 3)
        assert ("not met" in summary.decision) == (False in rules)
        assert code == 0 or summary.next_step != "nothing to fix."


def test_good_news_needs_every_figure_to_be_a_sound_pr_auc() -> None:
    for sources, rules in mixes():
        summary, code = summary_of(sources, rules)
        names = {each.name for each in sources}
        if summary.tone in ("good", "neutral"):
            assert code == 0
            assert names <= {"FREE_step", "AGREED_step", "FREE_trapezoid"}
        if "figures differ" in summary.decision:
            assert names == {"FREE_step", "FREE_trapezoid"}


def test_the_reason_counts_only_sound_figures_and_their_calculations() -> None:
    for sources, rules in mixes():
        text = summary_of(sources, rules)[0].text
        sound = [SOUND[each.name] for each in sources if each.name in SOUND]
        claim = re.search(r"(Both|All three|Two of the three) figures .*?calculated (.+?) ways?\.", text)
        assert bool(claim) == (len(sound) > 1)
        if claim:
            assert (
                claim[1]
                == {(2, 2): "Both", (3, 3): "All three", (2, 3): "Two of the three"}[len(sound), len(sources)]
            )
            assert claim[2] == ("the same", "two", "three")[len(set(sound)) - 1]


def test_sentences_agree_in_number_and_hold_no_jargon() -> None:
    name = r"[A-Z]+_\w+"
    for sources, rules in mixes():
        text = summary_of(sources, rules)[0].text
        assert not re.search(rf"{name} and {name} (does|points|shows|uses)\b", text)
        assert not re.search(rf"(?<! and) {name} (do|point|show)\b", text)
        assert not re.search(r"None|  |\.\.|\w\(|bootstrap|signature|\bslip\b|tentative|declared", text)
        assert text.endswith(".")


def test_figures_for_different_rows_are_not_said_to_differ_by_calculation_alone() -> None:
    day = [{"value": trapezoid(ROWS[ROWS.day == "day 1"]), "where": {"day": "day 1"}}]
    summary = summarise(audit({"notebook": SHOWN["step"], "daily": day}))
    assert summary.decision == "The figures are explained, but they match different calculations."
    assert "same predictions" not in summary.text


def test_a_pass_on_few_digits_says_so() -> None:
    rows = ROWS.assign(score=ROWS.candidate)
    assert "fit other common" in summarise(audit({"slide": step(rows, 1)}, rows, expect="step")).text
    assert "fit other common" not in summarise(result("confirmed")).text


def test_a_pass_does_not_endorse_a_candidate_that_no_rule_tested() -> None:
    summary = summarise(audit({}, models=["score", "candidate"], rules={"min_positives": 1}))
    assert "none of them asks for a model better than score" in summary.decision
    assert summary.next_step.startswith("keep score")


def test_a_release_review_gives_decision_reason_number_models_and_next_step() -> None:
    text = summarise(result("review")).text
    assert text.startswith(
        "Hold the release: monitoring does not match the agreed calculation; candidate is not"
    )
    for part in (
        "calculated two ways",
        "Quote 0.52 for score (plausibly",
        "100 flagged, 56 of 127 positives",
    ):
        assert part in text
    assert text.endswith("Next: switch monitoring to step average precision.")


def test_no_positives_leaves_nothing_to_quote() -> None:
    summary = summarise(result("no positives"))
    assert summary.decision == "These rows cannot measure the model."
    assert summary.quote.startswith("There is no number to quote")


def test_a_perfect_score_without_negatives_is_no_good_news() -> None:
    summary = summarise(audit({"slide": "1.0000"}, ROWS[ROWS.label == 1], positive=1, expect="step"))
    assert (summary.tone, summary.next_step) == ("unsure", "evaluate on rows that include negatives.")


def test_counts_scaled_to_a_volume_are_whole_people() -> None:
    found = whichauc.thresholds(ROWS, label="label", score="candidate", capacity=100, volume=2000)
    counts = re.search(
        r"(\d+) of 2,000 cases flagged, about (\d+) of 85 .*, (\d+) wasted", summarise(found).text
    )
    assert int(counts[1]) == int(counts[2]) + int(counts[3]) <= 100


@pytest.mark.parametrize(
    ("candidates", "tone", "decision"),
    [
        (["perfect"], "good", "perfect is better than score."),
        (["reversed", "constant"], "bad", "Both candidates are worse than score."),
        (["reversed", "copy"], "unsure", "Neither candidate is shown to be better than score; one is worse."),
        (
            ["reversed", "copy", "perfect"],
            "good",
            "Of three candidates, perfect is better than score; one is worse.",
        ),
    ],
)
def test_a_comparison_speaks_for_all_its_candidates(candidates: list[str], tone: str, decision: str) -> None:
    rows = ROWS.assign(perfect=ROWS.label * 0.9, reversed=-ROWS.score, constant=0.5, copy=ROWS.score)
    summary = summarise(whichauc.compare(rows, ["score", *candidates], label="label", **QUICK))
    assert (summary.tone, summary.decision) == (tone, decision)
