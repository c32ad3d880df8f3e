"""A table that fits in memory."""

import hashlib
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from whichauc.compute.evaluation import Evaluation
from whichauc.errors import InputError
from whichauc.model.rows import as_pairs
from whichauc.predictions.confidence import looks_like_confidence
from whichauc.predictions.join import align, combine
from whichauc.predictions.layout import find_layout, split_model
from whichauc.predictions.loaded import Dataset, Request, Where, describe_population, refuse_weightless
from whichauc.predictions.rows import Rows, Seen
from whichauc.predictions.selection import Selector
from whichauc.tables.table import Table
from whichauc.tables.text import quoted
from whichauc.tables.vectors import expand_vectors


def load_table(
    table: Table, truth: Table | None, request: Request, sha256: Callable[[], str | None] | None
) -> Dataset:
    options = request.options
    for part in filter(None, (table, truth)):
        if not part.rows or not part.fields:
            raise InputError(f"There are no rows in {part.file}.")
    table = expand_vectors(table, request.is_known)
    if truth:
        aligned = align(table, expand_vectors(truth, request.is_known), options.key)
        table, truth, label = combine(table, aligned, options.label)
        options = options.model_copy(update={"label": label})
    if where := split_model(table, as_pairs(options.where))[1]:
        table = table.take(Selector(table).rows(where))
        truth = truth and replace(truth, fields=table.fields[-len(truth.fields) :], rows=table.rows)
    layout = find_layout(table, options, request.models, request.selections, truth)
    rows = Rows(table, layout, options, Seen())
    rows.seen.conclude(table, layout, options)
    data = rows.evaluation()
    if (
        not (options.score or request.models)
        and data.shape == "binary"
        and looks_like_confidence(data.scores, data.labels)
    ):
        raise InputError(
            f"{table.file}: {quoted(next(iter(layout.scores)))} looks like the confidence in the "
            "predicted class: "
            "it is never below 0.5, and no higher for positives. Save the predicted class beside it, "
            "or name it with --score to use it as it is."
        )
    digest = sha256() if sha256 else _hash_arrays(data)
    return dataset_of(rows, sha256=digest, read_as="aggregated" if layout.is_totals else "rows")


def dataset_of(rows: Rows, **population: Any) -> Dataset:
    table, layout, selector = rows.table, rows.layout, Selector(rows.table)
    evaluations = {name: rows.evaluation(name) for name in layout.scores}
    main = rows.evaluation()

    def select(where: Where) -> Evaluation:
        model, rest = split_model(table, where)
        evaluation = rows.evaluation(table.get(model, "model").name) if model else main
        return (
            refuse_weightless(evaluation.take(selector.rows(rest)), table.file, rest) if rest else evaluation
        )

    def overlap(one: Where, other: Where) -> bool:
        return selector.overlap(split_model(table, one)[1], split_model(table, other)[1])

    described = describe_population(
        table, layout, rows.options, rows.seen, main, notes=rows.notes, **population
    )
    return Dataset(
        main, described, select, overlap, models=dict(list(evaluations.items())[: layout.compared])
    )


def _hash_arrays(evaluation: Evaluation) -> str:
    digest = hashlib.sha256(np.ascontiguousarray(evaluation.labels).data)
    digest.update(np.ascontiguousarray(evaluation.scores, "<f8").data)
    return digest.hexdigest()
