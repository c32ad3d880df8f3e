"""Rows chosen by their place among the others: a LIMIT, a data loader's share, or one row per entity."""

import numpy as np

from whichauc.compute.arrays import Bools, Ints
from whichauc.compute.evaluation import Covariate
from whichauc.compute.subsets import Subsets
from whichauc.explain.rows import priors
from whichauc.explain.rows.choices import Choices, Member, applied, gather, normalised, shared_out
from whichauc.explain.rows.roles import Roles
from whichauc.model.rows import Limit, OnePerEntity, RowRule

# What `Limit` is made from.
Recipe = dict[str, object]

_SIZES = {1: 8, 2: 3, 2.5: 1, 3: 1, 4: 0.6, 5: 6, 1.5: 0.5, 6: 0.3, 7: 0.2, 8: 0.4, 9: 0.2}
# Where Excel and Google Sheets cut a download off, under a line of headers.
_SHEETS = (65_535, 1_048_575)


def limit_choices(subsets: Subsets, rows: Ints, size: int) -> list[Choices]:
    """On these rows, which `subsets` has sorted, of a file of this size."""
    count = len(rows)
    sizes = _round_sizes(count)
    shares = normalised(priors.LIMIT_FORMS)
    dealt = normalised(priors.DEALT, shares["share"])
    workers = {each: weight for each, weight in priors.WORKERS.items() if 2 * each <= count}

    def by(values: Ints, members: list[Member[Recipe]]) -> list[Choices]:
        whole = values
        if count < size:
            whole = np.zeros(size, dtype=values.dtype)
            whole[rows] = values
        return gather("", whole, members, lambda recipe: RowRule(limit=Limit.model_validate(recipe)))

    def share_of(size: int, worker: int, how: str) -> tuple[float, Recipe]:
        own = priors.FIRST_WORKER if worker == 0 else (1 - priors.FIRST_WORKER) / (size - 1)
        return workers[size] * own, {"kind": "share", "size": size, "worker": worker + 1, "dealt": how}

    forms: dict[str, list[Member[Recipe]]] = {
        "first": [((0, n), weight, {"kind": "first", "size": n}) for n, weight in sizes.items()],
        "last": [((count - n, count), weight, {"kind": "last", "size": n}) for n, weight in sizes.items()],
        "whole batches": [
            ((0, count - count % batch), weight, {"kind": "whole batches", "size": batch})
            for batch, weight in priors.BATCHES.items()
            if batch < count and count % batch
        ],
        "share": [
            ((worker * block, min((worker + 1) * block, count)), *share_of(each, worker, "in blocks"))
            for each in workers
            for worker in range(each)
            if worker * (block := -(-count // each)) < count
        ],
    }
    shares["share"] = dealt["in blocks"]
    position = np.arange(count, dtype=np.int32)
    choices = by(position, shared_out(forms, shares, sum(shares[form] for form in forms)))

    if subsets.data.shape == "binary":
        rank = np.empty(count, dtype=np.int32)
        rank[_best_first(subsets)] = position
        top = normalised(sizes, shares["top"])
        choices += by(rank, [((0, n), share, {"kind": "top", "size": n}) for n, share in top.items()])

    scale = dealt["in turn"] / (sum(workers.values()) or 1)
    for each in workers:
        turns = [(worker, *share_of(each, worker, "in turn")) for worker in range(each)]
        members = [((worker, worker + 1), weight * scale, recipe) for worker, weight, recipe in turns]
        choices += by(np.tile(np.arange(each, dtype=np.uint8), -(-count // each))[:count], list(members))
    return choices


def padding_choices(count: int) -> list[Choices]:
    uneven = {each: weight for each, weight in priors.WORKERS.items() if count % each and each < count}
    shares = {
        RowRule(limit=Limit(kind="padded", size=each)): share for each, share in normalised(uneven).items()
    }
    return applied(shares, lambda rule, rows: count + -count % (rule.limit.size if rule.limit else 1))


def entity_choices(roles: Roles) -> list[Choices]:
    return [each for column, share in roles.entities.items() for each in _one_per(column, share, roles)]


def _one_per(column: Covariate, share: float, roles: Roles) -> list[Choices]:
    # Without an order of its own, a query keeps whichever row comes first in the file.
    orders: dict[str | None, float] = {None: 1.0}
    if time := next(iter(roles.times), None):
        is_in_order = (np.diff(time.values) >= 0).all()
        orders = {time.name: 1.0} if is_in_order else {time.name: 0.7, None: 0.3}
    shares = {
        RowRule(one_per=OnePerEntity.model_validate({"column": column.name, "keep": keep, "by": by})): part
        * own
        for keep, part in normalised(priors.ENTITY_FORMS, share).items()
        for by, own in (orders if keep in ("first", "last") else {None: 1.0}).items()
    }

    def size_on(rule: RowRule, rows: Bools) -> int:
        assert column.codes is not None
        return int(np.count_nonzero(np.bincount(column.codes[rows])))

    return applied(shares, None if column.codes is None else size_on)


def _best_first(subsets: Subsets) -> Ints:
    """Ties are in the file's order."""
    falling = -subsets.data.scores[subsets.order]
    merged = np.argsort(falling, kind="stable")  # of two sorted runs, in one pass
    order = subsets.order[merged]
    runs = np.cumsum(np.append(0, np.diff(falling[merged]) != 0))
    return order if runs[-1] == len(order) - 1 else np.sort(runs * len(order) + order) % len(order)


def _round_sizes(count: int) -> dict[int, float]:
    sizes = {round(digits * 10**power): weight for digits, weight in _SIZES.items() for power in range(1, 9)}
    sizes |= {2**power: 0.3 for power in range(7, 21)} | dict.fromkeys(_SHEETS, 1.0)
    # Nobody scores a model on a sliver of the rows.
    return {n: weight * min(1, (n / min(count, 10_000) * 10)) for n, weight in sizes.items() if n < count}
