"""Each command's work, from a source of predictions to its result."""

import platform
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from importlib.metadata import version
from typing import Any

import numpy as np

from whichauc.catalog.libraries import calls
from whichauc.catalog.probe import is_probe
from whichauc.catalog.slips import scores as score_slips
from whichauc.engine import counting, describe, figures, gate, parts
from whichauc.engine.candidates import Entry
from whichauc.engine.compare import compare
from whichauc.engine.evaluate import evaluate
from whichauc.engine.gaps import gaps
from whichauc.engine.judge import Judge, Judged
from whichauc.engine.search import Progress, Search
from whichauc.engine.thresholds import Table, operating_point
from whichauc.engine.uncertainty import part_values, sibling, uncertainty
from whichauc.engine.witness import cross_checks
from whichauc.errors import InputError
from whichauc.inputs.dataset import Dataset, load
from whichauc.model.config import AuditConfig, PointRule
from whichauc.model.definition import Definition
from whichauc.model.figures import Curve
from whichauc.model.findings import ValueEntry
from whichauc.model.record import Record
from whichauc.model.results import AuditResult, CompareResult, ThresholdsResult, ValuesResult
from whichauc.model.review import Comparison, PartValue
from whichauc.numerics.evaluation import Evaluation
from whichauc.numerics.preparation import Preparation

_TABLE_ROWS = 1000


