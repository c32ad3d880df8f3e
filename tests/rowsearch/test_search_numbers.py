"""Causes planted with pandas and scikit-learn behind one number, or behind the numbers of segments."""

import numpy as np
import pandas as pd
import pytest
from search_support import DAY, STEP, TRAPEZOID, loaded, number, orders, rule, search, step, trapezoid
from sklearn.metrics import average_precision_score, roc_auc_score

from whichauc.model.definition import Definition

ROWS = orders()
AT, END = ROWS.created_at, pd.Timestamp("2026-03-31")
BERLIN = AT.dt.tz_localize("UTC").dt.tz_convert("Europe/Berlin").dt.tz_localize(None)
BY_TIME = ROWS.sort_values("created_at", kind="stable")


def period(**fields):
    return {"column": "created_at", **fields}


def known(rows, in_time):
    return rows.assign(label=rows.label.where(in_time, 0))


def late(**fields):
    return {"column": "labelled_at", **fields}


CAUSES = {
    "a value": (ROWS[ROWS.surface == "app"], rule(where="surface=app")),
    "all but a value": (ROWS[ROWS.tier != "gold"], rule(where="tier!=gold")),
    "the same in SQL": (
        ROWS[ROWS.tier.isin(["plain", "trial"])],
        rule(where=["tier!=gold", "tier is present"]),
    ),
    "two values": (ROWS[ROWS.surface.isin(["app", "web"])], rule(where="surface in app,web")),
    "all but two": (ROWS[~ROWS.surface.isin(["app", "web"])], rule(where="surface not in app,web")),
    "above": (ROWS[ROWS.amount > 100], rule(where="amount>100")),
    "at most": (ROWS[ROWS.amount <= 75], rule(where="amount<=75")),
    "between": (ROWS[ROWS.amount.between(50, 100)], rule(where=["amount>=50", "amount<=100"])),
    "a score": (ROWS[ROWS.score >= 0.3], rule(where="score>=0.3")),
    "present": (ROWS[ROWS.amount.notna()], rule(where="amount is present")),
    "two filters": (
        ROWS[(ROWS.surface != "web") & (ROWS.amount < 50)],
        rule(where=["surface!=web", "amount<50"]),
    ),
    "last days": (ROWS[AT >= END - 28 * DAY], rule(period=period(last_days=28))),
    "in a zone": (
        ROWS[BERLIN >= END - 6 * DAY],
        rule(period=period(last_days=7, zone="Europe/Berlin")),
    ),
    "last hours": (ROWS[AT.max() - 7 * DAY < AT], None),
    "matured": (ROWS[AT < END - 14 * DAY], rule(period=period(skip_days=14))),
    "last month": (ROWS[AT.dt.month == 2], rule(period=period(calendar="last month"))),
    "a week": (
        ROWS[AT.dt.isocalendar().week == 9],
        rule(period=period(start="2026-02-23", before="2026-03-02")),
    ),
    "any days": (
        ROWS[(AT >= "2026-02-12") & (AT < "2026-03-21")],
        rule(period=period(start="2026-02-12", before="2026-03-21")),
    ),
    "a period and a filter": (
        ROWS[(AT >= END - 28 * DAY) & (ROWS.surface != "partner")],
        rule(where="surface!=partner", period=period(last_days=28)),
    ),
    "labels at the end": (
        known(ROWS, ROWS.labelled_at < END),
        rule(labels=late(days_after=0, time="created_at")),
    ),
    "labels within": (
        known(ROWS, ROWS.labelled_at <= AT + 7 * DAY),
        rule(labels=late(within_days=7, time="created_at")),
    ),
    "late rows dropped": (
        ROWS[(ROWS.labelled_at < END) | (ROWS.labelled_at.isna() & (ROWS.label == 0))],
        None,
    ),
    "labels after a month": (known(ROWS, ROWS.labelled_at < "2026-03-04")[AT.dt.month == 2], None),
    "last per customer": (
        BY_TIME.drop_duplicates("customer_id", keep="last"),
        rule(one_per={"column": "customer_id", "keep": "last", "by": "created_at"}),
    ),
    "highest per customer": (
        ROWS.groupby("customer_id")[["label", "score"]].max(),
        rule(one_per={"column": "customer_id", "keep": "highest"}),
    ),
    "first": (ROWS.head(1000), rule(limit={"kind": "first", "size": 1000})),
    "last": (ROWS.tail(2500), rule(limit={"kind": "last", "size": 2500})),
    "top": (ROWS.nlargest(500, "score"), rule(limit={"kind": "top", "size": 500})),
    "in turn": (ROWS.iloc[1::4], rule(limit={"kind": "share", "size": 4, "worker": 2})),
    "in blocks": (ROWS.head(2002), rule(limit={"kind": "share", "size": 2, "dealt": "in blocks"})),
    "whole batches": (ROWS.head(3840), rule(limit={"kind": "whole batches", "size": 256})),
    "padded": (pd.concat([ROWS, ROWS.head(5)]), rule(limit={"kind": "padded", "size": 8})),
}


