"""`identify`: runs the code that the user names, and says what it computes."""

import math
import os
import shlex
from collections.abc import Callable, Mapping
from contextlib import closing
from dataclasses import dataclass, replace
from functools import partial
from importlib.metadata import version
from importlib.util import find_spec
from pathlib import Path
from typing import Any, cast

from whichauc.catalog import trial_rows
from whichauc.catalog.areas import family, title
from whichauc.catalog.dialects import Dialect, dialect_named
from whichauc.catalog.libraries import resolve
from whichauc.catalog.trial_rows import Rows
from whichauc.commands.run import Run
from whichauc.commands.settings import prepare
from whichauc.compute.evaluate import evaluate
from whichauc.errors import InputError
from whichauc.model.base import Progress, no_progress
from whichauc.model.config import AuditConfig
from whichauc.model.definition import Definition
from whichauc.model.identify import Counterexample, IdentifyResult, Worth
from whichauc.tables.files import InputFile, read_text
from whichauc.trials import functions, loading
from whichauc.trials.child import Child
from whichauc.trials.examine import Examination
from whichauc.trials.harness import Harness, Ran
from whichauc.trials.runner import Names, Runner

Code = str | os.PathLike[str] | Callable[..., Any]
_OWN_OPTIONS = ("command", "query", "call", "dialect", "expect", "timeout", "max_rows")


@dataclass(frozen=True)
class Assignment:
    """Exactly one of `code`, `command` and `query` is given, and only ever by the user."""

    code: Code | None = None
    command: str | None = None
    query: str | None = None
    call: str | None = None
    dialect: str | None = None
    lower_is_positive: bool = False
    expect: str | None = None
    names: Names = Names()
    timeout: float = 15
    max_rows: int | None = None
    # The user's own predictions.
    run: Run | None = None

    def __post_init__(self) -> None:
        if sum(each is not None for each in (self.code, self.command, self.query)) != 1:
            raise InputError(
                "Name one thing to run: FILE.py:FUNCTION, MODULE:FUNCTION, QUERY.sql or --command."
            )
        if self.dialect and not self.is_sql:
            raise InputError("--dialect applies only to a SQL query.")
        if self.call is not None and (self.is_sql or self.command is not None):
            raise InputError("--call applies only to a Python function.")
        if not 0 < self.timeout <= 86_400:
            raise InputError("--timeout is in seconds, above 0 and up to 86400.")
        if self.max_rows is not None and self.max_rows < 500:
            raise InputError("--max-rows must be at least 500, or too little would be tested.")

    @property
    def is_sql(self) -> bool:
        return self.query is not None or (not callable(self.code) and str(self.code).lower().endswith(".sql"))

    @property
    def subject(self) -> str:
        if callable(self.code):
            return getattr(self.code, "__qualname__", type(self.code).__name__)
        return Path(self.code).name if self.code else self.command or "the query"


def requested(code: Code | None, predictions: Any, options: Mapping[str, Any]) -> Assignment:
    """Options that only concern the predictions, such as `where`, go to their reader."""
    given = {name: value for name, value in options.items() if value is not None}
    own = {name: given.pop(name) for name in _OWN_OPTIONS if name in given}
    result = given.pop("column", None)
    run = None if predictions is None else prepare(predictions, [], {**given, "engine": "memory"})
    label, score, weight, positive = (
        given.pop(name, None) for name in ("label", "score", "weight", "positive")
    )
    own["lower_is_positive"] = bool(
        given.pop("lower_is_positive", False) or (run and run.config.data.lower_is_positive)
    )
    if given and not run:
        raise InputError(f"The option {next(iter(given))} is unknown, or applies only to --predictions.")
    positive = None if positive is None else str(positive)
    return Assignment(
        code, **own, names=Names(label, score, weight, positive, result, binding=not run), run=run
    )


def identify(
    assignment: Assignment, progress: Progress = no_progress
) -> tuple[IdentifyResult, list[str | Path]]:
    """The result, and whatever may be a file that was read, which no output must replace."""
    run, dialect = assignment.run, dialect_named(assignment.dialect) if assignment.dialect else None
    own = _own_rows(run) if run else None
    custom = run.config.definitions if run else {}
    name = assignment.expect or (run and run.agreed) or "step"
    sample = trial_rows.weighted().data
    expected = resolve(name, sample, custom)
    with closing(_runner(assignment, dialect)) as runner:
        harness = Harness(runner, assignment.timeout, progress, assignment.lower_is_positive)
        harness.run_trials(assignment.max_rows)
        if not (runner.takes_weights or assignment.names.weight or "weights=yes" in name.replace(" ", "")):
            expected = expected.but(weights=False)
        theirs = harness.run(own) if own and harness.finished else None
        found = Examination(harness, expected, custom, theirs)
        found.conclude()
    largest = max((len(ran.rows) for ran in harness.counted if ran.outcome.value is not None), default=0)
    is_open = found.doubts if found.passed else not found.understood and largest and harness.finished
    result = IdentifyResult(
        exit_code=3 if is_open else 0 if found.passed else 1,
        verdict="identified" if found.hypothesis else "unknown",
        code=assignment.subject,
        expect=expected.signature,
        expect_title=title(expected.but(no_positives=None)),
        **_named(found),
        behaviours=tuple(found.behaviours),
        counterexample=_counterexample(found.counterexample, expected, harness)
        if found.counterexample
        else None,
        percent=harness.display.scale != 1,
        trials=len(harness.counted),
        agreed=found.agreed,
        finished=harness.finished,
        largest=largest,
        setup=tuple(runner.setup),
        untested=tuple(runner.untested),
        doubts=tuple(found.doubts),
        understood=found.understood,
        call_example=None if found.understood else runner.call_example,
        worth=_worth(run, theirs, expected, harness) if run and theirs else None,
        **_right_query(found),
        dialect=dialect.key if dialect else None,
        version=version("whichauc"),
    )
    named = [
        str(assignment.code),
        str(assignment.code).rpartition(":")[0],
        *shlex.split(assignment.command or ""),
    ]
    return result, [*filter(os.path.isfile, [*named, *runner.paths]), *(run.dataset.paths if run else ())]


