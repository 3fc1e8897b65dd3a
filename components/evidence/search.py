"""Hybrid search: keywords and embeddings, fused by rank, then reranked."""

import asyncio
import re
from collections import Counter, defaultdict
from collections.abc import Awaitable, Callable, Hashable, Sequence
from dataclasses import dataclass, replace
from typing import TypeVar

from ..engine import Engine, Priority
from . import keywords
from .language import can_read
from .library import Document, Library, Passage
from .vectors import Vectors

T = TypeVar("T", bound=Hashable)

CANDIDATES = 24  # Reranked for each query, at about 25 ms each on two cores.
FROM_NAMED_DOCUMENTS = 6  # Of the candidates, kept for the documents whose cover the query matches best.
FUSION_DAMPING = 20  # In reciprocal rank fusion, how little the first place counts above the next.
EMBEDDED_ON_DEMAND = 64  # Before a search: a couple of seconds. The rest of a long book is found by keyword meanwhile.
# Far under one half, as the reranker is unsure of any indirect answer. benchmarks/retrieval.py counts both errors.
RELEVANT = 0.0005
# Without the reranker, some passage must hold this much of the query, by rarity. More turns away fair questions.
LEAST_SHARE = 0.125
NAME_ODDS = 20  # For each name on a cover: more than the reranker's scores differ by between look-alike pages.
TITLE_ODDS = 100  # For a title that is spelled out. Anything from 50 to 3,000 does about as well.

_WORD = re.compile(r"\w+")


@dataclass(frozen=True)
class _Match:
    """Which of the query's terms a passage holds, and which are on its document's cover."""

    passage: Passage
    own: set[str]
    cover: set[str]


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
        """Best first. The score rests on the reranker's or, in a language that it cannot read, falls with the rank."""
        passages, words = await self.candidates(query, max(limit, CANDIDATES)), keywords.query_terms(query)
        matches = await self._matches(words, passages)
        if not await can_read(self.engine, "rerank", query):
            rarity = await self.rarity(words)
            related = any(_shares_enough(match.own | match.cover, rarity) for match in matches)
            return _sorted(passages, [related / (1 + rank) for rank in range(len(passages))])[:limit]
        scores = await self.engine.rerank(query, [_introduced(match, words) for match in matches], self.priority)
        # The reranker was trained on questions, and may see nothing in a bare keyword.
        scores = [
            max(score, RELEVANT) if words and len(match.own) == len(words) else score
            for score, match in zip(_by_cover(scores, matches), matches, strict=True)
        ]
        return _with_references(_sorted(passages, scores), query)[:limit]

    async def candidates(self, query: str, limit: int) -> list[Passage]:
        stored = await self.library.passages(await self._fused(query, limit)) if self.documents else []
        return fuse(stored, await self._loose(query))[:limit]

    async def holding(self, phrases: Sequence[str], limit: int) -> list[Passage]:
        """By keyword alone, which needs no model. They have no score."""
        stored = await self.library.passages(await self._by_keyword(phrases, self._ids, limit))
        return fuse(stored, await self._loose(" ".join(phrases)))[:limit]

    async def rarity(self, phrases: Sequence[str]) -> dict[str, float]:
        return await self.library.store.read(lambda db: keywords.rarity(db, phrases, self._ids))

    @property
    def _ids(self) -> list[int]:
        return [document.id for document in self.documents]

    async def _fused(self, query: str, limit: int) -> list[int]:
        words = keywords.query_terms(query)
        by_keyword = asyncio.ensure_future(self._by_keyword(words, self._ids, 2 * limit))
        matching, nearest, named = await asyncio.gather(
            by_keyword, self._nearest(query, by_keyword, 2 * limit), self._in_named_documents(words)
        )
        ranking = fuse(matching, nearest)
        return list(dict.fromkeys([*ranking[: max(limit - len(named), 0)], *named, *ranking]))[:limit]

    async def _nearest(self, query: str, by_keyword: Awaitable[list[int]], limit: int) -> list[int]:
        if not await can_read(self.engine, "embed", query):
            return []
        vectors = await Vectors.open(self.library, self.engine)
        if missing := await vectors.missing(self.documents):
            hits = set(await by_keyword)
            await vectors.add(sorted(missing, key=lambda id: id not in hits)[:EMBEDDED_ON_DEMAND], self.priority)
        return await vectors.nearest(query, self.documents, limit, self.priority)

    async def _in_named_documents(self, words: list[str]) -> list[int]:
        """Among many look-alikes, the right document's pages would be crowded out."""
        counts = Counter(id for ids in (await self.library.covers(words, self._ids)).values() for id in ids)
        most = max(counts.values(), default=0)
        named = [id for id, count in counts.items() if count == most]
        return await self._by_keyword(words, named, FROM_NAMED_DOCUMENTS) if 0 < len(named) < len(self._ids) else []

    async def _by_keyword(self, words: Sequence[str], documents: Sequence[int], limit: int) -> list[int]:
        return await self.library.store.read(lambda db: keywords.search(db, words, documents, limit))

    async def _loose(self, query: str) -> list[Passage]:
        order = await asyncio.to_thread(keywords.rank, query, [passage.titled for passage in self.loose])
        return [self.loose[index] for index in order]

    async def _matches(self, words: list[str], passages: list[Passage]) -> list[_Match]:
        covers = await self.library.covers(words, self._ids)
        held = await asyncio.to_thread(keywords.held, words, [passage.titled for passage in passages])
        return [
            _Match(passage, own, {word for word in words if passage.document in covers[word]})
            for passage, own in zip(passages, held, strict=True)
        ]


