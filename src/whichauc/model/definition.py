"""A calculation as independent fields, and its signature."""

import math
import re
from functools import lru_cache
from typing import Any, Literal, Self

from pydantic import ConfigDict, Field, FiniteFloat, ValidationError, model_validator

from whichauc.errors import InputError
from whichauc.model.base import Frozen, first_problem
from whichauc.model.metrics import AT_A_CUT, PR_AUC

Area = Literal[
    "step",
    "trapezoid",
    "integral",
    "davis-goadrich",
    "envelope",
    "11-point",
    "101-point",
    "trec-11-point",
    "yolo",
    "lower",
    "upper",
    "precrec",
    "rocr",
    "roc",
    "gini",
    "precision",
    "recall",
    "f1",
    "accuracy",
    "lift",
]
Points = Literal["scores", "rows", "grid", "inclusive-grid", "every-nth", "partitioned", "histogram"]
Average = Literal["binary", "macro", "micro", "support", "samples", "pairs", "pairs-support"]

_ALWAYS_WRITTEN = {"points", "dtype", "weights", "folds", "average"}
_UNBINNED = ("scores", "rows")
_AT_K = {"step": "map", "precision": "precision", "recall": "recall"}


class Definition(Frozen):
    model_config = ConfigDict(use_attribute_docstrings=True)

    area: Area
    """How the points of the curve become one number, or which ratio is taken at one cut."""
    threshold: FiniteFloat | None = None
    """Flags rows from this score on. Without one: from 0.5 on, or each row's top class."""
    strict: bool = False
    """Whether a score that equals the threshold is left unflagged."""
    zero_division: Literal["0", "1", "skip"] = "0"
    """What a ratio of nothing counts as, such as the precision of a class that is never predicted."""
    start: Literal["one", "flat", "none"] | None = None
    """Where trapezoids begin: at precision 1 (the default), at the first precision, or at the first point."""
    max_fpr: float | None = Field(default=None, gt=0, lt=1)
    """Cuts a ROC curve at this false-positive rate and standardises the area."""
    points: Points = "scores"
    """Where the curve has points: at each distinct score, at each row, or at the edges of bins."""
    bins: int | None = Field(default=None, ge=2, le=1_000_000)
    """The number of thresholds or bins, unless points are scores or rows."""
    ties: Literal["file-order", "negatives-first", "reverse-order", "any"] | None = None
    """The order of tied rows when points are rows; file-order by default."""
    near_ties: float | None = Field(default=None, gt=0)
    """Neighbouring scores closer than this count as tied."""
    top_k: int | None = Field(default=None, ge=1)
    """Keeps the first k rows."""
    divisor: Literal["lesser", "positives", "k", "hits", "rows"] | None = None
    """Of top_k. `lesser` is the lesser of k and the positives, `rows` of k and the rows; `hits` are found."""
    decimals: int | None = Field(default=None, ge=0, le=15)
    """Rounds scores first."""
    dtype: Literal["float64", "float32", "float16", "bfloat16"] = "float64"
    """The type that holds the scores."""
    squash: Literal["none", "sigmoid", "double-sigmoid", "if-outside"] = "none"
    """Turns scores into probabilities: always, twice, or when any lies outside 0 to 1."""
    result: Literal["float64", "float32"] = "float64"
    """The type of the library's arithmetic, which sets the floating-point slack."""
    weights: bool = False
    """Whether row weights count."""
    folds: Literal["pooled", "mean", "by-size", "by-weight"] = "pooled"
    """One value over all rows, or a mean over folds: plain, by their rows or by their weight."""
    average: Average = "binary"
    """How several classes become one number."""
    empty: Literal["skip", "count", "spoil"] = "skip"
    """Whether an empty class, fold or row is left out of a mean, counted, or spoils it even at weight 0."""
    no_positives: float | None = None
    """The placeholder when there are no positives; undefined by default."""
    no_negatives: Literal["computed", "undefined"] = "computed"
    """The value when there are no negatives."""

    @model_validator(mode="before")
    @classmethod
    def _fill_dependent_defaults(cls, fields: Any) -> Any:
        if not isinstance(fields, dict):
            return fields
        fields = dict(fields)
        if fields.get("area") == "trapezoid" and fields.get("start") is None:
            fields["start"] = "one"
        if fields.get("points") == "rows" and fields.get("ties") is None:
            fields["ties"] = "file-order"
        return fields

    @model_validator(mode="after")
    def _refuse_contradictions(self) -> Self:
        rules = {
            "start needs area=trapezoid": self.start and self.area != "trapezoid",
            "max_fpr needs area=roc": self.max_fpr and self.area != "roc",
            "ties needs points=rows": self.ties and self.points != "rows",
            "top_k needs area=step, precision or recall": self.top_k and self.area not in _AT_K,
            "divisor needs top_k": self.divisor and not self.top_k,
            "threshold, strict and zero_division need a metric at a cut": not self.is_at_cut
            and (self.threshold, self.strict, self.zero_division) != (None, False, "0"),
            "a metric at a cut takes no points or bins": self.is_at_cut and self.points != "scores",
            "near_ties needs points=scores": self.near_ties and self.points != "scores",
            f"points={self.points} needs bins": not self.bins and self.points not in _UNBINNED,
            f"points={self.points} takes no bins": self.bins and self.points in _UNBINNED,
            "this calculation counts rows, so it takes no weights": self.weights and not self.takes_weights,
        }
        for message, broken in rules.items():
            if broken:
                raise ValueError(message)
        return self

    @property
    def metric(self) -> str:
        if self.top_k and (self.divisor or self.area != "step"):  # which libraries give for an area too
            return f"{_AT_K[self.area]}@{self.top_k}"
        return self.area if self.area in (*AT_A_CUT, "gini") else "roc_auc" if self.is_roc else PR_AUC

    @property
    def is_roc(self) -> bool:
        return self.area in ("roc", "gini")

    @property
    def is_at_cut(self) -> bool:
        return self.area in AT_A_CUT and not self.top_k

    @property
    def bounds(self) -> tuple[float, float]:
        return -1.0 if self.area == "gini" else 0.0, math.inf if self.area == "lift" else 1.0

    def for_metric(self, metric: str | None) -> "Definition":
        """Another ratio at the same cut. Nobody averages the accuracy beside a mean F1 over the classes."""
        if not self.is_at_cut or metric not in AT_A_CUT or metric == self.area:
            return self
        is_pooled = metric == "accuracy" and self.average != "binary"
        return self.but(area=metric, average="micro" if is_pooled else self.average)

    @property
    def takes_weights(self) -> bool:
        return self.points != "rows" and self.area not in ("trec-11-point", "precrec", "rocr")

    @property
    def is_mean(self) -> bool:
        """Whether it averages the areas of folds, classes or rows, any of which can be empty."""
        return self.folds != "pooled" or self.average not in ("binary", "micro")

    def without_placeholder(self) -> "Definition":
        """Undefined where there are no positives, unless a mean counts what stands in there."""
        return self if self.is_mean else self.but(no_positives=None)

    @property
    def slack(self) -> float:
        """How far floating-point arithmetic alone can move a library's value from ours."""
        if self.result == "float64":
            return 1e-7 if self.weights else 1e-10  # the boosting libraries hold weights in float32
        if self.points != "grid":
            return 3e-7
        return 3e-6 if (self.bins or 0) <= 1000 else 2e-5

    @property
    def signature(self) -> str:
        """Every setting in force, in fixed order. One that is left out is switched off."""
        written = [
            f"{name}={_spell(getattr(self, name))}"
            for name, about in Definition.model_fields.items()
            if name != "area" and (name in _ALWAYS_WRITTEN or getattr(self, name) != about.default)
        ]
        return f"{self.area}({','.join(written)})"

    def but(self, **changes: Any) -> "Definition":
        """A copy with these changes, less the settings that they make meaningless."""
        return self._changed(*changes.items())

    @lru_cache(maxsize=4096)  # noqa: B019 (definitions are small, and searches ask for the same ones)
    def _changed(self, *changes: tuple[str, Any]) -> "Definition":
        fields = self.__dict__ | dict(changes)
        area, points = fields["area"], fields["points"]
        has_k = bool(fields["top_k"]) and area in _AT_K
        applies = {
            "start": area == "trapezoid",
            "max_fpr": area == "roc",
            "ties": points == "rows",
            **dict.fromkeys(("top_k", "divisor"), has_k),
            **dict.fromkeys(("threshold", "strict", "zero_division"), area in AT_A_CUT and not has_k),
            "near_ties": points == "scores",
            "bins": points not in _UNBINNED,
        }
        weights = fields.pop("weights")
        changed = Definition(**{name: value for name, value in fields.items() if applies.get(name, True)})
        return changed.model_copy(update={"weights": True}) if weights and changed.takes_weights else changed

    @classmethod
    def parse(cls, signature: str) -> "Definition":
        area, settings = split_signature(signature)
        return cls.from_fields({"area": area, **settings}, signature)

    @classmethod
    def from_fields(cls, fields: dict[str, Any], origin: str) -> "Definition":
        try:
            return cls.model_validate(fields)
        except ValidationError as error:
            raise InputError(f"Definition '{origin}': {first_problem(error)}.") from None


def split_signature(text: str) -> tuple[str, dict[str, str]]:
    """`name(key=value,...)` as the name and its settings."""
    found = re.fullmatch(r"\s*([^()]+?)\s*(?:\((.*)\))?\s*", text, re.DOTALL)
    pairs = [part.split("=") for part in (found[2] or "").split(",") if part.strip()] if found else []
    settings = {pair[0].strip(): pair[-1].strip() for pair in pairs}
    if not found or any(len(pair) != 2 for pair in pairs) or len(settings) < len(pairs):
        raise InputError(f"Cannot read the definition '{text}'. Write a name, or name(key=value,...).")
    return found[1], settings


def _spell(value: object) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    return str(value).removesuffix(".0")
