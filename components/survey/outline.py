"""Grouping papers into themes."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ..engine import Priority
from ..evidence.papers import Paper
from ..runs import Run
from .headings import name_themes

LEAST_PAPERS = 2  # A section connects papers.


@dataclass(frozen=True)
class Theme:
    """`papers` are places in the survey's list of papers, oldest paper first."""

    heading: str
    papers: list[int]


async def plan(run: Run, topic: str, papers: Sequence[Paper], sections: int) -> list[Theme]:
    run.progress = "Drafting the outline"
    vectors = await run.engine.embed(
        [f"{paper.title}: {paper.abstract}" for paper in papers], "document", Priority.BULK
    )
    groups = await asyncio.to_thread(cluster, vectors, max(1, min(sections, len(papers) // LEAST_PAPERS)))
    groups = [sorted(group, key=lambda place: papers[place].year or 0) for group in groups]
    members = [[papers[place] for place in group] for group in groups]
    headings = await name_themes(run.engine, topic, members, [vectors[group] for group in groups])
    return list(map(Theme, headings, groups))


def cluster(vectors: NDArray[np.float32], count: int) -> list[list[int]]:
    """Groups of nearly equal size, in order of their first vector: seeded by Ward's tree, evened by assignment."""
    from scipy.cluster.hierarchy import cut_tree, ward
    from scipy.optimize import linear_sum_assignment

    if count == 1:
        return [list(range(len(vectors)))]
    labels = cut_tree(ward(vectors), count).ravel()
    seats = np.arange(len(vectors)) % count
    for _ in range(3):
        centres = np.stack([vectors[labels == label].mean(0) for label in range(count)])
        labels = seats[linear_sum_assignment(vectors @ centres[seats].T, maximize=True)[1]]
    return sorted(np.flatnonzero(labels == label).tolist() for label in range(count))
