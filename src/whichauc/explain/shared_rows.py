"""How much independent evidence a source's numbers hold, given the rows that they share."""

from collections.abc import Callable, Mapping, Sequence

import numpy as np

from whichauc.compute.arrays import Floats
from whichauc.compute.evaluation import Evaluation

# Precision at the positives predicts how models' values move together to within about a fifth.
_CAUTION = 0.75
_NEAR_COPY = 0.05


def noise_shares(
    selections: Mapping[int, Evaluation], overlap: Callable[[int, int], bool]
) -> dict[int, tuple[int, float]]:
    """For each number: the first number on the same rows, and the share of its noise that is its own.

    A near-copy of an earlier model adds nothing, so it stands alone, as a number that overlaps the rest.
    """
    return {
        index: (group[0], share) if share > _NEAR_COPY else (index, 1.0)
        for group in _on_same_rows(selections, overlap)
        for index, share in zip(group, _own_noise([selections[index] for index in group]), strict=True)
    }


def _on_same_rows(
    selections: Mapping[int, Evaluation], overlap: Callable[[int, int], bool]
) -> list[list[int]]:
    """The numbers, by index, in groups that cover the very same binary rows: one per model, as a rule."""
    groups: list[list[int]] = []
    for index, data in selections.items():
        comparable = data.shape == "binary" and data.detail == "rows" and data.positives > 1
        for group in groups if comparable else ():
            other = selections[group[0]]
            if np.array_equal(other.labels, data.labels) and overlap(group[0], index):
                group.append(index)
                break
        else:
            groups.append([index])
    return groups


def _own_noise(models: Sequence[Evaluation]) -> list[float]:
    """The share of each model's sampling noise that the models before it do not predict."""
    if len(models) == 1:
        return [1.0]
    moves = np.column_stack([_precision_at_positives(data) for data in models])
    moves -= moves.mean(axis=0)
    sizes = np.linalg.norm(moves, axis=0)
    left = np.abs(np.diag(np.linalg.qr(moves / np.where(sizes > 1e-9, sizes, np.inf), mode="r")))
    shares = np.append(_CAUTION * left, np.zeros(len(models) - len(left)))
    return [1.0, *shares[1:].tolist()]


def _precision_at_positives(data: Evaluation) -> Floats:
    cell = np.searchsorted(data.ranking().keys()[0], data.scores[data.labels])
    return data.tally().precision[::-1][cell]
