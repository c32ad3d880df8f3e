"""What columns are conventionally called. A rank of 2 is the usual name, 1 a hint, 0 neither."""

import re

from whichauc.tables.text import words

_TRUTH = {"true", "truth", "actual", "actuals", "gt", "obs", "observed", "gold", "groundtruth"}
_LABEL = {"label", "labels", "target", "targets", "y", "class", "outcome"}
_SCORE = {"score", "scores", "prob", "probs", "proba", "probas", "probability", "probabilities", "p"}
_SCORE |= {"logit", "logits", "confidence", "conf", "decision", "propensity", "phat", "yscore", "yprob"}
_PREDICTED = {"pred", "preds", "predict", "predicted", "prediction", "predictions", "hat", "yhat", "ypred"}
_FILLER = {"y", "all", "test", "val", "valid", "oof", "ground", "positive", "pos"}
_BOOKKEEPING = {"id", "idx", "index", "unnamed", "weight", "weights", "fold", "repeat", "threshold", "split"}


def _words(name: str) -> set[str]:
    return set(words(re.sub(r"\[\d+\]$", "", name)))


def label_rank(name: str) -> int:
    """3 for a name that says it is the truth, which outranks a plain `label`."""
    parts = _words(name)
    if parts & (_SCORE | _PREDICTED | _BOOKKEEPING):
        return 0
    if parts <= _TRUTH | _LABEL | _FILLER:
        if parts & _TRUTH or parts == {"y", "test"}:
            return 3
        return 2 if parts & _LABEL else 0
    return int(bool(parts & (_TRUTH | _LABEL) or parts & {"ytrue", "ytest"}))


def score_rank(name: str) -> int:
    parts = _words(name)
    if not parts & (_SCORE | _PREDICTED) or is_bookkeeping(name):
        return 0
    return 2 if parts <= _SCORE | _PREDICTED | _FILLER else 1


def is_prediction(name: str) -> bool:
    """Whether a column of labels under this name would be the model's, not the truth."""
    return bool(_words(name) & _PREDICTED) or name == "Label"  # PyCaret 2


def is_confidence(name: str) -> bool:
    return bool(_words(name) & {"confidence", "conf", "max"}) or words(name) == ("prediction", "score")


def is_bookkeeping(name: str) -> bool:
    return bool(_words(name) & _BOOKKEEPING)


def count_of(name: str) -> bool | None:
    """True for a column that counts positives, False for negatives."""
    rest = "".join(word for word in words(name) if word not in ("n", "num", "count"))
    short = {"pos": True, "neg": False} if len(words(name)) > 1 else {}
    return {"positives": True, "negatives": False, **short}.get(rest)


def is_conventional(name: str) -> bool:
    return len(words(name)) < 5 and bool(label_rank(name) or score_rank(name) or count_of(name) is not None)
