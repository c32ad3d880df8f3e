"""Runs scripts as a reader would, and compares what they print."""

import numpy as np
from support import printed

import whichauc
from whichauc.commands.settings import prepare
from whichauc.explain.families import definitions, slips
from whichauc.explain.families.base import Evaluator
from whichauc.explain.question import Question
from whichauc.recipes.recipe import Recipe
from whichauc.recipes.sources import Recipes


def audit(predictions, reported=None, **options):
    return whichauc.audit(predictions, reported, resamples=100, cross_check=False, **options)


def is_plain(script):
    return "import whichauc" not in script


def check(script, values, folder, **names):
    assert str(folder) not in script
    wanted = [np.nan if value is None else value for value in values]
    np.testing.assert_allclose(printed(script, folder, **names), wanted, rtol=0, atol=1e-11, err_msg=script)


def check_source(source, folder, **names):
    assert bool(source.matches) == bool(source.matches and source.matches[0].script)
    for match in [*source.matches[:1], *(each.match for each in source.stretches if each.match)]:
        check(match.script, match.values, folder, **names)
    check(source.right_script, [number.agreed for number in source.numbers], folder, **names)


class Bench:
    """Scripts for any hypothesis on a file, whether or not it would lead."""

    def __init__(self, path, numbers=({},), rule=None, **options):
        source = {"name": "a", "numbers": [{"value": "0.5", **each} for each in numbers], "rule": rule}
        run = prepare(path, [], {"sources": [source], **options})
        self.folder, self.data, self.judge = path.parent, run.data, run.judge
        self.question = Question.of(run.config.sources[0], run.dataset, run.config.data.timezone)
        self.recipes = Recipes(run.dataset, path, run.config)
        self.evaluator = Evaluator(self.question.rows, self.question.metrics, run.progress)
        self.entries = run.judge.entries(self.question.inside, run.headline.definition)

    def check(self, hypothesis):
        script = self.recipes.script(Recipe(hypothesis, self.question))
        check(script, [value.number for value in hypothesis.values], self.folder)
        return script

    def check_named(self, name="step"):
        return self.check(
            definitions.applied(
                self.judge.declared(name, self.question.inside), self.question.rows, self.question.metrics
            )
        )

    def definitions(self, entries):
        return definitions.evaluate_all(dict.fromkeys(entries, 1.0), self.evaluator).hypotheses

    def slips(self, is_base=lambda entry: entry.usual):
        return slips.evaluate_all(
            {entry: 1.0 for entry in self.entries if is_base(entry)}, self.data, "pr_auc", self.evaluator
        ).hypotheses
