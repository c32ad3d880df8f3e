"""Displayed numbers and audit.toml, as tools and editors save them."""

import json
import random

import openpyxl
import pandas as pd
import pytest
from input_samples import save
from reported_samples import read, summary

from whichauc.commands.config_file import config_text, read_config
from whichauc.errors import InputError
from whichauc.model.rows import as_pairs
from whichauc.reported.claims import from_pairs, parse_arguments


def reported(path, metric=None):
    return read(path, metric=metric).claims


BOTH = {"notebook": ["0.80"], "monitoring": ["79.2%"]}
DAYS = [("80.0%", {"at": "2024-03-02"}), ("79.2%", {"at": "2024-03-14"})]
MLFLOW = (
    "Start Time,Duration,Run ID,Name,Source Type,User,Status,depth,train_pr_auc,val_pr_auc,roc_auc\n"
    "2024-03-02 10:00:00,2s,a1,forest,LOCAL,kim,FINISHED,3,0.99,0.80,0.9\n"
    "2024-03-02 11:00:00,2s,b2,boost,LOCAL,kim,FAILED,4,0.98,,0.9\n"
)
DVC = '{"avg_prec": {"train": 0.97, "test": 0.920}, "roc_auc": {"train": 0.98, "test": 0.94}}'
EXPORTS = {
    "long": ("source,value\nnotebook,0.80\nmonitoring,79.2%\n", None, BOTH),
    "long from a spreadsheet": (
        "Report;\r\nSource ;VALUE\r\n\r\nnb;0,80\r\n".encode("utf-16"),
        None,
        {"nb": ["0,80"]},
    ),
    "long without a header": ("notebook,0.80\nmonitoring,79.2%\n", None, BOTH),
    "long by day": (
        "source,value,day\nm,80.0%,02/03/2024\nm,79.2%,14/03/2024\nm,nan,\n",
        None,
        {"m": ["nan", *DAYS]},
    ),
    "long with metrics": (
        "source,metric,value\nnb,f1,0.5\nnb,AUPRC,0.80\n",
        None,
        {"nb": [("0.80", {"f1": "0.5"})]},
    ),
    "json records": (
        '[{"source": "notebook", "value": 0.80}, {"source": "monitoring", "value": "79.2%"}]',
        None,
        BOTH,
    ),
    "json with where": (
        '{"sources": [{"source": "a", "value": 0.5, "where": {"fold": 1}}]}',
        None,
        {"a": [("0.5", {"fold": "1"})]},
    ),
    "json by source": ('{"notebook": 0.80, "monitoring": "79.2%"}', None, BOTH),
    "dvc": (DVC, "avg_prec.test", {"avg_prec.test": [("0.920", {"roc_auc": "0.94"})]}),
    "dvc, whose training figure is set aside": (
        DVC,
        None,
        {"avg_prec.test": [("0.920", {"roc_auc": "0.94"})]},
    ),
    "mlflow runs": (MLFLOW, "val_pr_auc", {"forest": ["0.80"]}),
    "mlflow folds": (
        "Run ID,Name,fold,aucpr\na,cv,0,0.5\nb,cv,1,0.60\n",
        None,
        {"cv": [("0.5", {"fold": "0"}), ("0.60", {"fold": "1"})]},
    ),
    "mlflow file store": ("1700000000000 0.5 0\n1700000000900 0.75 1\n", None, {"p.csv": ["0.75"]}),
    "mlflow api": (
        json.dumps(
            {
                "runs": [
                    {
                        "info": {"run_name": "r"},
                        "data": {"metrics": [{"key": "pr_auc", "value": 0.5}, {"key": "f1", "value": 0.1}]},
                    }
                ]
            }
        ),
        None,
        {"r": [("0.5", {"f1": "0.1"})]},
    ),
    "h2o": (
        "model_id,auc,logloss,aucpr\nGBM,0.9,0.3,0.70\n",
        None,
        {"GBM": [("0.70", {"roc_auc": "0.9", "log_loss": "0.3"})]},
    ),
    "wandb": (
        "Step,a - val/prc,a - val/prc__MIN,b - val/prc\n1,0.5,0.4,0.3\n2,0.70,0.6,\n",
        None,
        {"a - val/prc": ["0.70"], "b - val/prc": ["0.3"]},
    ),
    "grafana": (
        'sep=,\n"Time","prod"\n2024-03-02 00:00:00,80.0%\n2024-03-14 00:00:00,79.2%\n',
        None,
        {"prod": DAYS},
    ),
    "sources named like libraries and stages": (
        '{"scikit-learn": 0.80, "training": 0.79, "test bench": 0.78}',
        None,
        {"scikit-learn": ["0.80"], "training": ["0.79"], "test bench": ["0.78"]},
    ),
    "names that merge": (
        "source,value\nNote Book,0.5\nnote  book,0.6\n",
        None,
        {"Note Book": ["0.5", "0.6"]},
    ),
    "figures as columns": (
        'source,value,Rows,ROC AUC\nnb,0.80,"12,480",0.91\nm,0.79,,\n',
        None,
        {"nb": [("0.80", {"rows": "12480", "roc_auc": "0.91"})], "m": ["0.79"]},
    ),
    "figures as rows": (
        "source,metric,value,region\nd,rows,10,north\nd,pr_auc,0.5,south\nd,pr_auc,0.6,north\nd,rows,20,south\n",
        None,
        {"d": [("0.5", {"region": "south", "rows": "20"}), ("0.6", {"region": "north", "rows": "10"})]},
    ),
    "figures of each day": (
        "Time,prod,rows\n2024-03-02,0.5,1.2 K\n2024-03-03,0.6,900\n",
        None,
        {
            "prod": [
                ("0.5", {"rows": "1.2K", "at": "2024-03-02"}),
                ("0.6", {"rows": "900", "at": "2024-03-03"}),
            ]
        },
    ),
    "figures as keys": ('{"prod": 0.5, "prod:rows": 900}', None, {"prod": [("0.5", {"rows": "900"})]}),
    "figures of another set": ("name,val_ap,train_f1,precision\na,0.5,0.9,32\n", None, {"a": ["0.5"]}),
    "a parameter that all runs share": (
        "Run ID,Name,region,aucpr\n1,a,eu-west-1,0.5\n2,b,eu-west-1,0.6\n",
        None,
        {"a": ["0.5"], "b": ["0.6"]},
    ),
    "days that happen to agree": (
        "Time,ap\n2024-03-02,0.53\n2024-03-03,0.53\n2024-03-04,0.53\n",
        None,
        {"ap": [("0.53", {"at": f"2024-03-0{day}"}) for day in (2, 3, 4)]},
    ),
    "a gauge that changes": (
        "Time,ap\n" + "".join(f"2024-03-02 {hour:02}:30,0.{5 + hour // 6}1\n" for hour in range(12)),
        None,
        {"ap": [("0.51", {"at": "2024-03-02T00:30:00"}), ("0.61", {"at": "2024-03-02T06:30:00"})]},
    ),
    "excel's serial days": ("source,value,date\nm,80.0%,45353\nm,79.2%,45365\n", None, {"m": DAYS}),
    "labels that only tell sources apart": (
        'Time,"ap{job=""a""}","ap{job=""b""}"\n2024-03-02,0.5,0.6\n',
        None,
        {"job=a": [("0.5", {"at": "2024-03-02"})], "job=b": [("0.6", {"at": "2024-03-02"})]},
    ),
    "old grafana": (
        "Series;Time;Value\nprod;1709337600000;80.0%\nprod;1710374400000;79.2%\n",
        None,
        {"prod": [(text, {"at": f"{day['at']}T00:00:00+00:00"}) for text, day in DAYS]},
    ),
}


