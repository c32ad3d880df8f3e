"""The command, and what it writes."""

import io
from xml.etree import ElementTree

import pandas as pd
import pytest
from diff_samples import average_precision, four_differences, orders, where
from scipy.stats import spearmanr
from support import ROOT, run, trapezoid

import whichauc

FILES = [ROOT / "fixtures" / "diff" / name for name in ("offline.csv", "production.csv")]
OFFLINE = pd.read_csv(FILES[0])
PRODUCTION = pd.read_csv(FILES[1]).rename(columns={"y_true": "label", "probability": "score"})


def test_every_format_and_the_saved_result(tmp_path):
    paths = {form: tmp_path / form for form in ("json", "html", "markdown", "junit", "csv")}
    ran = run(
        "diff",
        *FILES,
        "--key",
        "txn_id",
        *(part for form, path in paths.items() for part in (f"--{form}", path)),
    )
    result = whichauc.load_result(paths["json"])
    assert ran.code == result.exit_code == 1
    assert [result.first.value, result.second.value] == pytest.approx(
        [*map(average_precision, (OFFLINE, PRODUCTION))]
    )
    assert run("render", paths["json"]).out == ran.out
    assert "multiplied by 0.3" in ElementTree.parse(paths["junit"]).find(".//failure").text
    keys = pd.read_csv(paths["csv"])["txn_id"].astype(str)[:50]
    for form in ("json", "html", "markdown"):
        text = paths[form].read_text()
        assert "multiplied by 0.3" in text
        assert not any(f"{edge}{key}" in text for key in keys for edge in ' >"')


def test_exit_codes():
    assert run("diff", FILES[0], FILES[0]).code == 0
    assert run("diff", *FILES, "--tolerance", "0.2").code == 0
    assert run("diff", *FILES, "--second-score", "nope").code == 2
    assert run("diff", *FILES, "--csv", FILES[1]).code == 2


def test_the_rows_are_listed_by_how_far_each_alone_moves_the_value():
    first = orders(400)
    second = four_differences(first).drop_duplicates("order_id")
    listed = whichauc.diff(first, second).differing_rows()
    assert listed["influence"].abs().is_monotonic_decreasing
    ours, theirs = first.set_index("order_id"), second.set_index("order_id")
    keys = listed["order_id"].astype(int)
    assert set(keys) == set(pd.concat([ours, theirs]).reset_index().drop_duplicates(keep=False)["order_id"])
    alone = [average_precision(pd.concat([ours.drop(key), theirs[theirs.index == key]])) for key in keys]
    assert spearmanr(alone, listed["influence"]).statistic > 0.9


def test_users_text_stays_text(tmp_path):
    first = orders(600).replace({"east": "<script>x</script>"})
    first["order_id"] = "=cmd|" + first["order_id"].astype(str)
    first.to_csv(tmp_path / "a.csv", index=False)
    where(first, first["shop"].str.startswith("<"), score=0.5).to_csv(tmp_path / "b.csv", index=False)
    ran = run("diff", tmp_path / "a.csv", tmp_path / "b.csv", "--csv", "-", "--html", tmp_path / "page.html")
    assert pd.read_csv(io.StringIO(ran.out))["order_id"].str.startswith("'=cmd|").all()
    page = (tmp_path / "page.html").read_text()
    assert "&lt;script&gt;x" in page and "<script>x" not in page


def test_the_walk_runs_from_one_displayed_number_to_the_other():
    shown = average_precision(OFFLINE), trapezoid(PRODUCTION["label"], PRODUCTION["score"])
    result = run("diff", *FILES, f"first={shown[0]:.7f}", f"production={shown[1]:.7f}", "--json", "-").json
    assert result["first"]["walk"] == []
    assert result["second"]["source"]["matches"][0]["name"] == "trapezoid"
    moves = [step["effect"] for step in result["steps"]] + [
        step["delta"] for step in result["second"]["walk"]
    ]
    assert sum(moves) == pytest.approx(shown[1] - shown[0], abs=1e-12)


def test_a_number_that_nothing_gives_is_a_step_of_its_own():
    first = orders(300)
    result = whichauc.diff(first, first, {"first": "0.98765432"})
    (step,) = result.first.walk
    assert (step.change, step.delta) == (
        "not explained",
        pytest.approx(average_precision(first) - 0.98765432),
    )
    assert "Not explained" in str(result)
