"""One module for each command, whose `page(result)` words that command's result as blocks."""

from importlib import import_module
from typing import Any

from whichauc.model.base import Document
from whichauc.render.blocks import Page


def of(result: Document) -> Page:
    document: Any = result
    page: Page = import_module(f"{__name__}.{document.command}").page(result)
    return page
