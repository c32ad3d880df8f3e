"""Finds the columns that name a row in both files."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pyarrow.compute as pc

from whichauc.compute.arrays import Bools, Ints
from whichauc.compute.evaluation import Evaluation
from whichauc.errors import InputError, KeysDiffer
from whichauc.names import is_key
from whichauc.reconcile.changes import rank_correlation
from whichauc.reconcile.pairing import Pairing, pair
from whichauc.reconcile.sides import MOST_COLUMNS, Side, Sides
from whichauc.tables.column import Column
from whichauc.tables.frames import find_column, get_column
from whichauc.tables.keys import NO_KEY, shared_keys
from whichauc.text import counted, listing, plain, quoted

Names = tuple[str, ...]
# Below this share of the smaller file's keys, the files more likely spell them differently.
LEAST_OVERLAP = 0.1
_LEAST_DISTINCT = 0.8
_MOST_CANDIDATES = 16


@dataclass(eq=False)
class Key:
    sides: Sides
    names: tuple[Names, Names]
    # For the first file's rows and then the second's.
    codes: Ints
    notes: tuple[str, ...] = ()

    @classmethod
    def of(cls, sides: Sides, first: Names, second: Names) -> "Key":
        columns = (
            [side.frame[name] for name in names] for side, names in zip(sides, (first, second), strict=True)
        )
        return cls(sides, (first, second), *shared_keys(*columns))

    def of_side(self, index: int) -> Ints:
        size = len(self.sides[0].frame)
        return self.codes[size:] if index else self.codes[:size]

    @cached_property
    def _present(self) -> list[Bools]:
        size = int(self.codes.max()) + 2
        return [np.bincount(self.of_side(index) + 1, minlength=size)[1:] > 0 for index in (0, 1)]

    @property
    def shared(self) -> int:
        return int((self._present[0] & self._present[1]).sum())

    @property
    def fewest(self) -> int:
        return min(int(each.sum()) for each in self._present)

    @property
    def overlaps(self) -> bool:
        return self.shared >= max(LEAST_OVERLAP * self.fewest, 1)

    @property
    def is_distinct(self) -> bool:
        sizes = (len(side.frame) for side in self.sides)
        return any(
            own.sum() >= _LEAST_DISTINCT * size for own, size in zip(self._present, sizes, strict=True)
        )

    @cached_property
    def pairing(self) -> Pairing:
        return pair(self.codes, self.sides[0].data, self.sides[1].data)

    @cached_property
    def agreement(self) -> float:
        """How closely the paired rows' labels or scores go together: about 0 under a false key."""
        rows, (first, second) = self.pairing.matched, (side.data for side in self.sides)
        if len(rows[0]) < 30:
            return 1.0
        ours, theirs = first.labels[rows[0]].ravel(), second.labels[rows[1]].ravel()
        by_chance = max(ours.mean(), theirs.mean())
        kept = (ours & theirs).sum() / max(min(ours.sum(), theirs.sum()), 1)
        by_labels = float((kept - by_chance) / (1 - by_chance)) if by_chance < 1 else 0.0
        if by_labels > 0.9:
            return by_labels
        scores = first.scores[rows[0]].ravel(), second.scores[rows[1]].ravel()
        return max(by_labels, abs(rank_correlation(*scores)))

    @cached_property
    def by_values(self) -> "Key":
        """No key at all, so that rows match those with the same label and score."""
        return Key(self.sides, ((), ()), np.full(len(self.codes), NO_KEY))

    @cached_property
    def is_renumbered(self) -> bool:
        """Whether each file numbers its own rows, so that one number stands for different ones."""
        if not all(
            len(own) == 1 and _counts(side, own[0]) for side, own in zip(self.sides, self.names, strict=True)
        ):
            return False
        rows, (first, second) = self.pairing.matched, (side.data for side in self.sides)
        # A label and its score move together. Were it only the scores that moved, the labels would stay.
        moved = np.count_nonzero(
            (first.labels[rows[0]] != second.labels[rows[1]])
            & (first.scores[rows[0]] != second.scores[rows[1]])
        )
        if not moved:
            return False
        alike = self.by_values.pairing.matched
        # Any two samples have rows alike if they have few distinct scores, and then in like order too.
        is_distinct = len(np.unique(first.scores)) >= _LEAST_DISTINCT * first.scores.size
        keeps_order = is_distinct and np.mean(np.diff(alike[1]) > 0) > 0.9 if len(alike[1]) > 1 else False
        fewest = min(len(first.labels), len(second.labels))
        return bool(self.agreement >= 0.3 or keeps_order) and 2 * (fewest - len(alike[0])) < min(
            int(moved), fewest
        )

    def spelt(self) -> str:
        ours, theirs = (" + ".join(map(quoted, names)) for names in self.names)
        return ours if ours == theirs else f"{ours} = {theirs}"

    def refuse_if_apart(self) -> "Key":
        if self.overlaps:
            return self
        for side, present in zip(self.sides, self._present, strict=True):
            if not present.any():
                raise InputError(f"The key {self.spelt()} is empty in every row of {side.name}.")
        examples = []
        for index, side in enumerate(self.sides):
            own = self.of_side(index)
            alone = np.flatnonzero(~np.append(self._present[1 - index], True)[own])[:3]
            cells = [Column(side.frame[name].iloc[alone]).texts.to_pylist() for name in self.names[index]]
            examples.append([", ".join(parts) for parts in zip(*cells, strict=True)])
        raise apart([side.name for side in self.sides], self.spelt(), self.shared, self.fewest, examples)


