"""Which calculation is behind each PR AUC that your tools display?"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from whichauc.errors import InputError

if TYPE_CHECKING:
    from whichauc.api.calls import audit, compare, thresholds, values
    from whichauc.api.diff import diff
    from whichauc.api.identify import identify
    from whichauc.api.recompute import recompute
    from whichauc.api.results import load_result
    from whichauc.api.sql import sql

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

_HOMES = {
    "load_result": "results",
    "diff": "diff",
    "identify": "identify",
    "sql": "sql",
    "recompute": "recompute",
}


def __getattr__(name: str) -> Any:
    # Loaded on first use, so that `whichauc --help` does not wait for numpy and pyarrow.
    if name not in __all__:
        raise AttributeError(f"module 'whichauc' has no attribute '{name}'")
    return getattr(import_module(f"whichauc.api.{_HOMES.get(name, 'calls')}"), name)
