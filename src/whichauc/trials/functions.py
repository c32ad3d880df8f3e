"""Calls a Python function in the way that it wants to be called."""

import ast
import contextlib
import importlib.util
import inspect
import io
import json
import shlex
import signal
import sys
import threading
import warnings
from collections.abc import Callable, Iterator
from itertools import product
from typing import Any, get_args

import numpy as np

from whichauc.catalog.trial_rows import Rows, opening
from whichauc.errors import InputError
from whichauc.trials.runner import (
    Names,
    Outcome,
    Role,
    Runner,
    as_outcome,
    brief,
    name_ranks,
    raised,
    timed_out,
)

Parameter = inspect.Parameter
Slots = dict[Role, Parameter]
_UNNAMED = [Parameter(name, Parameter.POSITIONAL_ONLY) for name in ("first", "second")]
_EXAMPLE = "f(np.c_[1 - scores, scores], labels)"


def _tensor(values: Any) -> Any:
    return sys.modules["torch"].from_numpy(values.copy())


def _series(values: Any) -> Any:
    import pandas as pd

    return pd.Series(values, copy=True)


_HOLDERS: dict[str, Callable[[Any], Any]] = {
    "arrays": np.array,
    "lists": lambda values: values.tolist(),
    "tensors": _tensor,
    "pandas Series": _series,
}


class _Late(BaseException):
    """Not an Exception, so that the code's own handlers let it through."""


class _Sink(io.TextIOBase):
    used = False

    def write(self, text: str) -> int:
        self.used = self.used or bool(text)
        return len(text)


def function_runner(function: Callable[..., Any], names: Names, call: str | None) -> Runner:
    return Function(function, names) if call is None else Call(function, call)


class Call(Runner):
    """In the way that the user wrote down."""

    def __init__(self, function: Callable[..., Any], call: str) -> None:
        try:
            tree = ast.parse(call.strip(), mode="eval")
        except (SyntaxError, ValueError) as error:
            raise InputError(f"--call is no Python expression: {brief(error)}. {_advice(_EXAMPLE)}") from None
        used = {node.id for node in ast.walk(tree) if isinstance(node, ast.Name)}
        if not used >= {"f", "labels", "scores"}:
            raise InputError(f"--call has to use f, labels and scores. {_advice(_EXAMPLE)}")
        self._code = compile(tree, "--call", "eval")
        self._names = _globals(function) | {"f": function, "np": np}
        if "pd" in used:
            self._names["pd"] = importlib.import_module("pandas")
        self.takes_weights, self.setup = "weights" in used, [f"Called as {call.strip()}."]
        self.call_example = _EXAMPLE if call.strip() != _EXAMPLE else f"{_EXAMPLE}[0]"

    def run(self, rows: Rows, seconds: float | None) -> Outcome:
        arrays = {f"{role}s": np.array(values) for role, values in _values(rows).items()}
        return _guarded(lambda: eval(self._code, self._names | arrays), seconds)


