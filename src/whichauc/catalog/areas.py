"""The definitions that have a short name, and how to say any definition in words."""

from dataclasses import dataclass

from whichauc.model.definition import Definition

NOTATION = (
    "Rows are sorted by falling score. Point i has T_i true and F_i false positives, precision p_i and "
    "recall r_i; P is all positives; the envelope e_i is the best precision at point i or later."
)


@dataclass(frozen=True)
class Named:
    name: str
    definition: Definition
    title: str
    plain: str
    formula: str
    source: str
    # As code written by hand, on the scale of libraries.toml; 0 if only a library's entry brings it in.
    prior: float = 0


_TRAPEZOID = "sum of (r_i - r_(i-1)) * (p_i + p_(i-1)) / 2"
_DAVIS = "Davis and Goadrich 2006, The relationship between precision-recall and ROC curves"

NAMED = (
    Named(
        "step",
        Definition(area="step"),
        "step average precision",
        "The usual calculation: how often the flags are right so far, averaged over each positive found.",
        "sum of (r_i - r_(i-1)) * p_i",
        "scikit-learn's average_precision_score; Boyd, Eng and Page 2013",
        2,
    ),
    Named(
        "trapezoid",
        Definition(area="trapezoid"),
        "the trapezoid from (0, 1)",
        "Bridges the cut-offs with straight lines from a perfect start, which can land above or below step.",
        f"{_TRAPEZOID}, with p_0 = 1",
        "scikit-learn's auc(recall, precision); the lower trapezoid of Boyd, Eng and Page 2013",
        2,
    ),
    Named(
        "trapezoid-flat",
        Definition(area="trapezoid", start="flat"),
        "the trapezoid with a flat start",
        "Joins the points with straight lines, starting level with the first point.",
        f"{_TRAPEZOID}, with p_0 = p_1",
        "Spark's BinaryClassificationMetrics, since SPARK-21806",
        0.5,
    ),
    Named(
        "trapezoid-open",
        Definition(area="trapezoid", start="none"),
        "the trapezoid with no start point",
        "Joins the points with straight lines, and leaves out the area before the first point.",
        f"{_TRAPEZOID}, from i = 2",
        "PRAUC in the R package MLmetrics",
        0.2,
    ),
    Named(
        "envelope",
        Definition(area="envelope"),
        "the precision envelope",
        "Credits each positive with the best precision reached there or later.",
        "sum of (r_i - r_(i-1)) * e_i",
        "The PASCAL VOC challenge, from 2010",
        0.2,
    ),
    Named(
        "11-point",
        Definition(area="11-point"),
        "the 11-point envelope",
        "Averages the best precision still reachable at 11 evenly spaced recalls.",
        "mean, over g = 0, 0.1, ..., 1, of e at the first point with r >= g",
        "The PASCAL VOC challenge, 2007",
        0.2,
    ),
    Named(
        "101-point",
        Definition(area="101-point"),
        "the 101-point envelope",
        "Averages the best precision still reachable at 101 evenly spaced recalls.",
        "mean, over g = 0, 0.01, ..., 1, of e at the first point with r >= g",
        "COCO's detection evaluation (pycocotools)",
        0.2,
    ),
    Named(
        "davis-goadrich",
        Definition(area="davis-goadrich"),
        "the Davis-Goadrich path",
        "Crosses a tie one positive at a time, letting its negatives in evenly.",
        "trapezoids through a point at each whole true positive, F rising linearly with T; flat start",
        _DAVIS,
        0.2,
    ),
    Named(
        "integral",
        Definition(area="integral"),
        "the exact integral",
        "Measures the exact area when the positives and negatives of a tie arrive evenly mixed.",
        "integral of T / (T + F) over T, divided by P, F rising linearly with T between points",
        "Keilwagen, Grosse and Grau 2014, Area under precision-recall curves for weighted and "
        "unweighted data",
        0.5,
    ),
    Named(
        "roc",
        Definition(area="roc", no_negatives="undefined"),
        "ROC AUC",
        "Is not a precision-recall area: it is the chance that a positive outranks a negative.",
        "trapezoids through (F_i / all negatives, r_i); with max_fpr = a, (1 + (A - a^2/2) / (a - "
        "a^2/2)) / 2",
        "scikit-learn's roc_auc_score",
        0.5,
    ),
    Named(
        "lower",
        Definition(area="lower"),
        "the lower sum",
        "Takes the lower precision at the two ends of each stretch of recall.",
        "sum of (r_i - r_(i-1)) * min(p_i, p_(i-1)), with p_0 = 0",
        "Keras's AUC with summation_method='minoring'",
    ),
    Named(
        "upper",
        Definition(area="upper"),
        "the upper sum",
        "Takes the higher precision at the two ends of each stretch of recall.",
        "sum of (r_i - r_(i-1)) * max(p_i, p_(i-1)), with p_0 = 0",
        "Keras's AUC with summation_method='majoring'",
    ),
    Named(
        "trec-11-point",
        Definition(area="trec-11-point"),
        "trec_eval's 11-point envelope",
        "Averages the best precision still reachable at 11 recalls, each rounded to whole positives.",
        "mean, over j = 0..10, of e at the first point with T >= floor(P * j / 10 + 0.9)",
        "trec_eval's 11pt_avg",
    ),
    Named(
        "yolo",
        Definition(area="yolo"),
        "the YOLO envelope",
        "Reads the envelope at 101 recalls and ends at zero, so a perfect ranking scores 0.995.",
        "trapezoids through the envelope, from (0, 1) to (1, 0), interpolated at r = 0, 0.01, ..., 1",
        "ap_per_class in Ultralytics",
    ),
    Named(
        "precrec",
        Definition(area="precrec"),
        "precrec's gridded integral",
        "Approximates the exact integral with a point per row and per thousandth of recall.",
        "trapezoids along the integral's path, through every row and every r = j / 1000; flat start",
        "evalmod in the R package precrec",
    ),
    Named(
        "rocr",
        Definition(area="rocr"),
        "ROCR's area",
        "Keeps only the best precision at each recall and misplaces the points it adds, so it runs high.",
        "signed trapezoids from (0, 1), with Davis-Goadrich points inserted at uncorrected positions",
        "performance(..., 'aucpr') in the R package ROCR",
    ),
)
BY_NAME = {named.name: named for named in NAMED}
_BY_RULE = {(named.definition.area, named.definition.start): named for named in NAMED}

