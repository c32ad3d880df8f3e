"""Finding the labels and the scores when no option names them. Two readings are an error, never a choice."""

import re
from collections.abc import Callable, Sequence
from itertools import islice

import numpy as np

from whichauc import names
from whichauc.compute.arrays import Bools, Floats, Ints
from whichauc.errors import InputError
from whichauc.predictions.labels import is_yes_or_no, positive_keys, present
from whichauc.predictions.roles.candidates import Candidate, is_cut, outclasses, rise, sums_to_one
from whichauc.predictions.roles.classes import families, own_names, slug, spellings
from whichauc.tables.frames import are_positions
from whichauc.text import FALSE, TRUE, listing, plain, quoted, words

Candidates = Sequence[Candidate]


def _best(columns: Candidates, rank: Callable[[str], int]) -> list[Candidate]:
    top = max((rank(column.name) for column in columns), default=0)
    return [column for column in columns if rank(column.name) == top > 0]


def _only(columns: Candidates, role: str, option: str) -> Candidate:
    if all(column.equals(columns[0]) for column in columns[1:]):
        return columns[0]
    raise InputError(
        f"{columns[0].file} has several columns that could be the {role}: "
        f"{listing(column.name for column in columns)}. Pass {option} to choose."
    )


def _by_values(columns: Candidates, role: str, option: str) -> tuple[Candidate, list[str]]:
    found = _only(columns, role, option)
    return found, [
        f"{quoted(found.name)} was taken for the {role} by its values; pass {option} if it is not."
    ]


def _has_no_role(column: Candidate) -> bool:
    return not (names.is_bookkeeping(column.name) or names.score_rank(column.name))


def guess_labels(
    columns: Candidates, positive: str | None, apart: bool, is_piece: bool
) -> tuple[list[Candidate], list[str]]:
    """One column, or one per class. `apart` is for a file of labels alone, `is_piece` for a file's start."""
    named = [column for column in columns if names.label_rank(column.name)]
    best = _best([column for column in named if not column.is_fractional], names.label_rank)
    # `obs` may count the rows.
    best = [column for column in best if len(column.keys) < len(column.sample)] or best
    scores = sum(bool(names.score_rank(column.name)) for column in columns)
    one_each = len({plain(column.name) for column in best}) > 1 and (apart or scores >= len(best))
    stems = {words(column.name)[0] for column in best}
    if one_each and len(stems) == 1 and all(is_yes_or_no(column.keys) for column in best):
        return best, []
    if best and names.label_rank(best[0].name) > 1:
        return [_only(best, "labels", "--label")], []
    for column in named:
        if names.label_rank(column.name) > 1:
            raise InputError(
                f"{column.column.place} holds fractions, not labels: {listing(column.keys, 5)}. "
                "Pass --label, or --labels-file if the labels are in another file."
            )
    unnamed = list(filter(_has_no_role, columns))
    if apart and len(rest := unnamed or columns) == 1:
        return list(rest), []
    could_be = (column for column in unnamed if _could_be_labels(column, columns, positive, is_piece))
    likely = list(islice(could_be, None if apart else 100))
    if apart and len(likely) > 1 and all(is_yes_or_no(column.keys) for column in likely):
        return likely, []
    likely = [column for column in best if column in likely] or likely or best
    if not likely:
        raise InputError(
            f"Cannot find the true labels in {columns[0].file} among {listing(c.name for c in columns)}. "
            "Pass --label, or --labels-file if they are in another file."
        )
    found, notes = _by_values(likely, "labels", "--label")
    return [found], notes


def _could_be_labels(column: Candidate, columns: Candidates, positive: str | None, is_piece: bool) -> bool:
    if column.is_fractional:
        return False
    keys = column.keys
    if positive is not None and positive_keys(positive) & set(keys) and len(keys) <= 2:
        return True
    if is_yes_or_no(keys):
        # A column that never varies is a flag, unless rare positives escaped the sample.
        return is_piece or len(columns) == 2 or len(keys) > 1 or len(present(column.column.levels)) > 1
    if len(columns) == 2:
        return len(keys) == 2
    return 1 < len(keys) <= len(columns) and bool(_class_columns(columns, keys))


class DoubtfulLabel(InputError):
    def __init__(self, label: Candidate, rivals: Candidates, doubt: str) -> None:
        self.rivals = [column.name for column in rivals]
        choices = listing([*self.rivals, label.name])
        super().__init__(f"In {label.file}, {doubt}. Pass --label to name the truth: {choices}.")


