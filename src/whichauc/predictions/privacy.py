"""Which columns name people or accounts. Outputs that can be passed on hold none of their values."""

import re
from collections.abc import Sequence

from whichauc import names

# An email address, a UUID or a hash, an IP address, and a telephone, card or account number.
_PERSONAL = re.compile(
    r".*\S@\S+\.\w.*|[0-9a-f]{8}[0-9a-f-]{8,}|\d{1,3}(\.\d{1,3}){3}|([a-z]{2}|\+)?(\d[ ().-]{0,2}){9,}",
    re.IGNORECASE,
)
# Such as ACC0007, Dr. Jane Doe or jane.doe. A few of these are more likely shops or cities.
_LIKE_A_LIST_OF_PEOPLE = re.compile(
    r"[A-Za-z]{0,8}[-_ ]?\d{4,}|([A-Z]\w+\.? )?[A-Z][^\W\d]+,? [A-Z][^\W\d]+|[a-z]+\.[a-z]{4,}"
)
_FEW = 20


def are_personal(column: str, values: Sequence[str]) -> bool:
    """`values` are the column's distinct ones."""
    if names.names_individuals(column, len(values)):
        return True
    some = [value for value in values[:200] if value]
    if any(_PERSONAL.fullmatch(value) and not _is_date(value) for value in some):
        return True
    return len(values) > _FEW and sum(
        bool(_LIKE_A_LIST_OF_PEOPLE.fullmatch(each)) for each in some
    ) > 0.8 * len(some)


def _is_date(value: str) -> bool:
    return bool(re.match(r"(19|20)\d\d-\d\d-\d\d|-?\d+\.\d+$", value))
