"""A script in plain pandas and scikit-learn. Raises NotPlain where that will not do."""

import re
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from os.path import commonprefix

from whichauc.catalog.slips.base import Code
from whichauc.compute.evaluate import evaluate
from whichauc.explain.hypothesis import NO_ROWS
from whichauc.model.definition import Definition
from whichauc.model.rows_facts import NEW_LABEL, changes_labels
from whichauc.recipes.cells import CellCode
from whichauc.recipes.formula import Formula
from whichauc.recipes.pandas_code import PandasWriter
from whichauc.recipes.recipe import Recipe
from whichauc.recipes.table import SavedFile
from whichauc.recipes.text import NotPlain, block, comment, in_code, looped, with_imports

# Beyond this, pandas would take long over the rows, and the audit over the script.
_MOST_NUMBERS = 1000
_ROWS = re.compile(r"(?<![\w.])rows\b")


def plain_script(recipe: Recipe, cells: CellCode) -> str:
    code, saved = recipe.variant.code if recipe.variant else Code(), cells.saved
    if code is None or len(recipe.rules) > _MOST_NUMBERS or saved.table is None:
        raise NotPlain
    dataset, cells.setup = saved.dataset, {}
    formula = Formula(recipe.computed, _lacks(recipe, saved))
    narrowing, keys = [], []
    for rule in recipe.rules:
        facts = dataset.facts(rule)
        columns = saved.rows.layout.scores.get(facts.score, [facts.score])
        keys.append(
            cells.key_of_numbers(columns, exactly=recipe.variant is not None or _cuts(recipe.computed))
        )
        narrowing.append(PandasWriter(dataset.from_file(rule), facts, cells).lines())
    has_models = len(set(keys)) > 1
    lines = _arrays(recipe, cells, "model" if has_models else keys[0])
    more, value = _value(recipe, code, formula, cells)
    functions = formula.function() if "area(" in value else []
    shared = list(commonprefix(narrowing))
    top = [f"df = {saved.table.code}", *cells.setup, *map(_on_df, shared)]
    metrics = recipe.question.metrics
    if len(recipe.rules) == 1 or len(set(metrics)) > 1:
        if len(set(recipe.rules)) > 1 or (metrics[1:] and formula.definition.folds != "pooled"):
            raise NotPlain
        formulas = (replace(formula, definition=formula.definition.for_metric(each)) for each in metrics)
        printed = [f"print({_value(recipe, code, each, cells)[1]})" for each in formulas]
        parts = [*functions, "\n".join(top), _on_df("\n".join([*lines, *more, *printed]))]
    else:
        guard = [block("if rows.empty", ["return np.nan"])] if NO_ROWS in recipe.hypothesis.values else []
        header = f"def value(rows{', model' if has_models else ''})"
        functions.append(block(header, [*guard, *lines, *more, f"return {value}"]))
        pairs = zip(narrowing, keys, strict=True)
        each = [_printing(own[len(shared) :], (f", {key}" if has_models else "")) for own, key in pairs]
        parts = [*functions, "\n".join(top), *looped(each)]
    return with_imports("\n\n".join(parts))


def _on_df(code: str) -> str:
    return in_code(code, partial(_ROWS.sub, "df"))


def _printing(narrowing: list[str], model: str) -> str:
    if not narrowing:
        return f"print(value(df{model}))"
    first = "rows = " + _on_df(narrowing[0].removeprefix("rows = "))
    return "\n".join([first, *narrowing[1:], f"print(value(rows{model}))"])


def _cuts(definition: Definition) -> bool:
    """Whether more of the scores matters than their order."""
    return definition.decimals is not None or definition.squash != "none" or definition.is_at_cut


def _lacks(recipe: Recipe, saved: SavedFile) -> frozenset[str]:
    """Also refuses rows on which scikit-learn and the slip's code are not sure to behave as whichauc does."""
    hypothesis, whole, definition = recipe.hypothesis, saved.dataset.evaluation, recipe.computed
    prepares = _cuts(definition) or definition.dtype != "float64"
    lacks = frozenset[str]()
    if whole.negated and prepares:
        raise NotPlain
    for index, value in enumerate(hypothesis.values):
        data = None if value is NO_ROWS else hypothesis.selection(recipe.question, index)
        if data is None:
            if whole.weights is not None and not whole.weights.all():  # rows may be there, without weight
                raise NotPlain
            continue
        if variant := recipe.variant:
            is_alike = (data.is_probability, data.shift) == (whole.is_probability, whole.shift)
            is_weightless = definition.weights and data.weights is not None and not data.weights.all()
            if not is_alike or is_weightless or (variant.measure and value.placeholder):
                raise NotPlain
        # The search for rows keeps only numbers.
        own = evaluate(definition, data) if hypothesis.has("other_rows") and not variant else value
        if own.placeholder and definition.is_mean:
            raise NotPlain
        lacks |= own.lacks
    return lacks


def _arrays(recipe: Recipe, cells: CellCode, key: str) -> list[str]:
    layout, options = cells.saved.rows.layout, cells.saved.dataset.options
    changed = set(map(changes_labels, recipe.rules))
    if len(changed) > 1 or (True in changed and layout.shape != "binary"):
        raise NotPlain
    if layout.shape == "multiclass":
        labels = cells.classes(layout.labels[0], layout.classes)
    else:
        labels = cells.labels(layout.labels)
    lines = [f"y = rows[{NEW_LABEL!r}].to_numpy() == 1" if True in changed else f"y = {labels}"]
    lines.append(f"s = {'-' if options.lower_is_positive else ''}rows[{key}].astype(float).to_numpy()")
    if options.lower_is_positive:
        lines[-1] += "  # lower means positive"
    if recipe.definition.weights and options.weight:
        lines.append(f"w = {cells.numbers(options.weight)}.to_numpy()")
    return lines


def _value(recipe: Recipe, code: Code, formula: Formula, cells: CellCode) -> tuple[list[str], str]:
    """The lines that follow the arrays, and the value."""
    definition, options = formula.definition, cells.saved.dataset.options
    blanks: dict[str, Callable[[], str]] = {
        "column": lambda: _column(code, cells),
        "part": formula.on_part,
        "weights": lambda: ", sample_weight=w" if definition.weights else "",
    }

    def filled(template: str) -> str:
        return re.sub(r"\{(\w+)\}", lambda blank: blanks[blank[1]](), template)

    lines = [comment(f"The slip: {recipe.variant.phrase}")] if recipe.variant else []
    slipping = [filled(line) for line in code.lines.splitlines()]
    is_on_decisions = definition.is_at_cut and "predicted" in code.lines
    lines += formula.preparation() + slipping if is_on_decisions else slipping + formula.preparation()
    if code.value:
        return lines, filled(code.value)
    if definition.folds != "pooled":
        named = [cells.groups(name) for name in (options.repeat, options.fold) if name]
        is_own = recipe.definition.folds == "pooled"
        by = "fold" if is_own else f"[{', '.join(named)}]" if named[1:] else named[0]
        lines.append(f"parts = rows.groupby({by}).indices.values()")
    more, value = formula.value()
    return lines + more, value


def _column(code: Code, cells: CellCode) -> str:
    options = cells.saved.dataset.options
    name = code.column or options.fold
    if name is None or (options.repeat and not code.column):
        raise NotPlain
    if code.holds == "numbers":
        return f"{cells.numbers(name)}.to_numpy()"
    if code.holds == "labels":
        return cells.labels([name])
    return cells.groups(name) if code.holds == "groups" else cells.times(name, None, in_utc=False)
