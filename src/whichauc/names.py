"""The one vocabulary of columns' names, and which columns name people. A rank of 2 is usual, 1 a hint."""

import re
from collections.abc import Sequence
from functools import lru_cache
from typing import Literal

from whichauc.text import words

_SURE_TRUTH = {"true", "truth", "actual", "actuals", "groundtruth"}
_TRUTH = _SURE_TRUTH | {"gt", "obs", "observed", "gold"}
_LABEL = {"label", "labels", "target", "targets", "y", "class", "outcome"}
_SCORE = {"score", "scores", "prob", "probs", "proba", "probas", "probability", "probabilities", "p"}
_SCORE |= {"logit", "logits", "confidence", "conf", "decision", "propensity", "phat", "yscore", "yprob"}
_PREDICTED = {"pred", "preds", "predict", "predicted", "prediction", "predictions", "hat", "yhat", "ypred"}
_FILLER = {"y", "all", "test", "val", "valid", "oof", "ground", "positive", "pos"}
_BOOKKEEPING = {"id", "idx", "index", "unnamed", "weight", "weights", "fold", "repeat", "threshold", "split"}


_ID = {"id", "uuid", "guid"}
_LIKE_AN_ID = _ID | {"ids", "idx", "index", "key", "pk", "rowid", "unnamed", "hash", "nr", "ref"}
_PERIOD = {"date", "day", "timestamp", "datetime", "ts", "dt", "ds", "hour", "week", "month"}
_TIME = _PERIOD | {"time", "at", "created", "updated", "epoch", "unixtime"}
# The beginnings of words, or whole ones where they end in $.
_OF_LABELS = re.compile(
    "label|outcome|resol|confirm|charge|disput|clos|reported|matur|settl|verif|truth|known|readmi|churn"
)
_OF_OTHER_THINGS = re.compile(
    "sign(ed|up|in)?$|birth|born|dob$|regist|join|first$|last$|since$|opened|expir|updat|load|ingest|due$"
    "|account$|customer$|member$"
)
# What is scored once, as opposed to a customer or a shop, which has many rows by right.
_CASE = {"row", "case", "record", "sample", "example", "instance", "observation", "prediction", "inference"}
_CASE |= {"txn", "tx", "transaction", "request", "event", "impression", "unique"}
_MODEL = {"model", "algorithm", "algo", "classifier", "estimator"}
_VARIANT = {"arm", "variant", "version", "run", "experiment", "seed", "checkpoint", "challenger", "candidate"}
ENTITY = {"customer", "user", "account", "patient", "client", "member", "subject", "person", "visitor"}
ENTITY |= {"device", "session", "card", "entity", "household", "subscriber", "borrower", "player", "email"}
_ENTITY_SHORT = {"cust", "acct", "uid", "userid", "customerid", "accountid", "patientid", "mrn", "msisdn"}
_ALSO_CATEGORIES = {"device", "card", "client", "member", "session", "entity", "subject", "player", "visitor"}
_PERSONAL = {"name", "surname", "username", "login", "phone", "msisdn", "mail", "ip", "address", "iban"}
_PERSONAL |= {"ssn", "by", "assigned", "assignee", "plate", "policy", "custno", "acctno"}
_PERSONAL |= {"passport", "owner", "holder", "contact", "employee", "agent", "driver", "doctor", "seller"}
# However few its values are.
_PEOPLE = {"surname", "firstname", "lastname", "fullname", "username", "underwriter", "physician", "doctor"}
_PEOPLE |= {"nurse", "analyst", "reviewer", "officer", "manager", "employee", "assignee", "author"}
_FEW_CATEGORIES = 20
_EARLIER = {"prev", "previous", "prior", "last", "lag", "past"}
_NAMING = _ID | {"key", "no", "nr", "num", "number", "code", "name", "hash", "ref", "address"}
_WEIGHT = {"weight", "weights", "wt", "wgt", "w", "ipw"}
_SAMPLING = {"sample", "sampling", "downsample", "downsampling", "subsample"}
_PART = {"split", "set", "subset", "dataset", "partition", "part", "fold", "kfold", "cv", "phase", "stage"}
TRAINING = frozenset({"train", "training", "trn", "tr", "fit", "insample"})
TEST = frozenset({"test", "testing", "tst", "te", "holdout", "heldout", "oot", "oos", "oof", "outofsample"})
VALIDATION = frozenset({"valid", "validation", "val", "dev", "eval", "evaluation"})
# An email address, a UUID or a hash, an IP address, and a telephone, card or account number.
_PERSONAL_VALUE = re.compile(
    r".*\S@\S+\.\w.*|[0-9a-f]{8}[0-9a-f-]{8,}|\d{1,3}(\.\d{1,3}){3}|([a-z]{2}|\+)?(\d[ ().-]{0,2}){9,}",
    re.IGNORECASE,
)
# Such as ACC0007, Dr. Jane Doe or jane.doe. A few of these are more likely shops or cities.
_LIKE_A_LIST_OF_PEOPLE = re.compile(
    r"[A-Za-z]{0,8}[-_ ]?\d{4,}|([A-Z]\w+\.? )?[A-Z][^\W\d]+,? [A-Z][^\W\d]+|[a-z]+\.[a-z]{4,}"
)


