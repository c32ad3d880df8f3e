"""A script that calls `whichauc.recompute`, which serves for everything that an audit can compute."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from whichauc.catalog.areas import title
from whichauc.catalog.libraries import resolve
from whichauc.errors import InputError
from whichauc.explain.describe import short_name
from whichauc.model.config import AuditConfig
from whichauc.model.rows import Filter
from whichauc.predictions.model_files import ModelFiles
from whichauc.recipes.recipe import Recipe
from whichauc.recipes.table import SavedFile
from whichauc.recipes.text import bracketed, comment
from whichauc.tables.database.address import STAND_IN, shareable
from whichauc.tables.database.fetching import QueryResult
from whichauc.tables.files import InputFile


def recomputing_script(recipe: Recipe, saved: SavedFile, config: AuditConfig) -> str:
    lines = _call(recipe, saved, config, "values" if _each(recipe) else "value")
    printing = "for value in values:\n    print(value)" if _each(recipe) else "print(value)"
    return "\n".join(["import whichauc", "", *lines, printing, ""])


def stretches_script(
    recipes: Sequence[Recipe], stories: Sequence[int], saved: SavedFile, config: AuditConfig
) -> str:
    """`stories` has the place in `recipes` of each number's own."""
    names = [f"story_{place + 1}" for place in range(len(recipes))]
    lines = ["import whichauc", ""]
    for name, recipe in zip(names, recipes, strict=True):
        lines += _call(recipe, saved, config, name)
    lines.append(bracketed("for index, story in enumerate([", [names[place] for place in stories], "]):"))
    return "\n".join([*lines, "    print(story[index])", ""])


def _each(recipe: Recipe) -> list[dict[str, Any]]:
    """Nothing for one number on all rows."""
    names = ("at", "where", "covers", *(["metric"] if len(set(recipe.question.metrics)) > 1 else []))
    numbers = [_as_given(number, names) for number in recipe.question.claim.numbers]
    return [] if numbers == [{}] else numbers


def _call(recipe: Recipe, saved: SavedFile, config: AuditConfig, name: str) -> list[str]:
    file, options = saved.file, _options(saved, config)
    notes = [comment(title(recipe.definition).capitalize())]
    if file and file.is_pipe:
        notes.append("# The audit read the predictions from a pipe: give this script the same on its input.")
    if isinstance(saved.labels, QueryResult):
        options["labels_file"] = saved.labels.given
    elif config.data.labels_file:
        options["labels_file"], *more = _labels_file(InputFile(config.data.labels_file), file)
        notes += more
    if options.pop("database", None) and saved.dataset.population.database and config.data.database:
        options["database"] = _database(config.data.database)
        if options["database"] == STAND_IN:
            notes.append("# Set DATABASE_URL to the database's URL.")
    if recipe.slipped:
        options["slip"] = recipe.slipped.id
        notes.append(comment(f"The slip: {recipe.slipped.variant.phrase}"))
    if rule := recipe.rule and _as_given(recipe.rule):
        options["rule"] = rule
    arguments = [
        "predictions" if saved.as_named is None else repr(saved.as_named),
        repr(_name(recipe, saved)),
        *(f"{key}={value!r}" for key, value in options.items()),
    ]
    if numbers := _each(recipe):
        arguments.append(bracketed("each=[", list(map(repr, numbers)), "]"))
    return [*notes, bracketed(f"{name} = whichauc.recompute(", arguments, ")")]


def _name(recipe: Recipe, saved: SavedFile) -> str:
    """A library's, or the shortest that gives the definition, with no audit.toml at hand."""
    definition, data = recipe.definition, saved.dataset.evaluation
    if recipe.hypothesis.entry.name:  # the user's own, which a streamed file is then counted for
        return definition.signature
    libraries = [name for call in recipe.hypothesis.entry.calls[:1] for name in call.names]
    for name in (*libraries, short_name(definition, data)):
        with suppress(InputError):
            if resolve(name, data, {}) == definition:
                return name
    return definition.signature


def _options(saved: SavedFile, config: AuditConfig) -> dict[str, Any]:
    """The audit's own, and the columns that it guessed, since its other sources bore on that guess."""
    population, rows = saved.dataset.population, saved.dataset.rows
    options, models = _as_given(config.data), list(config.models)
    options.pop("predictions", None)
    if saved.has_own_columns and population.shape == "binary":
        options = {"label": population.label, **({} if models else {"score": population.score}), **options}
    # A row is dropped if any model lacks its score.
    if (
        rows
        and population.dropped
        and len(rows.layout.scores) > 1
        and not config.data.model_column
        and not isinstance(saved.source, ModelFiles)
    ):
        models = list(rows.layout.scores)
        options.pop("score", None)
    return options | ({"models": models} if models else {})


def _labels_file(labels: InputFile, predictions: InputFile | None) -> list[str]:
    """Its name in the script, and what the reader must do for that to hold."""
    if labels.is_pipe:
        return ["labels.csv", "# The audit read the labels from a pipe: save them as labels.csv first."]
    folder = predictions.path.absolute().parent if predictions and predictions.path else Path.cwd()
    if labels.path and labels.path.absolute().parent.resolve() == folder.resolve():
        return [labels.name]
    name = f"labels-{labels.name}" if predictions and predictions.name == labels.name else labels.name
    return [name, comment(f"The labels were in another folder: copy them into this one first, as {name}.")]


def _database(given: str) -> str:
    """A file by its name alone, like the predictions."""
    return shareable(given) if "://" in given or "${" in given else Path(given).name


def _as_given(model: BaseModel, names: tuple[str, ...] | None = None) -> dict[str, Any]:
    """What differs from the defaults, as a caller would write it."""
    fields = type(model).model_fields
    given = {name: getattr(model, name) for name in names or fields}
    return {name: _plain(value) for name, value in given.items() if value != fields[name].default}


def _plain(value: Any) -> Any:
    if isinstance(value, Filter) and value.typed:
        return value.typed
    if isinstance(value, BaseModel):
        return _as_given(value)
    return list(map(_plain, value)) if isinstance(value, tuple) else value
