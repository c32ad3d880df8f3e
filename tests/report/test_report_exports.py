import csv
import io
import re
from xml.etree import ElementTree

import matplotlib
import pytest
from report_cases import audit, result

from whichauc.render import formats
from whichauc.render.charts.shapes import BLUE, Mark, Plot, Row, Scale
from whichauc.render.paint.picture import pictures

pytestmark = pytest.mark.filterwarnings("error::UserWarning")


def svg_texts(content: bytes) -> list[str]:
    return [node.text or "" for node in ElementTree.fromstring(content).iterfind(".//{*}text")]


@pytest.mark.parametrize(
    ("name", "tables"),
    [
        ("hostile", "sources checks definitions models differences confusion"),
        ("no positives", "sources definitions"),
        ("thresholds", "confusion cut-offs thresholds"),
        ("values", "definitions"),
    ],
)
def test_every_chart_and_table_is_exported_under_our_names(name: str, tables: str) -> None:
    files, drawn = formats.files(result(name)), formats.charts(result(name))
    expected = [f"{chart}.{form}" for chart in drawn for form in ("png", "svg")]
    assert sorted(files) == sorted([*expected, *(f"{table}.csv" for table in tables.split())])
    assert all(re.fullmatch(r"[a-z0-9-]+\.[a-z]+", file) for file in files)
    for chart in drawn:
        assert files[f"{chart}.png"].startswith(b"\x89PNG")
        assert svg_texts(files[f"{chart}.svg"])


@pytest.mark.parametrize("name", ["$\\frac$ costs", "_private", "<b>&amp;", "模型"])
def test_names_stay_text_in_pictures(name: str) -> None:
    plot = Plot("plot", "title", "about", [Mark("line", [(0, 0), (1, 1)], BLUE, name)])
    scale = Scale("scale", "title", "about", [Row(name, 0.5, "0.5")])
    assert name in svg_texts(pictures(plot)["svg"])
    assert name in svg_texts(pictures(scale)["svg"])


def test_pictures_neither_follow_nor_change_the_callers_settings() -> None:
    chart = formats.charts(result("matched"))["example"]
    plain = pictures(chart)
    with matplotlib.rc_context({"font.size": 30, "text.usetex": True, "svg.fonttype": "path"}):
        before = matplotlib.rcParams.copy()
        assert pictures(chart) == plain
        assert all(matplotlib.rcParams[key] == before[key] for key in before if key != "backend")


def test_tables_hold_exact_values_and_no_formulas() -> None:
    found = audit({"=1+1": "0.518121"})
    files = formats.files(found)
    source, step = (
        next(csv.DictReader(io.StringIO(files[name].decode()))) for name in ("sources.csv", "definitions.csv")
    )
    assert source["source"] == "'=1+1"
    assert float(step["value"]) == found.headline.value
    assert float(step["interleaved example"]) == pytest.approx(5 / 6)