@lru_cache(maxsize=1 << 16)
def _words(name: str) -> frozenset[str]:
    return frozenset(words(re.sub(r"\[\d+\]$", "", name)))


def label_rank(name: str) -> int:
    """3 for a name that says it is the truth, which outranks a plain `label`."""
    parts = _words(name)
    if parts & (_SCORE | _PREDICTED | _BOOKKEEPING):
        return 0
    if parts <= _TRUTH | _LABEL | _FILLER:
        if parts & _SURE_TRUTH or (parts & _TRUTH and parts & _LABEL) or parts == {"y", "test"}:
            return 3
        return 2 if parts & (_LABEL | _TRUTH) else 0
    return int(bool(parts & (_TRUTH | _LABEL) or parts & {"ytrue", "ytest"}))


def is_vague_label(name: str) -> bool:
    """Whether features go by this name too, as `class` does."""
    return label_rank(name) < 2 or not _words(name) & {"label", "labels", "target", "targets", "y"}


def score_rank(name: str) -> int:
    parts = _words(name)
    if not parts & (_SCORE | _PREDICTED) or is_bookkeeping(name):
        return 0
    return 2 if parts <= _SCORE | _PREDICTED | _FILLER else 1


def is_plain_score(name: str) -> bool:
    """Whether it is a usual name for scores, and not one that hard predictions share."""
    return score_rank(name) == 2 and not is_prediction(name)


def is_class_prefix(name: str) -> bool:
    """Whether a number after this would be a class."""
    return words(name)[-1] in _SCORE | _PREDICTED | _LABEL | {"of"}


def is_prediction(name: str) -> bool:
    """Whether a column of labels under this name would be the model's, not the truth."""
    return bool(_words(name) & _PREDICTED) or name == "Label"  # PyCaret 2


def is_confidence(name: str) -> bool:
    return bool(_words(name) & {"confidence", "conf", "max"}) or words(name) == ("prediction", "score")


def is_bookkeeping(name: str) -> bool:
    return bool(_words(name) & _BOOKKEEPING)


def is_id(name: str) -> bool:
    return bool(words(name)) and words(name)[-1] in _ID


def is_key(name: str) -> bool:
    """Whether it could be what two files are matched by."""
    return is_id(name) or words(name)[-1:] in (("key",), ("pk",))


def is_like_an_id(name: str) -> bool:
    """Whether whole numbers under this name would name things, and measure nothing."""
    parts = [word for word in words(name) if not word.isdigit()]
    return not _LIKE_AN_ID.isdisjoint(parts) or (len(parts) > 1 and parts[-1] in ("no", "number"))


def is_time(name: str) -> bool:
    return not _TIME.isdisjoint(words(name))


def is_period(name: str) -> bool:
    """Whether it dates an export's numbers, unlike `fit_time`."""
    return words(name) == ("time",) or not (_PERIOD | {"quarter", "period"}).isdisjoint(words(name))


def dates_label(name: str) -> bool:
    """Whether a column of times is named for the arrival of the label."""
    return any(map(_OF_LABELS.match, words(name)))


def dates_something_else(name: str) -> bool:
    """Whether it is named for anything but the prediction."""
    return dates_label(name) or any(map(_OF_OTHER_THINGS.match, words(name)))


def hints_at(role: Literal["score", "weight", "fold"], name: str) -> bool:
    """Whether a source could have taken the column for that by mistake."""
    patterns = {
        "score": "score|pred|prob|margin|logit|model",
        "weight": "weight|^w$|wt$|wgt|amount|exposure",
        "fold": "fold|split|resample|^cv|query|^qid$",
    }
    return bool(re.search(patterns[role], name, re.IGNORECASE))


def is_case_id(name: str) -> bool:
    return is_id(name) and _words(name) <= _ID | _CASE


def is_model(name: str) -> bool:
    parts = _words(name)
    return bool(parts & _MODEL) and parts <= _MODEL | {"name", "id", "version", "type", "ml"}


