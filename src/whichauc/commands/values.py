"""`values`: what each definition gives on these rows."""

from collections.abc import Sequence

from whichauc.commands.run import Run
from whichauc.explain import describe
from whichauc.explain.families import definitions
from whichauc.explain.families.base import Evaluator
from whichauc.explain.judge import Judged
from whichauc.model.definition import Definition
from whichauc.model.findings import ValueEntry
from whichauc.model.metrics import PR_AUC
from whichauc.model.results import ValuesResult
from whichauc.review import curves
from whichauc.review.uncertainty import class_values, sibling


def values(run: Run, everything: bool) -> ValuesResult:
    values, not_tried = value_entries(run, everything)
    return ValuesResult(
        record=run.record(),
        values=values,
        classes=class_values(run.headline.definition, run.data),
        not_tried=not_tried,
        curves=curves.curves(run.data, run.headline.definition.weights),
        outlines=curves.outlines(run.data, drawn(run, [])),
    )


def value_entries(run: Run, everything: bool = True) -> tuple[tuple[ValueEntry, ...], tuple[str, ...]]:
    shares = {
        entry: entry.prior
        for entry in run.judge.entries([run.data], run.headline.definition, run.judge.is_open)
        if everything or entry.main
    }
    found = definitions.evaluate_all(shares, Evaluator([run.data], [PR_AUC], run.progress))
    described = tuple(describe.value_entry(each.entry, each.values[0], run.data) for each in found.hypotheses)
    return described, found.not_tried


def drawn(run: Run, judged: Sequence[Judged]) -> dict[Definition, list[str]]:
    """The headline definition, the sources' own, and step and the trapezoid if that leaves just one."""
    wanted: dict[Definition, list[str]] = {run.headline.definition: []}
    for each in judged:
        if each.lead and each.lead.is_plain and run.data in each.selections:
            wanted.setdefault(each.lead.entry.definition, []).append(each.source.name)
    if len(wanted) == 1:
        for area in ("step", "trapezoid"):
            wanted.setdefault(sibling(run.headline.definition, area, run.data).but(folds="pooled"), [])
    return wanted