@pytest.mark.parametrize("name", EXPORTS)
def test_exports(tmp_path, name):
    content, metric, expected = EXPORTS[name]
    assert summary(reported(save(tmp_path, content), metric)) == expected


def test_a_spreadsheet_gives_the_digits_that_it_displays(tmp_path):
    book = openpyxl.Workbook()
    for row in (["source", "value", "expect"], ["notebook", 0.8, "step"], ["monitoring", 0.79166]):
        book.active.append(row)
    book.active["B2"].number_format, book.active["B3"].number_format = "0.00", "0.0%"
    book.save(tmp_path / "r.xlsx")
    claims = reported(tmp_path / "r.xlsx")
    assert (summary(claims), [claim.expect for claim in claims]) == (BOTH, ["step", None])
    assert [claim.numbers[0].padded for claim in claims] == [1, 0]


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        (MLFLOW.replace("train_", "test_"), "'test_pr_auc', 'val_pr_auc'. Pass --metric"),
        (DVC.replace("train", "dev"), "Pass --metric"),
        ("source,metric,value\na,val_ap,0.9\na,test_ap,0.7\n", "Pass --metric"),
        ("run,mcc,loss\na,0.9,0.5\n", "Cannot find a PR AUC"),
        ("source,value\na,0.5\nb,high\n", "column 'value', row 3: 'high'"),
        ("source,value\n,0.5\n", "no name"),
        ("source,value,regoin\na,0.5,north\n", "Did you mean 'region'"),
        ("source,value,country\na,0.5,de\na,0.6,fr\n", "'country' .* seems to select rows"),
        ("Time,ap\n02/03/2024,0.5\n03/04/2024,0.6\n", "row 2: The date '02/03/2024' is ambiguous"),
        ("Time,ap\n1.71037E+12,0.5\n1.71046E+12,0.6\n", "a spreadsheet has rounded the time"),
        ("name,fit\nforest,6.14\n", "Cannot find a PR AUC"),
        ('Time,"cpu{job=""a""}"\n2024-03-02,0.5\n', "Cannot find a PR AUC"),
        ("step,val_ap\n1,0.5\n2,0.6\n,0.7\n", "row 4: this value has no step"),
        ("who,what\nann,done\n", "with the header source,value"),
        ("source,value,expect\na,0.5,step\na,0.6,trapezoid\n", "Keep one"),
        ("source,value\n" + "".join(f"s{i},0.5\n" for i in range(2001)), "2,000 sources"),
    ],
    ids=lambda text: text[:20],
)
def test_unclear_exports(tmp_path, content, expected):
    with pytest.raises(InputError, match=expected):
        reported(save(tmp_path, content))


