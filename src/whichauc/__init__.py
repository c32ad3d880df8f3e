"""Which calculation is behind each PR AUC that your tools display?"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from whichauc.errors import InputError

if TYPE_CHECKING:
    from whichauc.api.calls import audit, compare, diff, identify, thresholds, values
    from whichauc.api.recompute import recompute
    from whichauc.api.results import load_result
    from whichauc.cli.main import sql

__all__ = [
    "InputError",
    "audit",
    "compare",
    "diff",
    "identify",
    "load_result",
    "recompute",
    "sql",
    "thresholds",
    "values",
]

_HOMES = {"load_result": "api.results", "recompute": "api.recompute", "sql": "commands.sql"}


def __getattr__(name: str) -> Any:
    # Loaded on first use, so that `whichauc --help` does not wait for numpy and pyarrow.
    if name not in __all__:
        raise AttributeError(f"module 'whichauc' has no attribute '{name}'")
    return getattr(import_module(f"whichauc.{_HOMES.get(name, 'api.calls')}"), name)
