"""The kinds of finding, from kinds.toml, and which of them a source is."""

import json
import re
import shlex
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import TYPE_CHECKING

from jinja2 import Environment, StrictUndefined, Template

from whichauc.model.definition import Definition
from whichauc.model.findings import Calculation, Match, ValueEntry
from whichauc.model.metrics import group_of
from whichauc.render.blocks import Tone
from whichauc.text import read_toml

if TYPE_CHECKING:
    from whichauc.render.pages.audit.views import SourceView


@dataclass(frozen=True)
class Kind:
    name: str
    tone: Tone
    label: str
    headline: Sequence[str]
    reason: str = ""
    why: Sequence[str] = ()
    breach: bool = False
    minor: bool = False
    incomparable: bool = False
    explanation: str = ""
    action: str = ""
    command: str = ""
    matters: str = ""


KINDS = {name: Kind(name, **fields) for name, fields in read_toml("render/pages/audit/kinds.toml").items()}


def kind_of(view: "SourceView") -> str:
    source, lead = view.source, view.lead
    if view.is_split:
        return _kind_of_split(view)
    if view.other_model:
        return "model"
    if lead and source.is_explained and _mends_the_file(view, lead):
        return "file"
    if lead and source.is_explained and lead.slip_kind == "unnamed-folds" and "@" in lead.metric:
        return "lists"
    if lead and source.is_explained and lead.slip_kind == "other-metric":
        return "metric"
    if lead and source.is_explained and (lead.slip or source.collapses):
        return "mistake"
    if lead and source.is_explained and lead.placeholder:
        return "placeholder"
    if source.verdict in ("confirmed", "agrees"):
        return "right"
    if view.shows_another_round and not view.has_other_rows:
        return "round"
    if not lead and len(source.numbers) == 1 and view.other_share and view.other_share.covers_gap:
        return "prevalence"
    if not lead or not source.is_explained:
        return "unsure" if lead or view.usual_fits else "unknown"
    if metric_behind(lead, view.target):
        return "metric"
    if view.placeholders and view.uses_target and not view.has_other_rows:
        return "some_placeholders"
    is_contradicted = source.verdict == "contradicted"
    if view.has_other_rows or (is_contradicted and view.equals_target):
        return "late" if has_late_labels(lead) else "rows"
    if view.uses_target and not is_contradicted:
        return "right"
    own, wanted = measuring(lead), measuring(view.target)
    if (
        own.threshold != wanted.threshold
        and own.but(threshold=wanted.threshold, strict=wanted.strict) == wanted
    ):
        return "threshold"
    is_mean = own.folds != "pooled" and own.but(folds="pooled", empty=wanted.empty) == wanted
    return "mean" if is_mean and not source.declared else "formula"


def _kind_of_split(view: "SourceView") -> str:
    if any(each.fits is False and not each.story for each in view.numbers):
        return "partly"
    if view.source.verdict == "slip":
        return "mistake"
    late = any(has_late_labels(stretch.match) for stretch in view.stretches if stretch.match)
    return "late" if late and view.source.is_explained else "changes"


def _mends_the_file(view: "SourceView", lead: Match) -> bool:
    """Whether its slip undoes a fault that the page warns of."""
    if lead.slip_kind in ("reversed-scores", "other-class"):
        return view.quote.signal == "backwards"
    repeated = view.result.record.population.repeated_ids
    one_per = lead.rows.rule.one_per if lead.rows and view.has_other_rows else None
    return bool(
        repeated
        and (lead.slip_kind == "dropped-duplicates" or (one_per and one_per.column == repeated.column))
    )


def filled(template: str, **values: object) -> str:
    """As plain text, which each painter escapes in its own way."""
    return re.sub(" {2,}", " ", _compiled(template).render(values)).strip(" ")


@cache
def _compiled(template: str) -> Template:
    environment = Environment(undefined=StrictUndefined)
    environment.filters.update(
        in_shell=shlex.quote, in_toml=lambda text: json.dumps(text, ensure_ascii=False)
    )
    return environment.from_string(template.replace("\n", " "))


def metric_behind(match: Match, target: Calculation) -> str | None:
    """Its metric, if that is another than the one that was meant."""
    if match.slip_kind == "other-metric":
        return re.split("[:,]", match.slip_id or ":")[1] or None
    return None if group_of(match.metric) == group_of(target.metric) else match.metric


def measuring(calculation: Match | ValueEntry) -> Definition:
    return Definition.parse(calculation.definition).without_placeholder()


def has_late_labels(match: Match) -> bool:
    return bool(match.rows and match.rows.rule.labels and match.rows.rule.labels.column)
