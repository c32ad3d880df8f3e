"""Patterns and changes as the sentences that the result holds."""

from collections.abc import Sequence

from whichauc.model.diff import Change, How, Pattern, Which
from whichauc.model.rows_words import describe
from whichauc.text import counted

_PLAIN: dict[How, str] = {
    "default": "set to {0}, like a filled-in default",
    "clipped": "clipped at {0}",
    "multiplied": "multiplied by {0}",
    "complement": "reversed: each became 1 minus itself",
    "logit": "turned from probabilities into logits",
    "sigmoid": "passed through a sigmoid",
    "log": "replaced by their logarithms",
    "exp": "passed through exp",
    "power": "raised to the power {0}",
    "odds": "recalibrated, with their odds multiplied by {0}",
    "linear": "rescaled: multiplied by {0}, plus {1}",
    "reversed": "reversed in order",
    "shuffled": "shuffled: the same scores stand beside other keys",
    "slight": "moved slightly, by at most {0}",
    "other_model": "no formula links them (rank correlation {0}), as with another model or other inputs",
}
HOLES = (
    "Some mixtures of the two files have no value, for lack of positives. The midpoint of the files' values "
    "stood in for those, so the effects add up but their split is rough."
)
_FLOATS = {24: "float32", 11: "float16", 8: "bfloat16"}


def change(how: How, amounts: Sequence[float], side: Which, keeps_order: bool) -> str:
    amount = amounts[0] if amounts else 0.0
    if how in ("rounded", "truncated"):
        text = f"{how} to {counted(int(amount), 'decimal')}"
    elif how == "digits":
        text = f"rounded to {counted(int(amount), 'significant digit')}"
    elif how == "precision":
        text = f"stored at lower precision ({_FLOATS[int(amount)]})"
    elif how == "offset":
        text = f"{'raised' if amount > 0 else 'lowered'} by {abs(amount):.6g}"
    elif how == "shifted":
        text = f"shifted by {counted(abs(int(amount)), 'row')} against their keys"
    elif how == "monotone":
        ties = " but merges some into ties" if amount > 0 else (" but splits some ties" if amount < 0 else "")
        return f"a monotone transform, which keeps their order{ties}"
    elif how == "irregular":
        text = "no formula found"
    else:
        text = _PLAIN[how].format(*(f"{each:.{2 if how == 'slight' else 6}g}" for each in amounts))
    text += " in the first file" if side == "first" else ""
    return text + (", a monotone transform, which keeps their order" if keeps_order else "")


def rows(patterns: Sequence[Pattern]) -> str | None:
    """Such as: all among the rows with segment "android"."""
    return ", and ".join(f"{_share(each)} {describe(each.rule, as_place=True)}" for each in patterns) or None


def _share(pattern: Pattern) -> str:
    return "all" if pattern.coverage == 1 else f"{min(pattern.coverage, 0.99):.0%}"


def of_changes(changes: Sequence[Change]) -> str | None:
    """Only the changes whose rows have something in common, or that hold for all."""
    told = [each for each in changes if each.patterns or each.everywhere]
    return "; ".join(with_rows(each, len(changes) > 1) for each in told) or None


def with_rows(change: Change, is_one_of_several: bool) -> str:
    where = "all rows" if change.everywhere else rows(change.patterns)
    count = counted(change.rows, "row") if is_one_of_several and not change.everywhere else None
    subject = ", ".join(filter(None, (count, where)))
    return f"{subject}: {change.description}" if subject else change.description


def keyless(count: int, file: str) -> str:
    return (
        f"The key is empty in {counted(count, 'row')} of {file}. Such a row matches only one without a key "
        "that has the same label and score."
    )


def unsure(count: int) -> str:
    return (
        f"For {counted(count, 'changed row')} the key repeats in both files, so the most alike were paired. "
        "A further column in --key would settle which row is which."
    )


def unrelated(key: str) -> str:
    return f"Rows with the same {key} agree in neither label nor score: is it the same id in both files?"
