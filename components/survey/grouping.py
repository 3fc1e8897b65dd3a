"""Grouping papers by their embeddings."""

import numpy as np
from numpy.typing import NDArray

Vectors = NDArray[np.float32]

ROUNDS = 3
LEAST_IN_SUBSECTION = 3
# The mean silhouette above which two halves count as two subjects. Papers drawn from one subject stay under it.
APART = 0.12
VARIETY = 0.5  # How much it counts against a group that it resembles one already chosen.


def groups(vectors: Vectors, count: int, size: int) -> list[list[int]]:
    """Up to `count` groups of up to `size`, nearly equal. Of more papers than fit, those that cohere best are taken."""
    from scipy.optimize import linear_sum_assignment

    seats = np.arange(min(count * size, len(vectors))) % count
    if count == 1:
        return [list(range(len(seats)))]
    vectors = _unit(vectors - vectors.mean(0))  # What is left when the topic is taken away.
    chosen = _seeds(vectors, np.bincount(seats).tolist())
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


def _seeds(vectors: Vectors, sizes: list[int]) -> list[list[int]]:
    """The tightest group around some paper, then the tightest of what is left."""
    likeness, left, chosen = vectors @ vectors.T, list(range(len(vectors))), list[list[int]]()

    def worth(group: list[int]) -> float:
        resemblance = max((likeness[np.ix_(group, other)].mean() for other in chosen), default=0.0)
        return float(likeness[np.ix_(group, group)].mean() - VARIETY * max(resemblance, 0))

    for size in sizes:
        around = ([left[index] for index in np.argsort(-likeness[seed, left])[:size]] for seed in left)
        chosen.append(max(around, key=worth))
        left = [index for index in left if index not in chosen[-1]]
    return chosen


def _unit(vectors: Vectors) -> Vectors:
    return (vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-6)).astype(np.float32)