def apart(files: Sequence[str], key: str, shared: int, of: int, examples: Sequence[list[str]]) -> InputError:
    spellings = "; ".join(
        f"{file} has {listing(own) or 'no others'}" for file, own in zip(files, examples, strict=True)
    )
    return KeysDiffer(
        f"The files share only {shared:,} of {counted(of, 'key')} in {key}: {spellings}. Spell the keys "
        "alike, name another column with --key, or pass --no-key if these really are other rows."
    )


def named_key(sides: Sides, first: Names, second: Names) -> Key:
    """A single column that one file lacks is looked for there by its values."""
    names = [_split(sides[0], first or second), _split(sides[1], second or first)]
    if len(names[0]) != len(names[1]):
        raise InputError("The key needs as many columns in one file as in the other.")
    lacking = [index for index in (0, 1) if not find_column(sides[index].frame, names[index][0])]
    if len(names[0]) == len(lacking) == 1 and names[0] == names[1]:
        known = (str(get_column(sides[1 - lacking[0]].frame, names[0][0], "--key").name),)
        options = [(name,) for name in _key_like(sides[lacking[0]])][:_MOST_CANDIDATES]
        keys = [Key.of(sides, *((own, known) if lacking == [0] else (known, own))) for own in options]
        if len(fitting := [key for key in keys if key.overlaps and key.agreement >= 0.3]) == 1:
            return _noted(fitting[0])
    found = [
        tuple(str(get_column(side.frame, name, f"--key, or --{side.which}-key").name) for name in own)
        for side, own in zip(sides, names, strict=True)
    ]
    key = Key.of(sides, *found).refuse_if_apart()
    if key.is_renumbered:
        key.notes += (f"{key.spelt()} seems only to number each file's rows. Try it without --key.",)
    return key


def _split(side: Side, names: Names) -> Names:
    """`a,b` is two columns, unless one has that name."""
    parts = ([name] if find_column(side.frame, name) else name.split(",") for name in names)
    return tuple(part for own in parts for part in own)


def _noted(key: Key) -> Key:
    key.notes = (f"Rows were matched by {key.spelt()}.", *key.notes)
    return key


def found_key(sides: Sides) -> Key | None:
    """The one candidate that pairs like rows. Columns that are named like ids come first."""
    renumbered: list[Key] = []
    apart: set[str] = set()
    for is_named, candidates in _candidates(sides):
        candidates = [names for names in candidates if len(names[0]) == 1 or apart.isdisjoint(names[0])]
        keys = [key for names in candidates[:_MOST_CANDIDATES] if (key := Key.of(sides, *names)).is_distinct]
        apart |= {
            key.names[0][0] for key in keys if is_named and key.names[0] == key.names[1] and not key.overlaps
        }
        renumbered += [key for key in keys if key.is_renumbered]
        counters = {key.names[0][0] for key in renumbered}
        keys = [key for key in keys if counters.isdisjoint(key.names[0])]
        least = 0.3 if is_named else 0.8
        fitting = [key for key in keys if key.overlaps and key.agreement >= least]
        if any(not _pair_alike(fitting[0], other) for other in fitting[1:]):
            spelt = ", ".join(key.spelt() for key in fitting)
            raise InputError(f"Several columns could be the key, and disagree: {spelt}. Name one with --key.")
        if fitting:
            return _noted(fitting[0])
        if (
            is_named
            and len(keys) == 1
            and not renumbered
            and have_same_positives(sides[0].data, sides[1].data)
        ):
            keys[0].refuse_if_apart()
    if not renumbered:
        return None
    counter = renumbered[0].spelt()
    note = f"Rows were matched by label and score, since {counter} only numbers each file's rows."
    return replace(renumbered[0].by_values, notes=(note,))


