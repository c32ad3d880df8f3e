"""What is asked of a file of predictions, whichever way it is read."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

from whichauc import names
from whichauc.compute.preparation import Preparation
from whichauc.model.base import Progress, no_progress
from whichauc.model.config import DataOptions, PointRule
from whichauc.model.rows import RowRule
from whichauc.tables.frames import fits
from whichauc.text import plain


@dataclass(frozen=True)
class Request:
    options: DataOptions
    models: Sequence[str] = ()
    # What `select` will be asked for.
    selections: Sequence[RowRule] = ()
    # What must stay exact if the rows are counted into cells.
    preparations: Callable[[bool], Iterable[Preparation]] = lambda is_probability: ()
    progress: Progress = no_progress
    # Segments, keys and the like: never taken for labels, scores or repeated ids, and hashed with a frame.
    reserved: Sequence[str] = ()
    # The operating point that must come out exactly.
    point: PointRule | None = None
    # A release review tries each column that could be the label. Any other run must be told which it is.
    tries_labels: bool = False
    # Whether predicted classes serve as well as scores, and so go before a column that is only guessed.
    takes_classes: bool = False

    @cached_property
    def rules(self) -> list[RowRule]:
        """That of --where, and then the selections."""
        return [RowRule(where=self.options.where), *dict.fromkeys(self.selections)]

    @property
    def keys(self) -> list[str]:
        """The columns that together name a case."""
        return [name.strip() for name in (self.options.key or "").split(",") if name.strip()]

    @property
    def roles(self) -> dict[str, str]:
        """The columns that options name, beyond labels and scores, by option."""
        named = {
            role: getattr(self.options, role)
            for role in ("weight", "fold", "repeat", "group", "model_column")
        }
        return {f"--{role.replace('_', '-')}": name for role, name in named.items() if name}

    @cached_property
    def selecting(self) -> set[str]:
        """The columns by which rows are selected, in plain spelling."""
        return {plain(each.column) for rule in self.rules for each in rule.where}

    @cached_property
    def _asked(self) -> set[str]:
        return {plain(name) for name in (self.options.label, self.options.score, *self.models) if name}

    @cached_property
    def _mentioned(self) -> set[str]:
        models = {value for rule in self.rules for each in rule.where for value in each.values}
        in_rules = {name for rule in self.rules for name in rule.columns} | {self.options.time or ""}
        return set(map(plain, (*self.roles.values(), *self.keys, *self.reserved, *models, *in_rules)))

    def is_known(self, name: str) -> bool:
        """Whether a column of this name could hold the labels or the scores."""
        return names.is_conventional(name) or plain(name) in self._asked

    def is_heading(self, name: str) -> bool:
        """Whether a row with this cell is the header. A list of keys has no other names."""
        return self.is_known(name) or plain(name) in map(plain, self.keys)

    def has_role(self, name: str) -> bool:
        """Whether an option gives the column a part that is the same for every model."""
        named = (
            self.options.label,
            self.options.time,
            *self.roles.values(),
            *self.reserved,
            *self.rules[0].columns,
        )
        return plain(name) in map(plain, filter(None, named))

    def is_needed(self, name: str) -> bool:
        """Whether a column is worth reading from the start, where columns can be read one by one."""
        if self.is_known(name) or plain(name) in self._mentioned or names.is_id(name) or names.is_model(name):
            return True
        return any(fits(pattern, name) for pattern in self._asked if "*" in pattern or "[" in pattern)
