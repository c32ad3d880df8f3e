"""Queries as people write them for Postgres, on preds(id, y, score, w, region), each with what it is."""

KNOWN = "SELECT * FROM preds WHERE y IS NOT NULL AND score IS NOT NULL"
DOWN = "ORDER BY score DESC"


def by_row(hits, rows, source=KNOWN, precision="hits::float / flagged", keep="y = 1"):
    return f"""WITH known AS ({source}),
    ranked AS (SELECT y, {hits} AS hits, {rows} AS flagged FROM known)
    SELECT AVG({precision}) AS ap FROM ranked WHERE {keep}"""


def by_range(source=KNOWN, **changes):
    return by_row(f"SUM(y) OVER ({DOWN})", f"COUNT(*) OVER ({DOWN})", source, **changes)


def by_level(level="score", area="SUM(pos * tp / flagged) / SUM(pos)", source=KNOWN):
    return f"""WITH known AS ({source}), leveled AS (SELECT y, {level} AS level FROM known),
    totals AS (SELECT level, SUM(y) AS pos, COUNT(*) AS n FROM leveled GROUP BY level),
    running AS (
      SELECT level, pos, SUM(pos) OVER w AS tp, SUM(n) OVER w AS flagged, SUM(pos) OVER () AS total
      FROM totals WINDOW w AS (ORDER BY level DESC)),
    curve AS (
      SELECT pos, tp, flagged, tp / total AS r, tp / flagged AS p,
             LAG(tp / total) OVER (ORDER BY level DESC) AS r0,
             LAG(tp / flagged) OVER (ORDER BY level DESC) AS p0
      FROM running)
    SELECT {area} AS pr_auc FROM curve;"""


ROWS = f"SUM(y) OVER ({DOWN} ROWS UNBOUNDED PRECEDING)"
NUMBER = f"ROW_NUMBER() OVER ({DOWN})"
BY_ID = f"SUM(y) OVER ({DOWN}, id)", f"ROW_NUMBER() OVER ({DOWN}, id)"

RIGHT = {
    "range frames": by_range(),
    "sums of bigints, which divide exactly": by_level(),
    "bare numeric": by_range(precision="hits::numeric / flagged"),
    "rounded percentage": by_level(area="ROUND(100 * SUM((r - COALESCE(r0, 0)) * p), 2)"),
    "self join": """SELECT AVG(p) FROM (
        SELECT a.id, AVG(b.y) AS p FROM preds a JOIN preds b ON b.score >= a.score
        WHERE a.y = 1 GROUP BY a.id) t""",
    "weighted": f"""SELECT SUM(w * y * tp / NULLIF(n, 0)) / SUM(w * y) FROM (
        SELECT y, w, SUM(w * y) OVER ({DOWN}) AS tp, SUM(w) OVER ({DOWN}) AS n FROM ({KNOWN}) k) t""",
    "segments": f"""SELECT region, COUNT(*) AS positives, AVG(p) AS average_precision FROM (
        SELECT region, y, AVG(y) OVER (PARTITION BY region {DOWN}) AS p FROM ({KNOWN}) k) t
        WHERE y = 1 GROUP BY region ORDER BY region""",
}

# The start of the definition's signature, with the kind of slip and part of its phrase.
FAULTY = {
    "ROW_NUMBER": (by_row(ROWS, NUMBER), "step(points=rows,ties=any", None, ""),
    "ROW_NUMBER with an id": (by_row(*BY_ID), "step(points=rows,ties=file-order", None, ""),
    "RANK": (by_row(f"SUM(y) OVER ({DOWN})", f"RANK() OVER ({DOWN})"), "step", "rank", "by RANK"),
    "DENSE_RANK": (by_row(ROWS, f"DENSE_RANK() OVER ({DOWN})"), "step", "rank", "by DENSE_RANK"),
    "RANGE sum over a row count": (
        by_row(f"SUM(y) OVER ({DOWN})", NUMBER),
        "step",
        "mixed-frames",
        "RANGE sum",
    ),
    "NTILE": (by_level(f"-NTILE(100) OVER ({DOWN})"), "step", "ntile", " 100 "),
    "NTILE upwards, trapezoids": (
        by_level("NTILE(20) OVER (ORDER BY score)", "SUM((r - r0) * (p + p0) / 2)"),
        "trapezoid(start=none",
        "ntile",
        " 20 ",
    ),
    "integer division": (by_range(precision="hits / flagged"), "step", "integer-division", ""),
    "integer division by row": (
        by_row(ROWS, NUMBER, precision="hits / flagged"),
        "step",
        "integer-division",
        "",
    ),
    "top-k": (by_range(f"{KNOWN} {DOWN} LIMIT 1000"), "step(points=scores", "top-k", " 1,000 "),
    "top-k by row": (
        by_row(ROWS, NUMBER, keep="y = 1 AND flagged <= 75"),
        "step(points=rows",
        "top-k",
        " 75 ",
    ),
    "row cap": (by_range(f"{KNOWN} ORDER BY id LIMIT 100000"), "step", "row-cap", "first 100,000 "),
    "NULL labels": (by_range("SELECT * FROM preds"), "step", "null-labels", ""),
    "rounded scores": (by_level("ROUND(score::numeric, 2)"), "step", "rounded-scores", "2 decimals"),
    "floored scores": (by_level("FLOOR(score * 40)"), "step", "threshold-grid", " 40 "),
    "LAG without a start": (by_level(area="SUM((r - r0) * p)"), "step", "first-point", ""),
    "trapezoids": (by_level(area="SUM((r - r0) * (p + p0) / 2)"), "trapezoid(start=none", None, ""),
    "mean of precisions": (by_level(area="AVG(p)"), "step", "mean-precision", ""),
    "ascending order": (by_level("-score"), "step", "reversed-scores", ""),
    "score filter": (by_range(f"{KNOWN} AND score > 0.1"), "step", "score-filter", "above 0.1"),
}
