import base64
import re
from html.parser import HTMLParser
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import sklearn
from report_cases import CASES, DATA, HOSTILE, LONG, QUICK, ROWS, SHOWN, audit, page, result
from sklearn.metrics import precision_recall_curve
from typer.testing import CliRunner

import whichauc
from whichauc.cli.main import app
from whichauc.render import formats, phrases
from whichauc.render.charts import curves
from whichauc.render.paint.html import drawing


def render(found):
    return formats.render(found, "html")


class Parsed(HTMLParser):
    def __init__(self, markup: str) -> None:
        super().__init__()
        self.tags: list[tuple[str, dict[str, str | None]]] = []
        self.text = ""
        self.feed(markup)

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        self.tags.append((tag, dict(attrs)))

    def handle_data(self, data: str) -> None:
        self.text += data

    def values(self, attribute: str) -> list[str]:
        return [found[attribute] or "" for _, found in self.tags if attribute in found]


@pytest.mark.parametrize("name", CASES)
def test_a_page_is_small_and_self_contained_and_shows_every_chart(name: str) -> None:
    parsed = Parsed(page(name))
    assert len(page(name).encode()) < 400_000
    assert not parsed.values("src")
    assert all(address.startswith("data:") for address in parsed.values("href"))
    assert parsed.values("content")[0].startswith("default-src 'none'")
    drawn = sorted(each.removeprefix("chart-") for each in parsed.values("id") if each.startswith("chart-"))
    assert drawn == sorted(formats.charts(result(name)))


@pytest.mark.parametrize("name", ["review", "multiclass", "hostile", "compare", "thresholds", "values"])
def test_a_saved_result_renders_the_same_page(name: str, tmp_path: Path) -> None:
    saved, again = tmp_path / "result.json", tmp_path / "again.html"
    saved.write_text(result(name).model_dump_json(), encoding="utf-8")
    assert CliRunner().invoke(app, ["render", str(saved), "--html", str(again)]).exit_code == 0
    assert again.read_text(encoding="utf-8") == page(name)


@pytest.mark.parametrize("path", sorted(DATA.glob("*.csv")), ids=lambda path: path.stem)
def test_every_reference_file_gets_a_page_with_sound_geometry(path: Path) -> None:
    found = whichauc.audit(path, resamples=100, cross_check=False)
    parsed = Parsed(render(found))
    places = [each for name in ("x", "x1", "x2", "cx", "cy") for each in parsed.values(name)]
    assert all(0 <= float(place[:-1]) <= 100 for place in places if place.endswith("%"))
    assert found.record.definition in parsed.text


def test_names_stay_text() -> None:
    parsed = Parsed(page("hostile"))
    tags = [tag for tag, _ in parsed.tags]
    assert "img" not in tags
    assert tags.count("script") == 1
    assert not parsed.values("onerror")
    assert "\u202e" not in page("hostile")
    assert f"{phrases.printable(HOSTILE)} a" in parsed.text


def test_long_names_are_shortened_and_spelt_out_at_the_foot() -> None:
    assert LONG not in re.search("<h1.*</h1>", page("long"))[0]
    assert f"is short for {LONG} a" in page("long")


def test_long_names_that_differ_only_in_the_middle_stay_whole() -> None:
    first, second = (f"{'x' * 40}{middle}{'x' * 40}" for middle in "AB")
    markup = render(audit({first: SHOWN["step"], second: SHOWN["trapezoid"]}))
    assert f'<th scope="row">{first}</th>' in markup
    assert f'<th scope="row">{second}</th>' in markup


def test_a_page_holds_no_ids_exact_scores_or_folder_names(tmp_path: Path) -> None:
    folder = tmp_path / "private-folder"
    folder.mkdir()
    ROWS.drop(columns="label").to_csv(folder / "scores.csv", index=False)
    ROWS[["customer", "label"]].to_csv(folder / "truth.csv", index=False)
    (folder / "shown.csv").write_text(f"source,value\nslide,{SHOWN['step']}\n")
    options = {"score": "candidate", "labels_file": folder / "truth.csv", "key": "customer", **QUICK}
    markup = render(whichauc.audit(folder / "scores.csv", folder / "shown.csv", group="customer", **options))
    downloads = [address.partition("base64,")[2] for address in Parsed(markup).values("href")]
    everything = markup + "".join(base64.b64decode(each).decode() for each in downloads)
    assert "scores.csv" in everything
    assert "private-folder" not in everything
    assert "customer-0" not in everything
    assert not any(f"{score:.12f}"[:11] in everything for score in ROWS.candidate)


