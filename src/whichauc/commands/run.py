"""What every command on one file of predictions shares: its settings, its rows and its record."""

import os
import platform
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from importlib.metadata import version
from typing import Any

from whichauc.catalog.libraries import calls
from whichauc.catalog.slips import scores as score_slips
from whichauc.compute import counting
from whichauc.compute.evaluation import Evaluation
from whichauc.compute.preparation import Preparation
from whichauc.compute.threads import cached_property
from whichauc.errors import InputError
from whichauc.explain.entries import Entry
from whichauc.explain.judge import Judge
from whichauc.model.base import Progress, no_progress
from whichauc.model.config import AuditConfig, PointRule
from whichauc.model.metrics import AT_A_CUT, PR_AUC, group_of
from whichauc.model.record import Record
from whichauc.model.selections import selections
from whichauc.predictions.dataset import Dataset
from whichauc.predictions.load import load
from whichauc.predictions.request import Request
from whichauc.reported.metrics import known_metric, stated_by
from whichauc.review.cross_check import cross_checks
from whichauc.review.fitness import signal
from whichauc.review.thresholds import ThresholdTable


@dataclass
class Run:
    source: Any
    config: AuditConfig
    progress: Progress = no_progress
    # The labels file, or its query's result.
    labels: Any = None
    # Whether scikit-learn checks the arithmetic, which costs a second or more.
    witnessed: bool = False
    # What was inferred before the predictions were read.
    notes: Sequence[str] = ()
    # What in the reported file could be a number to audit, and was not read.
    unread: Sequence[str] = ()
    # The names of the sources that the reported file gave.
    exported: Collection[str] = ()
    # The sources whose names state a metric that we lack.
    set_aside: Sequence[str] = ()
    # Further columns that are neither labels nor scores, such as a key.
    reserved: Sequence[str] = ()
    # Whether a doubt about the label is left to the release review, which tries each reading.
    tries_labels: bool = False

    @cached_property
    def dataset(self) -> Dataset:
        config = self.config
        request = Request(
            config.data.model_copy(update={"engine": "memory"}) if self._needs_rows else config.data,
            models=config.models,
            selections=[
                rule
                for claim in config.sources
                for rule in selections(claim, claim.rule, config.data.timezone)
            ],
            reserved=(*self.reserved, *config.by, *config.rules.no_worse_in),
            preparations=self._preparations,
            point=config.operating_point,
            progress=self.progress,
            tries_labels=self.tries_labels,
            takes_classes=self._metrics <= set(AT_A_CUT),
        )
        return load(self.source, request, self.labels)

    @cached_property
    def _metrics(self) -> set[str]:
        """Of the numbers and the audit."""
        asked = known_metric(self.config.metric or "")
        found = {each.metric or asked or PR_AUC for claim in self.config.sources for each in claim.numbers}
        return found | {asked} if asked else found or {PR_AUC}

    @property
    def _needs_rows(self) -> bool:
        """A large file's summary keeps exact only what an area needs."""
        is_file = isinstance(self.source, str | os.PathLike) and self.config.data.engine == "auto"
        rules = self.config.rules
        ruled = {
            name for each in (rules.min_value, rules.not_worse_by) if isinstance(each, dict) for name in each
        }
        return is_file and bool((self._metrics | ruled) - {PR_AUC, "roc_auc", "gini"})

    @property
    def data(self) -> Evaluation:
        return self.dataset.evaluation

    @cached_property
    def judge(self) -> Judge:
        config = self.config
        threshold = (config.operating_point or PointRule()).threshold
        is_open = self.dataset.has_only_classes and not (self.agreed or known_metric(config.metric or ""))
        return Judge(
            self.dataset, config.definitions, self.progress, config.data, config.tolerance, threshold, is_open
        )

    @cached_property
    def agreed(self) -> str | None:
        """The audit's declared definition, or the one that every source declares."""
        # A store's other runs declare nothing, and have no say.
        declared = {claim.expect for claim in self.config.sources if claim.expect or not claim.run}
        return self.config.expect or (declared.pop() if len(declared) == 1 else None)

    @cached_property
    def headline(self) -> Entry:
        return self.judge.declared(self.wanted, [self.data])

    @cached_property
    def wanted(self) -> str:
        """The definition to quote: as declared, or by --metric, or the first source's if none is a PR AUC."""
        asked, numbers = (
            known_metric(self.config.metric or ""),
            [each.numbers[0] for each in self.config.sources],
        )
        if self.agreed:
            declared = self.judge.resolved(self.agreed).metric
            if asked and group_of(declared) != group_of(asked):
                raise InputError(f"--metric is {asked}, but '{self.agreed}' is a definition of {declared}.")
            return self.agreed
        if asked:
            return self.judge.named(asked, stated_by(self.config.metric or "")[1])
        if self.config.rules.about_values:
            if self.dataset.has_only_classes:
                raise InputError(
                    'The file has only predicted classes. Name the rules\' metric, as metric = "f1".'
                )
        elif numbers and all(each.metric not in (None, PR_AUC) for each in numbers):
            return self.judge.named(numbers[0].metric or PR_AUC, numbers[0].average)
        return "accuracy" if self.dataset.has_only_classes else "step"

    @cached_property
    def table(self) -> ThresholdTable:
        return ThresholdTable.of(self.data, (self.config.operating_point or PointRule()).beta)

    def record(self) -> Record:
        population = self.dataset.population
        packages = ("whichauc", "numpy", "pyarrow", "scikit-learn")
        return Record(
            population=population.model_copy(update={"notes": (*population.notes, *self.notes)}),
            distinct_scores=counting.distinct_scores(self.data),
            definition=self.headline.definition.signature,
            versions={"python": platform.python_version(), **{name: version(name) for name in packages}},
            backwards=signal(self.data) == "backwards",
            cross_checks=cross_checks(self.data, self.headline.definition) if self.witnessed else (),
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
