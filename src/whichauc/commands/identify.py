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
from typing import Any

from whichauc.catalog import trial_rows
from whichauc.catalog.areas import family, title
from whichauc.catalog.dialects import Dialect, dialect_named
from whichauc.catalog.lookup import resolve
from whichauc.catalog.queries import query_for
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
from whichauc.trials import functions
from whichauc.trials.bench import Bench, Ran
from whichauc.trials.child import Child
from whichauc.trials.examine import Examination
from whichauc.trials.runner import Names, Runner

Code = str | os.PathLike[str] | Callable[..., Any]
_OWN_OPTIONS = ("command", "query", "dialect", "expect", "timeout", "max_rows")


@dataclass(frozen=True)
class Request:
    """Exactly one of `code`, `command` and `query` is given, and only ever by the user."""

    code: Code | None = None
    command: str | None = None
    query: str | None = None
    dialect: str | None = None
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
        if not 0 < self.timeout <= 86_400:
            raise InputError("--timeout is in seconds, above 0 and up to 86400.")
        if self.max_rows is not None and self.max_rows < 500:
            raise InputError("--max-rows must be at least 500, or too little would be tested.")

    @property
    def is_sql(self) -> bool:
        return self.query is not None or (not callable(self.code) and str(self.code).lower().endswith(".sql"))

    @property
    def inputs(self) -> list[str | Path]:
        """Whatever may be a file that was read, which no output must replace."""
        named = [str(self.code), str(self.code).rpartition(":")[0], *shlex.split(self.command or "")]
        return [*filter(os.path.isfile, named), *(self.run.dataset.paths if self.run else ())]

    @property
    def subject(self) -> str:
        if callable(self.code):
            return getattr(self.code, "__qualname__", type(self.code).__name__)
        return Path(self.code).name if self.code else self.command or "the query"


def requested(code: Code | None, predictions: Any, options: Mapping[str, Any]) -> Request:
    """Options that only concern the predictions, such as `where`, go to their reader."""
    given = {name: value for name, value in options.items() if value is not None}
    own = {name: given.pop(name) for name in _OWN_OPTIONS if name in given}
    result = given.pop("column", None)
    run = None if predictions is None else prepare(predictions, [], {**given, "engine": "memory"})
    label, score, weight, positive = (
        given.pop(name, None) for name in ("label", "score", "weight", "positive")
    )
    if given and not run:
        raise InputError(f"The option {next(iter(given))} is unknown, or applies only to --predictions.")
    positive = None if positive is None else str(positive)
    return Request(code, **own, names=Names(label, score, weight, positive, result, binding=not run), run=run)


def identify(request: Request, progress: Progress = no_progress) -> IdentifyResult:
    run, dialect = request.run, dialect_named(request.dialect) if request.dialect else None
    own = _own_rows(run) if run else None
    custom = run.config.definitions if run else {}
    name = request.expect or (run and run.agreed) or "step"
    sample = trial_rows.weighted().data
    expected = resolve(name, sample, custom)
    with closing(_runner(request, dialect)) as runner:
        bench = Bench(runner, request.timeout, progress)
        bench.run_trials(request.max_rows)
        if not (runner.takes_weights or request.names.weight or "weights=yes" in name.replace(" ", "")):
            expected = expected.but(weights=False)
        theirs = bench.run(own) if own and bench.finished else None
        found = Examination(bench, expected, custom, theirs)
        found.conclude()
    return IdentifyResult(
        exit_code=0 if found.passed else 1,
        verdict="identified" if found.hypothesis else "unknown",
        code=request.subject,
        expect=expected.signature,
        expect_title=title(expected.but(no_positives=None)),
        **_named(found),
        behaviours=tuple(found.behaviours),
        counterexample=_counterexample(found.counterexample, expected) if found.counterexample else None,
        percent=bench.reading.scale != 1,
        trials=len(bench.counted),
        agreed=found.agreed,
        finished=bench.finished,
        largest=max((len(ran.rows) for ran in bench.counted if ran.outcome.value is not None), default=0),
        setup=tuple(runner.setup),
        worth=_worth(run, theirs, expected, bench) if run and theirs else None,
        **({} if found.passed else _right_query(runner, expected, dialect or dialect_named("duckdb"))),
        version=version("whichauc"),
    )


