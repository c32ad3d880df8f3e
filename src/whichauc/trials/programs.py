"""Runs a command that reads a CSV file and prints a number."""

import csv
import os
import re
import shlex
import shutil
import subprocess
import tempfile
from pathlib import Path
from typing import IO, Any

import numpy as np
import pyarrow as pa
import pyarrow.csv

from whichauc.catalog.trial_rows import Rows
from whichauc.errors import InputError
from whichauc.trials.child import stop
from whichauc.trials.runner import Names, Outcome, Runner, as_outcome, brief, timed_out

_NUMBER = r"[-+]?(?:(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?|nan|na|null|none|inf)"
# R prints [1] before a value.
_ALONE = re.compile(rf"\s*(?:\[1\]\s*)?\"?({_NUMBER})%?\"?\s*", re.IGNORECASE)
_WITHIN = re.compile(rf"(?<![\w.@-])({_NUMBER})(?!\w|\.\d)", re.IGNORECASE)
_ABOUT_AN_AREA = re.compile(r"\bap\b|auc|aupr|precision|area", re.IGNORECASE)
_TAIL = 1 << 16


class Program(Runner):
    def __init__(self, command: str, names: Names) -> None:
        try:
            self._words = shlex.split(command.replace("\\", "\\\\") if os.name == "nt" else command)
        except ValueError as error:
            raise InputError(f"Cannot read --command: {error}.") from None
        if not self._words or not shutil.which(self._words[0]):
            raise InputError(f"--command names no program that can be run: '{''.join(self._words[:1])}'.")
        self.takes_weights = bool(names.weight)
        self._header = [names.label or "label", names.score or "score", *filter(None, [names.weight])]
        self._piped = not any("{}" in word for word in self._words)
        place = "on standard input" if self._piped else "in place of {}"
        self.setup = [f"Given a CSV file {place}, with the columns {', '.join(self._header)}."]

    def run(self, rows: Rows, seconds: float | None) -> Outcome:
        with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
            path = Path(folder, "trial.csv")
            self._write(rows, path)
            # Files, unlike pipes, neither fill up nor stay open in a process that was left behind.
            with path.open("rb") as table, tempfile.TemporaryFile() as out, tempfile.TemporaryFile() as err:
                try:
                    process = subprocess.Popen(
                        self._with(path), stdin=table, stdout=out, stderr=err, start_new_session=True
                    )
                except OSError as error:
                    raise InputError(f"Cannot run {self._words[0]}: {error.strerror}.") from None
                try:
                    process.wait(seconds)
                except subprocess.TimeoutExpired:
                    return timed_out(seconds)
                finally:
                    stop(process)
                printed, complaints = _last_lines(out), _last_lines(err)
        if process.returncode:
            errors = [line for line in complaints if "error" in line.lower()] or complaints
            reason = f": {brief(errors[-1])}" if errors else ""
            return Outcome(problem=f"exits with code {process.returncode}{reason}")
        return _number_in(printed)

    def _with(self, path: Path) -> list[str]:
        if "{}" in self._words:  # then braces within other words are the program's own
            return [str(path) if word == "{}" else word for word in self._words]
        return [word.replace("{}", str(path)) for word in self._words]

    def _write(self, rows: Rows, path: Path) -> None:
        weights = np.ones(len(rows)) if rows.weights is None else rows.weights
        cells: list[Any] = [rows.labels, rows.scores, weights][: len(self._header)]
        with path.open("w", encoding="utf-8", newline="") as file:
            csv.writer(file, lineterminator="\n").writerow(self._header)
        with path.open("ab") as file:
            table = pa.table([pa.array(column, from_pandas=True) for column in cells], names=self._header)
            pyarrow.csv.write_csv(table, file, pyarrow.csv.WriteOptions(include_header=False))


def _last_lines(file: IO[bytes]) -> list[str]:
    file.seek(max(file.seek(0, os.SEEK_END) - _TAIL, 0))
    return [line for line in file.read().decode("utf-8", "replace").splitlines() if line.strip()]


def _number_in(lines: list[str]) -> Outcome:
    """The last number with a line to itself; else the last on a line about an area; else the very last."""
    alone = [found[1] for line in lines if (found := _ALONE.fullmatch(line))]
    about = _WITHIN.findall("\n".join(filter(_ABOUT_AN_AREA.search, lines)))
    if not (numbers := alone or about or _WITHIN.findall("\n".join(lines))):
        return Outcome(problem=f"prints no number{f', only: {brief(lines[-1])}' if lines else ''}")
    outcome = as_outcome(
        None if numbers[-1].lower().lstrip("+-") in ("na", "null", "none") else float(numbers[-1])
    )
    return outcome._replace(noisy=len(lines) > 1)
