"""Results of release 0.1 hold some facts only as words. These recover them when such a result is read."""

import re
from typing import Any

_CHECKS = {
    "value defined": "value_defined",
    "data unchanged": "sha256",
    "enough positives": "min_positives",
    "operating point": "operating_point",
    "minimum precision(?: of (?P<model>.*))?": "min_precision",
    "minimum recall(?: of (?P<model>.*))?": "min_recall",
    "(?P<model>.*?) not worse than .*": "not_worse_by",
    "(?P<model>.*?) better than .*": "candidate_better",
}
_POINTS = {
    "the fixed threshold (?P<target>.+)": "threshold",
    r"a capacity of (?P<target>\S+).*": "capacity",
    "least cost, at (?P<cost_fp>.+) per false alarm and (?P<cost_fn>.+) per miss": "cost",
    "the best precision with recall of at least (?P<target>.+)": "min_recall",
    "the best recall with precision of at least (?P<target>.+)": "min_precision",
    "the best mix of (?P<target>.+%) precision.*": "precision_weight",
    "the best F.*": "f_beta",
}


def check(fields: Any) -> Any:
    if not isinstance(fields, dict) or "kind" in fields:
        return fields
    return _facts(_CHECKS, str(fields.get("name"))) | fields


def operating_point(fields: Any) -> Any:
    if not isinstance(fields, dict) or "kind" in fields:
        return fields
    facts = _facts(_POINTS, str(fields.get("rule")))
    numbers = {key: text.replace(",", "").replace("%", "e-2") for key, text in facts.items()}
    return numbers | fields


def point(fields: Any) -> Any:
    if not isinstance(fields, dict) or "cutoff" in fields or fields.get("threshold") is None:
        return fields
    return fields | {"cutoff": repr(fields["threshold"])}


def _facts(patterns: dict[str, str], words: str) -> dict[str, str]:
    for pattern, kind in patterns.items():
        if found := re.fullmatch(pattern, words, re.DOTALL):
            return {"kind": kind, **found.groupdict()}
    return {}