def _runner(request: Request, dialect: Dialect | None) -> Runner:
    names = request.names
    if request.command is not None:
        from whichauc.trials.programs import Program

        return Program(request.command, names)
    if callable(request.code):
        return functions.Function(request.code, names)
    if request.is_sql:
        if not all(map(find_spec, ("duckdb", "sqlglot"))):
            raise InputError("Running a query needs DuckDB and sqlglot. Install the extra whichauc[sql].")
        from whichauc.trials.sql.query import Query

        text = read_text(InputFile(str(request.code))) if request.code else request.query or ""
        return Query(text, dialect, names)
    place, _, function = str(request.code).rpartition(":")
    if not place or not all(part.isidentifier() for part in function.split(".")):
        raise InputError(
            f"Write '{request.code}' as FILE.py:FUNCTION, MODULE:FUNCTION or QUERY.sql, or use --command."
        )
    if place.lower().endswith(".py") and not Path(place).is_file():
        raise InputError(f"There is no file {place}.")
    return Child(partial(functions.loaded, place, function, names))


def _own_rows(run: Run) -> Rows:
    data = run.data
    if data.shape != "binary" or data.detail != "rows":
        raise InputError("--predictions needs a row for each case, with one label and one score.")
    return replace(Rows.of(data.labels, data.scores + data.shift), weights=data.weights)


def _named(found: Examination) -> dict[str, Any]:
    if not found.hypothesis:
        return {}
    definition, slip = found.hypothesis.definition, found.hypothesis.departure
    definition = definition.but(no_positives=None)  # a behaviour says what it really gives
    fields = {
        "definition": definition.signature,
        "title": title(found.hypothesis.base.but(no_positives=None)),
        "plain": family(definition).plain,
        "libraries": tuple(dict.fromkeys(found.libraries)),
    }
    if slip:
        fields |= {"slip": slip.phrase, "slip_kind": slip.fault.kind}
        fields |= {"slip_explanation": slip.fault.explanation, "slip_fix": slip.fault.fix}
    return fields


def _counterexample(ran: Ran, expected: Definition) -> Counterexample:
    rows = ran.rows
    return Counterexample(
        labels=tuple(None if math.isnan(label) else int(label) for label in rows.labels.tolist()),
        scores=tuple(rows.scores.tolist()),
        weights=None if rows.weights is None else tuple(rows.weights.tolist()),
        got=ran.outcome.value,
        expected=evaluate(expected, rows.data).value,
        problem=ran.outcome.problem,
    )


def _worth(run: Run, ran: Ran, expected: Definition, bench: Bench) -> Worth:
    got, right = bench.reading.number(ran.outcome), evaluate(expected, ran.rows.data).measured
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


def _right_query(runner: Runner, expected: Definition, dialect: Dialect) -> Mapping[str, Any]:
    source = runner.source
    if (
        not source
        or (expected.weights and not source.weight)
        or not (query := query_for(expected, source, dialect))
    ):
        return {}
    name = family(expected).name
    options = {
        "dialect": dialect.key,
        "table": source.table,
        "label": source.label,
        "score": source.score,
        "weight": source.weight if expected.weights else None,
        "positive": source.positive,
    }
    typed = [word for option, value in options.items() if value for word in (f"--{option}", value)]
    typed += [word for column in source.by for word in ("--by", column)]
    return {"right_query": query, "right_query_command": shlex.join(["whichauc", "sql", name, *typed])}


def pinned(request: Request, result: IdentifyResult) -> AuditConfig | None:
    """Settings under which `audit` expects what the code computes. None unless that is a plain definition."""
    if not result.definition or result.slip:
        return None
    config = request.run.config if request.run else AuditConfig()
    if config.data.predictions == "-":
        raise InputError("--save-config needs the predictions in a file, not on standard input.")
    definition = Definition.parse(result.definition)
    definition = definition.but(weights=definition.weights and bool(config.data.weight))
    return config.model_copy(update={"expect": definition.signature})
