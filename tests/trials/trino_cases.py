"""The table and the queries that were run on a real Trino."""

from pathlib import Path

import numpy as np
import pandas as pd

import whichauc
from whichauc.catalog import trial_rows

RECORDED = Path(__file__).parents[2] / "fixtures" / "reference" / "trino.json"
SAVED = Path(__file__).parent / "queries"
ROWS = trial_rows.opening()
FRAME = pd.DataFrame({"label": ROWS.labels.astype(int), "score": ROWS.scores, "place": np.arange(len(ROWS))})
_VALUES = ", ".join(f"({row.label}, {row.score!r}e0, {row.place})" for row in FRAME.itertuples())
TABLE = f"""CREATE TABLE preds AS SELECT label, score, label = 1 AS flag, place % 3 = 0 AS vip,
  12 + place % 2 AS shop, CAST(12 + place % 2 AS VARCHAR) AS store, 12e0 + place % 2 AS size,
  IF(place % 5 = 0, nan(), score) AS gappy, CAST(IF(place % 5 = 0, nan(), score) AS REAL) AS gappy_real,
  TIMESTAMP '2026-03-01 10:00:00' + place * INTERVAL '6' HOUR AS created_at,
  CAST(TIMESTAMP '2026-03-01 10:00:00' + place * INTERVAL '6' HOUR AS DATE) AS day,
  CAST(CAST(TIMESTAMP '2026-03-01 10:00:00' + place * INTERVAL '6' HOUR AS DATE) AS VARCHAR) AS ds,
  TIMESTAMP '2026-03-01 10:00:00 UTC' + place * INTERVAL '6' HOUR AS zoned
FROM (VALUES {_VALUES}) t(label, score, place)"""


def _by_range(hit="label", precision="tp / n"):
    return f"""WITH known AS (SELECT label, score, {hit} AS hit FROM preds),
    r AS (SELECT label, SUM(hit) OVER w AS tp, COUNT(*) OVER w AS n
      FROM known WINDOW w AS (ORDER BY score DESC))
    SELECT AVG({precision}) AS ap FROM r WHERE label = 1"""


DECIMAL = {
    "a mean of 1.0": (SAVED / "trino-decimal.sql").read_text(),
    "1.0 times": _by_range(precision="1.0 * tp / n"),
    "1.0 through a sum": _by_range(precision="tp / n").replace("SUM(hit)", "SUM(hit * 1.0)"),
    "1.0 in an earlier step": _by_range("CASE WHEN label = 1 THEN 1.0 ELSE 0.0 END"),
    "a cast to a decimal": _by_range(precision="CAST(tp AS DECIMAL(10, 2)) / n"),
}
TRANSLATED = {
    "TRY": (SAVED / "trino-try.sql").read_text(),
    "integers": _by_range(),
    "1e0 times": _by_range(precision="1e0 * tp / n"),
    "a mean of 1e0": DECIMAL["a mean of 1.0"].replace("1.0", "1e0"),
    "a cast to a double": _by_range(precision="CAST(tp AS DOUBLE) / n"),
    "1.0 times a double": _by_range(precision="1.0 * CAST(tp AS DOUBLE) / n"),
}
QUERIES = DECIMAL | TRANSLATED
# The options of `sql`, and the rows that they mean. Row 15 is the first of 5 March.
PRINTED = {
    "a boolean": ({"where": "vip=true"}, "place % 3 == 0"),
    "not a boolean": ({"where": "vip!=true"}, "place % 3 != 0"),
    "a number as text": ({"where": "store=12"}, "place % 2 == 0"),
    "an integer": ({"where": "shop=12"}, "place % 2 == 0"),
    "a double": ({"where": "size in 12,14"}, "place % 2 == 0"),
    "a timestamp": ({"where": "created_at>=2026-03-05"}, "place >= 15"),
    "a date": ({"where": "day>=2026-03-05"}, "place >= 15"),
    "a date as text": ({"where": "ds<2026-03-05"}, "place < 15"),
    "an offset": ({"where": "zoned>=2026-03-05T05:00+01:00"}, "place >= 15"),
    "positive true": ({"positive": "true"}, "place >= 0"),
    "positive 1 on a boolean": ({"label": "flag", "positive": "1"}, "place >= 0"),
    "a score of NaN": ({"score": "gappy"}, "place % 5 != 0"),
    "a REAL score of NaN": ({"score": "gappy_real"}, "place % 5 != 0"),
    "a boolean label": ({"label": "flag"}, "place >= 0"),
}


def printed_queries():
    queries = {
        name: whichauc.sql(dialect="trino", table="preds", **each[0]) for name, each in PRINTED.items()
    }
    replaced = whichauc.identify(query=TRANSLATED["TRY"], dialect="trino", max_rows=500)
    return queries | {"a replacement": replaced.right_query}
