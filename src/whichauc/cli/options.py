"""Options that several commands share. Each group is written as a function's parameters."""

import inspect
from collections.abc import Callable
from typing import Annotated, Any

import typer

Command = Callable[..., None]
_FLAG = " "  # in place of Typer's "<bool>", which reads as if the flag took a value
_POINT, _OUTPUT = "Operating point", "Output (- is standard output)"


def share(text: str) -> float:
    """0.01 or 1%."""
    return float(text.removesuffix("%")) / (100 if text.endswith("%") else 1)


def _option(panel: str, metavar: str, about: str, *names: str) -> Any:
    parser = share if metavar == "SHARE" else None
    return typer.Option(
        *names, help=about, metavar=metavar, parser=parser, rich_help_panel=panel, show_default=False
    )


def data(
    label: Annotated[str | None, _option("Data", "COLUMN", "True labels, or a pattern: 'label_*'.")] = None,
    score: Annotated[
        str | None, _option("Data", "COLUMN", "Scores, or one column per class: 'score_*'.")
    ] = None,
    positive: Annotated[str | None, _option("Data", "VALUE", "The label that counts as positive.")] = None,
    lower_is_positive: Annotated[
        bool | None, _option("Data", _FLAG, "Lower scores mean positive.", "--lower-is-positive")
    ] = None,
    weight: Annotated[str | None, _option("Data", "COLUMN", "Row weights; never used unless named.")] = None,
    fold: Annotated[str | None, _option("Data", "COLUMN", "Folds or groups to average over.")] = None,
    repeat: Annotated[str | None, _option("Data", "COLUMN", "Repeats of a cross-validation.")] = None,
    where: Annotated[
        list[str] | None, _option("Data", "FILTER", "Keep rows: region=north, 'amount>=50', 'shop in a,b'.")
    ] = None,
    time: Annotated[str | None, _option("Data", "COLUMN", "When each prediction was made.")] = None,
    timezone: Annotated[str | None, _option("Data", "ZONE", "Where the sources' days begin.")] = None,
    labels_file: Annotated[str | None, _option("Data", "FILE", "Labels in a second file.")] = None,
    key: Annotated[
        list[str] | None, _option("Data", "COLUMN", "The id of a case, to join rows by. Repeatable.")
    ] = None,
    drop_missing: Annotated[
        bool | None, _option("Data", _FLAG, "Drop rows with missing values.", "--drop-missing")
    ] = None,
    sheet: Annotated[str | None, _option("Data", "NAME", "The sheet of an Excel file.")] = None,
    encoding: Annotated[str | None, _option("Data", "NAME", "A text file's encoding, if misread.")] = None,
    engine: Annotated[str | None, _option("Data", "NAME", "auto, memory, stream or spark.")] = None,
) -> None: ...


def comparison(
    models: Annotated[
        list[str] | None,
        _option("Models", "NAME", "A score column or pattern. Repeat it; the champion is first.", "--model"),
    ] = None,
    model_column: Annotated[
        str | None, _option("Models", "COLUMN", "Names each row's model; --key names its case.")
    ] = None,
    by: Annotated[
        list[str] | None, _option("Models", "COLUMN", "Compare in each of this column's segments too.")
    ] = None,
) -> None: ...


def resampling(
    group: Annotated[
        str | None, _option("Uncertainty", "COLUMN", "Resample whole groups, such as customers.")
    ] = None,
    resamples: Annotated[int | None, _option("Uncertainty", "N", "Bootstrap resamples (2000).")] = None,
    seed: Annotated[int | None, _option("Uncertainty", "N", "The bootstrap's seed (0).")] = None,
) -> None: ...


def operating_point(
    capacity: Annotated[float | None, _option(_POINT, "N", "Flag at most this many.")] = None,
    volume: Annotated[float | None, _option(_POINT, "N", "Cases in the capacity's period.")] = None,
    threshold: Annotated[float | None, _option(_POINT, "SCORE", "Flag from this score on.")] = None,
    beta: Annotated[float | None, _option(_POINT, "BETA", "Weight of recall in the F-score (1).")] = None,
    min_precision: Annotated[
        float | None, _option(_POINT, "SHARE", "Best recall with this precision.")
    ] = None,
    min_recall: Annotated[float | None, _option(_POINT, "SHARE", "Best precision with this recall.")] = None,
    cost_fp: Annotated[float | None, _option(_POINT, "COST", "Least cost: of a false alarm.")] = None,
    cost_fn: Annotated[float | None, _option(_POINT, "COST", "Least cost: of a miss.")] = None,
    precision_weight: Annotated[
        float | None, _option(_POINT, "SHARE", "Best mix of precision (this share) and recall.")
    ] = None,
) -> None: ...


def outputs(
    html: Annotated[str | None, _option(_OUTPUT, "PATH", "The report, as one file.")] = None,
    json: Annotated[str | None, _option(_OUTPUT, "PATH", "The whole result.")] = None,
    markdown: Annotated[str | None, _option(_OUTPUT, "PATH", "For a pull request.")] = None,
    junit: Annotated[str | None, _option(_OUTPUT, "PATH", "JUnit XML, a case per check.")] = None,
    csv: Annotated[str | None, _option(_OUTPUT, "PATH", "The main table.")] = None,
    export: Annotated[
        str | None, _option(_OUTPUT, "FOLDER", "Every chart (PNG, SVG) and table (CSV).")
    ] = None,
    verbose: Annotated[
        bool | None, _option(_OUTPUT, _FLAG, "Show the evidence too, not only the answer.", "--verbose", "-v")
    ] = None,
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
