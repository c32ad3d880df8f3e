"""A result as one HTML file that needs neither a network nor JavaScript."""

import base64
import hashlib
import re
from functools import lru_cache
from html import escape
from importlib.resources import files

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from whichauc.model.results import AnyResult
from whichauc.render import charts, contest, cutoff, export, phrases, review, sources, tables
from whichauc.render.html import content, drawing, names, slider
from whichauc.render.summary import summarise


def render(result: AnyResult) -> str:
    script, shortened = _asset("report.js"), names.abbreviations(result)
    return (
        _environment(shortened)
        .get_template("page.html")
        .render(
            result=result,
            summary=summarise(result),
            charts=charts.of(result),
            grids=export.all_tables(result),
            comparison=charts.comparison_of(result),
            point=charts.point_of(result),
            example=charts.example_of(result),
            slider=slider.of(result),
            shortened=[(name, text) for name, text in shortened if text != name],
            style=Markup(_asset("report.css") + _asset("charts.css") + _asset("print.css")),
            script=Markup(script),
            script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        )
    )


def notebook(result: AnyResult) -> str:
    """In a frame, so that the page and the notebook keep their own styles."""
    return (
        f'<iframe title="whichauc report" sandbox="allow-scripts allow-downloads" '
        f'style="width:100%;height:44rem;border:1px solid #d5d9e0;resize:vertical" '
        f'srcdoc="{escape(render(result))}"></iframe>'
    )


def _asset(name: str) -> str:
    return (files(__name__) / "assets" / name).read_text(encoding="utf-8")


def _in_full(text: str) -> Markup:
    return Markup.escape(phrases.printable(text))


@lru_cache(maxsize=4)
def _environment(abbreviations: tuple[tuple[str, str], ...]) -> Environment:
    short = dict(abbreviations)
    long_name = re.compile("|".join(map(re.escape, short)))

    def finalize(shown: object) -> object:
        """Runs on everything that a template writes, before it is escaped."""
        if not isinstance(shown, str) or isinstance(shown, Markup):
            return shown
        return phrases.printable(long_name.sub(lambda found: short[found[0]], shown) if short else shown)

    environment = Environment(
        loader=PackageLoader(__name__),
        autoescape=True,
        finalize=finalize,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters["in_full"] = _in_full
    environment.globals.update(
        content=content,
        contest=contest,
        cutoff=cutoff,
        drawing=drawing,
        phrases=phrases,
        review=review,
        sources=sources,
        tables=tables,
    )
    return environment