@pytest.fixture(scope="module")
def data():
    return loaded(ROWS)


@pytest.mark.parametrize(("decimals", "counted"), [(10, False), (4, True)])
@pytest.mark.parametrize("cause", CAUSES)
def test_a_planted_cause_leads(data, cause, decimals, counted):
    rows, planted = CAUSES[cause]
    lead = search(data, number(rows, decimals, counted)).found[0]
    assert (lead.definition, lead.counts) == (STEP, (len(rows),))
    assert lead.values[0] == pytest.approx(step(rows), abs=1e-12)
    assert step_of(data[0].select(lead.rule)) == pytest.approx(step(rows), abs=1e-12)
    assert planted is None or lead.rule == planted


def step_of(evaluation):
    return average_precision_score(evaluation.labels, evaluation.scores)


def test_the_formula_is_found_with_the_rows(data):
    rows = ROWS[ROWS.surface == "web"]
    found = search(data, number(rows, area=trapezoid)).found
    assert [(fit.rule, fit.definition) for fit in found] == [(rule(where="surface=web"), TRAPEZOID)]


def test_a_slow_definition_is_tried_on_the_rules_with_the_right_count(data):
    rows, rounded = ROWS[ROWS.amount >= 20], Definition(area="roc", decimals=1)
    shown = number(rows, 8, True, lambda rows: roc_auc_score(rows.label, rows.score.round(1)))
    assert [fit.rule for fit in search(data, shown, definitions=[rounded]).found] == [
        rule(where="amount>=20")
    ]


def test_all_the_rows_are_no_rule(data):
    assert search(data, number(ROWS, 12, counted=True)).found == []


def test_rules_with_the_same_rows_are_one_story_with_both_shares(data):
    shown = number(ROWS[ROWS.surface == "app"])
    (alone,) = search(data, shown).found
    (both,) = search(loaded(ROWS.drop(columns="tier").assign(is_app=ROWS.surface == "app")), shown).found
    assert both.share > 2 * alone.share


def test_the_usual_period_is_not_diluted_by_a_long_file():
    def share(days):
        rows = orders(days=days)
        day = rows.created_at.dt.normalize()
        return search(loaded(rows), number(rows[day > day.max() - 28 * DAY], counted=True)).found[0].share

    assert share(1000) > share(50) / 2 > 0.002


@pytest.mark.parametrize("rows", [ROWS[ROWS.order_id < 2000], ROWS[ROWS.customer_id >= 500]])
def test_an_id_is_no_amount(data, rows):
    assert search(data, number(rows, counted=True)).found == []


def test_a_few_kinds_of_device_are_a_category_and_no_entity():
    rows = ROWS.rename(columns={"surface": "device"})
    assert search(loaded(rows), number(rows[rows.device == "app"], 6)).found[0].rule == rule(
        where="device=app"
    )


def test_a_rule_that_gives_only_the_count_is_near(data):
    result = search(data, {"value": "0.123456", "rows": str((ROWS.surface != "web").sum())})
    assert result.found == []
    assert result.counted[0].rule == rule(where="surface!=web")
    assert result.counted[0].values[0] == pytest.approx(step(ROWS[ROWS.surface != "web"]))


@pytest.mark.parametrize("figure", ["rows", "positives", "prevalence"])
def test_a_figure_beside_the_number_prunes(data, figure):
    rows = ROWS[ROWS.surface == "phone"]
    shown = {
        "rows": f"{len(rows) / 1000:.2f}k",
        "positives": str(rows.label.sum()),
        "prevalence": f"{rows.label.mean():.2%}",
    }
    without, found = (
        search(data, number(rows, 2) | beside).found for beside in ({}, {figure: shown[figure]})
    )
    assert found[0].rule == rule(where="surface=phone")
    assert len([fit for fit in found if fit.share > 1e-4]) < len(without) / 4


def test_segments_share_one_rule(data):
    recent = ROWS[(AT >= END - 14 * DAY) & (ROWS.amount > 20)]
    numbers = [number(rows, 4, where={"surface": name}) for name, rows in recent.groupby("surface")]
    lead = search(data, *numbers).found[0]
    assert lead.rule == rule(where="amount>20", period=period(last_days=14))
    assert lead.counts == tuple(recent.groupby("surface").size())


def test_rows_of_weight_zero_are_left_out():
    rows = ROWS[["label", "score"]].assign(w=(ROWS.order_id % 5 > 0).astype(int))
    assert search(loaded(rows), number(rows[rows.w == 1], 6)).found[0].rule == rule(where="w=1")