@dataclass
class Run:
    source: Any
    config: AuditConfig
    progress: Progress = lambda stage, done: None
    # Whether scikit-learn checks the arithmetic, which costs a second or more.
    witnessed: bool = False
    # What was inferred before the predictions were read.
    notes: Sequence[str] = ()

    @cached_property
    def dataset(self) -> Dataset:
        config, point = self.config, self.config.operating_point or PointRule()
        cut = point.threshold
        return load(
            self.source,
            config.data,
            models=config.models,
            selections=[number.where for claim in config.sources for number in claim.numbers],
            preparations=self._preparations,
            cuts=[] if cut is None else [-cut if config.data.lower_is_positive else cut],
            progress=self.progress,
        )

    @property
    def data(self) -> Evaluation:
        return self.dataset.evaluation

    @cached_property
    def judge(self) -> Judge:
        return Judge(self.dataset, self.config.definitions, self.progress)

    @cached_property
    def agreed(self) -> str | None:
        """The audit's declared definition, or the one that every source declares."""
        declared = {claim.expect for claim in self.config.sources}
        return self.config.expect or (declared.pop() if len(declared) == 1 else None)

    @cached_property
    def headline(self) -> Entry:
        return self.judge.declared(self.agreed or "step", [self.data])

    def audit(self) -> AuditResult:
        config, data, definition = self.config, self.data, self.headline.definition
        if config.uncertainty.prevalence and data.shape != "binary":
            raise InputError("--prevalence needs binary data. Choose one class with --score and --positive.")
        claims = config.sources
        judged = [self.judge.judge(claim, claim.expect or config.expect, definition) for claim in claims]
        spread = uncertainty(definition, data, config.uncertainty, self.progress)
        comparison = self._comparison() if config.models else None
        point = None
        if config.operating_point:
            subject = list(self.dataset.models.values())[-1] if comparison else data
            point = operating_point(
                Table.of(subject, config.operating_point.beta), subject, config.operating_point
            )
        sources = tuple(each.source for each in judged)
        checks = tuple(gate.checks(config.rules, self.dataset.population, comparison, point))
        headline = describe.value_entry(self.headline, evaluate(definition, data), data)
        if (checks or any(source.declared for source in sources)) and (
            headline.placeholder or headline.value is None
        ):
            checks = (gate.undefined(headline), *checks)
        values, _ = self._values()
        half_width = (spread.interval.high - spread.interval.low) / 2 if spread.interval else None
        return AuditResult(
            record=self._record(),
            exit_code=gate.exit_code(sources, checks),
            headline=headline,
            on_probe=is_probe(data),
            headline_declared=self.agreed is not None,
            sources=sources,
            gaps=gaps(judged, definition, data, half_width),
            uncertainty=spread,
            checks=checks,
            comparison=comparison,
            operating_point=point,
            classes=self._classes(),
            values=values,
            examples=figures.examples([entry.definition for entry in self.judge.entries([data])]),
            curves=figures.curves(data, definition.weights),
            model_curves=self._model_curves(comparison) if comparison else (),
            outlines=figures.outlines(data, self._drawn(judged)),
        )

    def values(self, everything: bool) -> ValuesResult:
        values, not_tried = self._values(everything)
        return ValuesResult(
            record=self._record(),
            values=values,
            classes=self._classes(),
            not_tried=not_tried,
            curves=figures.curves(self.data, self.headline.definition.weights),
            outlines=figures.outlines(self.data, self._drawn([])),
        )

    def compare(self) -> CompareResult:
        comparison = self._comparison()
        return CompareResult(
            **dict(comparison), record=self._record(), model_curves=self._model_curves(comparison)
        )

    @cached_property
    def table(self) -> Table:
        return Table.of(self.data, (self.config.operating_point or PointRule()).beta)

    def thresholds(self) -> ThresholdsResult:
        point = operating_point(self.table, self.data, self.config.operating_point or PointRule())
        size = len(self.table.tp) - 1
        rows = np.unique(np.linspace(1, size, min(size, _TABLE_ROWS)).round().astype(np.int64))
        return ThresholdsResult(
            **dict(point),
            record=self._record(),
            table=tuple(self.table.points(rows)),
            thresholds=size,
            curves=figures.curves(self.data, point.weighted),
        )

    def _values(self, everything: bool = True) -> tuple[tuple[ValueEntry, ...], tuple[str, ...]]:
        search = Search([self.data], [], self.progress)
        entries = [entry for entry in self.judge.entries([self.data]) if everything or entry.main]
        found = tuple(
            describe.value_entry(each.entry, each.values[0], self.data)
            for each in search.definitions(entries)
        )
        return found, search.not_tried()

    def _comparison(self) -> Comparison:
        if len(self.dataset.models) < 2:
            raise InputError("A comparison needs two or more models: repeat --model, or give a pattern.")
        config = self.config
        return compare(
            self.dataset.models, self.headline, config.uncertainty, config.operating_point, self.progress
        )

    def _classes(self) -> tuple[PartValue, ...]:
        if self.data.shape == "binary":
            return ()
        pooled = self.headline.definition.but(folds="pooled", average="macro")
        return part_values(*parts.split(pooled, self.data))

    def _model_curves(self, comparison: Comparison) -> tuple[Curve, ...]:
        champion, *others = comparison.models
        shown = [champion, *sorted(others, key=lambda model: model.rank)[:4]]
        weighted = self.headline.definition.weights
        return tuple(figures.curve(model.name, self.dataset.models[model.name], weighted) for model in shown)

    def _drawn(self, judged: Sequence[Judged]) -> dict[Definition, list[str]]:
        """The headline definition, the sources' own, and step and the trapezoid if that leaves just one."""
        wanted: dict[Definition, list[str]] = {self.headline.definition: []}
        for each in judged:
            if each.lead and not each.lead.slip and self.data in each.selections:
                wanted.setdefault(each.lead.entry.definition, []).append(each.source.name)
        if len(wanted) == 1:
            for area in ("step", "trapezoid"):
                wanted.setdefault(sibling(self.headline.definition, area).but(folds="pooled"), [])
        return wanted

    def _record(self) -> Record:
        population = self.dataset.population
        packages = ("whichauc", "numpy", "pyarrow", "scikit-learn")
        return Record(
            population=population.model_copy(update={"notes": (*population.notes, *self.notes)}),
            distinct_scores=counting.distinct_scores(self.data),
            definition=self.headline.definition.signature,
            versions={"python": platform.python_version(), **{name: version(name) for name in packages}},
            cross_checks=cross_checks(self.data) if self.witnessed else (),
        )

    def _preparations(self, is_probability: bool) -> Iterable[Preparation]:
        """What a summary of a large file has to stay exact for."""
        shift = float(self.config.data.lower_is_positive and is_probability)
        known = {
            *(call.definition for call in calls() if "binary" in call.shapes),
            *self.config.definitions.values(),
        }
        return {
            counting.preparation(each, is_probability, shift)
            for each in (*known, *score_slips.blurred(known))
        }
