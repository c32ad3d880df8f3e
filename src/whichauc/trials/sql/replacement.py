"""A right query in place of a wrong one, on the same rows, labels and groups, and checked against it."""

from collections.abc import Iterator
from contextlib import closing, suppress
from dataclasses import replace
from itertools import islice, product

from sqlglot import exp
from sqlglot.optimizer.scope import Scope

from whichauc.catalog import trial_rows
from whichauc.catalog.queries import QuerySource, has_query, query_for
from whichauc.catalog.trial_rows import Rows
from whichauc.errors import InputError
from whichauc.model.definition import Definition
from whichauc.trials.explanations import Explanation
from whichauc.trials.harness import Harness
from whichauc.trials.runner import Role
from whichauc.trials.sql.lineage import Field, Lineage, is_row_level
from whichauc.trials.sql.parsing import parse
from whichauc.trials.sql.query import Query
from whichauc.trials.sql.results import is_key

_MOST_ATTEMPTS = 6
_NAMES = {"label": "case_label", "score": "case_score", "weight": "case_weight"}


class _NotAtHand(Exception):
    """A value cannot be written in terms of the SELECT that holds the cases."""


def replacement(original: Query, expected: Definition, harness: Harness, failed: Rows | None) -> str | None:
    """`failed` are the rows on which the original went wrong."""
    if not has_query(expected) or original.doubts or original.templates.has_blocks:
        return None
    if expected.weights and not original.takes_weights:
        return None
    for source in islice(_Rewriter(original).sources(expected.weights), _MOST_ATTEMPTS):
        source = replace(
            source, lower_is_positive=harness.lower_is_positive, percent=harness.display.scale != 1
        )
        with suppress(InputError):
            text = original.templates.restored(query_for(expected, source, original.dialect) or "")
            if _can_replace(text, original, expected, harness, failed):
                return text
    return None


def plain_source(original: Query) -> QuerySource | None:
    """For a query on one whole table, which `whichauc sql` can write from its names alone."""
    roles, lineage = original.roles, original.lineage
    is_plain = roles.labels.present is None and not (
        original.filters or roles.segments or original.templates.texts
    )
    if not is_plain or len(lineage.tables) > 1 or any(fields[1:] for fields in roles.main.values()):
        return None
    label, score, weight = (
        roles.main[role][0].name if roles.main[role] else None for role in ("label", "score", "weight")
    )
    table = next(iter(lineage.tables))
    if (
        roles.labels.classes
        or not (label and score)
        or any(name != name.lower() for name in (table, label, score, weight or ""))
    ):
        return None
    return QuerySource(table, label, score, weight)


def _can_replace(
    text: str, original: Query, expected: Definition, harness: Harness, failed: Rows | None
) -> bool:
    """It is right, it has the same filters, and running both gives the same groups."""
    names = replace(original.names, result=None, binding=False)
    with closing(Query(text, original.dialect, names)) as new:
        own = replace(harness, runner=new)
        weighted = [trial_rows.weighted()] if expected.weights else []
        for rows in (
            *(ran.rows for ran in harness.counted if len(ran.rows) < 50),
            *weighted,
            *([failed] if failed else []),
            max((ran.rows for ran in harness.counted), key=len),
            trial_rows.with_missing("labels"),
        ):
            if not Explanation(expected).fits(own.run(rows), own.display):
                return False
        first = harness.counted[0].rows
        if not Explanation(expected).fits(own.run(replace(first, among_others=True)), own.display):
            return False
        return not new.doubts and _facts(new) == _facts(original)


def _facts(query: Query) -> tuple[object, ...]:
    def written(field: Field) -> tuple[str, str]:
        return query.templates.restored(field.table), field.key[1]

    roles = query.roles
    fields = [
        sorted(map(written, each)) for each in (roles.main["label"], roles.main["score"], roles.segments)
    ]
    joins = {(written(one), written(other)) for one, other in query.lineage.joined}
    return fields, {frozenset(pair) for pair in joins}, roles.labels.classes, query.filters, query.groups


