"""The query for a source's right numbers."""

from collections.abc import Sequence

from whichauc.catalog.dialects import DIALECTS
from whichauc.catalog.queries import QuerySource, has_query, over_query, query_for
from whichauc.model.moments import DAY, midnight
from whichauc.model.rows import Filter, RowRule
from whichauc.model.rows_sql import as_sql
from whichauc.model.selections import period_bounds
from whichauc.predictions.dataset import Dataset
from whichauc.predictions.labels import positive_keys
from whichauc.recipes.recipe import Recipe
from whichauc.recipes.table import SavedFile
from whichauc.recipes.text import NotPlain
from whichauc.tables.database.fetching import QueryResult
from whichauc.text import plain

_MOST_SEGMENTS = 400


def right_query(recipe: Recipe, saved: SavedFile) -> str | None:
    """For one number, or one for each value of a column. The table `predictions` holds the file's rows."""
    dataset, population = saved.dataset, saved.dataset.population
    if not has_query(recipe.definition) or len(recipe.rules) > _MOST_SEGMENTS or not saved.has_own_columns:
        return None
    if len(set(recipe.question.metrics)) > 1 or any(
        rule.labels or rule.one_per or rule.limit for rule in recipe.rules
    ):
        return None
    try:
        rule, by = _together(_by_day(recipe.rules, dataset), dataset)
        positive = _positive(saved)
    except NotPlain:
        return None
    facts, whole = dataset.facts(rule), dataset.from_file(rule)
    source = QuerySource(
        label=population.label,
        score=facts.score,
        weight=population.weight if recipe.definition.weights else None,
        positive=positive,
        lower_is_positive=population.lower_is_positive,
        by=by,
        conditions=(f"({as_sql(whole, facts)})",) if whole.where or whole.period else (),
    )
    if not isinstance(saved.source, QueryResult):
        return query_for(recipe.definition, source)
    dialect = DIALECTS.get(saved.source.database.kind, DIALECTS["postgres"])
    return query_for(recipe.definition, over_query(source, saved.source.sql), dialect)


def _by_day(rules: Sequence[RowRule], dataset: Dataset) -> Sequence[RowRule]:
    """A daily series on a column of days, as filters on that column."""
    if len({rule.period for rule in rules}) == 1 or not rules[0].period:
        return rules
    column, found = dataset.facts(rules[0]).times(rules[0].time), []
    for rule in rules:
        if not (rule.period and not rule.period.is_relative and column.clock and column.clock.whole_days):
            raise NotPlain
        start, before = period_bounds(rule.period)
        if not start or start != midnight(start) or before != start + DAY:
            raise NotPlain
        day = Filter(column=column.name, values=(start.date().isoformat(),))
        found.append(rule.model_copy(update={"period": None}).narrowed((day,)))
    return found


def _together(rules: Sequence[RowRule], dataset: Dataset) -> tuple[RowRule, tuple[str, ...]]:
    """A rule for the rows of all the numbers, and the column that tells them apart."""
    first = rules[0]
    if len(set(rules)) == 1:
        return first, ()
    shared = set(first.where).intersection(*(rule.where for rule in rules))
    own = [rule.without(shared).where for rule in rules]
    if any(len(each) != 1 or each[0].op != "=" for each in own) or len({rule.period for rule in rules}) > 1:
        raise NotPlain
    names, values = {each[0].column for each in own}, tuple(each[0].values[0] for each in own)
    name = names.pop()
    if names or len({dataset.facts(rule).score for rule in rules[:2]}) > 1:
        raise NotPlain
    rule = first.without(own[0]).narrowed((Filter(column=name, op="in", values=values),))
    column = dataset.facts(rule).column(name)
    # GROUP BY would split a value that is spelt in two ways, or a day into its moments.
    if any(len(cells) != 1 for cells in column.spellings.values()):
        raise NotPlain
    if column.clock and not column.clock.whole_days:
        raise NotPlain
    return rule, (column.name,)


def _positive(saved: SavedFile) -> str | None:
    """The positive label as the file spells it; None for 1 or true, which the query takes as they come."""
    population = saved.dataset.population
    cells = (
        saved.column(population.label).distinct[1].to_pylist()
        if saved.dataset.rows
        else [population.positive or "1"]
    )
    wanted = positive_keys(saved.dataset.options.positive)
    found = [cell for cell in cells if plain(cell) in wanted]
    if len(found) != 1:
        raise NotPlain
    is_usual = {cell.lower() for cell in cells} <= {"0", "1", "true", "false", ""}
    return None if is_usual and found[0].lower() in ("1", "true") else str(found[0])
