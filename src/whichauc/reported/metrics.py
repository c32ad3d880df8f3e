"""What a metric's name says: what is measured, on which data, and by which library."""

import re
from dataclasses import dataclass
from functools import lru_cache

from whichauc.model.definition import Average
from whichauc.model.metrics import PR_AUC, is_known
from whichauc.text import words


def _set(text: str) -> frozenset[str]:
    return frozenset(text.split())


_AREA = re.compile(
    r"\b(au ?prc?|(?:auc|area)(?: under| of)?(?: the)? ?(?:prc?|precision ?recall)"
    r"|(?:p ?rc?|precision ?recall)(?: curve)? ?(?:auc|area)"
    r"|(?:binary|multiclass|multilabel)?(?:average|avg|ave) ?prec(?:ision)?)\b"
)
# Reports on classes call the mean of their plain precisions this.
_MEAN_PRECISION = re.compile(r"\b(macro|micro|weighted|samples) (avg|average) precision\b(?! score)")
# Too short to count inside a name, as in the region ap-south.
_SHORT_AREA = re.compile(r"\b(m? ?ap|prc)\b")
_FIGURES = {
    "roc_auc": r"roc ?auc|auc ?roc|au ?roc|area under roc",
    "log_loss": r"log ?loss",
    "prevalence": r"prevalence|(?:positive|base) rate",
    "positives": r"(?:n |num )?positives|(?:n|num) pos|positive count",
    "rows": r"(?:n|num) (?:rows|samples|examples)|(?:row|example|item|sample) count|rows|^(?:n|count)$",
    "precision": r"precision",
    "recall": r"recall",
    "f1": r"f 1",
    "auc": r"auc",
}
_TRAINING = _set("train training learn dtrain trainset trn")
_SPLITS = _TRAINING | _set("test testing val valid validation eval evaluation dev holdout oof cv")
_SPLITS |= _set("dtest dval dvalid deval testset valset validset")
_FILLERS = _set("metric metrics data dataset value score binary classification epoch curve summary result s")
_VARIANTS = _set("macro micro weighted class at k top multiclass multilabel vs iterations")
_SUMMARIES = _set("mean median min max best step")
_SPREADS = _set(
    "std sd stdv stddev stderr se standard deviation variance percentile p q ci interval lower upper low "
    "high sampling alert delta diff change rank"
)
_METRICS = _set(
    "acc accuracy loss roc rmse mse mae error mcc brier gini kappa ks lift specificity sensitivity entropy "
    "crossentropy lr latency psi drift ndcg mrr"
)
_BOOKKEEPING = _set(
    "rate threshold count support duration seed step iteration time runtime timestamp seconds sec ms version "
    "size id second requests negatives"
)
_TOOLS = {
    "xgboost": r"\w-aucpr\b",
    "lightgbm": r"\w(-|'s )average_precision\b",
    "catboost": r"\bPRAUC\b",
    "keras": r"\b(val|epoch)_prc\b",
    "torchmetrics": r"(Binary|Multiclass|Multilabel)AveragePrecision",
    "mlflow": r"\bprecision_recall_auc\b",
    "spark": r"areaUnderPR",
}


@dataclass(frozen=True)
class Meaning:
    kind: str
    """area, a figure's name, auc (of either curve), other, or unknown."""
    about: tuple[str, ...]
    """The rest of the name, which the figures that belong together share."""
    is_summary: bool = False
    """A mean, a maximum or the like, which the area itself outranks."""
    spelling: str = ""
    """How the name says "area". Beside `pr_auc`, `pr_auc_mean` is its mean, but `mean_ap` is not."""

    @property
    def is_training(self) -> bool:
        return bool(self.splits) and self.splits <= _TRAINING

    @property
    def splits(self) -> frozenset[str]:
        return _SPLITS.intersection(self.about)

    @property
    def evaluation_set(self) -> tuple[str, ...]:
        """Which of a run's sets of rows it is on: `valid 0` and `valid 1` differ."""
        return tuple(word for word in self.about if word in _SPLITS or word.isdigit())

    @property
    def is_figure(self) -> bool:
        return self.kind in _FIGURES

    @property
    def names_another_metric(self) -> bool:
        return (self.is_figure and self.kind != "auc") or not _METRICS.isdisjoint(self.about)