class _Rewriter:
    """Keeps the query up to where it begins to rank the scores, and puts the right formula after that."""

    def __init__(self, original: Query) -> None:
        self.dialect, self.result = original.dialect, original.result
        self.lineage = Lineage(parse(original.text, original.dialect)[0])
        self.is_presence = original.roles.labels.present is not None
        self.fields = {
            role: {self.lineage.fields[field.key] for field in fields}
            for role, fields in original.roles.main.items()
        }

    def sources(self, is_weighted: bool) -> Iterator[QuerySource]:
        for scope in self.lineage.scopes:
            if not isinstance(select := scope.expression, exp.Select):
                continue
            ranked = {each.table: each for each in self._plain("score", scope) if not _is_passed_on(each)}
            for label, score in product(self._labels(scope), ranked.values()):
                for first, joins in self._relations(select):
                    with suppress(_NotAtHand):
                        cases = self._cases(select, first, joins, label, score)
                        yield self._source(scope, cases, label, score, is_weighted)

    def _relations(self, select: exp.Select) -> Iterator[tuple[exp.Expr, list[exp.Join]]]:
        """What could hold the cases, without what belongs to the formula: thresholds, totals, self-joins."""
        joins = select.args.get("joins") or []
        by_key = [each for each in joins if self._joins_by_key(each)]
        yield select.args["from_"].this, by_key
        yield from ((each.this, []) for each in joins if not by_key)

    def _plain(self, role: Role, scope: Scope) -> list[exp.Column]:
        return [
            each for each in scope.find_all(exp.Column) if self.fields[role] & {*self.lineage.meaning(each)}
        ]

    def _labels(self, scope: Scope) -> list[exp.Expr]:
        """The largest expressions of the labels alone that are counted, in terms of this SELECT."""
        found: dict[str, exp.Expr] = {}
        for total in self.lineage.query.find_all(exp.Sum, exp.Avg, exp.Count, exp.CountIf, exp.Filter):
            for part in total.walk(prune=self._is_label):
                if part is not total and self._is_label(part):
                    with suppress(_NotAtHand):
                        label = self._inlined(part, scope)
                        found.setdefault(label.sql(), label)
        return list(found.values())

    def _is_label(self, part: exp.Expr) -> bool:
        is_branch = isinstance(part, exp.If) and isinstance(part.parent, exp.Case)
        if is_branch or not isinstance(part, exp.Condition) or not is_row_level(part):
            return False
        behind = self.lineage.behind(part)
        if not self.fields["label"]:  # a row's presence, by EXISTS or a constant
            return isinstance(part, exp.Column) and behind.isdisjoint(self.fields["score"])
        return bool(behind) and behind <= self.fields["label"]

    def _inlined(self, value: exp.Expr, scope: Scope) -> exp.Expr:
        """With every column of a later step replaced by what defines it."""
        if not is_row_level(value):
            raise _NotAtHand
        copy = exp.paren(value)
        for column, copied in zip(value.find_all(exp.Column), list(copy.find_all(exp.Column)), strict=True):
            origins = self.lineage.origins[id(column)]
            defining = origins[0] if len(origins) == 1 and isinstance(origins[0], exp.Expr) else None
            is_alias = defining is not None and defining.parent_select is column.parent_select
            if not origins or (column.parent_select is scope.expression and not is_alias):
                continue
            if scope in self.lineage.stars[id(column)]:
                copied.replace(exp.Column(this=column.this.copy()))
            elif defining is None:
                raise _NotAtHand
            else:
                inner = self._inlined(defining, scope)
                copied.replace(
                    exp.paren(inner) if isinstance(inner, exp.Binary) and column is not value else inner
                )
        return copy.unnest()

    def _source(
        self, scope: Scope, cases: exp.Select, label: exp.Expr, score: exp.Column, is_weighted: bool
    ) -> QuerySource:
        outputs = self.lineage.finals()[0].selects
        keys = {
            self._name(each): self._inlined(each.unalias(), scope)
            for each in outputs
            if is_key(each, self.lineage)
        }
        values = {"label": label, "score": score}
        if is_weighted:
            mentions = (each for field in self.fields["weight"] for each in field.mentions)
            at_hand = self._plain("weight", scope)
            values["weight"] = at_hand[0] if at_hand else self._inlined(next(mentions), scope)
        named = {**keys, **{_NAMES[role]: value for role, value in values.items()}}
        columns = [f"{self._sql(value)} AS {self.dialect.name(name)}" for name, value in named.items()]
        body = cases.select("0").sql(self.dialect.key, comments=False).removeprefix("SELECT 0 ")
        steps = {step.alias: self._sql(step) for step in self._steps(cases)}
        name = next(
            name
            for name in ("cases", "all_cases", "the_cases")
            if name not in map(str.lower, [*steps, *self.lineage.tables])
        )
        listed = ",\n    ".join(columns)
        steps[name] = f"{self.dialect.name(name)} AS (\n  SELECT\n    {listed}\n  {body}\n)"
        return QuerySource(
            name,
            _NAMES["label"],
            _NAMES["score"],
            _NAMES["weight"] if is_weighted else None,
            by=tuple(keys),
            steps=steps,
            taken=tuple(self.lineage.tables),
            result=self._name(outputs[self.result]) if outputs[self.result].output_name else None,
        )

    def _cases(
        self, select: exp.Select, first: exp.Expr, joins: list[exp.Join], label: exp.Expr, score: exp.Column
    ) -> exp.Select:
        """Those tables, with the SELECT's filters on them."""
        tables = {each.alias_or_name for each in (first, *(join.this for join in joins))}
        if any(each.table and each.table not in tables for each in (score, *label.find_all(exp.Column))):
            raise _NotAtHand
        cases = exp.Select(from_=exp.From(this=first.copy()), joins=[each.copy() for each in joins])
        terms = []
        for condition in _terms(select.args.get("where")):
            columns = [each for each in condition.find_all(exp.Column) if each.parent_select is select]
            is_at_hand = all(each.table in tables for each in columns if each.table)
            # A test for the positives is the formula's. Any other filter chooses the cases.
            picks_positives = isinstance(condition, exp.EQ | exp.Column) and self._is_label(condition)
            if is_at_hand and not picks_positives:
                terms.append(exp.paren(condition) if isinstance(condition, exp.Or) else condition.copy())
        if not self.is_presence and not isinstance(label, exp.Column):
            terms += [exp.not_(column.is_(exp.null())) for column in label.find_all(exp.Column)]
        return cases.where(exp.and_(*dict.fromkeys(terms), wrap=False)) if terms else cases

    def _joins_by_key(self, join: exp.Join) -> bool:
        condition = join.args.get("on")
        if condition is None:
            return bool(join.args.get("using"))
        return self.lineage.behind(condition).isdisjoint({None, *self.fields["score"]})

    def _steps(self, cases: exp.Select) -> list[exp.CTE]:
        """The named steps that the cases come from, in their order."""
        needed, read = [], {table.name.lower() for table in cases.find_all(exp.Table)}
        for step in reversed(self.lineage.query.ctes):
            if step.alias.lower() in read:
                needed.append(step)
                read |= {table.name.lower() for table in step.find_all(exp.Table)}
        return needed[::-1]

    def _name(self, output: exp.Expr) -> str:
        """As the database spells it."""
        name = output.args.get("alias") or output.this
        if not isinstance(name, exp.Identifier):
            raise _NotAtHand
        folded = {"postgres": name.name.lower(), "snowflake": name.name.upper()}.get(self.dialect.key)
        return name.name if name.quoted or folded is None else folded

    def _sql(self, node: exp.Expr) -> str:
        return node.sql(self.dialect.key, comments=False)


def _is_passed_on(column: exp.Column) -> bool:
    """Selected as it is, or only tested for NULL."""
    node = column.parent if isinstance(column.parent, exp.Alias) else column
    select = node.parent
    is_selected = isinstance(select, exp.Select) and not (
        select.args.get("group") or select.args.get("distinct")
    )
    return is_selected or isinstance(column.parent, exp.Is)


def _terms(where: exp.Expr | None) -> list[exp.Expr]:
    if where is None:
        return []
    whole = where.this.unnest()
    return list(whole.flatten(unnest=False)) if isinstance(whole, exp.And) else [where.this]