@pytest.mark.parametrize(
    "name", ["ap-south-1 loss", "ap_south_latency", "loss_ap", "heatmap", "map_size", "ap_std"]
)
def test_a_name_that_merely_contains_ap_is_no_area(tmp_path, name):
    with pytest.raises(InputError, match="Cannot find a PR AUC"):
        reported(save(tmp_path, f"name,{name},mcc\na,0.5,0.4\n"))


@pytest.mark.parametrize(
    ("content", "unread"),
    [
        ('{"notebook_ap": 0.7963, "monitoring": 0.5}', ["monitoring"]),
        (
            '{"notebook_ap": 0.7963, "monitoring": "0.5 ± 0.01", "grafana_auc": 0.6}',
            ["grafana_auc", "monitoring"],
        ),
        ("source,metric,value\nnotebook,pr_auc,0.79\nmonitoring,f1,0.5\n", ["monitoring"]),
        ("source,metric,value\nnotebook,pr_auc,0.79\nnotebook,our area,0.5\n", ["our area"]),
        ("source,value,last week\nnotebook,0.79,0.75\n", ["last week"]),
        ("source,value,old_pr_auc\nnotebook,0.79,0.75\n", ["old_pr_auc"]),
        ('{"notebook_ap": 79.6, "monitoring": 50}', ["monitoring"]),
        ('{"step": 0.79, "trapezoid": 0.81}', ["step"]),
        ("name,pr_auc\nnotebook,0.79\nmonitoring,\n", ["monitoring"]),
        (
            '{"pr_auc": 0.79, "auc": 0.9, "acc": 0.9, "train_time": 0.5, "build": "1.2.3", "trees": 50}',
            [],
        ),
    ],
)
def test_whatever_could_be_a_number_to_audit_is_read_or_named(tmp_path, content, unread):
    export = read(save(tmp_path, content))
    assert export.unread == unread
    assert all(name in export.notes[-1] for name in unread)


