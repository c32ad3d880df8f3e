"""Finds the function that a user names, in a file or a module."""

import importlib.util
import sys
from functools import reduce
from pathlib import Path
from typing import Any

from whichauc.errors import InputError
from whichauc.text import suggestion
from whichauc.trials.functions import function_runner
from whichauc.trials.runner import Names, Runner, raised


def loaded(place: str, name: str, names: Names, call: str | None) -> Runner:
    """Imports a file or a module. This runs its code, so it belongs in a child process."""
    is_file = place.lower().endswith(".py")
    sys.path.append(str(Path.cwd()))
    sys.argv = [place]
    try:
        module = _from_file(Path(place).resolve()) if is_file else importlib.import_module(place)
    except (Exception, SystemExit) as error:
        raise InputError(f"Importing {place} {raised(error).problem}.") from None
    try:
        function = reduce(getattr, name.split("."), module)
    except AttributeError:
        own = [key for key, value in vars(module).items() if callable(value)]
        raise InputError(f"{place} has no function '{name}'.{suggestion(name, own)}") from None
    if not callable(function):
        raise InputError(f"'{name}' in {place} is not a function.")
    return function_runner(function, names, call)


def _from_file(path: Path) -> Any:
    """Within its package if it has one, so that relative imports work."""
    root = next(folder for folder in path.parents if not (folder / "__init__.py").exists())
    sys.path[:0] = dict.fromkeys([str(root), str(path.parent)])
    name = ".".join(path.relative_to(root).with_suffix("").parts)
    spec = importlib.util.spec_from_file_location(name, path)
    assert spec and spec.loader
    module = importlib.util.module_from_spec(spec)
    sys.modules.setdefault(name, module)
    spec.loader.exec_module(module)
    return module