def is_variant(name: str) -> bool:
    """Whether it could name one of several models, or of several runs of one."""
    parts = _words(name)
    return is_model(name) or bool(parts & _VARIANT and parts <= _VARIANT | _NAMING | {"test", "ab"})


def is_entity(name: str) -> bool:
    """Whether it names one person or account, as `customer_id` does and `customer_type` does not."""
    parts, entities = _words(name), ENTITY | _ENTITY_SHORT
    return bool(parts & entities) and parts <= entities | _NAMING


def names_individuals(name: str, values: int) -> bool:
    """Whether each of a column's values stands for one person or account. `device` may say iOS or Android."""
    parts = _words(name)
    if parts - _NAMING in ({"full"}, {"first"}, {"last"}, {"family"}, {"given"}) and "name" in parts:
        return True
    if parts & _PEOPLE and parts <= _PEOPLE | _NAMING:
        return True
    if not is_entity(name):
        return (is_id(name) or bool(parts & _PERSONAL)) and values > _FEW_CATEGORIES
    return bool(parts & _NAMING) or values > (_FEW_CATEGORIES if parts <= _ALSO_CATEGORIES else 4)


def could_be_truth(name: str) -> bool:
    """Unlike `first_class`, `gold_member` or `prev_label`."""
    if _words(name) & _EARLIER:
        return False
    return bool(label_rank(name) and (_words(name) - {"class", "gold", "obs"}) & (_TRUTH | _LABEL))


def could_be_outcome(name: str) -> bool:
    """In a list of suspected cases: whether it would say which of them were confirmed."""
    return bool(
        label_rank(name)
        or _words(name) & {"status", "state", "result", "verdict", "disposition", "decision", "resolution"}
    )


def weight_rank(name: str) -> int:
    """2 for a usual name of row weights, 1 for one that a parcel's weight could have too."""
    parts = _words(name)
    if not parts & _WEIGHT:
        return 0
    return 2 if parts <= _WEIGHT | _SAMPLING | _CASE | {"class", "obs", "importance", "survey"} else 1


def is_about_sampling(name: str) -> bool:
    measures = {"rate", "prob", "probability", "fraction", "factor", "ratio"}
    return bool(_words(name) & _SAMPLING and _words(name) & measures)


def is_split(name: str) -> bool:
    """Whether it would tell training rows from the others, whatever it calls them."""
    parts = _words(name) - {"data", "name", "type", "flag", "ind", "role", "label"}
    return parts in ({"split"}, {"partition"}) or words(name) == ("part", "ind")


def is_row_number(name: str) -> bool:
    """Whether stacked tables would have given their rows new ones."""
    return _words(name) <= _ID | {"row", "record", "prediction", "inference", "unique"}


def is_partition(name: str) -> bool:
    """Whether its values would be disjoint parts of the cases."""
    return bool(_words(name) & (_PART | {"shard", "batch", "chunk"}))


def marks_training(name: str) -> bool | None:
    """For a yes-or-no column: True if yes means a training row, False if it means a test row."""
    whole = "".join(word for word in words(name) if word not in ("is", "flag"))
    parts = _words(name) - _PART - {"is", "in", "was", "used", "for", "flag", "row", "data"}
    parts = frozenset({whole}) if whole in TRAINING | TEST else parts
    if len(parts) != 1:
        return None
    return True if parts <= TRAINING else False if parts <= TEST else None


def count_of(name: str) -> bool | None:
    """True for a column that counts positives, False for negatives."""
    rest = "".join(word for word in words(name) if word not in ("n", "num", "count"))
    short = {"pos": True, "neg": False} if len(words(name)) > 1 else {}
    return {"positives": True, "negatives": False, **short}.get(rest)


def is_conventional(name: str) -> bool:
    return len(words(name)) < 5 and bool(label_rank(name) or score_rank(name) or count_of(name) is not None)


def are_personal(column: str, values: Sequence[str]) -> bool:
    """`values` are the column's distinct ones."""
    if names_individuals(column, len(values)):
        return True
    some = [value for value in values[:200] if value]
    if any(_PERSONAL_VALUE.fullmatch(value) and not _is_date(value) for value in some):
        return True
    return len(values) > _FEW_CATEGORIES and sum(
        bool(_LIKE_A_LIST_OF_PEOPLE.fullmatch(each)) for each in some
    ) > 0.8 * len(some)


def _is_date(value: str) -> bool:
    return bool(re.match(r"(19|20)\d\d-\d\d-\d\d|-?\d+\.\d+$", value))
