"""Which of a query's outputs is the area, and what the query would be without all else that it gives."""

import re

from sqlglot import exp

from whichauc.errors import InputError
from whichauc.text import listing, words
from whichauc.trials.sql.lineage import Lineage, is_row_level
from whichauc.trials.sql.parsing import is_template

# From the surest name for the result to the least sure.
_RESULTS = (
    r"\b(ap|pr|prauc|aucpr|auprc?|(average|avg) precision)\b",
    r"auc|area|precision",
    r"\b(value|metric|result)\b",
)


def result_column(lineage: Lineage, wanted: str | None) -> int:
    """Counted from the end, so that a star before it shifts nothing."""
    outputs = lineage.finals()[0].selects
    names = [each.alias_or_name for each in outputs]
    if wanted:
        places = [place for place, name in enumerate(names) if name.lower() == wanted.lower()]
    else:
        places = [place for place, each in enumerate(outputs) if not (outputs[1:] and is_key(each, lineage))]
        for pattern in _RESULTS:
            places = [each for each in places if re.search(pattern, " ".join(words(names[each])))] or places
        dividing = [place for place in places if outputs[place].find(exp.Div, exp.Avg, exp.Mul)]
        places = dividing or places
    if len(places) != 1:
        raise InputError(
            f"Which of the query's results is the area? It gives {listing(names)}. Pass --column."
        )
    return places[0] - len(outputs)


def is_key(output: exp.Expr, lineage: Lineage) -> bool:
    """Whether it names a group of rows, and measures nothing."""
    return is_row_level(output) and None not in lineage.behind(output)


def without_side_results(lineage: Lineage, result: int) -> Lineage:
    """Blanks the outputs on which the area does not depend, so that they need not be understood."""
    query = lineage.query
    if any(select.is_star and _compares_rows(select) for select in query.find_all(exp.Select)):
        return lineage
    while unused := _unused(lineage, result):
        for output in unused:
            is_total = any(not each.find_ancestor(exp.Window) for each in output.find_all(exp.AggFunc))
            blank = exp.Max(this=exp.null()) if is_total else exp.null()
            name = output.args.get("alias") or (output.this if isinstance(output, exp.Column) else None)
            output.replace(exp.Alias(this=blank, alias=name) if name else blank)
        lineage = Lineage(query)
    return lineage


def _unused(lineage: Lineage, result: int) -> list[exp.Expr]:
    unused, finals = [], list(map(id, lineage.finals()))
    for select in lineage.query.find_all(exp.Select):
        is_final = id(select) in finals
        is_step = isinstance(_outermost(select).parent, exp.CTE | exp.From | exp.Join)
        if not (is_final or is_step) or _compares_rows(select):
            continue
        for output in select.selects:
            if id(output) in lineage.used or output.is_star or output.unalias().find(exp.Column) is None:
                continue
            if is_final and (output is select.selects[result] or _is_segment(output, lineage)):
                continue
            is_grouping = not is_final and select.args.get("group") and is_row_level(output)
            if not (is_grouping or output.find(exp.Explode)):
                unused.append(output)
    return unused


def _is_segment(output: exp.Expr, lineage: Lineage) -> bool:
    return is_key(output, lineage) and not is_template(output.unalias())


def _outermost(select: exp.Expr) -> exp.Expr:
    while isinstance(select.parent, exp.SetOperation | exp.Subquery):
        select = select.parent
    return select


def _compares_rows(select: exp.Select) -> bool:
    """As DISTINCT and UNION do, to which every output matters."""
    node: exp.Expr | None = select
    while isinstance(node, exp.Select | exp.SetOperation | exp.Subquery):
        if node.args.get("distinct"):
            return True
        node = node.parent
    return False
