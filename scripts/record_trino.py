"""Records what a real Trino answers, for tests/trials/test_trino.py.

Start a Trino with the memory connector on 127.0.0.1, then: python scripts/record_trino.py PORT
"""

import json
import sys
import urllib.request
from pathlib import Path

ROOT = Path(__file__).parents[1]
sys.path.insert(0, str(ROOT / "tests" / "trials"))

from trino_cases import QUERIES, RECORDED, TABLE, printed_queries  # noqa: E402

HEADERS = {"X-Trino-User": "whichauc", "X-Trino-Catalog": "memory", "X-Trino-Schema": "default"}


def answer(port: int, query: str) -> list[list[object]]:
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    address, body, rows = f"http://127.0.0.1:{port}/v1/statement", query.strip().rstrip(";").encode(), []
    while address:
        with opener.open(urllib.request.Request(address, body, HEADERS)) as reply:
            page = json.load(reply)
        if "error" in page:
            raise SystemExit(f"{page['error']['message']}\n{query}")
        address, body, rows = page.get("nextUri"), None, rows + page.get("data", [])
    return rows


def main(port: int) -> None:
    for statement in ("DROP TABLE IF EXISTS preds", TABLE):
        answer(port, statement)
    queries = {**QUERIES, **printed_queries()}
    values = {
        name: {"query": query, "value": float(answer(port, query)[0][0])} for name, query in queries.items()
    }
    recorded = {"version": answer(port, "SELECT version()")[0][0], "answers": values}
    RECORDED.write_text(json.dumps(recorded, indent=1) + "\n", encoding="utf-8")


if __name__ == "__main__":
    main(int(sys.argv[1]))
