"""Grouping papers by their embeddings."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

Vectors = NDArray[np.float32]

ROUNDS = 3
LEAST_IN_SUBSECTION = 3
# The mean silhouette above which two halves count as two subjects. Papers drawn from one subject stay under it.
APART = 0.12
TITLES = 0.7  # The weight of shared title words, beside that of the embedding.
NAMED = 0.2  # How much it counts for a group that its papers have one word in their titles.
VARIETY = 0.5  # How much it counts against a group that it resembles one already chosen.


def groups(vectors: Vectors, count: int, size: int, subjects: Sequence[list[int]] = ()) -> list[list[int]]:
    """`count` groups of up to `size`, nearly equal. Of more papers than fit, those that cohere best are taken.

    Each of `subjects` lists the papers that have some word in their titles. A group with one can be named.
    """
    from scipy.optimize import linear_sum_assignment

    seats = np.arange(min(count * size, len(vectors))) % count
    if count == 1:
        return [list(range(len(seats)))]
    vectors = _unit(vectors - vectors.mean(0))  # What is left when the topic is taken away.
    vectors = _unit(np.hstack([vectors, TITLES * _by_subject(subjects, len(vectors))]))
    chosen = _seeds(vectors, np.bincount(seats).tolist(), subjects)
    for _ in range(ROUNDS):
        centres = _unit(np.stack([vectors[group].mean(0) for group in chosen]))
        papers, taken = linear_sum_assignment(vectors @ centres[seats].T, maximize=True)
        chosen = [papers[seats[taken] == label].tolist() for label in range(count)]
    return sorted(chosen)


def halves(vectors: Vectors) -> list[list[int]]:
    """Two groups if the papers fall clearly into two, and otherwise none."""
    if len(vectors) < 2 * LEAST_IN_SUBSECTION:
        return []
    first, second = parts = groups(vectors, 2, len(vectors))
    distances, widths = 1 - vectors @ vectors.T, []
    for own, other in ((first, second), (second, first)):
        near, far = distances[np.ix_(own, own)].sum(1) / (len(own) - 1), distances[np.ix_(own, other)].mean(1)
        widths += list((far - near) / np.maximum(np.maximum(near, far), 1e-6))
    return parts if np.mean(widths) > APART else []


def paired(vectors: Vectors) -> list[int]:
    """An order in which the first two papers are the most alike, then the next two, and so on."""
    likeness, left, order = vectors @ vectors.T, list(range(len(vectors))), list[int]()
    while left[1:]:
        pair = max(((a, b) for a in left for b in left if a < b), key=lambda pair: likeness[pair])
        order, left = [*order, *pair], [index for index in left if index not in pair]
    return order + left


def _seeds(vectors: Vectors, sizes: list[int], subjects: Sequence[list[int]]) -> list[list[int]]:
    """The tightest group around some paper, then the tightest of what is left."""
    likeness, left, chosen = vectors @ vectors.T, list(range(len(vectors))), list[list[int]]()

    def worth(group: list[int]) -> float:
        resemblance = max((likeness[np.ix_(group, other)].mean() for other in chosen), default=0.0)
        named = max((len(set(group) & set(papers)) / len(group) for papers in subjects), default=0.0)
        return float(likeness[np.ix_(group, group)].mean() + NAMED * named - VARIETY * max(resemblance, 0))

    for size in sizes:
        cores = [[seed] for seed in left] + [core for papers in subjects if (core := [p for p in papers if p in left])]
        around = (sorted(left, key=lambda p: (p not in core, -likeness[p, core].mean()))[:size] for core in cores)
        chosen.append(max(around, key=worth))
        left = [index for index in left if index not in chosen[-1]]
    return chosen


def _by_subject(subjects: Sequence[list[int]], papers: int) -> Vectors:
    columns = np.zeros((papers, len(subjects)), np.float32)
    for column, users in enumerate(subjects):
        columns[users, column] = len(users) <= papers / 2
    return _unit(columns)


def _unit(vectors: Vectors) -> Vectors:
    return np.asarray(vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-6), np.float32)
