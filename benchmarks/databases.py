"""An audit of a query, against pandas.read_sql and one call of scikit-learn. Starts its own PostgreSQL.

Usage: python benchmarks/databases.py
"""

import sqlite3
import sys
import tempfile
import uuid
from contextlib import closing
from pathlib import Path

import duckdb
import numpy as np
import pandas as pd
from sklearn.metrics import average_precision_score
from speed import MILLION, Job, costs, ours

sys.path.append(str(Path(__file__).parents[1] / "tests"))
import postgres_server

SCRIPT = """
import sys, warnings, pandas as pd
from sklearn.metrics import average_precision_score
query, database = sys.argv[1:]
if database.endswith(".duckdb"):
    import duckdb
    warnings.simplefilter("ignore")
    database = duckdb.connect(database, read_only=True)
elif database.endswith(".db"):
    import sqlite3
    database = sqlite3.connect(database)
rows = pd.read_sql(query, database)
print(average_precision_score(rows.label, rows.score))
"""
COLUMNS = "id UUID, made_at TIMESTAMPTZ, shop TEXT, amount NUMERIC(9, 2), label BOOLEAN, score FLOAT8"
QUERIES = {"two columns": "SELECT label, score FROM rows", "six columns": "SELECT * FROM rows"}


def transactions(rows):
    random = np.random.default_rng(5)
    label = random.random(rows) < 0.03
    seconds = np.sort(random.integers(60 * 86400, size=rows))
    return pd.DataFrame(
        {
            "id": [str(uuid.UUID(bytes=random.bytes(16))) for _ in range(rows)],
            "made_at": (pd.Timestamp("2026-03-01", tz="UTC") + pd.to_timedelta(seconds, "s")).astype(str),
            "shop": random.choice(["north", "south", "east", "west"], rows),
            "amount": random.lognormal(3, 1, rows).round(2),
            "label": label,
            "score": 1 / (1 + np.exp(-random.normal(2 * label - 3))),
        }
    )


def filled(folder, postgres, frame):
    with duckdb.connect(folder / "rows.duckdb") as connection:
        connection.execute(f"CREATE TABLE rows ({COLUMNS}); INSERT INTO rows FROM frame")
    with closing(sqlite3.connect(folder / "rows.db")) as connection:
        frame.to_sql("rows", connection, index=False)
    cells = frame.to_csv(index=False, header=False)
    postgres(f"CREATE TABLE rows ({COLUMNS}); COPY rows FROM STDIN (FORMAT csv);\n{cells}\\.\nVACUUM ANALYZE")
    url = f"postgresql+psycopg://tester@127.0.0.1:{postgres.port}/postgres"
    return {"DuckDB": folder / "rows.duckdb", "SQLite": folder / "rows.db", "PostgreSQL": url}


def a_million(databases, value):
    print("| A million rows, at 4 and at 6 decimals | " + " | ".join(QUERIES) + " |\n|---|---:|---:|")
    for name, database in databases.items():
        cells = []
        for query in QUERIES.values():
            audits = (ours("audit", query, "--database", database, f"a={value:.{n}f}") for n in (4, 6))
            theirs, *own = costs(Job(("-c", SCRIPT, query, database)), *audits)
            cells.append("; ".join(f"{each.wall / theirs.wall:.2f}" for each in own))
        print(f"| {name} | {' | '.join(cells)} |", flush=True)


def at_the_limit(postgres, url):
    postgres(
        "CREATE UNLOGGED TABLE many AS SELECT random() < score / 5 AS label, score "
        f"FROM (SELECT random() AS score FROM generate_series(1, {20 * MILLION})) AS drawn; ANALYZE many"
    )
    jobs = {
        "20 million rows are refused": ("SELECT * FROM many", 2, "totals"),
        "10 million rows, with a full search": (f"SELECT * FROM many LIMIT {10 * MILLION}", 1, "unexplained"),
    }
    for name, (query, code, says) in jobs.items():
        cost, _ = ours("audit", query, "--database", url, "a=0.28765432", exit_code=code, says=says).run()
        print(f"{name}: {cost.wall:.1f} s, {cost.megabytes:,.0f} MB", flush=True)


if __name__ == "__main__":
    rows = transactions(MILLION)
    with (
        tempfile.TemporaryDirectory() as place,
        postgres_server.started(postgres_server.installed()) as server,
    ):
        found = filled(Path(place), server, rows)
        a_million(found, average_precision_score(rows["label"], rows["score"]))
        at_the_limit(server, found["PostgreSQL"])
