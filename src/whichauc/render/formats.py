"""Every output format by name. A format's module is loaded only when it is asked for."""

from importlib import import_module

from whichauc.errors import InputError
from whichauc.model.results import AnyResult
from whichauc.render import spreadsheet, tables

FORMATS = ("text", "json", "html", "markdown", "junit", "csv")


def render(result: AnyResult, form: str) -> str:
    if form not in FORMATS:
        raise InputError(f"Unknown format '{form}'. Choose from {', '.join(FORMATS)}.")
    if form == "json":
        return result.model_dump_json() + "\n"
    if form == "csv":
        return spreadsheet.render(tables.main_table(result))
    return str(import_module(f"whichauc.render.{form}").render(result))
