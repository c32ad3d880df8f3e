"""A definition in scikit-learn's terms, on the arrays y, s and w."""

from dataclasses import dataclass

from whichauc.model.definition import Definition
from whichauc.recipes.text import NotPlain, block

_AVERAGES = {"macro": "macro", "support": "weighted", "micro": "micro", "samples": "samples"}
_FUNCTIONS = {"step": "average_precision_score", "roc": "roc_auc_score"}


@dataclass(frozen=True)
class Formula:
    definition: Definition
    # "positives" or "negatives", if the rows of some number, or of a fold or class of them, have none.
    lacks: frozenset[str]

    def __post_init__(self) -> None:
        definition = self.definition
        if definition.top_k or (definition.is_at_cut and not self._is_scikit_learns):
            raise NotPlain
        is_area = definition.area in (*_FUNCTIONS, "gini", "trapezoid") and definition.start != "none"
        is_known = is_area or definition.is_at_cut
        is_exact = definition.points == "scores" and not definition.near_ties
        is_held = definition.dtype != "bfloat16" and definition.squash in ("none", "sigmoid")
        if not (is_known and is_exact and is_held) or definition.average.startswith("pairs"):
            raise NotPlain
        if definition.average == "samples" and self._is_own:
            raise NotPlain
        is_nested = definition.folds != "pooled" and definition.average != "binary"
        if self._guards and definition.is_mean and (definition.weights or is_nested or self._guards[1:]):
            raise NotPlain

    @property
    def _is_scikit_learns(self) -> bool:
        """Of a metric at a cut."""
        definition = self.definition
        is_mean = definition.average != "binary" and definition.area == "lift"
        is_by_row = definition.threshold is None and definition.average == "micro"
        is_whole = definition.area != "accuracy" or definition.average == "binary" or is_by_row
        return is_whole and not (self.lacks or is_mean or definition.zero_division == "skip")

    def preparation(self) -> list[str]:
        definition, lines = self.definition, []
        if definition.is_at_cut and definition.threshold is None:
            return ["y, predicted = y.argmax(axis=1), s.argmax(axis=1)"]
        if definition.is_at_cut:
            return [f"predicted = s {'>' if definition.strict else '>='} {definition.threshold!r}"]
        if definition.decimals is not None:
            lines.append(f"s = s.round({definition.decimals})")
        if definition.dtype != "float64":
            lines.append(
                "s = s.astype('float32')" + (".astype('float16')" if definition.dtype == "float16" else "")
            )
        if definition.squash == "sigmoid":
            is_double = definition.dtype == "float64"
            power = "np.exp(-s)" if is_double else "np.exp(-s.astype(float)).astype('float32')"
            lines.append(f"s = 1 / (1 + {power})")
            if definition.dtype == "float16":
                raise NotPlain
        return lines

    def function(self) -> list[str]:
        """The definition of `area`, unless scikit-learn's own function serves."""
        if not self._is_own:
            return []
        definition = self.definition
        weights = ", sample_weight=sample_weight" if definition.weights else ""
        lines = [block(f"if {test}", [f"return {self._stand_in(lack)}"]) for lack, test in self._guards]
        if definition.area == "trapezoid":
            lines.append(f"precision, recall, _ = precision_recall_curve(y, s{weights})")
            lines += ["precision[-1] = precision[-2]  # a flat start"] if definition.start == "flat" else []
            lines.append("return auc(recall, precision)")
        else:
            lines.append(f"return {self._library('y', 's', weights)}")
        return [block(f"def area(y, s{', sample_weight' if definition.weights else ''})", lines)]

    def value(self) -> tuple[list[str], str]:
        """Lines to run first, and the value. A mean over folds needs them as `parts`."""
        definition = self.definition
        if definition.folds == "pooled":
            return [], self._pooled("")
        sizes = {"mean": None, "by-size": "len(part)", "by-weight": "w[part].sum()"}[definition.folds]
        if definition.folds == "by-weight" and not definition.weights:
            sizes = "len(part)"
        lines = [f"parts = [part for part in parts if not {test}]" for test in self._skipped("y[part]")]
        return lines, _mean(self._pooled("[part]"), sizes, "part in parts")

    def on_part(self) -> str:
        if self.definition.folds != "pooled":
            raise NotPlain
        return self._pooled("[part]")

    def _pooled(self, part: str) -> str:
        definition = self.definition
        y, s, w = (name + part for name in "ysw")
        if definition.is_at_cut:
            return self._at_cut(y, f"predicted{part}", w)
        if definition.average == "binary":
            return self._area(y, s, w)
        if not self._is_own:
            weights = f", sample_weight={w}" if definition.weights else ""
            return self._library(y, s, f", average={_AVERAGES[definition.average]!r}{weights}")
        if definition.average == "micro":
            return self._area(f"{y}.ravel()", f"{s}.ravel()", f"{w}.repeat(y.shape[1])")
        own = f"{y}[:, k]"
        support = f"{w}[{own}].sum()" if definition.weights else f"{own}.sum()"
        skipped = self._skipped(own, weightless=definition.average == "support")
        each = "k in range(y.shape[1])" + "".join(f" if not {test}" for test in skipped)
        return _mean(
            self._area(own, f"{s}[:, k]", w), support if definition.average == "support" else None, each
        )

    def _at_cut(self, y: str, predicted: str, w: str) -> str:
        definition, options = self.definition, ""
        if definition.area != "accuracy":
            options += (
                "" if definition.average == "binary" else f", average={_AVERAGES[definition.average]!r}"
            )
            options += f", zero_division={definition.zero_division}"
        options += f", sample_weight={w}" if definition.weights else ""
        if definition.area == "lift":
            share = f"np.average({y}, weights={w})" if definition.weights else f"{y}.mean()"
            return f"precision_score({y}, {predicted}{options}) / {share}"
        return f"{definition.area}_score({y}, {predicted}{options})"

    def _area(self, y: str, s: str, w: str) -> str:
        weights = f", sample_weight={w}" if self.definition.weights else ""
        return f"area({y}, {s}{weights})" if self._is_own else self._library(y, s, weights)

    def _library(self, y: str, s: str, more: str) -> str:
        limit = f", max_fpr={self.definition.max_fpr}" if self.definition.max_fpr else ""
        if self.definition.area == "gini":
            return f"2 * roc_auc_score({y}, {s}{more}) - 1"
        return f"{_FUNCTIONS[self.definition.area]}({y}, {s}{limit}{more})"

    @property
    def _is_own(self) -> bool:
        return self.definition.area == "trapezoid" or bool(self._guards)

    @property
    def _guards(self) -> list[tuple[str, str]]:
        """For each lack that leaves the area undefined, the test for it."""
        definition = self.definition
        weighed = {"positives": "not sample_weight[y].any()", "negatives": "not sample_weight[~y].any()"}
        tests = weighed if definition.weights else {"positives": "not y.any()", "negatives": "y.all()"}
        needs_negatives = definition.is_roc or definition.no_negatives == "undefined"
        return [
            each
            for each in tests.items()
            if each[0] in self.lacks and (needs_negatives or each[0] == "positives")
        ]

    def _stand_in(self, lack: str) -> str:
        number = self.definition.no_positives if lack == "positives" else None
        return "np.nan" if number is None else repr(number)

    def _skipped(self, y: str, weightless: bool = False) -> list[str]:
        """Tests for the parts that a mean leaves out. With `weightless`, those without positives weigh 0."""
        empty = self.definition.empty
        tests = {"positives": f"{y}.sum() == 0", "negatives": f"{y}.all()"}
        return [
            tests[lack]
            for lack, _ in self._guards
            if empty == "skip" or (empty == "count" and weightless and lack == "positives")
        ]


def _mean(value: str, size: str | None, each: str) -> str:
    values = f"[{value} for {each}]"
    return f"np.average({values}, weights=[{size} for {each}])" if size else f"np.mean({values})"