def test_free_text_is_ignored_with_a_note(tmp_path):
    export = read(save(tmp_path, "source,value,Remarks\nnotebook,0.7963,checked by Ann\n"))
    assert summary(export.claims) == {"notebook": ["0.7963"]}
    assert "Ignored 'Remarks'" in export.notes[0] and not export.unread


def test_only_a_trackers_rows_are_runs(tmp_path):
    assert [claim.run for claim in reported(save(tmp_path, "name,ap\na,0.5\nb,0.6\n"))] == [None, None]
    assert [claim.run for claim in reported(save(tmp_path, "run,ap\na,0.5\nb,0.6\n"))] == ["a", "b"]


@pytest.mark.parametrize(
    "content",
    [
        "source,metric,value,day\na,ap,0.5,2024-03-02\na,rows,9,2024-03-02\na,ap,0.6,2024-03-03\nb,aucpr,0.7,",
        "Run ID,Name,train_ap,val_ap,val_f1\n1,a,0.9,0.5,0.1\n2,a,0.9,0.6,0.2\n3,b,0.9,0.7,0.3",
        "name,pr_auc,other,expect\na,0.5,0.1,step\na,0.6,0.2,step\nb,0.7,0.3,",
        "run,step,epoch,val_ap\na,10,1,0.5\na,20,2,0.6\nb,10,1,0.7\nb,20,2,0.4",
        "Step,a - ap,a - ap__MIN,b - ap\n1,0.5,0.5,0.3\n2,0.6,0.6,0.4",
    ],
    ids=range(5),
)
def test_the_order_of_rows_and_columns_changes_nothing(tmp_path, content):
    header, *rows = [line.split(",") for line in content.split("\n")]
    first, generator = read(save(tmp_path, content)), random.Random(0)
    for _ in range(5):
        order = generator.sample(range(len(header)), len(header))
        lines = [",".join(row[i] for i in order) for row in (header, *generator.sample(rows, len(rows)))]
        again = read(save(tmp_path, "\n".join(lines)))
        assert (set(again.claims), again.unread) == (set(first.claims), first.unread)


def test_a_dataframe_is_read_like_a_file():
    frame = pd.DataFrame({"source": ["a", "b"], "value": ["0.80", 0.79], "rows": [12480, None]})
    expected = {"a": [("0.80", {"rows": "12480"})], "b": ["0.79"]}
    assert summary(reported(frame)) == summary(reported(frame.set_index("source"))) == expected
    daily = pd.DataFrame({"ap": [0.5, 0.6]}, pd.date_range("2024-03-02", periods=2))
    assert [number.at for number in reported(daily)[0].numbers] == ["2024-03-02", "2024-03-03"]
    with pytest.raises(InputError, match="`reported` is a float"):
        reported(0.8)