@lru_cache(maxsize=1 << 14)
def meaning(name: str) -> Meaning:
    spaced = " ".join(words(name)).replace("scikit learn", "sklearn")
    if re.match(r"(data\.)?(params?|tags?|config)[._/]", name):
        return Meaning("other", ())
    if area := _area(spaced):
        return area
    for figure, pattern in _FIGURES.items():
        if found := re.search(rf"\b(?:{pattern})\b", spaced):
            before, after = _told(spaced[: found.start()]), _told(spaced[found.end() :])
            is_spread = figure == "auc" and not _SPREADS.isdisjoint(after)
            return Meaning("other" if is_spread else figure, before + after)
    ending = _naming(_told(spaced))[-1:]
    is_other = not ending and "epoch" in spaced or not (_METRICS | _BOOKKEEPING | _SPREADS).isdisjoint(ending)
    return Meaning("other" if is_other else "unknown", _told(spaced))


def _area(spaced: str) -> Meaning | None:
    long = None if _MEAN_PRECISION.search(spaced) else _AREA.search(spaced)
    if not (found := long or _SHORT_AREA.search(spaced)):
        return None
    before, after = _told(spaced[: found.start()]), _told(spaced[found.end() :])
    ending = set(_naming(after)) - _SUMMARIES
    if not long and (ending - _SPREADS or not _METRICS.isdisjoint(before)):
        return None
    about = tuple(word for word in before + after if word not in _SUMMARIES)
    is_spread = bool(ending) and ending <= _SPREADS | _METRICS | _BOOKKEEPING
    if is_spread or before[:1] in (("std",), ("rank",)):
        return Meaning("other", about)
    return Meaning("area", about, len(about) < len(before + after), found[0].replace(" ", ""))


def _told(spaced: str) -> tuple[str, ...]:
    return tuple(word for word in spaced.split() if word not in _FILLERS)


def _naming(told: tuple[str, ...]) -> list[str]:
    return [word for word in told if word not in _SPLITS | _VARIANTS and not word.isdigit()]


def is_split(name: str) -> bool:
    return name.casefold() in _SPLITS


def tool_of(name: str) -> str | None:
    """The library that gives its metric this name."""
    return next((tool for tool, pattern in _TOOLS.items() if re.search(pattern, name)), None)


_AT_K = re.compile(r"(?<![a-z])(precision|recall|m?ap|p|r)[ _-]?(?:@|at)[ _-]?([1-9]\d{0,8})(?![\d.%])")
_NAMED = {
    "roc_auc": rf"{_FIGURES['roc_auc']}|roc",
    "gini": r"gini(?: coefficient| index)?",
    "precision": r"precision|ppv",
    "recall": r"recall|sensitivity|tpr",
    "f1": r"f 1|f measure|f score",
    "accuracy": r"accuracy|acc",
    "lift": r"lift",
}
_LACKING = _set("loss logloss rmse mse mae mcc brier kappa specificity entropy crossentropy psi ndcg mrr")
_AVERAGES: dict[str, Average] = {
    "macro": "macro",
    "balanced": "macro",
    "micro": "micro",
    "weighted": "support",
    "samples": "samples",
}


def stated_by(name: str) -> tuple[str | None, Average | None]:
    """The metric that a name ends with, which may be one that we lack; and its average over classes."""
    if at_k := _AT_K.search(name.lower()):
        return {"p": "precision", "r": "recall"}.get(
            at_k[1], at_k[1] if len(at_k[1]) > 3 else "map"
        ) + f"@{at_k[2]}", None
    spaced = " ".join(words(name))
    average = next((_AVERAGES[word] for word in spaced.split() if word in _AVERAGES), None)
    if meaning(name).kind == "area":
        return PR_AUC, None
    if "@" in name and re.search(r"\b(lift|f 1|accuracy|acc|gini|auc)\b", spaced):
        return name.lower(), None
    is_of_one_class = re.search(r"\b(precision|recall|f 1)\b", spaced) and re.search(r"\bclass \w", spaced)
    if re.search(r"\b(precision|recall) at [a-z]|\btop (\d+|k) acc", spaced) or is_of_one_class:
        return spaced, None
    told = spaced.replace("f 1", "f1").replace("f score", "f1").split()
    naming = [
        word
        for word in told
        if word not in _FILLERS | _SPLITS | _VARIANTS | {"avg", "mean"} and not word.isdigit()
    ]
    ending = " ".join(naming).replace("f1", "f 1")
    if re.search(r"\b(half|mixed|full|single|double|high|low) (precision|recall)$", ending):  # kinds of model
        return None, None
    for metric, pattern in _NAMED.items():
        if re.search(rf"\b(?:{pattern})$", ending):
            return metric, average
    return (naming[-1], None) if naming and naming[-1] in _LACKING else (None, None)


def known_metric(name: str) -> str | None:
    metric = stated_by(name)[0]
    return metric if metric and is_known(metric) else None


def stating(name: str) -> dict[str, str | None]:
    """As a number's fields."""
    metric, average = stated_by(name)
    return {"metric": metric, "average": average} if metric else {}
