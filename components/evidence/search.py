"""Hybrid search: keywords and embeddings, fused by rank, then reranked."""

import asyncio
from collections import defaultdict
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, replace
from typing import TypeVar

from ..engine import Engine, Priority
from . import keywords
from .language import can_read
from .library import Document, Library, Passage
from .vectors import Vectors

T = TypeVar("T", bound=Hashable)

CANDIDATES = 24  # Reranked for each query, at about 25 ms each on two cores.
FUSION_DAMPING = 20  # In reciprocal rank fusion, how little the first place counts above the next.
EMBEDDED_ON_DEMAND = 64  # Before a search: a couple of seconds. The rest of a long book is found by keyword meanwhile.
# Below this the reranker sees no connection at all. Far under one half, as it is unsure of any indirect answer.
RELEVANT = 0.0005


@dataclass(frozen=True)
class Search:
    """A search over some documents, and over loose passages such as web pages."""

    library: Library
    engine: Engine
    documents: Sequence[Document]
    loose: Sequence[Passage] = ()
    priority: Priority = Priority.INTERACTIVE

    async def index(self, report: Callable[[str], None] | None = None) -> None:
        """Embed all that is not embedded yet."""
        vectors = await Vectors.open(self.library, self.engine)
        await vectors.add(await vectors.missing(self.documents), self.priority, report)

    async def find(self, query: str, limit: int) -> list[Passage]:
        """Best first. The score is the reranker's or, in a language that it cannot read, falls with the rank."""
        candidates = await self.candidates(query, max(limit, CANDIDATES))
        return (await self.rerank(query, candidates))[:limit]

    async def candidates(self, query: str, limit: int) -> list[Passage]:
        stored = await self.library.passages(await self._fused(query, limit)) if self.documents else []
        order = await asyncio.to_thread(keywords.rank, query, [passage.titled for passage in self.loose])
        return fuse(stored, [self.loose[index] for index in order])[:limit]

    async def rerank(self, query: str, passages: list[Passage]) -> list[Passage]:
        if await can_read(self.engine, "rerank", query):
            scores = await self.engine.rerank(query, [passage.titled for passage in passages], self.priority)
        else:
            scores = [1 / (1 + rank) for rank in range(len(passages))]
        scored = [replace(passage, score=score) for passage, score in zip(passages, scores, strict=True)]
        return sorted(scored, key=lambda passage: -passage.score)

    async def _fused(self, query: str, limit: int) -> list[int]:
        ids = [document.id for document in self.documents]
        by_keyword = await self.library.store.read(lambda db: keywords.search(db, query, ids, 2 * limit))
        if not await can_read(self.engine, "embed", query):
            return by_keyword[:limit]
        vectors = await Vectors.open(self.library, self.engine)
        missing = sorted(await vectors.missing(self.documents), key=lambda id: id not in by_keyword)
        await vectors.add(missing[:EMBEDDED_ON_DEMAND], self.priority)
        return fuse(by_keyword, await vectors.nearest(query, self.documents, 2 * limit, self.priority))[:limit]


def fuse(*rankings: Sequence[T]) -> list[T]:
    scores = defaultdict[T, float](float)
    for ranking in rankings:
        for rank, item in enumerate(ranking):
            scores[item] += 1 / (FUSION_DAMPING + rank)
    return sorted(scores, key=lambda item: -scores[item])