class Function(Runner):
    def __init__(self, function: Callable[..., Any], names: Names) -> None:
        self._function = function
        self._parameters = _parameters(function)
        self._columns: dict[Role, str] = {}
        if _takes_a_frame(self._parameters):
            self._columns = _frame_columns(function, names)
            self._orders: list[Slots] = [{}]
        else:
            self._orders = _orders(self._parameters, names)
        self.takes_weights = "weight" in (self._columns or self._orders[0])
        self._way: tuple[Slots, str] | None = None
        self.call_example = _example(self._parameters)

    def run(self, rows: Rows, seconds: float | None) -> Outcome:
        if self._way is None and (failure := self._choose_way(seconds)):
            return failure
        assert self._way
        return self._call(rows, *self._way, seconds)

    def _choose_way(self, seconds: float | None) -> Outcome | None:
        """The first kind of sequence that works. Where the names leave the order open, the likelier one."""
        holders = [name for name in _HOLDERS if name != "tensors" or "torch" in sys.modules]
        tried: list[tuple[Outcome, Slots, str]] = []
        for slots, holder in product(self._orders, ["arrays"] if self._columns else holders):
            if not any(outcome.value is not None and each is slots for outcome, each, _ in tried):
                tried.append((self._call(opening(), slots, holder, seconds), slots, holder))
                if tried[-1][0].hung:
                    return tried[-1][0]
        _, slots, holder = min(tried, key=lambda way: _oddness(way[0]))
        self._way = slots, holder
        given = [f"the {role}s as '{each.name}'" for role, each in slots.items()]
        self.setup = [f"Called with {holder}: {', '.join(given)}."]
        if self._columns:
            self.setup = [f"Called with a DataFrame of the columns {', '.join(self._columns.values())}."]
        return None

    def _call(self, rows: Rows, slots: Slots, holder: str, seconds: float | None) -> Outcome:
        values = _values(rows)
        if self._columns:
            import pandas as pd

            frame = pd.DataFrame({name: values[role] for role, name in self._columns.items()})
            given = {self._parameters[0].name: frame}
        else:
            given = {
                each.name: _HOLDERS[holder](values[role])
                for role, each in slots.items()
                if role != "weight" or rows.weights is not None or each.default is each.empty
            }
        # By position as far as possible, since a decorator may not pass names on.
        ordered = []
        for each in self._parameters:
            if each.kind is each.KEYWORD_ONLY or each.name not in given:
                break
            ordered.append(given.pop(each.name))

        def call() -> Any:
            returned = self._function(*ordered, **given)
            if slots and isinstance(returned, tuple | list | dict) and returned:
                roles = {each.name: f"{role}s" for role, each in slots.items() if role != "weight"}
                arguments = ", ".join(roles[each.name] for each in self._parameters if each.name in roles)
                part = next(iter(returned)) if isinstance(returned, dict) else 0
                self.call_example = f"f({arguments})[{json.dumps(part, default=str)}]"
            return returned

        return _guarded(call, seconds)


def _values(rows: Rows) -> dict[Role, Any]:
    labels = rows.labels if np.isnan(rows.labels).any() else rows.labels.astype(np.int64)
    weights = np.ones(len(rows)) if rows.weights is None else rows.weights
    return {"label": labels, "score": rows.scores, "weight": weights}


def _guarded(call: Callable[[], Any], seconds: float | None) -> Outcome:
    with _quiet() as sink:
        try:
            with _deadline(seconds):
                outcome = as_outcome(call())
        except _Late:
            outcome = timed_out(seconds)
        except (Exception, SystemExit) as error:
            outcome = raised(error)
    return outcome._replace(noisy=sink.used)


def _example(parameters: list[Parameter]) -> str:
    """One with as many arguments as the function needs."""
    frame = 'pd.DataFrame({"label": labels, "score": scores})'
    needed = sum(each.default is each.empty for each in parameters)
    return {1: "f(list(zip(scores, labels)))", 3: f'f({frame}, "label", "score")'}.get(needed, _EXAMPLE)


def _advice(example: str) -> str:
    return f"It sees f, labels, scores, weights, np and pd, as in --call {shlex.quote(example)}"


def _oddness(outcome: Outcome) -> int:
    """Every usual area of the opening rows lies between 0.65 and 0.9."""
    if outcome.value is None:
        return 3 if (outcome.problem or "").startswith("raises") else 2
    return int(not any(0.65 < outcome.value / scale < 0.9 for scale in (1, 100)))


def _parameters(function: Callable[..., Any]) -> list[Parameter]:
    try:
        # A torch module hides its arguments behind __call__.
        every = inspect.signature(getattr(function, "update", function)).parameters.values()
    except (TypeError, ValueError):  # compiled code need not have a signature
        return _UNNAMED
    named = [each for each in every if each.kind not in (each.VAR_POSITIONAL, each.VAR_KEYWORD)]
    return _UNNAMED if not named and any(each.kind is each.VAR_POSITIONAL for each in every) else named


