"""Displayed numbers and audit.toml, as tools and editors save them."""

import json

import openpyxl
import pytest
from input_samples import save

from whichauc.commands.config_file import config_text, read_config
from whichauc.errors import InputError
from whichauc.model.config import AuditConfig
from whichauc.model.rows import as_pairs
from whichauc.reported.reading import read_reported
from whichauc.reported.typed import parse_arguments


def summary(claims):
    def shown(number):
        where = as_pairs(number.where) | ({"at": number.at} if number.at else {})
        return (number.value, where) if where else number.value

    return {claim.name: [shown(number) for number in claim.numbers] for claim in claims}


def reported(path, metric=None):
    columns = ["label", "score", "day", "fold", "status"]
    return read_reported(path, AuditConfig(metric=metric), lambda: columns).claims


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
    "long with metrics": ("source,metric,value\nnb,f1,0.5\nnb,AUPRC,0.80\n", None, {"nb": ["0.80"]}),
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
    "dvc": (DVC, "avg_prec.test", {"avg_prec.test": ["0.920"]}),
    "dvc, whose training figure is set aside": (DVC, None, {"avg_prec.test": ["0.920"]}),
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
        {"r": ["0.5"]},
    ),
    "h2o": ("model_id,auc,logloss,aucpr\nGBM,0.9,0.3,0.70\n", None, {"GBM": ["0.70"]}),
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


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        (MLFLOW.replace("train_", "test_"), "'test_pr_auc', 'val_pr_auc'. Pass --metric"),
        (DVC.replace("train", "dev"), "Pass --metric"),
        ("source,metric,value\na,val_ap,0.9\na,test_ap,0.7\n", "Pass --metric"),
        ("run,roc_auc,f1\na,0.9,0.5\n", "Cannot find a PR AUC"),
        ("source,value\na,0.5\nb,high\n", "column 'value', row 3: 'high'"),
        ("source,value\n,0.5\n", "no name"),
        ("source,value,expect\na,0.5,step\na,0.6,trapezoid\n", "Keep one"),
        ("source,value\n" + "".join(f"s{i},0.5\n" for i in range(2001)), "2,000 sources"),
    ],
    ids=range(8),
)
def test_unclear_exports(tmp_path, content, expected):
    with pytest.raises(InputError, match=expected):
        reported(save(tmp_path, content))


def test_arguments():
    assert summary(parse_arguments(["k=5=0.80", "b=79.2%", "b=nan"])) == {
        "k=5": ["0.80"],
        "b": ["79.2%", "nan"],
    }
    for argument in ("0.8", "=0.8", "a=", "a=high"):
        with pytest.raises(InputError):
            parse_arguments([argument])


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
        "dashboard": ["0.254"],
    }
    assert config.sources[2].numbers[0].beside == {"rows": "12480", "roc_auc": "0.90"}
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