def refuse_doubtful_label(
    label: Candidate, scores: Candidates, others: Candidates, positive: str | None
) -> None:
    """Unless its name says that it is the truth, a label may be a feature, or a model's own prediction."""
    score = scores[0]
    if names.label_rank(label.name) > 2 or not label.levels or score.numbers is None:
        return
    for each in scores:
        _refuse_cut_score(label, each, others)
    own = rise(score.numbers, label.levels.rows_with(positive_keys(positive)))
    is_vague = names.is_vague_label(label.name)
    may_follow = _may_follow(label.levels.codes, score.numbers, label.name, score.name)
    if not (is_vague or may_follow) and abs(own) >= 3:
        return
    rivals = {
        column: rise(score.numbers, column.levels.rows_with(column.keys[:1]))
        for column in filter(_has_no_role, others)
        if column is not score and not column.is_fractional and len(column.keys) == 2 and column.levels
        if (is_yes_or_no(column.keys) or column.holds_labels(label.keys)) and not column.equals(label)
        if not (score.is_fractional and is_cut(column.levels, score.numbers))  # which is the model's decision
    }
    if rivals and may_follow and score.is_fractional and len(label.keys) == 2:
        codes = label.column.levels.codes
        if _may_follow(codes, score.column.numbers, label.name, score.name, surely=True):
            doubt = (
                f"{quoted(label.name)} follows from {quoted(score.name)}, as a prediction from PyCaret does"
            )
            raise DoubtfulLabel(label, list(rivals), doubt)
    serious = [
        c for c, its in rivals.items() if outclasses(its, own) or (is_vague and not outclasses(own, its))
    ]
    if serious:
        raise DoubtfulLabel(label, serious, "several columns could be the labels")


def _refuse_cut_score(label: Candidate, score: Candidate, others: Candidates) -> None:
    """A column that is just the score above some cut is the model's decision, if another can be the truth."""
    if not label.levels or score.numbers is None:
        return
    if len(label.keys) > 1 and not is_cut(label.levels, score.numbers):  # a sample may lack one value
        return
    rivals = [
        column
        for column in filter(_has_no_role, others)
        if column is not score and column.is_two_valued and not column.equals(label)
    ]
    if not rivals or not is_cut(label.column.levels, scores := score.column.numbers):
        return
    if names.label_rank(label.name) > 1:  # a very good model, unless its scores go with a rival too
        flags = {column: column.column.levels for column in rivals}
        rivals = [c for c, own in flags.items() if abs(rise(scores, own.rows_with(c.keys[:1]))) > 4]
    if rivals:
        doubt = (
            f"{quoted(label.name)} is just {quoted(score.name)} cut at a threshold, as a model's decision is"
        )
        raise DoubtfulLabel(label, rivals, doubt)


def _may_follow(codes: Ints, scores: Floats, label: str, score: str, surely: bool = False) -> bool:
    """Whether the label is the score cut at 0.5. A sample may have no row on one side."""
    below, above = (set(np.unique(codes[side]).tolist()) for side in (scores < 0.5, scores > 0.5))
    if not below and (label, score) == ("Label", "Score"):  # PyCaret 2's prediction, and its confidence
        return True
    return below != above and all(len(side) == 1 or not (side or surely) for side in (below, above))


def _class_columns(columns: Candidates, keys: Sequence[str]) -> list[list[Candidate]]:
    # Beside a `score`, the features x0 and x1 are not worth a look.
    by_name = is_yes_or_no(keys) and any(names.is_plain_score(column.name) for column in columns)
    found = []
    for shared, family in families(columns, keys, lambda s: not by_name or bool(names.score_rank(s))).items():
        members = [column for key, column in family.items() if key in keys or column.is_fractional]
        rank = names.score_rank(shared) + sums_to_one(members)
        if members[1:] and all(c.is_numeric for c in members) and (rank or (not shared and len(keys) > 2)):
            found.append((rank, members))
    top = max((rank for rank, _ in found), default=0)
    return [members for rank, members in found if rank == top]


def guess_class_scores(columns: Candidates, keys: Sequence[str]) -> list[Candidate]:
    """The columns of one score per class, or none."""
    found = _class_columns(columns, keys)
    if not found:  # arrays and vectors, whose columns have no names
        vectors: dict[str, list[Candidate]] = {}
        for column in columns:
            if column.name.endswith("]"):
                vectors.setdefault(column.name.rpartition("[")[0], []).append(column)
        found = [
            parts
            for parts in vectors.values()
            if len(parts) == len(keys) > 1 and are_positions([part.name for part in parts])
            if all(part.is_fractional for part in parts)
        ]
        found = [parts for parts in found if sums_to_one(parts)] or found
    if len(found) > 1:
        firsts = listing(parts[0].name for parts in found)
        raise InputError(
            f"{columns[0].file} has several sets of scores, starting with {firsts}. Pass --score."
        )
    return found[0] if found else []


