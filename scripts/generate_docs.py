"""Writes the docs that come from the code: the catalogue's pages and the JSON Schemas."""

# ruff: noqa: E402

import json
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from pathlib import Path

from pydantic import TypeAdapter

from whichauc.model.base import Frozen

# Before any model is defined. Reading their source for the descriptions is too slow for every command.
Frozen.model_config["use_attribute_docstrings"] = True

from whichauc.catalog.areas import NOTATION
from whichauc.catalog.listing import everything
from whichauc.model.claim import Beside
from whichauc.model.config import AuditConfig
from whichauc.model.definition import Definition
from whichauc.model.results import Result

DOCS = Path(__file__).parents[1] / "docs"
NOTICE = "<!-- Written by scripts/generate_docs.py. -->"


def table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    return "\n".join(f"| {' | '.join(row)} |" for row in (header, ["---"] * len(header), *rows))


def example(arguments: str, *lines: str) -> str:
    """A block that tests/test_examples.py runs."""
    return "\n".join(["```console", f"$ whichauc {arguments}", "...", *lines, "...", "```"])


def libraries() -> Iterator[str]:
    catalogue = everything()
    yield "# What does my library compute?"
    yield example("definitions lightgbm", "lightgbm average_precision ...", "  step average precision")
    yield (
        "That command gives a library's full signatures, with a line of code for each. Every call below was "
        "run, and the tests reproduce [what it printed](../fixtures/reference/README.md). With `--expect`, a "
        "name stands for the first call that has it and suits the data. The [definitions](definitions.md) "
        "page has the formulas."
    )
    for (library, versions), group in groupby(
        catalogue["calls"], lambda call: (call["library"], call["versions"])
    ):
        calls = list(group)
        yield f"## {library} ({versions})"
        yield calls[0]["note"] or ""
        yield table(
            ("Call", "Data", "Computes", "Weights", "No positives", "Names"),
            (
                (
                    f"`{call['call']}`",
                    ", ".join(call["data"]),
                    call["computes"],
                    "yes" if call["takes_weights"] else "no",
                    call["without_positives"],
                    ", ".join(call["names"]),
                )
                for call in calls
            ),
        )
    yield "## Documented, not run"
    yield table(
        ("Product", "What its documentation or source says"),
        ((each["title"], each["note"]) for each in catalogue["documented"]),
    )


def definitions() -> Iterator[str]:
    catalogue = everything()
    yield "# Which calculations are called PR AUC?"
    yield "Even four rows give different values, depending on how the curve's points are joined:"
    yield example(
        "values fixtures/interleaved/predictions.csv",
        "0.833333  step average precision",
        "...",
        "0.791667  the trapezoid from (0, 1)",
    )
    yield "## Formulas"
    yield NOTATION
    rows = (
        (f"`{each['name']}`", each["plain"], f"`{each['formula']}`", each["source"])
        for each in catalogue["definitions"]
    )
    yield table(("Name", "What it does", "Formula", "Source"), rows)
    yield (
        '"Interpolated" can mean the envelope or the Davis-Goadrich path, and "weighted" can mean '
        "row weights or a mean "
        "by class support, so neither word is a name here. Davis-Goadrich steps by one unit of "
        "weight, so unlike the "
        "others it changes when all weights are scaled."
    )
    yield "## Signatures"
    yield (
        "A signature states every setting in force, and works wherever a name does. A name followed "
        "by settings "
        "changes only those: `step(folds=mean)`, `keras(bins=50)`. What a name leaves open follows "
        "the data: weights "
        "count if `--weight` is given, folds are pooled, and classes with positives get a plain mean."
    )
    schema = Definition.model_json_schema()["properties"]
    choices = {
        name: [each for option in about.get("anyOf", [about]) for each in option.get("enum", [])]
        for name, about in schema.items()
    }
    yield table(
        ("Setting", "Meaning", "Choices"),
        ((f"`{name}`", about["description"], ", ".join(choices[name])) for name, about in schema.items()),
    )
    yield (
        "The same settings define a calculation of your own in `audit.toml`, which the search then tries too:"
    )
    yield '```toml\nexpect = "ours"\n\n[definitions.ours]\narea = "step"\npoints = "grid"\nbins = 21\n```'
    yield "## Slips"
    yield "A slip is a mistake in the pipeline that changes the number. An audit tries each, one at a time."
    yield table(
        ("Slip", "What happened", "Fix"),
        ((f"`{slip['kind']}`", slip["explanation"], slip["fix"]) for slip in catalogue["slips"]),
    )


def config_schema() -> dict:
    """The model's schema, widened to the short forms that the file allows."""
    schema = AuditConfig.model_json_schema()
    models, unquoted = schema["$defs"], {"type": ["string", "number", "boolean"]}
    number, data = models["Number"]["properties"], models["DataOptions"]["properties"]
    for name in ("value", *Beside.model_fields):
        number[name] = {"type": ["string", "number"], "description": number[name].get("description", name)}
    data["positive"] = unquoted
    table = {"type": "object", "additionalProperties": {"anyOf": [unquoted, {"type": "array"}]}}
    typed = {"type": "array", "items": {"anyOf": [{"type": "string"}, {"$ref": "#/$defs/Filter"}]}}
    for fields in (number, data, models["RowRule"]["properties"]):
        fields["where"] = {"anyOf": [table, typed, {"type": "string"}], "description": "Filters on the rows."}
    models["Claim"]["properties"] |= number
    models["Claim"]["not"] = {"required": ["value", "numbers"]}
    return schema


def pages() -> dict[str, str]:
    markdown = {"libraries.md": libraries(), "definitions.md": definitions()}
    schemas = {"audit": config_schema(), "result": TypeAdapter(Result).json_schema()}
    dialect = {"$schema": "https://json-schema.org/draft/2020-12/schema"}
    return {
        name: "\n\n".join([NOTICE, *filter(None, blocks)]) + "\n" for name, blocks in markdown.items()
    } | {
        f"schemas/{name}.schema.json": json.dumps(dialect | schema, indent=1) + "\n"
        for name, schema in schemas.items()
    }


if __name__ == "__main__":
    for name, content in pages().items():
        (DOCS / name).parent.mkdir(exist_ok=True)
        (DOCS / name).write_text(content, encoding="utf-8")