def test_a_large_file_keeps_the_page_small_and_the_curve_whole() -> None:
    random = np.random.default_rng(0)
    label = random.random(200_000) < 0.001
    rows = pd.DataFrame({"label": label, "score": random.normal(3.0 * label)})
    found = audit({}, rows, cross_check=False)
    assert len(render(found).encode()) < 400_000
    precision, recall, _ = precision_recall_curve(rows.label, rows.score)
    every = np.unique(np.column_stack([recall, precision])[:-1].round(3), axis=0)
    drawn = np.array(curves.points(found.curves[0]))
    assert len(drawn) < 2000
    assert np.abs(every[:, None] - drawn).max(axis=2).min(axis=1).max() < 0.008


def test_the_drawn_outlines_enclose_the_areas_that_they_name() -> None:
    lines = [mark for mark in formats.charts(result("matched"))["curve"].legend if " by " in mark.label]
    for mark, shown in zip(lines, (SHOWN["step"], SHOWN["trapezoid"]), strict=True):
        moves = np.array(re.findall(r"(-?\d+) (-?\d+)", drawing.path(mark)), dtype=float)
        x, y = moves.cumsum(axis=0).T / drawing.SIDE
        assert np.trapezoid(1 - y, x) == pytest.approx(float(shown), abs=1e-3)
        assert mark.label.startswith(f"{float(shown):.4f}")


def test_the_example_is_worked_in_fractions_that_agree_with_the_engine() -> None:
    found = result("matched")
    engine = [found.examples[0].values[source.matches[0].definition] for source in found.sources]
    assert engine == pytest.approx([5 / 6, 19 / 24])
    for text in ("5/6", "1/2 × 1 + 1/2 × 2/3", "19/24", "1/2 × (1 + 1)/2 + 1/2 × (1/2 + 2/3)/2"):
        assert text in page("matched")


@pytest.mark.parametrize("lower_is_positive", [False, True])
def test_every_cut_off_on_the_page_flags_the_rows_that_it_is_said_to(lower_is_positive: bool) -> None:
    saturated = 1 / (1 + np.exp(-12 - 30 * ROWS.candidate)) * (-1 if lower_is_positive else 1)
    rows = pd.DataFrame({"label": ROWS.label, "score": saturated})
    found = whichauc.thresholds(rows, capacity=100, lower_is_positive=lower_is_positive)
    stops = [line.split() for line in Parsed(render(found)).values("data-stops")[0].split(";")]
    assert len(stops) > 100
    for cutoff, flagged, caught, *_ in stops:
        chosen = rows[rows.score <= float(cutoff) if lower_is_positive else rows.score >= float(cutoff)]
        assert (flagged, caught) == (f"{len(chosen):,}", f"{chosen.label.sum():,}")


def test_with_a_volume_every_count_on_the_page_has_that_scale() -> None:
    found = whichauc.thresholds(ROWS, label="label", score="candidate", capacity=100, volume=2000)
    markup = render(found)
    stops = [line.split()[2:6] for line in Parsed(markup).values("data-stops")[0].split(";")]
    for counts in (*stops, re.findall(r'data-shows="\w+">([\d,]+)', markup)):
        assert sum(int(count.replace(",", "")) for count in counts) == 2000


def test_a_table_too_large_for_the_page_says_how_to_get_it() -> None:
    found = result("matched")
    source = found.sources[0]
    many = [source.model_copy(update={"name": f"source {index}"}) for index in range(500)]
    markup = render(found.model_copy(update={"sources": tuple(many)}))
    assert "sources.csv is too large" in markup and "--export FOLDER" in markup
    assert len(markup.encode()) < 400_000


def test_the_cross_check_is_reported_as_agreeing_or_missing() -> None:
    assert f"scikit-learn {sklearn.__version__} recomputed" in page("matched")
    assert "was not run" in render(audit({}, cross_check=False))


def test_the_roc_curve_appears_only_for_a_figure_that_is_roc_auc() -> None:
    assert "roc" in formats.charts(result("roc"))
    assert "roc" not in formats.charts(result("matched"))


def test_a_notebook_gets_the_page_in_a_sandboxed_frame() -> None:
    ((tag, attributes),) = Parsed(formats.notebook(result("hostile"))).tags
    assert (tag, attributes["sandbox"]) == ("iframe", "allow-scripts allow-downloads")
    assert attributes["srcdoc"] == page("hostile")