def fuse(*rankings: Sequence[T]) -> list[T]:
    scores = defaultdict[T, float](float)
    for ranking in rankings:
        for rank, item in enumerate(ranking):
            scores[item] += 1 / (FUSION_DAMPING + rank)
    return sorted(scores, key=lambda item: -scores[item])


def _shares_enough(shared: set[str], rarity: dict[str, float]) -> bool:
    """A lone pair of characters often matches by chance, so it counts only where it is most of the query."""
    lone = all(map(keywords.is_unspaced, shared)) and sum(len(word) > 1 for word in shared) <= 1
    return sum(rarity[word] for word in shared) > (0.5 if lone else LEAST_SHARE) * sum(rarity.values())


def _introduced(match: _Match, words: list[str]) -> str:
    """Page 3 of a report does not say whose it is, and would lose to page 1 for that alone."""
    return " ".join([*(word for word in words if word in match.cover - match.own), match.passage.titled])


def _by_cover(scores: list[float], matches: list[_Match]) -> list[float]:
    """Marks down the documents that the query names less well. A name in the passage itself counts half."""
    names = {name for match in matches for name in match.cover}

    def credit(match: _Match) -> float:
        if match.passage.document is None:  # A web page has no cover to be held against it.
            return len(match.own & names)
        is_cover = match.passage.page == 1 and bool(match.cover)  # It has the names, but seldom what is asked of them.
        named = len(match.cover) + (len(match.own & (names - match.cover)) - is_cover) / 2
        return named - min(lacking(match), 2) / 3

    def lacking(match: _Match) -> int:
        """Given the names, the reranker likes every page of their document. The rest of the query tells them apart."""
        pages = (m for m in matches if m.passage.document == match.passage.document and (m.passage.page or 0) > 1)
        most = max((len(page.own) for page in pages), default=0)
        return max(most - len(match.own), 0) if match.cover else 0

    credits = list(map(credit, matches))
    return [_times(score, NAME_ODDS ** (own - max(credits))) for score, own in zip(scores, credits, strict=True)]


def _with_references(passages: list[Passage], query: str) -> list[Passage]:
    """Marks up those whose title the query or a likely answer spells out, such as an entry that it refers to."""
    if not passages or (best := passages[0]).score < 0.5:
        return passages
    mentions = _spelled(f"{query} {best.text}")

    def score(passage: Passage) -> float:
        heading = passage.title.rpartition(" › ")[2].partition(" (")[0]
        referred_to = passage.title != best.title and _spelled(heading) in mentions
        return min(best.score, _times(passage.score, TITLE_ODDS)) if referred_to else passage.score

    return _sorted(passages, list(map(score, passages)))


def _spelled(text: str) -> str:
    return f" {' '.join(_WORD.findall(text))} "


def _times(score: float, odds: float) -> float:
    return score * odds / (score * odds + (1 - score))


def _sorted(passages: list[Passage], scores: list[float]) -> list[Passage]:
    scored = [replace(passage, score=score) for passage, score in zip(passages, scores, strict=True)]
    return sorted(scored, key=lambda passage: -passage.score)
