"""One reported file while it is read: what was asked of it, and what has to be said about it."""

from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from functools import cached_property
from typing import NamedTuple

from whichauc.errors import InputError
from whichauc.model.base import Progress, no_progress
from whichauc.model.claim import Claim, source_key
from whichauc.model.config import AuditConfig
from whichauc.model.metrics import PR_AUC
from whichauc.names import label_rank, score_rank
from whichauc.predictions.labels import positive_keys
from whichauc.predictions.preview import Preview
from whichauc.reported.metrics import known_metric, meaning, stated_by
from whichauc.text import counted, listing, plain, quoted, suggestion, words

PLAIN_FORM = (
    "Any numbers can be given in a CSV file with the header source,value and rows like notebook,0.80."
)


class Origin(NamedTuple):
    """Who reported a figure. Without a name, the metric's name stands for it."""

    name: str = ""
    id: str = ""
    is_run: bool = False


@dataclass
class Export:
    file: str
    config: AuditConfig
    predictions: Preview
    progress: Progress = no_progress
    claims: list[Claim] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    # What could be a number to audit, and was not read.
    unread: list[str] = field(default_factory=list)
    # The predictions' column that the export dates its points by, if it uses that column's name.
    time: str | None = None

    def note(self, text: str) -> None:
        if text not in self.notes:
            self.notes.append(text)

    def advance(self, done: float) -> None:
        self.progress(f"Reading {self.file}", done)

    @cached_property
    def columns(self) -> dict[str, str]:
        """The predictions' columns, by their plain spelling."""
        return {plain(name): name for name in self.predictions.names}

    def selecting(self, name: str) -> str | None:
        """The predictions' column of this name, unless it holds the labels or the scores themselves."""
        column, data = self.columns.get(plain(name)), self.config.data
        if column is None or plain(name) in (plain(data.label or ""), plain(data.score or "")):
            return None
        return None if score_rank(column) > 1 or (not data.label and label_rank(column) > 1) else column

    @cached_property
    def _models(self) -> dict[tuple[str, ...], list[str]]:
        found: dict[tuple[str, ...], list[str]] = {}
        for column in self.columns.values():
            if score_rank(column) < 2 and label_rank(column) < 2:
                bare = tuple(word for word in words(column) if not score_rank(word))
                for key in {words(column), bare} - {()}:
                    found.setdefault(key, []).append(column)
        return found

    def model(self, run: str) -> dict[str, str]:
        """A run called xgb is about the column `xgb` or `xgb_score`, if there is just one."""
        columns = self._models.get(words(run), []) if run else []
        if len(columns) != 1 or "model" in self.columns:
            return {}
        self.note(f"{quoted(run)} in {self.file} is judged on the scores in {quoted(columns[0])}.")
        return {"model": columns[0]}

    def runs(self, origins: Iterable[Origin]) -> dict[Origin, str]:
        """Those that --run asks for, each under a name of its own."""
        titles, wanted = _titles(list(dict.fromkeys(origins))), self.config.run
        if wanted is None or not titles:
            return titles
        key = source_key(wanted)
        tests: list[Callable[[Origin], bool]] = [
            lambda run: key in (source_key(run.name), source_key(titles[run])),
            lambda run: len(key) >= 6 and run.id.startswith(key),
            lambda run: fnmatchcase(source_key(run.name), key),
        ]
        for test in tests:
            if chosen := {run: title for run, title in titles.items() if test(run)}:
                return chosen
        names = sorted(filter(None, titles.values()))
        has = f"It has {listing(names)}.{suggestion(wanted, names)}" if names else "It names no runs."
        raise InputError(f"{self.file} has no run {quoted(wanted)} (--run). {has}")

    def asked_for(self, names: Collection[str]) -> list[str]:
        """The metrics that --metric spells out, or fits as a pattern."""
        metric = plain(self.config.metric or "")
        exact = [name for name in names if metric and plain(name) == metric]
        return exact or [name for name in names if metric and fnmatchcase(plain(name), metric)]

    def areas(self, names: Collection[str]) -> list[str]:
        """The metrics that are, or may be, PR AUCs. Empty if there is none and --metric names none."""
        if any(name.startswith("macro avg") for name in names) and not self.asked_for(names):
            names = _of_a_report(names, self.config.data.positive)
        if self.config.metric is not None:
            if found := self.asked_for(names) or self.containing(names):
                return found
            if metric := known_metric(self.config.metric):
                found = [name for name in names if known_metric(name) == metric]
                if found or not any(stated_by(name)[0] for name in names):  # which are then sources' names
                    return found
            wanted = quoted(self.config.metric)
            raise InputError(f"{self.file} has no metric {wanted} (--metric). It has {listing(names)}.")
        found = [name for name in names if meaning(name).kind == "area"]
        itself = {meaning(name).about for name in found if not meaning(name).is_summary}
        found = [name for name in found if not (meaning(name).is_summary and meaning(name).about in itself)]
        if not found and (found := [name for name in names if meaning(name).kind == "auc"]):
            self.note(
                f"{self.file} does not say which curve {listing(found)} is under; it may be the ROC curve."
            )
        return found or [name for name in names if known_metric(name)]

    def containing(self, names: Collection[str]) -> list[str]:
        """The metrics of whose names --metric gives some words."""
        part = " ".join(words(self.config.metric or ""))
        inside = [name for name in names if f" {part} " in f" {' '.join(words(name))} "]
        if metric := known_metric(self.config.metric or ""):
            return [name for name in inside if known_metric(name) == metric]
        return [name for name in inside if meaning(name).kind != "other"] or inside

    def no_area(self, names: Iterable[str]) -> InputError:
        if not (known := sorted(set(names))):
            return InputError(f"{self.file} has no reported numbers. {PLAIN_FORM}")
        return InputError(
            f"Cannot find a PR AUC or another metric to audit in {self.file} among {listing(known)}. "
            f"If one of these is one, name it with --metric. {PLAIN_FORM}"
        )

    def without_area(self, origins: Mapping[Origin, str]) -> None:
        """A run may not have got that far, but a source is listed to be audited."""
        self.unread += sorted(title for origin, title in origins.items() if title and not origin.is_run)
        if runs := sorted(title for origin, title in origins.items() if origin.is_run):
            self.note(f"Left {counted(len(runs), 'run')} with no PR AUC to read: {listing(runs, 5)}.")

    def account(
        self, read: Iterable[str], training: Iterable[str], beside: Iterable[str], rest: Iterable[str]
    ) -> None:
        """Says what was read and what was left. Each metric is named once, in the first part that has it."""
        parts = {
            "Read {} from {}.": read,
            "Set aside {} as being on training data.": training,
            "Took {} as evidence beside the numbers.": beside,
            "Left {}.": rest,
        }
        sentences, said = [], {""}
        for sentence, names in parts.items():
            if new := sorted(set(names) - said):
                sentences.append(sentence.format(listing(new), self.file))
                said.update(new)
        if sentences:
            self.note(" ".join(sentences))


def _titles(origins: list[Origin]) -> dict[Origin, str]:
    ids: dict[str, set[str]] = {}
    for origin in origins:
        ids.setdefault(source_key(origin.name), set()).add(origin.id)
    digits = {key: 8 if len({each[:8] for each in same}) == len(same) else None for key, same in ids.items()}
    titles = {}
    for origin in origins:
        key = source_key(origin.name)
        short = origin.id[: digits[key]]
        titles[origin] = (
            f"{origin.name} ({short})" if origin.name and len(ids[key]) > 1 else origin.name or short
        )
    return titles


def _of_a_report(names: Collection[str], positive: str | None) -> list[str]:
    """Of a classification report's lines, those on all classes, and of two classes the positive's."""
    overall = [
        name for name in names if name == "accuracy" or stated_by(name)[1] or stated_by(name)[0] == PR_AUC
    ]
    classes = {name: plain(name.rpartition(".")[0]) for name in names if name not in overall and "." in name}
    wanted = positive_keys(positive) if len(set(classes.values())) == 2 else frozenset()
    return overall + [name for name, own in classes.items() if own in wanted]
