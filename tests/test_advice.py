"""Whatever an output suggests runs, and does what it says. Following the advice gives a pass."""

import re
import shlex
import shutil
import tomllib
from pathlib import Path

import duckdb
import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import average_precision_score as step
from support import ROOT, printed, run, simulated, trapezoid

import whichauc
from whichauc.render import pages
from whichauc.render.blocks import Action, Code, Finding, Status, unfolded

DAYS = pd.date_range("2026-04-01", periods=30)
ROWS = (
    simulated(3, rows=12_000, prevalence=0.12).drop(columns=["weight", "fold"]).assign(day=DAYS.repeat(400))
)
BY_DAY = [day for _, day in ROWS.groupby("day")]


@pytest.fixture(autouse=True)
def in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    ROWS.to_csv("p.csv", index=False)


def example(name):
    shutil.copytree(ROOT / "fixtures" / name, ".", dirs_exist_ok=True)


def blocks(*arguments):
    run(*arguments, "--json", "result.json")
    page = pages.of(whichauc.load_result("result.json"))
    return list(unfolded(block for section in page.sections for block in section.blocks))


def actions(*arguments):
    found = []
    for block in blocks(*arguments):
        found += [block] if isinstance(block, Action) else block.actions if isinstance(block, Status) else []
        found += [block.action] if isinstance(block, Finding) else []
    return found


def suggested(*arguments, **blanks):
    """Each command, with the run's own arguments for its dots and real values for its capitals."""
    commands = {}
    for action in actions(*arguments):
        if action.command and action.command.startswith("whichauc "):
            text = re.sub("|".join(map(re.escape, blanks)) or "(?!)", lambda m: blanks[m[0]], action.command)
            words = shlex.split(text)[1:]
            commands[action.command] = [*arguments, *words[2:]] if words[1] == "..." else words
    return commands


def codes(*arguments):
    return {block.label: block.text for block in blocks(*arguments) if isinstance(block, Code)}


def queried(query, file):
    predictions = duckdb.read_csv(file)  # noqa: F841
    return duckdb.sql(query).fetchall()


def exported(values, decimals=4, days=DAYS):
    table = pd.DataFrame({"date": days, "value": [f"{value:.{decimals}f}" for value in values]})
    table.to_csv("monitor.csv", index=False)
    return "audit", "p.csv", "--reported", "monitor.csv"


@pytest.mark.parametrize(
    "config", sorted((ROOT / "fixtures").glob("*/*.toml")), ids=lambda path: str(path.relative_to(ROOT))
)
def test_every_command_and_script_of_an_example_runs(config, tmp_path):
    shutil.copytree(ROOT / "fixtures", "fixtures")
    path = Path("fixtures") / config.parent.name / config.name
    for command in suggested("audit", path).values():
        ran = run(*command)
        assert ran.code in (0, 1) and not ran.err.startswith("Error"), command
        Path("agreed.toml").unlink(missing_ok=True)
    named = tomllib.loads(path.read_text())["data"]["predictions"]
    folder = (path.parent / (named if isinstance(named, str) else named["champion"])).parent
    for label, text in codes("audit", path).items():
        assert not label.startswith("Prints") or printed(text, tmp_path / folder)


def test_agreeing_on_the_rows_passes_the_mended_dashboard_and_not_the_old_one(tmp_path):
    example("orders")
    code = codes("audit", "audit.toml")
    rows = queried(code["Selects the rows of dashboard"], "predictions.csv")
    (right,) = printed(code["Prints the right number, on its own rows"], tmp_path)
    assert len(rows) == 3362 and f"{right:.3f}" == "0.191"
    assert queried(code["Gives the right number, on its own rows"], "predictions.csv") == [
        (pytest.approx(right),)
    ]
    assert "Selects the rows of the last number of monitor" in code
    assert "On its own rows it should then show 0.191." in run("audit", "audit.toml").out
    run(*suggested("audit", "audit.toml")["whichauc audit ... --save-config agreed.toml"])
    assert run("audit", "agreed.toml").code == 1
    Path("agreed.toml").write_text(Path("agreed.toml").read_text().replace('"0.189"', '"0.191"'))
    assert run("audit", "agreed.toml").code == 0


def test_naming_the_round_ends_the_advice_to_name_it():
    example("training")
    ran = run(*suggested("audit", "audit.toml")["whichauc audit ... --step 44"])
    assert ran.code == 0 and "wrong round" not in ran.out and "--step" not in ran.out
    chart = whichauc.audit("audit.toml").render("html")
    for name, shown in (("round 59", "0.34242"), ("round 44", "0.34439")):
        assert f"<p>xgb valid-aucpr, {name}</p><b>{shown}</b>" in chart