def _runner(assignment: Assignment, dialect: Dialect | None) -> Runner:
    names = assignment.names
    if assignment.command is not None:
        from whichauc.trials.programs import Program

        return Program(assignment.command, names)
    if callable(assignment.code):
        return functions.function_runner(assignment.code, names, assignment.call)
    if assignment.is_sql:
        if not all(map(find_spec, ("duckdb", "sqlglot"))):
            raise InputError("Running a query needs DuckDB and sqlglot. Install the extra whichauc[sql].")
        from whichauc.trials.sql.query import Query

        text = read_text(InputFile(str(assignment.code))) if assignment.code else assignment.query or ""
        return Query(text, dialect, names)
    place, _, function = str(assignment.code).rpartition(":")
    if not place or not all(part.isidentifier() for part in function.split(".")):
        raise InputError(
            f"Write '{assignment.code}' as FILE.py:FUNCTION, MODULE:FUNCTION or QUERY.sql, or use --command."
        )
    if place.lower().endswith(".py") and not Path(place).is_file():
        raise InputError(f"There is no file {place}.")
    return Child(partial(loading.loaded, place, function, names, assignment.call))


def _own_rows(run: Run) -> Rows:
    data = run.data
    if data.shape != "binary" or data.detail != "rows":
        raise InputError("--predictions needs a row for each case, with one label and one score.")
    return replace(Rows.of(data.labels, data.scores + data.shift), weights=data.weights)


def _named(found: Examination) -> dict[str, Any]:
    if not found.hypothesis:
        return {}
    definition, slip = found.hypothesis.definition, found.hypothesis.slip
    definition = definition.but(no_positives=None)  # a behaviour says what it really gives
    fields = {
        "definition": definition.signature,
        "title": title(found.hypothesis.base.but(no_positives=None)),
        "plain": family(definition).plain,
        "libraries": tuple(dict.fromkeys(found.libraries)),
    }
    return fields | (slip.facts if slip else {})


def _counterexample(ran: Ran, expected: Definition, harness: Harness) -> Counterexample:
    rows = harness.as_given(ran.rows)
    return Counterexample(
        labels=tuple(None if math.isnan(label) else int(label) for label in rows.labels.tolist()),
        scores=tuple(rows.scores.tolist()),
        weights=None if rows.weights is None else tuple(rows.weights.tolist()),
        got=ran.outcome.value,
        expected=evaluate(expected, ran.rows.data).value,
        problem=ran.outcome.problem,
    )


def _worth(run: Run, ran: Ran, expected: Definition, harness: Harness) -> Worth:
    got, right = harness.display.number(ran.outcome), evaluate(expected, ran.rows.data).measured
    population = run.dataset.population
    return Worth(
        file=population.file,
        rows=len(ran.rows),
        got=got,
        expected=right,
        difference=None if got is None or right is None else got - right,
        problem=ran.outcome.problem,
        notes=population.notes,
    )


def _right_query(found: Examination) -> Mapping[str, Any]:
    """Not for scores that are only ranked the other way round, which may be meant."""
    harness, expected, slip = found.harness, found.expected, found.hypothesis and found.hypothesis.slip
    if found.passed or not (found.understood and harness.runner.is_query and harness.finished):
        return {}
    from whichauc.trials.sql.query import Query
    from whichauc.trials.sql.replacement import plain_source, replacement

    original = cast(Query, harness.runner)
    if (slip and slip.kind == "reversed-scores") or not (
        query := replacement(
            original, expected, harness, found.counterexample.rows if found.counterexample else None
        )
    ):
        return {}
    if not (source := plain_source(original)):
        return {"right_query": query}
    options = {
        "dialect": original.dialect.key,
        "table": source.table,
        "label": source.label,
        "score": source.score,
    }
    options |= {"weight": source.weight} if expected.weights and source.weight else {}
    typed = [word for option, value in options.items() for word in (f"--{option}", value)]
    typed += ["--lower-is-positive"] if harness.lower_is_positive else []
    command = shlex.join(["whichauc", "sql", family(expected).name, *typed])
    return {"right_query": query, "right_query_command": command}


def pinned(assignment: Assignment, result: IdentifyResult) -> AuditConfig | None:
    """Settings under which `audit` expects what the code computes. None unless that is a plain definition."""
    if not result.definition or result.slip or result.doubts:
        return None
    config = assignment.run.config if assignment.run else AuditConfig()
    definition = Definition.parse(result.definition)
    definition = definition.but(weights=definition.weights and bool(config.data.weight))
    return config.model_copy(update={"expect": definition.signature})