def test_weights_count():
    rows = ROWS.assign(weight=np.random.default_rng(0).uniform(0.1, 4, len(ROWS)))
    chosen = rows[rows.surface != "app"]
    shown = number(chosen, area=lambda r: average_precision_score(r.label, r.score, sample_weight=r.weight))
    (fit,) = search(loaded(rows, weight="weight"), shown, definitions=[STEP, STEP.but(weights=True)]).found
    assert (fit.rule, fit.definition.weights) == (rule(where="surface!=app"), True)


def test_missing_labels_may_have_been_negatives():
    rows = ROWS.assign(label=ROWS.label.where(ROWS.order_id % 10 > 0))
    data, filled = loaded(rows, drop_missing=True), rows.fillna({"label": 0})
    assert search(data, number(filled, 4, True)).found[0].rule == rule(labels={})
    assert search(data, number(filled[filled.surface == "web"])).found[0].rule == rule(
        where="surface=web", labels={}
    )


def test_totals_are_counted_as_the_rows_they_stand_for():
    rows = ROWS.assign(score=ROWS.score.round(2), day=AT.dt.date)
    totals = rows.groupby(["score", "surface", "day"]).label.agg(
        positives="sum", negatives=lambda y: (1 - y).sum()
    )
    chosen = rows[(rows.surface != "web") & (AT >= END - 7 * DAY)]
    result = search(loaded(totals.reset_index(), label=None), number(chosen, 4, True))
    assert result.found[0].rule == rule(where="surface!=web", period={"column": "day", "last_days": 7})
    assert "totals" in result.not_tried[0]


def test_several_classes():
    generator = np.random.default_rng(0)
    truth = generator.integers(3, size=600)
    scores = generator.dirichlet([1, 1, 1], 600) + 0.3 * np.eye(3)[truth]
    rows = pd.DataFrame(scores, columns=["p_0", "p_1", "p_2"]).assign(
        label=truth, site=ROWS.surface.head(600)
    )
    kept = (rows.site != "web").to_numpy()
    shown = {"value": f"{average_precision_score(np.eye(3)[truth[kept]], scores[kept]):.8f}"}
    found = search(loaded(rows, score="p_*"), shown, definitions=[STEP.but(average="macro")]).found
    assert [fit.rule for fit in found] == [rule(where="site!=web")]


def test_a_stream_is_searched_by_filters_and_whole_days(tmp_path):
    ROWS.drop(columns="labelled_at").to_csv(path := tmp_path / "orders.csv", index=False)
    rows, planted = CAUSES["a period and a filter"]
    result = search(loaded(path, engine="stream"), number(rows, 4, True))
    assert (result.found[0].rule, result.found[0].counts) == (planted, (len(rows),))
    assert "--engine memory" in result.not_tried[0]


def test_a_wide_file_lists_the_columns_that_were_skipped():
    generator = np.random.default_rng(0)
    wide = {f"feature {index}": generator.normal(size=300) for index in range(35)}
    rows = ROWS[["label", "score", "surface"]].head(300).assign(**wide)
    result = search(loaded(rows), number(rows[rows.surface == "web"], 6))
    assert result.found[0].rule == rule(where="surface=web")
    assert "'feature 34'" in result.not_tried[0] and "'feature 27'" not in result.not_tried[0]


def test_time_and_timezone_settle_doubt():
    rows = ROWS.assign(shipped_at=AT + pd.to_timedelta(ROWS.order_id % 90, "h"))
    chosen = rows[rows.shipped_at.dt.month == 2]
    assert search(loaded(rows), number(chosen)).found[0].rule.period.column == "shipped_at"
    assert not any(fit.rule.period for fit in search(loaded(rows, time="created_at"), number(chosen)).found)
    shown = number(CAUSES["in a zone"][0])
    doubted, settled = (
        search(loaded(ROWS, timezone=zone), shown).found[0] for zone in (None, "Europe/Berlin")
    )
    assert doubted.rule == settled.rule and settled.share > 10 * doubted.share


@pytest.mark.parametrize(
    "rows",
    [
        ROWS.head(3).assign(label=[1, 0, 1]),
        ROWS.head(60).assign(score=0.5, amount=np.nan, surface="web", created_at=AT[0]),
        ROWS.head(60).assign(labelled_at=pd.Timestamp("9999-12-31"), created_at=pd.NaT),
    ],
    ids=["three rows", "constant columns", "dates for never"],
)
def test_odd_files_are_searched(rows):
    result = search(loaded(rows), {"value": "0.123456789", "rows": "2"})
    assert result.found == [] and result.tried > 0


def test_a_segment_without_rows_is_not_fatal(data):
    numbers = [number(ROWS, where={"surface": name}) for name in ("web", "nowhere")]
    assert search(data, *numbers).found == []