def test_every_request_for_evidence_runs():
    ROWS.assign(id=ROWS.index).to_csv("p.csv", index=False)
    theirs = ROWS.assign(id=ROWS.index).sample(frac=0.5, random_state=0)
    theirs.to_csv("theirs.csv", index=False)
    Path("mine.py").write_text("from sklearn.metrics import average_precision_score as f")
    Path("xgb.log").write_text("[0]\tvalid-aucpr:0.41234\n[1]\tvalid-aucpr:0.42345\n")
    exported([step(day.label, day.score) for day in BY_DAY])
    blanks = {"=N": "=6000", "SERIES.csv": "monitor.csv", "THEIRS.csv": "theirs.csv", "LOG": "xgb.log"}
    number = f"a={step(theirs.label, theirs.score):.4f}"
    commands = suggested(
        "audit", "p.csv", number, **blanks, **{"FILE.py:FUNCTION": "mine.py:f --max-rows 500"}
    )
    assert len(commands) == 7
    for command in commands.values():
        assert run(*command).code in (0, 1, 3), command


def test_a_slip_on_other_rows_is_named_with_the_right_value_for_those_rows(tmp_path):
    rows = ROWS[ROWS.region != "west"]
    shown, right = step(rows.label, rows.score > 0.5), step(rows.label, rows.score)
    audit = "audit", "p.csv", f"a={shown:.6f}", f"a:rows={len(rows)}"
    (source,) = run(*audit, "--json", "-").json["sources"]
    lead = source["matches"][0]
    assert (source["verdict"], lead["slip_id"], lead["rows"]["count"]) == (
        "slip",
        "hard-predictions:>0.5",
        len(rows),
    )
    assert printed(lead["script"], tmp_path) == [pytest.approx(shown)]
    assert lead["rows"]["agreed"] == [pytest.approx(right)]
    assert printed(lead["rows"]["right_script"], tmp_path) == [pytest.approx(right)]
    assert whichauc.recompute("p.csv", slip=lead["slip_id"], rule=lead["rows"]["rule"]) == pytest.approx(
        shown
    )
    assert f"On its own rows it should then show {right:.6f}." in run(*audit).out
    declared = run(*audit, "--expect", "step").out
    assert f"count the agreed rows. It should then show {step(ROWS.label, ROWS.score):.6f}." in declared


def test_a_slip_with_another_formula_is_told_to_mend_both():
    said = run("audit", "p.csv", f"a={trapezoid(ROWS.label, ROWS.score > 0.5):.6f}").out
    assert "Have its owner fix it. Also switch it to the standard formula" in said


def test_the_waterfall_takes_a_step_for_each_cause():
    rows = ROWS[ROWS.region != "west"]
    values = step(ROWS.label, ROWS.score), step(rows.label, rows.score), step(rows.label, rows.score > 0.5)
    (gap,) = whichauc.audit(
        ROWS, {"a": f"{values[0]:.6f}", "b": {"value": f"{values[2]:.6f}", "rows": len(rows)}}
    ).gaps
    assert [gap.start, *(each.value for each in gap.steps)] == pytest.approx(values)


@pytest.mark.parametrize("decimals", [2, 3])
@pytest.mark.parametrize("odd", [[16], [4, 16, 24], [0, 1, 9, 29]])
def test_exactly_the_odd_days_are_marked(odd, decimals):
    values = [step(day.label, day.score) - 0.15 * (index in odd) for index, day in enumerate(BY_DAY)]
    (source,) = run(*exported(values, decimals), "--json", "-").json["sources"]
    assert [index for index, number in enumerate(source["numbers"]) if not number["fits"]] == odd
    assert source["name"] == "monitor"


def test_a_stored_review_may_still_call_a_column_of_values_so():
    exported([step(day.label, day.score) for day in BY_DAY])
    Path("audit.toml").write_text(
        'reported = "monitor.csv"\n[data]\npredictions = "p.csv"\n'
        '[[sources]]\nname = "value"\nexpect = "step"\n'
    )
    assert [(each.name, each.verdict) for each in whichauc.audit("audit.toml").sources] == [
        ("value", "confirmed")
    ]


def test_a_steady_error_adds_up_and_a_series_is_asked_for_what_it_can_give():
    audit = exported([step(day.label, day.score) - 0.1 for day in BY_DAY])
    assert re.search(r"Yes. On average, the 30 numbers of monitor are 0.10+ too low.", run(*audit).out)
    assert not any(":rows" in command for command in suggested(*audit))
    slightly = run(*exported([step(day.label, day.score) + 0.012 for day in BY_DAY])).out
    assert "Every one of its numbers is too high, by 0.012 on average." in slightly
    noise = np.random.default_rng(0).normal(0, 0.02, len(DAYS))
    assert (
        "Does the gap matter? No."
        in run(*exported([step(day.label, day.score) for day in BY_DAY] + noise)).out
    )


