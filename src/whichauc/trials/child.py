"""Keeps a runner in a process of its own, so that a hang or a crash costs one trial."""

import contextlib
import os
import pickle
import signal
import subprocess
import sys
import threading
from collections.abc import Callable
from queue import Empty, SimpleQueue
from typing import IO, Any

from whichauc.catalog.trial_rows import Rows
from whichauc.errors import InputError
from whichauc.trials.runner import Outcome, Runner, timed_out

# Loading a large library may take longer than a trial.
_LOADING_SECONDS = 40
_ENDED = object()
_FACTS = ("setup", "doubts", "takes_weights", "call_example", "groups")


def stop(process: "subprocess.Popen[bytes]") -> None:
    """Ends a process that has its own session, and whatever it started."""
    with contextlib.suppress(ProcessLookupError, PermissionError):
        if sys.platform == "win32":
            process.kill()
        else:
            os.killpg(process.pid, signal.SIGKILL)
    process.wait()


class Child(Runner):
    def __init__(self, build: Callable[[], Runner]) -> None:
        self._build = build
        self._process: subprocess.Popen[bytes] | None = None

    def _start(self, seconds: float) -> Outcome | None:
        # -P: the current folder shadows no module. -B: nothing is written beside the user's code.
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-B", "-c", f"from {__name__} import serve; serve()"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env={**os.environ, "PYTHONPATH": os.pathsep.join(filter(None, sys.path))},
            start_new_session=True,
        )
        assert self._process.stdout
        self._replies = _messages(self._process.stdout)
        reply = self._ask(self._build, seconds)
        if isinstance(reply, InputError):
            raise reply
        self._learn(reply[1])
        return reply[0] if self._process is None else None

    def _learn(self, facts: dict[str, Any]) -> None:
        vars(self).update(facts, paths={*self.paths, *facts.get("paths", ())})

    def run(self, rows: Rows, seconds: float | None) -> Outcome:
        if self._process is None and (failure := self._start(max(seconds or 0, _LOADING_SECONDS))):
            return failure._replace(problem=f"{failure.problem} while it is loaded")
        reply = self._ask(rows.plain(), seconds)
        if isinstance(reply, InputError):
            raise reply
        outcome, facts = reply
        self._learn(facts)
        return Outcome(*outcome)

    def _ask(self, message: object, seconds: float | None) -> Any:
        process = self._process
        assert process and process.stdin
        with contextlib.suppress(BrokenPipeError):
            _send(process.stdin, message)
        try:
            if (reply := self._replies.get(timeout=seconds)) is not _ENDED:
                return reply
        except Empty:
            self.close()
            return timed_out(seconds), {}
        self.close()
        return Outcome(problem=f"ends its process, with code {process.returncode}"), {}

    def close(self) -> None:
        if self._process and self._process.stdin:
            stop(self._process)
            with contextlib.suppress(BrokenPipeError):
                self._process.stdin.close()
        self._process = None


def _send(pipe: IO[bytes], message: object) -> None:
    pickle.dump(message, pipe, pickle.HIGHEST_PROTOCOL)
    pipe.flush()


def _messages(pipe: IO[bytes], at_end: Callable[[], None] = lambda: None) -> SimpleQueue[Any]:
    """A queue can be waited on with a time limit; on Windows a pipe cannot."""
    queue = SimpleQueue[Any]()

    def read() -> None:
        try:
            with pipe, contextlib.suppress(EOFError, pickle.UnpicklingError):
                while True:
                    queue.put(pickle.load(pipe))
        finally:
            queue.put(_ENDED)
            at_end()

    threading.Thread(target=read, daemon=True).start()
    return queue


def serve() -> None:
    """The child's side. It ends with its parent, even in the middle of a trial."""
    asked, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    nowhere = os.open(os.devnull, os.O_RDWR)
    for stream in (0, 1):  # the code may read and print what it likes
        os.dup2(nowhere, stream)
    requests = _messages(asked, lambda: os._exit(0))
    opened, told = set[str](), set[str]()
    sys.addaudithook(lambda event, details: opened.add(str(details[0])) if event == "open" else None)

    def reply(outcome: Outcome | None, runner: Runner) -> None:
        modules = (getattr(module, "__dict__", {}).get("__file__") for module in list(sys.modules.values()))
        paths = {*opened, *filter(None, modules)} - told
        told.update(paths)
        facts = {name: getattr(runner, name) for name in _FACTS}
        _send(replies, (outcome, facts | {"paths": [os.path.abspath(path) for path in paths]}))  # noqa: PTH100

    try:
        runner: Runner = requests.get()()
        reply(None, runner)
        while True:
            reply(runner.run(requests.get(), None), runner)
    except InputError as error:
        _send(replies, error)
