"""Sizes far above real use. Past them a file is refused before any long work."""

from whichauc.errors import InputError

LIMITS = {
    "columns": 20_000,
    "classes": 5_000,
    "folds": 100_000,
    "sources": 2_000,
    "reported numbers": 20_000,
    "bytes when decompressed": 2 << 30,
    "bytes of settings or reported numbers": 20 << 20,
}


def check_limit(what: str, found: int, file: str) -> None:
    if found > LIMITS[what]:
        raise InputError(f"{file} has more than {LIMITS[what]:,} {what}, which is the limit.")
