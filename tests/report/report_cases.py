"""Results that between them reach every section of the report."""

import html
import re
from collections.abc import Callable
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.metrics import auc, average_precision_score, precision_recall_curve, roc_auc_score

import whichauc
from whichauc.model.results import AnyResult

FIXTURES = Path(__file__).parents[2] / "fixtures"
DATA = FIXTURES / "reference" / "data"
HOSTILE = "_<img src=x onerror=\"alert(1)\"></svg></script>$\\frac$ & '模型' \u202e{{7*7}}"
LONG = "gradient_boosted_churn_model_with_every_feature_" * 3
QUICK = {"resamples": 200}


def frame(rows: int = 3000, seed: int = 0) -> pd.DataFrame:
    """Coarse scores, so that the definitions disagree."""
    random = np.random.default_rng(seed)
    label = random.random(rows) < 0.04
    margin = random.normal(2.0 * label - 3, 1)
    return pd.DataFrame(
        {
            "customer": [f"customer-{index:06}" for index in range(rows)],
            "label": label.astype(int),
            "score": (1 / (1 + np.exp(-np.round(margin * 1.5) / 1.5))),
            "candidate": 1 / (1 + np.exp(-margin - random.normal(0, 0.45, rows))),
            "day": [f"2024-03-{index % 14 + 10}" for index in range(rows)],
            "region": random.choice(["north", "south", "west"], rows, p=[0.55, 0.4, 0.05]),
        }
    )


def step(rows: pd.DataFrame, decimals: int = 6) -> str:
    return f"{average_precision_score(rows.label, rows.score):.{decimals}f}"


def trapezoid(rows: pd.DataFrame, decimals: int = 6) -> str:
    precision, recall, _ = precision_recall_curve(rows.label, rows.score)
    return f"{auc(recall, precision):.{decimals}f}"


ROWS = frame()
SHOWN = {
    "step": step(ROWS),
    "trapezoid": trapezoid(ROWS),
    "roc": f"{roc_auc_score(ROWS.label, ROWS.score):.6f}",
    "slip": f"{average_precision_score(ROWS.label, ROWS.score >= 0.5):.6f}",
    "vague": trapezoid(ROWS, 2),
    "nothing": "0.212345",
}


def audit(reported: dict[str, object], rows: pd.DataFrame = ROWS, **options: object) -> AnyResult:
    return whichauc.audit(rows, reported, **{"label": "label", "score": "score", **QUICK, **options})


def _named(name: str) -> AnyResult:
    """One name in every place where a user's text can appear."""
    rows = ROWS.rename(columns={"score": f"{name} 1", "candidate": f"{name} 2", "label": f"{name} 3"})
    day = [{"value": step(ROWS[ROWS.day == "2024-03-10"]), "where": {f"{name} 4": name}}]
    rows[f"{name} 4"] = np.where(ROWS.day == "2024-03-10", name, "other")
    return audit(
        {f"{name} a": SHOWN["step"], f"{name} b": SHOWN["trapezoid"], f"{name} c": day},
        rows,
        label=f"{name} 3",
        score=f"{name} 1",
        models=[f"{name} 1", f"{name} 2"],
        expect="step",
        capacity=100,
        rules={"candidate_better": True},
    )


def days(
    formula: Callable[[str], Callable[..., str]], decimals: int = 4, rows: pd.DataFrame = ROWS
) -> list[dict[str, object]]:
    """A number for each day, by the formula that `formula(day)` picks."""
    return [{"value": formula(day)(own, decimals), "where": {"day": day}} for day, own in rows.groupby("day")]


def _daily() -> AnyResult:
    series = days(lambda _: step)
    return audit(
        {"dashboard": days(lambda _: trapezoid), "mail": [*series[:-1], {**series[-1], "value": "0.9990"}]}
    )


def _switched() -> AnyResult:
    rows = ROWS.assign(score=ROWS.candidate)
    return audit({"dashboard": days(lambda day: step if day <= "2024-03-20" else trapezoid, 6, rows)}, rows)


