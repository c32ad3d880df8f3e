"""Outputs that can be passed on hold no key, and no value that names one person or account."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import average_precision_score as step
from support import run, simulated

FRAME = simulated(rows=3000)[["label", "score"]].assign(id=np.arange(3000) * 7 + 11)
OWNER = np.arange(3000) // 100
FORMS = ("html", "json", "markdown", "junit")
# A column's name, and its value for each of thirty people.
PEOPLE = {
    "account": "ACC{:04}".format,
    "reach": "person{}@example.com".format,
    "customer": lambda number: str(773_100 + number),
    "tel": "+49 170 55501{:02}".format,
    "ref": "9f3a77c1-0b2e-4d11-a000-0000000000{:02}".format,
    "who": lambda number: f"Robin {'abcdef'[number % 6].upper()}{'lmnop'[number // 6]}ford",
    "username": "sam{}".format,
    "last_name": lambda number: "Quill" if number == 7 else f"Moss{'abc'[number % 3]}",
    "underwriter": lambda number: "Ada Quill" if number == 7 else f"Bo Moss{'abc'[number % 3]}",
    "seen": lambda number: f"Dr. Robin {'abcdef'[number % 6].upper()}{'lmnop'[number // 6]}ford",
    "created_by": "dsmith{}".format,
    "license_plate": "AB{:02} CDE".format,
}


@pytest.fixture(autouse=True)
def in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def passed_on(*arguments, forms=FORMS):
    ran = run(*arguments, *(word for form in forms for word in (f"--{form}", f"out.{form}")))
    return ran, " ".join(Path(f"out.{form}").read_text() for form in forms)


@pytest.mark.parametrize("key", [["--key", "id"], ["--no-key"]])
@pytest.mark.parametrize("column", PEOPLE)
def test_diff_says_that_rows_share_a_person_but_not_which(column, key):
    frame = FRAME.assign(**{column: list(map(PEOPLE[column], OWNER))})
    frame.to_csv("a.csv", index=False)
    frame[OWNER != 7].to_csv("b.csv", index=False)
    ran, text = passed_on("diff", "a.csv", "b.csv", *key)
    assert ran.code == 1 and PEOPLE[column](7) not in text
    assert (f'{column} "(withheld)"' in ran.out) == (key != ["--no-key"])


def test_no_range_of_numbers_singles_out_an_account():
    frame = FRAME.assign(contract=4_410_003 + 13 * (np.arange(3000) // 50))
    frame.to_csv("a.csv", index=False)
    frame[frame.contract != 4_410_003 + 13 * 9].to_csv("b.csv", index=False)
    ran, text = passed_on("diff", "a.csv", "b.csv", "--key", "id")
    assert ran.code == 1 and "44101" not in text


def test_no_part_of_a_key_is_shown_but_in_the_list_of_rows():
    frame = FRAME.assign(shop=[f"Zq{number}" for number in OWNER], seq=np.arange(3000) % 100).drop(
        columns="id"
    )
    frame.to_csv("a.csv", index=False)
    frame[OWNER != 7].to_csv("b.csv", index=False)
    _, text = passed_on("diff", "a.csv", "b.csv", "--key", "shop", "--key", "seq", "--csv", "rows.csv")
    assert "Zq7" not in text and set(pd.read_csv("rows.csv").shop) == {"Zq7"}


@pytest.mark.parametrize("values", [["ios", "android", "web"], [f"store {number}" for number in range(30)]])
def test_a_category_is_still_named(values):
    frame = FRAME.assign(**{"device" if len(values) == 3 else "store": np.resize(values, 3000)})
    frame.to_csv("a.csv", index=False)
    frame[frame.iloc[:, -1] != values[1]].to_csv("b.csv", index=False)
    assert f'"{values[1]}"' in run("diff", "a.csv", "b.csv").out


def test_an_error_that_quotes_keys_keeps_them_out_of_the_reports():
    FRAME.assign(id="K" + FRAME.id.astype(str)).to_csv("a.csv", index=False)
    FRAME.assign(id="X" + FRAME.id.astype(str)).to_csv("b.csv", index=False)
    for command in (["diff", "a.csv", "b.csv"], ["audit", "a.csv", "--labels-file", "b.csv"]):
        ran, text = passed_on(*command, "--key", "id", forms=("markdown", "junit"))
        assert ran.code == 2 and "K11" in ran.err and "K11" not in text and "cannot be matched" in text


def test_an_audit_names_no_person_as_a_rule_or_a_fold():
    frame = FRAME.assign(reach=list(map(PEOPLE["reach"], OWNER // 3)))
    frame.to_csv("p.csv", index=False)
    rest = frame[OWNER // 3 != 2]
    shown = [f"a={step(rest.label, rest.score):.8f}", f"a:rows={len(rest)}"]
    for options in (shown, ["--fold", "reach"]):
        assert "@example.com" not in passed_on("audit", "p.csv", *options)[1]
