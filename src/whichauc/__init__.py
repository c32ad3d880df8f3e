"""Which calculation is behind each PR AUC that your tools display?"""

from typing import TYPE_CHECKING, Any

from whichauc.errors import InputError

if TYPE_CHECKING:
    from whichauc.api import audit, compare, load_result, thresholds, values

__all__ = ["InputError", "audit", "compare", "load_result", "thresholds", "values"]


def __getattr__(name: str) -> Any:
    # Loaded on first use, so that `whichauc --help` does not wait for numpy and pyarrow.
    if name not in __all__:
        raise AttributeError(f"module 'whichauc' has no attribute '{name}'")
    from whichauc import api

    return getattr(api, name)
