"""Finding the labels and the scores when no option names them. A tie is an error, never a choice."""

from collections.abc import Callable, Sequence

import numpy as np

from whichauc.errors import InputError
from whichauc.predictions import names
from whichauc.predictions.classes import families, is_numeric, sums_to_one
from whichauc.predictions.labels import FALSE, TRUE, is_yes_or_no, positive_keys, present
from whichauc.tables.field import Field
from whichauc.tables.text import is_number, listing, plain, quoted, words


def sample_keys(field: Field) -> list[str]:
    try:
        return list(present(field.sample.levels))
    except InputError:
        return []


def holds_labels(field: Field, keys: Sequence[str]) -> bool:
    """Whether a column holds nothing but these labels, as hard predictions do."""
    own = sample_keys(field)
    return bool(own) and (set(own) <= set(keys) or (len(keys) <= 2 and is_yes_or_no(own)))


def _is_fractional(field: Field) -> bool:
    try:
        numbers = field.sample.numbers
    except InputError:
        keys = sample_keys(field)
        return is_numeric(field) and any(is_number(key) and not key.lstrip("-").isdigit() for key in keys)
    return bool((numbers[np.isfinite(numbers)] % 1).any())


def _best(fields: Sequence[Field], rank: Callable[[Field], int]) -> list[Field]:
    ranks = [rank(field) for field in fields]
    top = max(ranks, default=0)
    return [field for field, found in zip(fields, ranks, strict=True) if found == top > 0]


def _only(fields: Sequence[Field], role: str, option: str) -> Field:
    if all(field.cells.equals(fields[0].cells) for field in fields[1:]):
        return fields[0]
    raise InputError(
        f"{fields[0].file} has several columns that could be the {role}: "
        f"{listing(field.name for field in fields)}. Pass {option} to choose."
    )


def guess_labels(
    fields: Sequence[Field], positive: str | None, apart: bool, is_piece: bool
) -> tuple[list[Field], list[str]]:
    """One column, or one per class. `apart` is for a file of labels alone, `is_piece` for a file's start."""
    named = [field for field in fields if names.label_rank(field.name)]
    best = _best([field for field in named if not _is_fractional(field)], lambda f: names.label_rank(f.name))
    stems = {words(field.name)[0] for field in best}
    one_each = len({plain(field.name) for field in best}) > 1 and (
        apart or _has_scores_for_each(best, fields)
    )
    if one_each and len(stems) == 1 and all(is_yes_or_no(sample_keys(field)) for field in best):
        return best, []
    if best and names.label_rank(best[0].name) > 1:
        return [_only(best, "labels", "--label")], []
    for field in named:
        if names.label_rank(field.name) > 1:
            raise InputError(
                f"{field.place()} holds fractions, not labels: {listing(sample_keys(field), 5)}. "
                "Pass --label, or --labels-file if the labels are in another file."
            )
    unnamed = [f for f in fields if not (names.is_bookkeeping(f.name) or names.score_rank(f.name))]
    if apart and len(rest := unnamed or fields) == 1:
        return list(rest), []
    likely = [field for field in unnamed if _could_be_labels(field, fields, positive, is_piece)]
    if apart and len(likely) > 1 and all(is_yes_or_no(sample_keys(field)) for field in likely):
        return likely, []
    likely = [field for field in best if field in likely] or likely or best
    if not likely:
        raise InputError(
            f"Cannot find the true labels in {fields[0].file} among {listing(f.name for f in fields)}. "
            "Pass --label, or --labels-file if they are in another file."
        )
    found = _only(likely, "labels", "--label")
    return [found], [
        f"{quoted(found.name)} was taken for the labels by its values; pass --label if it is not."
    ]


def _has_scores_for_each(labels: Sequence[Field], fields: Sequence[Field]) -> bool:
    return sum(bool(names.score_rank(field.name)) for field in fields) >= len(labels)


def _could_be_labels(field: Field, fields: Sequence[Field], positive: str | None, is_piece: bool) -> bool:
    if _is_fractional(field):
        return False
    keys = sample_keys(field)
    if positive is not None and positive_keys(positive) & set(keys) and len(keys) <= 2:
        return True
    if is_yes_or_no(keys):
        # A column that never varies is a flag, unless rare positives escaped the sample.
        return is_piece or len(present(field.levels)) > 1 or len(fields) == 2
    if len(fields) == 2:
        return len(keys) == 2
    return 1 < len(keys) <= len(fields) and bool(_class_columns(fields, keys))