def test_figures_beside_typed_numbers():
    expected = {"Dash": [("0.254", {"rows": "12480", "roc_auc": "0.90"})], "prod:v2": ["0.3"]}
    typed = ["dash:rows=12,480", "Dash=0.254", "prod:v2=0.3", "dash:ROC-AUC=0.90"]
    assert summary(from_pairs(parse_arguments(typed))) == expected
    given = {"Dash": {"value": 0.254, "rows": 12480}, "Dash:roc_auc": "0.90", "prod:v2": 0.3}
    assert summary(from_pairs(given.items())) == expected


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        (["a:rows=5"], "'a' has no number"),
        (["a=0.5", "a:rows=5.5"], "not a count"),
        (["a=0.5", "a:row=3"], "Did you mean 'rows'"),
        (["a=0.5", "a:size=500"], "only rows, positives"),
        (["a=0.5", "a=0.6", "a:rows=5"], "2 numbers and 1 figure"),
    ],
)
def test_a_figure_needs_its_number(arguments, expected):
    with pytest.raises(InputError, match=expected):
        from_pairs(parse_arguments(arguments))


def test_arguments():
    assert summary(from_pairs(parse_arguments(["k=5=0.80", "b=79.2%", "b=nan"]))) == {
        "k=5": ["0.80"],
        "b": ["79.2%", "nan"],
    }
    for argument in ("0.8", "=0.8", "a=", "a=high"):
        with pytest.raises(InputError):
            from_pairs(parse_arguments([argument]))


CONFIG = r"""# Prüfung für März
reported = "shown.csv"
step = 44
tolerance = 0.01
[data]
predictions = "runs\new.csv"
positive = true
where = { fold = 1, day = 2024-03-02 }
[uncertainty]
prevalence = 0.10
[definitions.ours]
area = "trapezoid"
start = "flat"
[[sources]]
name = "notebook"
value = 0.80
where = { "sales region" = "Zürich" }
[[sources]]
name = "daily"
numbers = [{ value = 0.50, where = { fold = 2 } }, { value = "79%" }]
[[sources]]
name = "dashboard"
value = 0.254
rows = "12,480"
roc_auc = 0.90
step = "best"
[sources.rule]
where = ["amount>=50", "surface not in a,b", { column = "a=b", op = "in", values = ["x,y", 1.10] }]
period = { start = 2024-03-02, before = 2024-03-09T06:00:00 }
"""


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_config_as_editors_save_it(tmp_path, encoding):
    config = read_config(save(tmp_path, CONFIG.replace("\n", "\r\n").encode(encoding), "audit.toml"))
    assert config.data.predictions == str(tmp_path / "runs" / "new.csv")
    assert (config.data.positive, as_pairs(config.data.where)) == ("true", {"fold": "1", "day": "2024-03-02"})
    assert summary(config.sources) == {
        "notebook": [("0.80", {"sales region": "Zürich"})],
        "daily": [("0.50", {"fold": "2"}), "79%"],
        "dashboard": [("0.254", {"rows": "12480", "roc_auc": "0.90"})],
    }
    assert config.sources[2].rule.where[2].values == ("x,y", "1.10")


def test_config_round_trips(tmp_path):
    config = read_config(save(tmp_path, CONFIG, "audit.toml"))
    text = config_text(config, tmp_path)
    assert read_config(save(tmp_path, text, "again.toml")) == config
    assert text.startswith("format = 1\n") and 'value = "0.80"' in text and "seed" not in text
    assert '[sources.rule]\nwhere = ["amount>=50", ' in text and 'where = { fold = "2" }' in text
    assert 'predictions = "../runs/new.csv"' in config_text(config, tmp_path / "sub")


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ('[data]\nlable = "y"', "unknown key 'data.lable'. Did you mean 'label'"),
        ('[[sources]]\nname = "a"\nvalu = "0.5"', "Did you mean 'value'"),
        ('predictions = "p.csv"', r"under \[data\]"),
        ('[data]\nexpect = "step"', "top of the file"),
        ('[[sources]]\nname = "a"\nvalue = 79%', "line 3"),
        ('[[sources]]\nname = "a"\nvalue = "high"', "sources.1.value"),
        ("", "empty"),
    ],
)
def test_config_faults_name_the_key_or_line(tmp_path, text, expected):
    with pytest.raises(InputError, match=f"audit.toml.*{expected}"):
        read_config(save(tmp_path, text, "audit.toml"))
