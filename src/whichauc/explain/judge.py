"""One source's verdict."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cache

from whichauc.catalog.areas import DEFAULT, USUAL
from whichauc.catalog.lookup import resolve
from whichauc.catalog.probe import is_probe
from whichauc.compute.evaluate import evaluate
from whichauc.compute.evaluation import Evaluation
from whichauc.errors import InputError, NotTried
from whichauc.explain import describe, sharing
from whichauc.explain.candidates import Entry, entries, simplified
from whichauc.explain.chance import Target
from whichauc.explain.evidence import Evidence, is_beyond_chance
from whichauc.explain.hints import fit_as_percentages, hints
from whichauc.explain.search import Candidate, Search
from whichauc.model.base import Progress
from whichauc.model.claim import Claim, Number
from whichauc.model.definition import Definition
from whichauc.model.findings import Shown, Source, Verdict
from whichauc.model.rows import RowRule, as_pairs
from whichauc.predictions.dataset import Dataset

# The probe's rows are known, so the rival to a fit is any number at all: about as likely as under this nudge.
_PROBE_NUDGE = 0.4


@dataclass(frozen=True)
class Judged:
    source: Source
    lead: Candidate | None
    selections: list[Evaluation]


@dataclass
class Judge:
    dataset: Dataset
    custom: Mapping[str, Definition]
    progress: Progress
    _entries: dict[tuple[Evaluation, ...], list[Entry]] = field(default_factory=dict)

    def entries(self, selections: list[Evaluation]) -> list[Entry]:
        key = tuple(selections)
        if key not in self._entries:
            self._entries[key] = entries(selections, self.custom)
        return self._entries[key]

    def declared(self, text: str, selections: list[Evaluation]) -> Entry:
        """The definition behind a name, with the libraries that compute it."""
        definition = simplified(resolve(text, selections[0], self.custom), selections)
        try:
            for data in selections:
                evaluate(definition, data)
        except NotTried as why:
            remedy = " --engine memory reads every row." * (selections[0].detail == "cells")
            raise InputError(
                f"Cannot compute '{text}' on these data: it is one of those that {why}.{remedy}"
            ) from None
        known = (entry for entry in self.entries(selections) if entry.definition == definition)
        return next(known, Entry(definition, DEFAULT, main=True))

    def judge(self, claim: Claim, expect: str | None, headline: Definition) -> Judged:
        selections = [self.dataset.select(RowRule(where=number.where)) for number in claim.numbers]
        evidence = self._evidence(claim, selections)
        search = Search(selections, evidence.targets, self.progress)
        candidates = list(search.definitions(self.entries(selections)))
        declared = search.recompute(self.declared(expect, selections)) if expect else None

        def rank() -> tuple[list[Candidate], float | None]:
            fitting = evidence.ranked(candidate for candidate in candidates if all(candidate.fits))
            if declared and all(declared.fits):
                fitting = [declared, *(other for other in fitting if other.entry is not declared.entry)]
            return fitting, evidence.chance(fitting[0], candidates) if fitting else None

        fitting, chance = rank()
        confirmed = declared is not None and all(declared.fits)
        settled = chance is not None and is_beyond_chance(fitting[0], chance) and fitting[0].tier == USUAL
        as_percentage = None if confirmed or settled else fit_as_percentages(candidates, evidence)
        search_slips = not (confirmed or as_percentage) and (not settled or fitting[0].is_placeholder)
        if search_slips:
            candidates += list(search.slips(candidates, self.dataset.evaluation))
            fitting, chance = rank()

        data, lead = selections[0], fitting[0] if fitting else None
        explained = confirmed or (chance is not None and is_beyond_chance(fitting[0], chance))
        excluded = [
            other for other in candidates if other.entry.main and not other.slip and not all(other.fits)
        ]
        needs_hints = not explained or as_percentage
        source = Source(
            name=claim.name,
            numbers=tuple(map(_shown, claim.numbers)),
            verdict=_verdict(declared, lead, explained),
            chance=chance,
            is_explained=explained,
            matches=describe.matches(fitting, data),
            tools=describe.tools(
                [each for each in fitting if lead and each.equals(lead) and each.variant is lead.variant]
            ),
            declared=describe.match(declared, data) if declared else None,
            ruled_out=describe.matches(excluded, data),
            decimals_needed=evidence.decimals_needed(lead, candidates) if lead else None,
            hints=hints(candidates, evidence, selections, headline) if needs_hints else None,
            tried=len(candidates),
            slips_searched=search_slips,
            not_tried=search.not_tried(),
        )
        return Judged(source, lead, selections)

    def _evidence(self, claim: Claim, selections: list[Evaluation]) -> Evidence:
        numbers, probe = claim.numbers, is_probe(self.dataset.evaluation)
        overlap = cache(
            lambda first, second: self.dataset.share_rows(
                RowRule(where=numbers[first].where), RowRule(where=numbers[second].where)
            )
        )
        targets, group_of = {}, {}
        for index, (first, share) in sharing.noise_shares(selections, overlap).items():
            target = Target.of(numbers[index].displayed, selections[index].positives)
            targets[index] = replace(target, nudge=share * (_PROBE_NUDGE if probe else target.nudge))
            group_of[index] = first
        return Evidence(
            [targets[index] for index in range(len(numbers))],
            [data.rows for data in selections],
            lambda first, second: group_of[first] != group_of[second] and overlap(first, second),
            definitions_first=probe,
        )


def _verdict(declared: Candidate | None, lead: Candidate | None, explained: bool) -> Verdict:
    if declared:
        return "confirmed" if all(declared.fits) else "contradicted"
    if not lead:
        return "unexplained"
    if not explained:
        return "tentative"
    return "slip" if lead.slip else "matched"


def _shown(number: Number) -> Shown:
    shown = number.displayed
    value, decimals = (shown.value, round(-math.log10(shown.unit))) if shown.unit else (None, None)
    return Shown(
        text=number.value, value=value, decimals=decimals, where=as_pairs(number.where), note=shown.note
    )