_WORDS = {
    "ties": {
        "file-order": "ties in file order",
        "negatives-first": "negatives first in ties",
        "reverse-order": "ties in reverse file order",
        "any": "ties in any order",
    },
    "points": {
        "grid": "on {bins:,} thresholds",
        "inclusive-grid": "on {bins:,} inclusive thresholds",
        "every-nth": "thinned to about {bins:,} points",
        "partitioned": "thinned to about {bins:,} points over partitions",
        "histogram": "on {bins:,} merged bins",
    },
    "dtype": {name: f"in {name}" for name in ("float32", "float16", "bfloat16")},
    "squash": {
        "sigmoid": "after a sigmoid",
        "double-sigmoid": "after two sigmoids",
        "if-outside": "after a sigmoid or softmax if outside 0 to 1",
    },
    "folds": {
        "mean": "mean over folds",
        "by-size": "mean over folds by size",
        "by-weight": "mean over folds by weight",
    },
    "average": {
        "macro": "plain mean over classes",
        "micro": "classes pooled",
        "support": "mean over classes by support",
        "samples": "mean over rows",
        "pairs": "one against one",
        "pairs-support": "one against one by support",
    },
}


def family(definition: Definition) -> Named:
    return _BY_RULE[definition.area, definition.start]


def title(definition: Definition) -> str:
    return ", ".join([family(definition).title, *modifiers(definition)])


def modifiers(definition: Definition) -> list[str]:
    """What sets a definition apart from its family's plain form, such as "with row weights"."""
    on_grid = definition.points.endswith("grid")
    words = [
        phrases[getattr(definition, name)].format(bins=definition.bins)
        for name, phrases in _WORDS.items()
        if getattr(definition, name) in phrases and not (on_grid and getattr(definition, name) == "float32")
    ]
    placeholder = "NaN" if definition.no_positives is None else f"{definition.no_positives:g}"
    optional = {
        f"up to a false-positive rate of {definition.max_fpr}": definition.max_fpr,
        f"top {definition.top_k} rows": definition.top_k,
        "near-ties joined": definition.near_ties,
        f"scores rounded to {definition.decimals} decimals": definition.decimals is not None,
        "with row weights": definition.weights,
        f"{placeholder} where there are no positives": definition.no_positives is not None
        or definition.empty != "skip",
    }
    return words + [phrase for phrase, applies in optional.items() if applies]
