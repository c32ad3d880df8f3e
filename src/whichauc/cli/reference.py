"""The commands that need no predictions."""

import json
from collections.abc import Iterator
from typing import Any

from whichauc.catalog import listing
from whichauc.catalog.areas import NOTATION
from whichauc.catalog.probe import probe_csv
from whichauc.cli import files
from whichauc.render.blocks import Grid
from whichauc.render.paint import text


def probe(out: str, parts: bool) -> None:
    content = probe_csv(parts)
    files.check([out], [])
    files.refuse_to_replace(out, content)
    files.write({out: content})
    if out != files.STDOUT:
        what, numbers = ("each part", ("FIRST", "SECOND", "THIRD")) if parts else ("it", ("NUMBER",))
        command = " ".join(["whichauc audit", out, *(f"dashboard={number}" for number in numbers)])
        files.remark(
            f"Wrote {out}. Have your dashboard score {what}, then run: {command} (three decimals or more)"
        )


def definitions(name: str | None, json_path: str | None) -> None:
    found = listing.about(name) if name else listing.everything()
    if json_path:
        files.check([json_path], [])
        files.write({json_path: json.dumps({"format": 1, **found}, indent=1) + "\n"})
    if json_path != files.STDOUT:
        files.show(text.as_page(_explain(found) if name else _overview(found), files.terminal_width()))


def _overview(found: dict[str, Any]) -> Iterator[str]:
    rows = [[each["name"], each["plain"]] for each in found["definitions"]]
    yield from text.table(Grid(("definition", "what it does"), rows))
    rows, named = [], set[str]()
    for call in found["calls"]:  # a name stands for the first call that has it
        if names := [name for name in call["names"] if name not in named]:
            rows.append([", ".join(names), call["computes"]])
            named.update(names)
    yield from ("", *text.table(Grid(("library", "what it computes"), sorted(rows))))
    yield from ("", f"Documented, not run: {', '.join(each['title'] for each in found['documented'])}.")
    yield from ("", f"Slips: {', '.join(slip['kind'] for slip in found['slips'])}.")
    yield from (
        "",
        "'whichauc definitions NAME' explains one. Definitions and libraries also work with --expect.",
    )


def _explain(found: dict[str, Any]) -> Iterator[str]:
    for each in found["definitions"]:
        yield from (f"{each['name']}: {each['title']}", f"  {each['plain']}", f"  Formula: {each['formula']}")
        yield from (f"  Source: {each['source']}", text.Unbroken(f"  Signature: {each['definition']}"), "")
    if found["definitions"]:
        yield from (NOTATION, "")
    for call in found["calls"]:
        yield from (
            f"{call['library']} {call['call']} ({call['versions']}; {', '.join(call['data'])})",
            f"  {call['computes']}",
        )
        yield from map(text.Unbroken, (f"  {call['definition']}", f"  {call['language']}: {call['code']}"))
    yield from (
        "",
        *([listing.VARIABLES] if found["calls"] else []),
        *dict.fromkeys(f"{call['library']}: {call['note']}" for call in found["calls"] if call["note"]),
    )
    for each in found["documented"]:
        yield f"{each['title']} (documented, not run): {each['note']}"
    for slip in found["slips"]:
        yield from (f"{slip['kind']}: {slip['explanation']}", f"  Fix: {slip['fix']}")
