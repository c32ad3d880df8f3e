"""The commands' options. Each group is written as a function's parameters."""

import inspect
from collections.abc import Callable
from functools import partial
from typing import Any

import typer

Command = Callable[..., None]
Text = str | None
# In place of Typer's "<bool>", which reads as if a flag took a value.
FLAG = " "
DIALECTS = "postgres, bigquery, snowflake, spark, databricks, trino, duckdb or sqlite"
_WHERE = "Keep rows: region=north, 'amount>=50', 'shop in a,b'."


def share(text: str) -> float:
    """0.01 or 1%."""
    return float(text.removesuffix("%")) / (100 if text.endswith("%") else 1)


def option(metavar: str, about: str, *names: str, panel: Text = None, default: Any = None) -> Any:
    parser = share if metavar in ("SHARE", "GAP") else None
    return typer.Option(default, *names, help=about, metavar=metavar, parser=parser, rich_help_panel=panel)


def argument(metavar: str, about: str, default: Any = ...) -> Any:
    return typer.Argument(default, metavar=metavar, help=about)


_data, _models, _uncertainty, _point, _output, _names, _own = (
    partial(option, panel=panel)
    for panel in (
        "Data",
        "Models",
        "Uncertainty",
        "Operating point",
        "Output (- is standard output)",
        "Names, if they cannot be worked out",
        "Your own predictions",
    )
)


def data(
    label: Text = _data("COLUMN", "True labels, or a pattern: 'label_*'."),
    score: Text = _data("COLUMN", "Scores, or one column per class: 'score_*'."),
    positive: Text = _data("VALUE", "The label that counts as positive."),
    lower_is_positive: bool | None = _data(FLAG, "Lower scores mean positive.", "--lower-is-positive"),
    weight: Text = _data("COLUMN", "Row weights; never used unless named."),
    fold: Text = _data("COLUMN", "Folds or groups to average over."),
    repeat: Text = _data("COLUMN", "Repeats of a cross-validation."),
    where: list[str] | None = _data("FILTER", _WHERE),
    time: Text = _data("COLUMN", "When each prediction was made."),
    timezone: Text = _data("ZONE", "Where the sources' days begin."),
    database: Text = _data("FILE_OR_URL", "Where a query runs: DuckDB, SQLite or a SQLAlchemy URL."),
    labels_file: Text = _data("FILE", "Labels in a second file or query."),
    unlisted: Text = _data("negative|drop", "What a case without a row in the labels file is."),
    key: list[str] | None = _data("COLUMN", "The id of a case, to join rows by. Repeatable."),
    drop_missing: bool | None = _data(FLAG, "Drop rows with missing values.", "--drop-missing"),
    sheet: Text = _data("NAME", "The sheet of an Excel file."),
    encoding: Text = _data("NAME", "A text file's encoding, if misread."),
    engine: Text = _data("NAME", "auto, memory, stream or spark."),
) -> None: ...


def data_of_two_files() -> Command:
    """The usual options for both files, and each again, unlisted, as --first-NAME and --second-NAME."""
    both = [each for each in inspect.signature(data).parameters.values() if each.name != "engine"]
    one = [
        each.replace(
            name=f"{which}_{each.name}",
            default=typer.Option(None, f"--{which}-{each.name.replace('_', '-')}", hidden=True),
        )
        for which in ("first", "second")
        for each in both
    ]

    def group() -> None: ...

    vars(group)["__signature__"] = inspect.Signature([*both, *one])
    return group


def stored(
    other_predictions: list[str] | None = _data(
        "FILE",
        "With an audit.toml: use these in place of its own. Repeat it for each model.",
        "--predictions",
    ),
) -> None: ...


def agreement(
    expect: Text = option("DEFINITION", "The agreed definition: step, keras, a signature..."),
) -> None: ...


def metric(
    metric: Text = option(
        "NAME", "For numbers that state none: pr_auc, roc_auc, f1, recall, map@10..., or an export's name."
    ),
) -> None: ...


def cut(
    threshold: float | None = option("SCORE", "For a metric at a cut: flag from this score on."),
) -> None: ...


def sources(
    reported: Text = option(
        "PATH", "Reported numbers: a table, an export, a training log or a tracker's store."
    ),
    run: Text = option("NAME", "Which run of that export."),
    step: Text = option("best|last|N", "The training step of the predictions."),
    tolerance: float | None = option("GAP", "A source this close to the agreed value passes."),
    prevalence: float | None = _uncertainty("SHARE", "The share of positives in production."),
) -> None: ...