def nearly_class_scores(columns: Candidates, keys: Sequence[str]) -> list[Candidate]:
    """Scores named after most of the classes. Pairing them will name the labels that have none."""
    named = [column for column in columns if names.score_rank(column.name) == 1]
    classes = set(map(plain, own_names([column.name for column in named]))) if named[1:] else set()
    return named if 2 * len(classes & set(keys)) > len(keys) > 2 and not classes >= set(keys) else []


def guess_score(
    columns: Candidates, keys: Sequence[str], truth: Bools, of_class: Candidate | None, is_piece: bool
) -> tuple[Candidate, list[str]]:
    """`truth` is the sample's labels; `of_class` the positive class's column, if each class has one."""
    usable = [column for column in columns if not names.is_bookkeeping(column.name)]
    named = [c for c in usable if names.score_rank(c.name) and (c.is_numeric or c.is_empty)]
    soft = [column for column in named if not column.holds_labels(keys)]
    if of_class:
        rivals = [c for c in soft if names.score_rank(c.name) == 2 and not names.is_confidence(c.name)]
        return _only([of_class, *(c for c in rivals if is_piece or not c.is_empty)], "scores", "--score"), []
    if best := _best(soft, names.score_rank):
        best = [column for column in best if is_piece or not column.is_empty] or best
        found = _only([*best, *_rival_probabilities(best, usable, truth)], "scores", "--score")
        rest = listing((column.name for column in soft if column not in best), 4)
        return found, [f"{quoted(found.name)} was taken for the scores, not {rest}."] if rest else []
    others = [column for column in usable if column.is_fractional]
    if exact := [column for column in usable if names.is_plain_score(column.name)]:
        # Even if it holds only 0 and 1, or text that is about to be reported.
        return _only(exact + [column for column in others if column.is_probability], "scores", "--score"), []
    hard = [column for column in usable if names.is_prediction(column.name) and column.holds_labels(keys)]
    if others and hard and not (len(others) == 1 and others[0].is_probability):
        _only(others + hard, "scores", "--score")
    if len(usable) == 1 and usable[0].is_numeric:
        others = usable
    if likely := others or named or [column for column in hard if set(column.keys) <= TRUE | FALSE]:
        return _by_values(likely, "scores", "--score")
    raise InputError(
        f"Cannot find the scores in {columns[0].file} among {listing(c.name for c in columns)}. Pass --score."
    )


def _rival_probabilities(best: Candidates, columns: Candidates, truth: Bools) -> list[Candidate]:
    """A `score` of 659 may well be a feature, beside a probability under another name."""
    named = best[0]
    if best[1:] or named.is_probability or named.is_empty or "logit" in plain(named.name):
        return []
    own = rise(named.numbers, truth)
    return [c for c in columns if c.is_probability and not outclasses(own, rise(c.numbers, truth))]


def refuse_other_class(score: Candidate, keys: Sequence[str], positive: str | None) -> None:
    """A lone `p0`, `.pred_no` or `prob_not_fraud` would rank the rows backwards."""
    wanted = positive_keys(positive)
    if not (wanted & set(keys) if positive else set(keys) <= TRUE | FALSE):
        return
    classes = [each for spelt in spellings(keys) for each in spelt.items()]
    if wanted == TRUE and set(keys) <= TRUE | FALSE:
        classes += [(name, "0") for name in ("0", "no", "not", "non", "neg", "negative", "false")]
    name = "_".join(words(slug(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", score.name))))

    def is_named(each: str) -> bool:
        each = re.escape("_".join(words(each)))
        # A number counts only at the end of a score's name, so not in model_0_score or score_v0.
        found = re.fullmatch(rf"(.+)_{each}" if each.isdigit() else rf"(.*_)?{each}(_.*)?", name)
        return bool(found and (not each.isdigit() or names.is_class_prefix(found[1])))

    longest = max(
        (each for each in classes if is_named(each[0])), key=lambda each: len(each[0]), default=None
    )
    if longest and longest[1] not in wanted:
        raise InputError(
            f"{score.column.place} is named after a class that is not the positive one. Pass it as "
            "--score to use it, with --lower-is-positive if a low score means positive."
        )
