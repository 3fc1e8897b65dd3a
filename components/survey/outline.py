"""Grouping papers into themes, and naming each."""

import asyncio
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ..engine import Message, Priority, Request, Sampling
from ..evidence import keywords
from ..evidence.papers import Paper
from ..runs import Run, gather
from . import prompts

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
    proposed = await gather(_propose(run, topic, [papers[place] for place in group]) for group in groups)
    themes: list[Theme] = []
    for heading, group in zip(proposed, groups, strict=True):
        taken = [topic, *(theme.heading for theme in themes)]
        if not heading or any(set(keywords.terms(heading)) <= set(keywords.terms(other)) for other in taken):
            heading = _from_keywords(papers, group)
        themes.append(Theme(heading, group))
    return themes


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


async def _propose(run: Run, topic: str, papers: Sequence[Paper]) -> str:
    prompt = prompts.HEADING.format(topic=topic, titles="\n".join(f"- {paper.title}" for paper in papers))
    request = Request(
        [Message("user", prompt)],
        Sampling(max_tokens=24),
        opening=prompts.HEADING_OPENING,
        regex=prompts.HEADING_PATTERN,
        priority=Priority.BULK,
    )
    words = re.findall(r"[\w-]+", (await run.engine.complete(request)).text.partition("\n")[0])[:8]
    while words and words[-1].lower() in keywords.STOP_WORDS:  # The pattern may have cut it short.
        words.pop()
    return " ".join(words)


def _from_keywords(papers: Sequence[Paper], group: list[int]) -> str:
    """The title words that most set this group apart, for when the model only repeats the topic."""
    inside = Counter(word for place in group for word in keywords.terms(papers[place].title))
    texts = [set(keywords.terms(f"{paper.title} {paper.abstract}")) for paper in papers]

    def distinction(word: str) -> float:
        return sum(word in texts[place] for place in group) ** 2 / sum(word in text for text in texts)

    return " and ".join(sorted(inside, key=distinction, reverse=True)[:2]).capitalize()