def _late_labels() -> AnyResult:
    """The labels of the last three days' positives arrive in two halves, and one point precedes the file."""
    rows = frame(20_000).assign(score=lambda rows: rows.candidate)
    late = (rows.day >= "2024-03-21") & (rows.index % 4 < 2) & (rows.label == 1)
    arrived = pd.to_datetime(rows.day) + pd.to_timedelta(np.where(late, 9, 0), "D")
    series = days(lambda _: step, 4, rows.assign(label=rows.label.mask(late, 0)))
    points = [{"value": each["value"], "at": each["where"]["day"]} for each in series]
    rows = rows[["label", "score", "day"]].assign(labelled_at=arrived.where(rows.label == 1))
    return audit({"dashboard": [{"value": "0.4000", "at": "2024-03-09"}, *points]}, rows, time="day")


def _other_rows() -> AnyResult:
    north = ROWS[ROWS.region == "north"]
    return audit({"dashboard": {"value": step(north), "rows": str(len(north))}})


def _many_models() -> AnyResult:
    random = np.random.default_rng(1)
    label = ROWS.label[:1000]
    scores = {f"run_{index}": random.normal(label * random.uniform(1, 3)) for index in range(60)}
    return whichauc.compare(pd.DataFrame({"label": label, **scores}), list(scores), **QUICK)


CASES: dict[str, Callable[[], AnyResult]] = {
    "matched": lambda: audit({"notebook": SHOWN["step"], "monitoring": SHOWN["trapezoid"]}),
    "confirmed": lambda: audit({"notebook": SHOWN["step"]}, expect="step"),
    "slip": lambda: audit({"dashboard": SHOWN["slip"]}),
    "unexplained": lambda: audit({"slide": SHOWN["nothing"]}),
    "tentative": lambda: audit({"slide": SHOWN["vague"]}),
    "roc": lambda: audit({"dashboard": SHOWN["roc"]}),
    "twelve": lambda: audit({f"{kind} {copy}": text for kind, text in SHOWN.items() for copy in "AB"}),
    "daily": _daily,
    "switched": _switched,
    "late labels": _late_labels,
    "other rows": _other_rows,
    "training": lambda: whichauc.audit(FIXTURES / "training" / "audit.toml", **QUICK),
    "review": lambda: audit(
        {"notebook": step(ROWS, 4), "monitoring": trapezoid(ROWS, 4)},
        expect="step",
        models=["score", "candidate"],
        capacity=100,
        rules={"candidate_better": True, "min_positives": 50, "min_recall": 0.3},
    ),
    "weights and folds": lambda: whichauc.audit(
        DATA / "binary_sixty_positives.csv",
        {"notebook": "0.324036", "training": "0.412831", "monitoring": "0.331533"},
        weight="weight",
        fold="fold",
        **QUICK,
    ),
    "multiclass": lambda: whichauc.audit(DATA / "multiclass_absent_class.csv", {"slide": "0.5"}, **QUICK),
    "no positives": lambda: whichauc.audit(DATA / "binary_no_positives.csv", {"dashboard": "0.0"}),
    "hostile": lambda: _named(HOSTILE),
    "long": lambda: _named(LONG),
    "compare": lambda: whichauc.compare(ROWS, ["score", "candidate"], label="label", **QUICK),
    "segments": lambda: audit(
        {},
        ROWS.assign(candidate=ROWS.candidate.where(ROWS.region != "south", ROWS.candidate[::-1].to_numpy())),
        models=["score", "candidate"],
        rules={"no_worse_in": ["region"], "min_value": 0.5},
    ),
    "sixty models": _many_models,
    "thresholds": lambda: whichauc.thresholds(ROWS, label="label", score="candidate", capacity=100),
    "diff": lambda: whichauc.diff(
        FIXTURES / "diff/offline.csv", FIXTURES / "diff/production.csv", key="txn_id"
    ),
    "values": lambda: whichauc.values(DATA / "binary_cancer_knn.csv"),
}


@cache
def result(name: str) -> AnyResult:
    return CASES[name]()


@cache
def page(name: str) -> str:
    return result(name).render("html")


def summary(found: AnyResult) -> str:
    """What the page's button copies."""
    return html.unescape(re.search('id="summary-text">(.*?)</p>', found.render("html"), re.DOTALL)[1])
