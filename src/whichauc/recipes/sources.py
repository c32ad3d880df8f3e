"""Adds the scripts and the query to what an audit found: the way into this package."""

import os
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from whichauc.explain.entries import Entry
from whichauc.explain.finding import agreed_on_its_rows, listed, told_stretches
from whichauc.explain.hypothesis import Hypothesis
from whichauc.explain.judge import Judged
from whichauc.model.config import AuditConfig
from whichauc.model.findings import Match, Source
from whichauc.predictions.dataset import Dataset
from whichauc.recipes.cells import CellCode
from whichauc.recipes.plain import plain_script
from whichauc.recipes.query import right_query
from whichauc.recipes.recipe import Recipe
from whichauc.recipes.recomputing import recomputing_script, stretches_script
from whichauc.recipes.table import SavedFile
from whichauc.recipes.text import NotPlain
from whichauc.tables.files import InputFile

_NO_FILE = "# The audit was not given a file: run this where `predictions` holds what it was given.\n"


class Recipes:
    def __init__(self, dataset: Dataset, source: Any, config: AuditConfig, labels: Any = None) -> None:
        file = InputFile(source) if isinstance(source, str | os.PathLike) else None
        self.saved, self.config = SavedFile(dataset, source, file, labels), config
        self.cells = CellCode(self.saved)
        # Many sources share a script.
        self._written: dict[object, str | None] = {}

    def added_to(self, judged: Judged) -> Source:
        source, decision = judged.source, judged.decision
        question = decision.search.question

        def right_code(agreed: Hypothesis) -> dict[str, str | None]:
            measured = _measured(agreed)
            return {
                "right_script": self._once(self.script, Recipe(measured, question)) if measured else None,
                "right_sql": self._once(self.query, Recipe(agreed, question)),
            }

        def with_code(match: Match, hypothesis: Hypothesis) -> Match:
            update: dict[str, Any] = {"script": self._once(self.script, Recipe(hypothesis, question))}
            if match.rows and source.is_told and (agreed := agreed_on_its_rows(decision, hypothesis)):
                values = tuple(value.measured for value in agreed.values)
                update["rows"] = match.rows.model_copy(update={"agreed": values, **right_code(agreed)})
            return match.model_copy(update=update)

        leading = [with_code(source.matches[0], first) for first in listed(decision)[:1]]
        stretches = list(source.stretches)
        for place, (hypothesis, _) in enumerate(told_stretches(decision)):
            if match := stretches[place].match:
                stretches[place] = stretches[place].model_copy(update={"match": with_code(match, hypothesis)})
        update: dict[str, Any] = {"matches": (*leading, *source.matches[1:]), "stretches": tuple(stretches)}
        if len(decision.stretches) > 1:
            update["script"] = self._by_stretch(judged)
        return source.model_copy(update=update | right_code(decision.search.agreed))

    def _by_stretch(self, judged: Judged) -> str:
        """A number that nothing explains gets the first story."""
        stretches, question = judged.decision.stretches, judged.decision.search.question
        stories = np.argmax([story.fits for story in stretches], axis=0).tolist()
        recipes = [Recipe(story.lead, question) for story in stretches]
        return self._introduced(stretches_script(recipes, stories, self.saved, self.config))

    def script(self, recipe: Recipe) -> str:
        try:
            return self._introduced(plain_script(recipe, self.cells))
        except NotPlain:
            return self._introduced(recomputing_script(recipe, self.saved, self.config))

    def _introduced(self, script: str) -> str:
        return script if self.saved.as_named else _NO_FILE + script

    def query(self, recipe: Recipe) -> str | None:
        return right_query(recipe, self.saved)

    def _once(self, write: Callable[[Recipe], str | None], recipe: Recipe) -> str | None:
        key = (
            write,
            recipe.definition,
            recipe.slipped and recipe.slipped.id,
            recipe.rules,
            *recipe.question.metrics,
        )
        if key not in self._written:
            self._written[key] = write(recipe)
        return self._written[key]


def _measured(agreed: Hypothesis) -> Hypothesis | None:
    """Where a library would print a placeholder, the right number is undefined."""
    if not any(value.placeholder and value.number is not None for value in agreed.values):
        return agreed
    definition = agreed.entry.definition
    if definition.empty != "skip" and any(value.lacks and not value.placeholder for value in agreed.values):
        return None  # no one definition both counts a placeholder in one mean and withholds it in another
    return replace(agreed, entry=Entry(definition.but(no_positives=None)))