def _takes_a_frame(parameters: list[Parameter]) -> bool:
    return bool(parameters) and all(isinstance(each.default, str | int | float) for each in parameters[1:])


def _frame_columns(function: Callable[..., Any], names: Names) -> dict[Role, str]:
    """By the names that the function's code mentions."""
    code = getattr(inspect.unwrap(function), "__code__", None)
    mentioned = [*(each.default for each in _parameters(function))]
    attributes = [name for name in code.co_names if name not in _globals(function)] if code else []
    mentioned += [*code.co_consts, *attributes] if code else []
    texts = [each for each in mentioned if isinstance(each, str) and each.isidentifier()]
    columns: dict[Role, str] = {"label": "label", "score": "score"}
    for role in get_args(Role):
        ranks = {text: name_ranks(text)[role] for text in texts}
        if max(ranks.values(), default=0):
            columns[role] = max(ranks, key=ranks.__getitem__)
    return columns | {role: name for role, name in names.given.items() if names.binding or name in texts}


def _globals(function: Callable[..., Any]) -> dict[str, Any]:
    return dict(getattr(inspect.unwrap(function), "__globals__", {}))


def _orders(parameters: list[Parameter], names: Names) -> list[Slots]:
    """Which parameter gets what: one answer, or two where the names do not tell labels from scores."""
    by_name = {each.name: each for each in parameters}
    slots = {role: by_name[name] for role, name in names.given.items() if name in by_name}
    free = [each for each in parameters if each not in slots.values()]
    weights = [each for each in free if name_ranks(each.name)["weight"] and _takes_rows(each)]
    if weights:
        slots.setdefault("weight", weights[0])
    open_roles: list[Role] = [role for role in ("label", "score") if role not in slots]
    free = [each for each in free if each not in slots.values()]
    free.sort(key=lambda each: (each.default is not each.empty, not any(name_ranks(each.name).values())))
    wanted, rest = (
        free[: len(open_roles)],
        [each.name for each in free[len(open_roles) :] if each.default is each.empty],
    )
    if rest or len(wanted) < len(open_roles):
        problem = f"also needs {', '.join(rest)}" if rest else "does not take labels and scores"
        raise InputError(
            f"The function {problem}. Say how to call it with --call. {_advice(_example(parameters))}"
        )
    wanted.sort(key=parameters.index)
    orders: list[Slots] = [
        dict(zip(open_roles, each, strict=True)) | slots for each in (wanted, wanted[::-1])
    ]
    usual, swapped = (sum(name_ranks(each.name)[role] for role, each in order.items()) for order in orders)
    return orders if usual == swapped and len(wanted) == 2 else [orders[swapped > usual]]


def _takes_rows(parameter: Parameter) -> bool:
    """Unlike a switch or a class's weight, such as `pos_weight=1.0`."""
    is_for_classes = parameter.name.startswith(("class", "pos", "label"))
    return not is_for_classes and (parameter.default is None or parameter.default is parameter.empty)


@contextlib.contextmanager
def _quiet() -> Iterator[_Sink]:
    sink: Any = _Sink()
    with contextlib.redirect_stdout(sink), contextlib.redirect_stderr(sink), warnings.catch_warnings():
        warnings.simplefilter("ignore")
        yield sink


@contextlib.contextmanager
def _deadline(seconds: float | None) -> Iterator[None]:
    """Only a signal interrupts code in this process, and only the main thread gets one."""
    if not seconds or not hasattr(signal, "SIGALRM") or threading.current_thread() != threading.main_thread():
        yield
        return

    def interrupt(*_: object) -> None:
        raise _Late

    handler = signal.signal(signal.SIGALRM, interrupt)
    timer = signal.setitimer(signal.ITIMER_REAL, seconds, 0.1)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, handler)
        signal.setitimer(signal.ITIMER_REAL, *timer)
