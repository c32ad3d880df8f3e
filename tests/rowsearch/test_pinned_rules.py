"""From the command line: a found rule is pinned, and confirmed on later rows."""

import pandas as pd
from sklearn.metrics import average_precision_score
from support import ROOT, run

ORDERS = ROOT / "fixtures" / "orders"


def test_the_example_has_two_other_selections():
    ran = run("audit", ORDERS / "audit.toml", "--json", "-")
    notebook, dashboard, monitor = ran.json["sources"]
    assert [each["verdict"] for each in ran.json["sources"]] == ["matched", "other_rows", "other_rows"]
    assert (ran.code, notebook["matches"][0]["rows"], dashboard["matches"][0]["rows"]["count"]) == (
        1,
        None,
        3362,
    )
    assert monitor["matches"][0]["rows"]["rule"]["window"]["zone"] == "America/New_York"


def test_the_last_28_days_stay_relative(tmp_path):
    orders = pd.read_csv(ORDERS / "predictions.csv")
    path, config = tmp_path / "orders.csv", tmp_path / "audit.toml"

    def export(start, before):
        orders[orders.created_at < before].to_csv(path, index=False)
        rows = orders[orders.created_at.between(start, before, "left") & (orders.surface != "partner")]
        return f"{average_precision_score(rows.fraud, rows.score):.4f}", str(len(rows))

    value, rows = export("2026-02-24", "2026-03-24")
    run("audit", path, f"dashboard={value}", f"dashboard:rows={rows}", "--save-config", config)
    later, later_rows = export("2026-03-02", "2026-03-30")
    config.write_text(config.read_text().replace(value, later).replace(f'"{rows}"', f'"{later_rows}"'))
    ran = run("audit", config, "--json", "-")
    assert (ran.code, ran.json["sources"][0]["verdict"]) == (0, "confirmed")
