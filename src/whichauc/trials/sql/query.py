"""From the text of a query to something that runs it on a trial's rows."""

from collections.abc import Iterable, Iterator
from functools import partial

from sqlglot import exp

from whichauc.catalog.dialects import DIALECTS, Dialect
from whichauc.catalog.trial_rows import Rows
from whichauc.errors import InputError
from whichauc.text import quoted
from whichauc.trials.child import Child
from whichauc.trials.runner import Names, Outcome, Runner, brief
from whichauc.trials.sql.lineage import Field, Lineage
from whichauc.trials.sql.parsing import is_template, parse
from whichauc.trials.sql.results import is_key, result_column, without_side_results
from whichauc.trials.sql.roles import assign, type_of
from whichauc.trials.sql.sandbox import Sandbox, TrialQuery
from whichauc.trials.sql.translation import translate
from whichauc.trials.sql.untested import Lifted, flattened, lift_choice_of_segments, lift_filters

_FILTERING = (exp.Where, exp.Join, exp.Having, exp.Limit, exp.Anonymous)


class Query(Runner):
    is_query = True

    def __init__(self, text: str, dialect: Dialect | None, names: Names) -> None:
        self.text, self.names, self.dialect = text, names, dialect or DIALECTS["duckdb"]
        self._is_dialect_named = dialect is not None
        try:
            self._child = Child(partial(Sandbox, self._prepare()))
        except RecursionError:
            raise InputError("The query is nested too deeply.") from None

    def run(self, rows: Rows, seconds: float | None) -> Outcome:
        outcome = self._child.run(rows, seconds)
        self.doubts, self.groups = [*self._doubts, *self._child.doubts], self._child.groups
        return outcome

    def close(self) -> None:
        self._child.close()

    def _prepare(self) -> TrialQuery:
        query, self.templates = parse(self.text, self.dialect)
        lineage = Lineage(query)
        if not lineage.tables or not lineage.finals():
            raise InputError("The query reads no table, so there is nowhere to put the trials' rows.")
        self.result = result_column(lineage, self.names.result)
        self.lineage = lineage = without_side_results(lineage, self.result)
        self._refuse_templates(
            each for each in query.find_all(exp.Column) if not each.find_ancestor(*_FILTERING)
        )
        self.roles = roles = assign(lineage, self.names)
        lifted = lift_filters(lineage, roles)
        self.filters = {self._bare(each.condition) for each in lifted}
        self.filters |= {self._shown(each) for each in lift_choice_of_segments(lineage, roles)}
        self._stand_in_for_unknown_groupings()
        self._refuse_templates(query.walk())
        self.untested, self._doubts = list(self._untested(lifted)), list(dict.fromkeys(self._doubted(lifted)))
        self.setup = [self._described(), *self.untested]
        self.takes_weights = bool(roles.main["weight"])
        # The branches of a UNION are models with a result each, or else parts of one set of rows.
        has_keys = any(
            each.find(exp.Column, exp.Literal) and is_key(each, lineage)
            for each in lineage.finals()[0].selects
        )
        self._other_models = roles.main["score"][1:] if has_keys else []
        self._parts = [] if has_keys else list(dict.fromkeys(each.table for each in roles.main["score"]))
        by_range = [each for each in lifted if self._joins_segments(each.condition)]
        if by_range:
            conditions = " AND ".join(self._shown(each.condition) for each in by_range)
            self._doubts.append(f"It puts rows into its segments by {conditions}, which was not tested.")
        self.has_segments = bool(roles.segments or self._other_models) and not by_range
        self.may_lack_labels = roles.labels.is_optional
        others = (
            each for each in lineage.fields.values() if not roles.of(each) and each not in roles.segments
        )
        self.keeps_order = any(each.find_ancestor(exp.Ordered) for field in others for each in field.mentions)
        for number, mentions in enumerate(lineage.tables.values()):
            for table in mentions:
                table.set("alias", table.args.get("alias") or exp.TableAlias(this=table.this))
                for part, value in {
                    "this": exp.to_identifier(f"whichauc_{number}"),
                    "db": None,
                    "catalog": None,
                }.items():
                    table.set(part, value)
        switched: dict[str, list[Lifted]] = {}
        for each in lifted:
            if each.column is not None and each not in by_range:
                switched.setdefault(self._bare(each.condition), []).append(each)
        return self._plan([], {text: self._plan(alike, {}) for text, alike in switched.items()})

    def _joins_segments(self, condition: exp.Expr) -> bool:
        """As a calendar is joined by a range of times."""
        columns = list(condition.find_all(exp.Column))
        return len({each.sql() for each in columns}) > 1 and not self.lineage.behind(condition).isdisjoint(
            self.roles.segments
        )

    def _refuse_templates(self, nodes: Iterable[exp.Expr]) -> None:
        if template := next(filter(is_template, nodes), None):
            raise InputError(
                f"The query has {self.templates.restored(template.name)} where it neither names a table "
                "nor filters rows. Put its value in the template's place."
            )

    def _shown(self, node: exp.Expr) -> str:
        return self.templates.restored(node.sql(self.dialect.key, comments=False))

    def _bare(self, condition: exp.Expr) -> str:
        """The same under any alias of its table."""
        bare = condition.copy()
        for column in bare.find_all(exp.Column):
            column.set("table", None)
        return self._shown(bare)

    def _stand_in_for_unknown_groupings(self) -> None:
        """A segment has one value in a trial, whichever function rounds it."""
        for call in reversed(list(self.lineage.query.find_all(exp.Anonymous, exp.DateBin))):
            columns = [each for each in call.find_all(exp.Column) if not is_template(each)]
            if columns and self.lineage.behind(call) <= {*self.roles.segments}:
                call.replace(columns[0])

    def _described(self) -> str:
        roles, labels = self.roles, self.roles.labels
        parts = [
            f"the {role}s in {' and '.join(dict.fromkeys(quoted(each.name) for each in fields))}"
            for role in ("label", "score", "weight")
            if (fields := roles.main[role]) and not (role == "label" and labels.present is not None)
        ]
        if labels.present is not None:
            mark = (
                f"a row in {quoted(labels.table)}"
                if labels.table
                else f"a value in {quoted(roles.main['label'][0].name)}"
            )
            parts.insert(0, f"{mark} for the {'positives' if labels.present else 'negatives'} only")
        parts += [f"{labels.classes[1]!r} as the positive label"] if labels.classes else []
        parts += [
            f"a single value of {quoted(name)}"
            for name in dict.fromkeys(each.name for each in roles.segments)
        ]
        outputs = self.lineage.finals()[0].selects
        parts += [f"the result in {quoted(outputs[self.result].alias_or_name)}"] if outputs[1:] else []
        key = self.dialect.key
        how = "Run on DuckDB" if key == "duckdb" else f"Translated from {key} and run on DuckDB"
        return self.templates.restored(f"{how}, with {', '.join(parts)}.")

    def _untested(self, lifted: list[Lifted]) -> Iterator[str]:
        conditions = list(dict.fromkeys(self._shown(each.condition) for each in lifted))
        conditions += sorted(self.filters - {self._bare(each.condition) for each in lifted})
        if conditions:
            yield f"Not tested: the choice of rows by {'; '.join(conditions)}."
        if any(
            each.root() is self.lineage.query
            for pair in self.lineage.joined
            for each in self.lineage.tables[pair[1].table]
        ):
            yield "Not tested: the join, which could drop or repeat real rows. Each key was there once."

    def _doubted(self, lifted: list[Lifted]) -> Iterator[str]:
        for each in lifted:
            if each.column is None and each.is_partial:
                yield f"The filter {self._shown(each.condition)} holds for only a part of the rows."
        for field, use in flattened(self.lineage, self.roles):
            name = quoted(field.name)
            if use is None:
                yield (
                    f"It groups the rows by {name}, so it may score those groups and not the rows. In the "
                    "trials each row was a group of its own."
                )
            else:
                yield f"It lets {name} bear on the labels, scores or counts, in {brief(self._shown(use))}."

    def _plan(self, switched: list[Lifted], filters: dict[str, TrialQuery]) -> TrialQuery:
        """The `switched` conditions are false for the rows whose place is negative."""
        lineage = self.lineage
        tests = [each.stand_in.replace(_is_inside(each.column)) for each in switched if each.column]
        query = lineage.query.copy()
        for test, each in zip(tests, switched, strict=True):
            test.replace(each.stand_in)
        marked = {field for each in switched if each.column for field in lineage.behind(each.column)}
        tables, schema, kept = dict[str, dict[str, str]](), dict[str, dict[str, str]](), {}
        for number, path in enumerate(lineage.tables):
            name, fields = (
                f"whichauc_{number}",
                [each for each in lineage.fields.values() if each.table == path],
            )
            filled = {each.name: self._filling(each, each in marked) for each in fields}
            tables[name] = {column: f"CAST({value} AS {kind})" for column, (value, kind) in filled.items()}
            schema[name] = {column: kind for column, (_, kind) in filled.items()} or {"place": "BIGINT"}
            kept[name] = " AND ".join(self._rows_of(path, fields)) or "true"
        sql = translate(query, schema, self.dialect)
        are_times = [type_of(fields[0], lineage) == "TIMESTAMP" for fields in self.roles.dimensions]
        return TrialQuery(sql, tables, self.result, not self._is_dialect_named, are_times, kept, filters)

    def _rows_of(self, table: str, fields: list[Field]) -> Iterator[str]:
        """The conditions on the trial's rows that a table gets."""
        labels = self.roles.labels
        if labels.present is not None:
            yield f"label = {labels.present}" if table == labels.table else "label IS NOT NULL"
        if fields and {*fields} <= {*self.roles.segments}:  # such as a calendar
            yield "first"
        if table in self._parts:
            yield f"abs(place) % {len(self._parts)} = {self._parts.index(table)}"

    def _filling(self, field: Field, is_marked: bool) -> tuple[str, str]:
        """What a column holds, and its type."""
        roles, labels = self.roles, self.roles.labels
        role, is_key = roles.of(field), any(field in pair for pair in self.lineage.joined)
        is_value = role == "label" and (
            labels.present is None or any(isinstance(each.parent, exp.Coalesce) for each in field.mentions)
        )
        if role == "score":
            return "other_score" if field in self._other_models else "score", "DOUBLE"
        if role == "weight":
            return "weight", "DOUBLE"
        if is_value and labels.classes:
            negative, positive = (DIALECTS["duckdb"].text(str(each)) for each in labels.classes)
            kind = "VARCHAR" if isinstance(labels.classes[0], str) else "DOUBLE"
            return f"CASE label WHEN 0 THEN {negative} WHEN 1 THEN {positive} END", kind
        if is_value:  # outside COUNTIF, DuckDB takes an integer for a condition
            is_condition = any(isinstance(each.parent, exp.CountIf) for each in field.mentions)
            return "label", "BOOLEAN" if is_condition else "INTEGER"
        own = (f"segment_{place}" for place, fields in enumerate(roles.dimensions) if field in fields)
        number, kind = next(own, "place"), type_of(field, self.lineage)
        value = f"printf('%08d', {number}::INTEGER)" if kind == "VARCHAR" else number
        if kind == "TIMESTAMP":
            value = f"TIMESTAMP '2020-02-13 10:47:19' + to_seconds({number}::INTEGER)"
        if role == "label":
            return f"CASE WHEN label = {labels.present} THEN {value} END", kind
        # A key keeps its negative number, or the join would drop the row whatever the condition.
        is_blanked = is_marked and not (is_key and number == "place" and kind != "TIMESTAMP")
        return f"CASE WHEN place >= 0 THEN {value} END" if is_blanked else value, kind


def _is_inside(column: exp.Column) -> exp.Expr:
    """Neither NULL nor negative."""
    return exp.paren(exp.not_(exp.cast(column.copy(), "text").like("-%")))