def test_the_script_of_a_series_prints_each_day_by_its_own_story(tmp_path):
    values = [
        step(day.label, day.score > 0.5 if at in (4, 16, 24) else day.score) for at, day in enumerate(BY_DAY)
    ]
    code = codes(*exported(values))
    assert printed(code["Prints the numbers of monitor"], tmp_path) == pytest.approx(values)
    assert printed(code["Prints the right numbers"], tmp_path) == pytest.approx(
        [step(d.label, d.score) for d in BY_DAY]
    )


def test_a_day_without_positives_is_a_placeholder_and_no_other_formula():
    ROWS.assign(label=ROWS.label.mask(ROWS.day == "2026-04-09", 0)).to_csv("p.csv", index=False)
    values = [0 if at == 8 else step(day.label, day.score) for at, day in enumerate(BY_DAY)]
    ran = run(*exported(values))
    assert (
        "There are no positives for 9 April" in ran.out and "Have it show “undefined” for 9 April" in ran.out
    )
    assert "witch" not in ran.out
    run(*exported(values), "--save-config", "agreed.toml")
    assert run("audit", "agreed.toml").code == 1
    values[8] = np.nan
    assert "monitor is right." in run(*exported(values)).out and run("audit", "agreed.toml").code == 0


def test_a_mean_over_users_is_not_told_to_pool_them():
    rows = ROWS.assign(user_id=ROWS.index % 60)
    rows.to_csv("p.csv", index=False)
    mean = np.mean([step(each.label, each.score) for _, each in rows.groupby("user_id")])
    audit = "audit", "p.csv", f"a={mean:.6f}", "--fold", "user_id"
    assert "is a mean over groups" in run(*audit).out and "witch" not in run(*audit).out
    command = next(words for text, words in suggested(*audit).items() if "folds=mean" in text)
    assert run(*command, "--json", "-").json["sources"][0]["verdict"] == "confirmed"


def test_a_number_with_zeros_added_is_at_worst_tentative():
    for shown in ("0.408600", "40.8600%"):
        (source,) = whichauc.audit(ROOT / "fixtures/churn/predictions.csv", {"notebook": shown}).sources
        assert (source.verdict, source.matches[0].name) == ("tentative", "step")


def test_a_rival_on_other_rows_is_tried_although_a_formula_fits():
    rows = simulated(1, rows=3000, decimals=1)[["label", "score"]]
    (source,) = whichauc.audit(rows, {"a": f"{trapezoid(rows.label, rows.score):.3f}"}).sources
    assert source.slips_searched and any(match.rows for match in source.matches)


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("as_a_large_file", [False, True])
def test_a_verdict_is_that_of_the_full_search(seed, as_a_large_file, monkeypatch):
    if as_a_large_file:
        monkeypatch.setattr("whichauc.compute.evaluation._FEWEST_CELLS", 0)
    rows = simulated(seed, rows=(600, 4000)[seed % 2]).drop(columns="weight")
    values = (
        step(rows.label, rows.score),
        trapezoid(rows.label, rows.score),
        step(rows.label, rows.score > 0.5),
    )
    shown = {f"{value} {places}": f"{value:.{places}f}" for value in values for places in (2, 3, 4, 6, 9)}
    usual = whichauc.audit(rows, shown, cross_check=False).sources
    for skip in ("_stays_named", "_stays_unnamed"):
        monkeypatch.setattr(f"whichauc.explain.search.Search.{skip}", lambda search: False)
    full = whichauc.audit(rows, shown, cross_check=False).sources
    assert [each.verdict for each in usual] == [each.verdict for each in full]
    assert not all(each.slips_searched for each in usual)
    assert all(each.slips_searched for each in full)


def candidates():
    noise = np.random.default_rng(1).normal(size=(2, len(ROWS)))
    models = {"old": ROWS.score + 0.2 * noise[0], "good": ROWS.score, "bad": ROWS.score + noise[1]}
    ROWS[["label", "region"]].assign(**models).to_csv("p.csv", index=False)


def test_a_review_of_several_candidates_says_which_may_go():
    candidates()
    Path("audit.toml").write_text(
        'models = ["old", "good", "bad"]\n[data]\npredictions = "p.csv"\n[rules]\ncandidate_better = true\n'
    )
    ran = run("audit", "audit.toml")
    assert ran.code == 1 and "Only good meets every rule: bad is worse than old." in ran.out
    assert "Keep old" not in ran.out and "old, the model in use" in ran.out
    (command,) = suggested("audit", "audit.toml").values()
    assert run(*command).code == 0


