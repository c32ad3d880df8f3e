"""Every output format by name. A format's module is loaded only when it is asked for."""

from html import escape
from importlib import import_module

from whichauc.errors import InputError
from whichauc.model.base import Document
from whichauc.render import export, pages
from whichauc.render.blocks import Page
from whichauc.render.pages import error

FORMATS = ("text", "json", "html", "markdown", "junit", "csv")


def render(result: Document, form: str, verbose: bool = False, width: int | None = None) -> str:
    """`verbose` adds the details to text and Markdown; `width` wraps text."""
    if form not in FORMATS:
        raise InputError(f"Unknown format '{form}'. Choose from {', '.join(FORMATS)}.")
    if form == "json":
        return result.model_dump_json() + "\n"
    return _paint(pages.of(result), form, verbose, width)


def render_error(message: str, form: str) -> str:
    """As junit, markdown or html, for a run that ended without a result."""
    return _paint(error.page(message), form)


def notebook(result: Document) -> str:
    """In a frame, so that the page and the notebook keep their own styles."""
    return (
        '<iframe title="whichauc report" sandbox="allow-scripts allow-downloads" '
        'style="width:100%;height:44rem;border:1px solid #8b94a3;resize:vertical" '
        f'srcdoc="{escape(render(result, "html"))}"></iframe>'
    )


def _paint(page: Page, form: str, verbose: bool = False, width: int | None = None) -> str:
    if form == "csv":
        return export.main_csv(page)
    options = {"text": (verbose, width), "markdown": (verbose,)}.get(form, ())
    return str(import_module(f"whichauc.render.paint.{form}").paint(page, *options))