def _class_columns(fields: Sequence[Field], keys: Sequence[str]) -> list[dict[str, Field]]:
    found = []
    for shared, family in families(fields, keys).items():
        family = {key: field for key, field in family.items() if key in keys or _is_fractional(field)}
        columns = list(family.values())
        rank = names.score_rank(shared) + sums_to_one(columns)
        if len(columns) > 1 and all(map(is_numeric, columns)) and (rank or (not shared and len(keys) > 2)):
            found.append((rank, family))
    return [family for rank, family in found if rank == max(rank for rank, _ in found)]


def guess_class_scores(fields: Sequence[Field], keys: Sequence[str]) -> list[Field]:
    """The columns of one score per class, or none."""
    found = [list(family.values()) for family in _class_columns(fields, keys)]
    if not found:  # arrays and vectors, whose columns have no names
        vectors: dict[str, list[Field]] = {}
        for field in fields:
            if field.positional and field.name.endswith("]") and _is_fractional(field):
                vectors.setdefault(field.name.rpartition("[")[0], []).append(field)
        found = [columns for columns in vectors.values() if len(columns) == len(keys) > 1]
        found = [columns for columns in found if sums_to_one(columns)] or found
    if len(found) > 1:
        firsts = listing(columns[0].name for columns in found)
        raise InputError(
            f"{fields[0].file} has several sets of scores, starting with {firsts}. Pass --score."
        )
    return found[0] if found else []


def guess_score(
    fields: Sequence[Field], keys: Sequence[str], of_class: Field | None
) -> tuple[Field, list[str]]:
    """`of_class` is the positive class's column, if the file has one for each class."""
    usable = [field for field in fields if not names.is_bookkeeping(field.name)]
    named = [field for field in usable if names.score_rank(field.name) and is_numeric(field)]
    soft = [field for field in named if _is_fractional(field) or not holds_labels(field, keys)]
    if of_class:
        rivals = [f for f in soft if names.score_rank(f.name) == 2 and not names.is_confidence(f.name)]
        return _only([of_class, *rivals], "scores", "--score"), []
    if best := _best(soft, lambda field: names.score_rank(field.name)):
        if names.score_rank(best[0].name) == 1 and not _is_probability(best[0]):
            # `credit_score` may well be a feature, beside a probability under another name.
            best += [f for f in usable if f not in named and _is_fractional(f) and _is_probability(f)]
        found = _only(best, "scores", "--score")
        rest = listing((field.name for field in soft if field not in best), 4)
        return found, [f"{quoted(found.name)} was taken for the scores, not {rest}."] if rest else []
    exact = [f for f in usable if names.score_rank(f.name) == 2 and not names.is_prediction(f.name)]
    if exact:  # even if it holds only 0 and 1, or text that is about to be reported
        return _only(exact, "scores", "--score"), []
    others = [field for field in usable if field not in named and _is_fractional(field)]
    hard = [field for field in usable if names.is_prediction(field.name) and holds_labels(field, keys)]
    if others and hard and not (len(others) == 1 and _is_probability(others[0])):
        _only(others + hard, "scores", "--score")
    if len(usable) == 1 and is_numeric(usable[0]):
        others = usable
    if likely := others or named or [field for field in hard if set(sample_keys(field)) <= TRUE | FALSE]:
        found = _only(likely, "scores", "--score")
        return found, [
            f"{quoted(found.name)} was taken for the scores by its values; pass --score if it is not."
        ]
    raise InputError(
        f"Cannot find the scores in {fields[0].file} among {listing(f.name for f in fields)}. Pass --score."
    )


def _is_probability(field: Field) -> bool:
    try:
        return bool(np.nanmin(field.sample.numbers) >= 0 and np.nanmax(field.sample.numbers) <= 1)
    except InputError:
        return False


def refuse_predicted_label(label: Field, score: Field, others: Sequence[Field]) -> None:
    """A `label` that merely repeats the score is the model's own, if another column could be the truth."""
    keys = sample_keys(label)
    if names.label_rank(label.name) > 2 or len(keys) != 2 or not _is_fractional(score):
        return
    rivals = [
        field.name
        for field in others
        if not (field is score or names.is_bookkeeping(field.name) or names.score_rank(field.name))
        if len(sample_keys(field)) == 2 and holds_labels(field, keys) and not field.cells.equals(label.cells)
    ]
    if not rivals:
        return
    below, above = (
        set(label.levels.codes[side].tolist()) for side in (score.numbers < 0.5, score.numbers > 0.5)
    )
    # PyCaret 2 ends with its prediction as `Label`, and the confidence in it as `Score`.
    if (len(below) == len(above) == 1 and below != above) or (
        not below and (label.name, score.name) == ("Label", "Score")
    ):
        raise InputError(
            f"In {label.file}, {quoted(label.name)} follows from {quoted(score.name)}, as a prediction from "
            "PyCaret and the like does. "
            f"Pass --label to name the truth: {listing([*rivals, label.name])}."
        )