def test_the_number_to_quote_is_that_of_a_candidate_that_may_go():
    noise = np.random.default_rng(1).normal(size=len(ROWS))
    uneven = np.where(ROWS.region == "west", 0.3 + noise / 100, (ROWS.score + ROWS.label) / 2)
    rows = ROWS.assign(old=ROWS.score + 0.2 * noise, good=ROWS.score, uneven=uneven)
    result = whichauc.audit(rows, models=["old", "good", "uneven"], rules={"no_worse_in": ["region"]})
    assert result.comparison.candidate.name == "uneven"
    assert f"quote? {step(ROWS.label, ROWS.score):.2f} for good." in str(result)


def test_one_rule_in_three_segments_is_one_rule():
    candidates()
    result = whichauc.audit("p.csv", models=["old", "bad"], rules={"no_worse_in": ["region"]})
    assert pages.of(result).headline.startswith("Hold the release: bad is worse than old in region=")


def test_a_declared_formula_alone_is_no_release():
    ran = run("audit", "p.csv", f"a={step(ROWS.label, ROWS.score > 0.5):.6f}", "--expect", "step")
    assert ran.code == 1 and "Not as agreed: a has a mistake" in ran.out and "release" not in ran.out


def test_a_cut_off_keeps_its_settings_when_it_is_copied_or_downloaded():
    rows = simulated(rows=200_000).assign(score=lambda frame: -frame.score)
    options = {"where": {"region": "north"}, "lower_is_positive": True, "volume": 5000}
    result = whichauc.thresholds(rows, min_precision=0.5, cross_check=False, **options)
    markup = result.render("html")
    summary = re.search(r'id="summary-text">(.*?)</p>', markup, re.DOTALL)[1]
    assert all(part in summary for part in ("where region=north", "or lower", "Of 5,000 cases"))
    assert ",or lower,region=north,5000" in re.search(r'data-csv="(.*?)"', markup, re.DOTALL)[1]
    whole = whichauc.thresholds(rows.assign(score=-rows.score), min_precision=0.5, cross_check=False).render(
        "html"
    )
    stops = re.search(r'data-stops="(.*?)"', whole)[1].split(";")
    flagged = np.array([int(stop.split()[1].replace(",", "")) for stop in stops])
    assert (np.diff(flagged) <= np.maximum(0.2 * flagged[:-1], 1)).all()


def test_a_rule_that_no_cut_off_meets_is_not_claimed_after_a_move():
    rows = ROWS.assign(score=ROWS.score.round(1))
    markup = whichauc.thresholds(rows, min_precision=0.99, cross_check=False).render("html")
    assert "None meets the rule; the closest is" in markup


def test_copied_summaries_hold_the_command_and_the_sizes():
    def summary(result):
        return re.search(r'id="summary-text">(.*?)</p>', result.render("html"), re.DOTALL)[1]

    gap = whichauc.diff(ROWS.assign(id=ROWS.index), ROWS.assign(id=ROWS.index)[500:], key="id")
    assert "12,000 rows" in summary(gap) and "11,500 rows" in summary(gap)
    checked = summary(
        whichauc.identify(ROOT / "fixtures/identify/monitoring.sql", dialect="postgres", max_rows=500)
    )
    assert "A right query, for postgres" in checked and "SELECT" in checked


def test_a_long_series_in_full_precision_keeps_its_story():
    days = pd.date_range("2026-01-01", periods=80)
    rows = ROWS.assign(day=days.repeat(150))
    # The filter bites only in the last week, so step on all rows gives most of the numbers too.
    rows["region"] = rows.region.where(rows.day >= days[-7], "north")
    kept = rows[rows.region != "west"].groupby("day")
    points = [{"at": str(day.date()), "value": repr(step(each.label, each.score))} for day, each in kept]
    (source,) = whichauc.audit(rows, {"monitor": points}, cross_check=False).sources
    assert (source.verdict, source.stretches) == ("other_rows", ()) and source.chance < 0.01


def test_another_formula_on_the_agreed_rows_is_not_called_other_rows():
    rows = ROWS.assign(score=ROWS.score.round(1))
    kept = rows[rows.region != "west"]
    number = {"value": f"{trapezoid(kept.label, kept.score):.6f}", "rule": {"where": ["region!=west"]}}
    said = str(whichauc.audit(rows, {"a": number}, cross_check=False))
    assert "a should switch formula" in said and "different cases" not in said


def test_a_round_that_was_wrongly_named_is_not_called_the_last():
    example("training")
    said = run("audit", "audit.toml", "--run", "xgb", "--step", "30").out
    assert (
        "(round 30)" in said and "Report round 44, not the one that was named." in said and "last" not in said
    )


def test_equal_figures_are_not_said_to_differ():
    rows = ROWS.assign(score=(ROWS.score * 3).round())
    shown = f"{trapezoid(rows.label, rows.score):.6f}"
    assert (
        pages.of(whichauc.audit(rows, {"a": shown, "b": shown})).headline == "a and b should switch formula."
    )