def matching(
    expect: Text = option("DEFINITION", "The calculation for both files (step)."),
    tolerance: float | None = option("GAP", "Values this close pass."),
    by: list[str] | None = option(
        "COLUMN", "For files that share no case: compare their mix in this column."
    ),
    group: Text = option("COLUMN", "Resample whole groups, such as customers."),
    first_name: Text = option("NAME", "What to call the first side, such as offline."),
    second_name: Text = option("NAME", "What to call the second."),
    no_key: bool = option(FLAG, "Match no rows: take the files for two samples.", "--no-key", default=False),
) -> None: ...


def comparison(
    models: list[str] | None = _models(
        "NAME", "A score column or pattern. Repeat it; the champion is first.", "--model"
    ),
    model_column: Text = _models("COLUMN", "Names each row's model; --key names its case."),
    by: list[str] | None = _models("COLUMN", "Compare in each of this column's segments too."),
) -> None: ...


def resampling(
    group: Text = _uncertainty("COLUMN", "Resample whole groups, such as customers."),
    resamples: int | None = _uncertainty("N", "Bootstrap resamples (2000)."),
    seed: int | None = _uncertainty("N", "The bootstrap's seed (0)."),
) -> None: ...


def operating_point(
    capacity: float | None = _point("N", "Flag at most this many."),
    volume: float | None = _point("N", "Cases in the capacity's period."),
    threshold: float | None = _point("SCORE", "Flag from this score on."),
    beta: float | None = _point("BETA", "Weight of recall in the F-score (1)."),
    min_precision: float | None = _point("SHARE", "Best recall with this precision."),
    min_recall: float | None = _point("SHARE", "Best precision with this recall."),
    cost_fp: float | None = _point("COST", "Least cost: of a false alarm."),
    cost_fn: float | None = _point("COST", "Least cost: of a miss."),
    precision_weight: float | None = _point("SHARE", "Best mix of precision (this share) and recall."),
) -> None: ...


def trials(
    command: Text = option("LINE", "Or a program that reads the CSV file {} and prints a number."),
    call: Text = option("EXPRESSION", "How to call the function f, with labels, scores, weights, np and pd."),
    dialect: Text = option("NAME", f"The query's database: {DIALECTS}."),
    expect: Text = option("DEFINITION", "What it should compute (step)."),
    timeout: float | None = option("SECONDS", "The time limit of each run (15)."),
    max_rows: int | None = option("N", "For slow code: leave out larger trials."),
    label: Text = _names("NAME", "The labels' column or argument."),
    score: Text = _names("NAME", "The scores' column or argument."),
    weight: Text = _names("NAME", "The row weights' column or argument."),
    positive: Text = _names("VALUE", "The label that counts as positive."),
    lower_is_positive: bool | None = _names(FLAG, "Lower scores mean positive.", "--lower-is-positive"),
    column: Text = _names("NAME", "Which of a query's results is the area."),
    predictions: Text = _own("FILE", "Also say what the difference is worth on these."),
    database: Text = _own("FILE_OR_URL", "Where they are, if --predictions is a query."),
    where: list[str] | None = _own("FILTER", _WHERE),
    drop_missing: bool | None = _own(FLAG, "Drop rows with missing values.", "--drop-missing"),
) -> None: ...


def query(
    dialect: str = option("NAME", f"{DIALECTS}.", default=...),
    table: str = option("NAME", "The table, or SCHEMA.TABLE.", default="predictions"),
    label: str = option("COLUMN", "True labels.", default="label"),
    score: str = option("COLUMN", "Scores.", default="score"),
    weight: Text = option("COLUMN", "Row weights."),
    positive: Text = option("VALUE", "The positive label, unless it is 1 or true."),
    lower_is_positive: bool | None = option(FLAG, "Lower scores mean positive.", "--lower-is-positive"),
    by: list[str] | None = option("COLUMN", "One result for each of its values."),
    where: list[str] | None = option("FILTER", _WHERE),
) -> None: ...


def outputs(
    html: Text = _output("PATH", "The report, as one file."),
    json: Text = _output("PATH", "The whole result."),
    markdown: Text = _output("PATH", "For a pull request."),
    junit: Text = _output("PATH", "JUnit XML, a case per check."),
    csv: Text = _output("PATH", "The main table."),
    export: Text = _output("FOLDER", "Every chart (PNG, SVG) and table (CSV)."),
    verbose: bool | None = _output(FLAG, "Show the evidence too, not only the answer.", "--verbose", "-v"),
) -> None: ...


def taking(*groups: Command) -> Callable[[Command], Command]:
    """Shows Typer these groups' parameters in place of the command's **options."""

    def extend(command: Command) -> Command:
        signature = inspect.signature(command)
        parameters = [each for each in signature.parameters.values() if each.kind != each.VAR_KEYWORD]
        parameters += [each for group in groups for each in inspect.signature(group).parameters.values()]
        vars(command)["__signature__"] = signature.replace(parameters=parameters)
        command.__annotations__ = {each.name: each.annotation for each in parameters}
        return command

    return extend