def _pair_alike(one: Key, other: Key) -> bool:
    return all(map(np.array_equal, one.pairing.matched, other.pairing.matched))


def have_same_positives(first: Evaluation, second: Evaluation) -> bool:
    """By their scores, of which so many are distinct that these must be the same cases."""
    sides = sorted((first, second), key=lambda each: each.positives)
    few, many = (np.unique(each.scores[each.labels]) for each in sides)
    is_distinct = len(many) > _LEAST_DISTINCT * sides[1].positives
    return is_distinct and 2 * len(np.intersect1d(few, many, assume_unique=True)) > len(few)


def _candidates(sides: Sides) -> Iterator[tuple[bool, list[tuple[Names, Names]]]]:
    """Groups of them, the likeliest first, and whether their names say that they are keys."""
    ours, theirs = ({plain(name): name for name in _key_like(side)} for side in sides)
    pairs = [(ours[key], theirs[key]) for key in ours if key in theirs]
    pairs += [(ours[a], theirs[b]) for a in ours if a not in theirs for b in theirs if b not in ours]
    # Two counters of rows pair by position, whatever the rows are.
    pairs = [names for names in pairs if any(map(is_key, names)) or not all(map(_counts, sides, names))]
    for is_named in (True, False):
        yield is_named, [((a,), (b,)) for a, b in pairs if (is_key(a) or is_key(b)) == is_named]
    twins = {plain(name): name for name in sides[1].others}
    shared = [name for name in sides[0].others if plain(name) in twins]
    ids = [name for name in shared if is_key(name)]
    times = [
        name for name in shared[:MOST_COLUMNS] if Column(sides[0].frame[name]).sample.seconds() is not None
    ]
    for names in (ids, *([*ids, time] for time in times)):
        if len(names) > 1:
            yield False, [(tuple(names), tuple(twins[plain(name)] for name in names))]


def _key_like(side: Side) -> list[str]:
    """Columns of whole numbers or text that seldom repeat."""
    found = []
    for name in sorted(side.others, key=is_key, reverse=True)[:MOST_COLUMNS]:
        cells = Column(side.frame[name]).sample
        try:
            texts = cells.ids
        except InputError:
            continue
        is_fraction = pc.any(pc.match_substring_regex(texts, r"^-?\d*\.\d*[1-9]\d*$")).as_py()
        if len(pc.unique(texts)) >= 0.3 * len(texts) and not is_fraction and cells.seconds() is None:
            found.append(name)
    return found


def _counts(side: Side, name: str) -> bool:
    texts = Column(side.frame[name].iloc[[0, len(side.frame) // 2, -1]]).ids.to_pylist()
    places = (0, len(side.frame) // 2, len(side.frame) - 1)
    return any(texts == [str(start + place) for place in places] for start in (0, 1))


def by_position(sides: Sides) -> Key | None:
    """If the labels, in an order that no sorting gives, or the scores are the same all the way down."""
    first, second = (side.data for side in sides)
    if first.labels.shape != second.labels.shape:
        return None
    turns = np.count_nonzero(first.labels[1:] != first.labels[:-1])
    same_labels, same_scores = (
        np.array_equal(getattr(first, n), getattr(second, n)) for n in ("labels", "scores")
    )
    is_unsorted = (
        np.diff(first.scores, axis=0).min(initial=0) < 0 < np.diff(first.scores, axis=0).max(initial=0)
    )
    if not ((same_labels and (turns >= 20 or same_scores)) or (same_scores and is_unsorted)):
        return None
    what = "labels" if same_labels else "scores"
    note = f"Rows were matched by position: there is no key, but the {what} are the same all the way down."
    return Key(sides, ((), ()), np.tile(np.arange(len(first.labels)), 2), (note,))
