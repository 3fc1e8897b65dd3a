"""The passages for a question: one search, then a second for what the best passage leaves open.

The second step goes by keyword and runs no model, so a simple look-up pays only milliseconds for it.
"""

import asyncio
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import dropwhile, islice, zip_longest

from ..evidence import keywords
from ..evidence.language import can_read
from ..evidence.library import Passage
from ..evidence.search import CANDIDATES, RELEVANT, Search

KEPT_FIRST = 2  # Passages of the first search that the second never displaces.
BRIDGES = 2  # A third displaced more good passages than it found.
LEAST_BRIDGE = 0.4  # Of its strength. A rare name alone, or the rest of the question alone, gives a third at most.
OPENING = 80  # Characters, with the title. A passage that is about something names it here.
CLEAR = 0.9  # A passage that scores this answers the question, or one part of it.
FAR_BELOW = 0.1  # Beside a clear answer, less than this only distracts.
VAGUE_TERMS = 3
FAINT = 0.00004  # The default reranker gives text on another subject between 0.00001 and 0.00003.

_CAPITALISED = r"[A-ZÀ-ÖØ-Þ][\w-]*+"
_NAME = re.compile(rf"(?<![\w-]){_CAPITALISED}(?: (?:(?:of|the|de|van|von|\d++) ){{0,2}}{_CAPITALISED})*+(?: \d++)?")
_TWO_PARTS = re.compile(r"\b(?:and|or|than|versus|vs|compared?|differs?)\b|\?\s+\w", re.IGNORECASE)
# A question of these alone, such as "What are the main points?", is about whatever has been selected.
_GENERAL_WORDS = frozenset(
    """anything argue argues article author authors book briefly conclude conclusion conclusions contain contains
    content contents cover covers describe discuss discussed doc docs document documents explain file files finding
    findings gist give here idea ideas important interesting key know learn main mean message most notes overall
    overview paper papers pdf please point points purpose report result results say says subject summary takeaway
    takeaways talk tell text theme themes thing things topic topics uploaded us wrote""".split()  # noqa: SIM905
)


@dataclass(frozen=True)
class _Gap:
    """What the best passage leaves open, and where it points."""

    rest: list[str]  # The question's terms that it lacks.
    subjects: list[str]  # In a question of two parts, the names that it is not about.
    bridges: list[str]  # The names that it brings up and the question lacks.

    @property
    def phrases(self) -> list[str]:
        return [*self.bridges, *self.subjects, *self.rest]


@dataclass(frozen=True)
class _Candidate:
    passage: Passage
    holds: set[str]  # Of the gap's phrases.
    about: set[str]  # Those in its opening.


@dataclass(frozen=True)
class _Lead:
    passage: Passage
    query: str
    strength: float  # From 0 to 1.


async def retrieve(search: Search, query: str, limit: int) -> tuple[list[Passage], list[str]]:
    """At most `limit` relevant passages, best first, and the queries that found them."""
    ranked = await search.find(query, max(limit, CANDIDATES))
    if not ranked or ranked[0].score < RELEVANT:
        return await _if_vague(search, query, ranked, limit), [query]
    best = ranked[0]
    first = [passage for passage in ranked if passage.score >= (FAR_BELOW if best.score >= CLEAR else RELEVANT)]
    leads = await _second_step(search, query, ranked) if await can_read(search.engine, "rerank", query) else []
    # The reranker judged these by the whole question, of which they answer a part.
    second = [
        replace(lead.passage, score=max(lead.passage.score, best.score * lead.strength, RELEVANT)) for lead in leads
    ]
    chosen = list(dict.fromkeys([*first[:KEPT_FIRST], *second, *first]))[:limit]
    queries = [lead.query for lead in leads if lead.passage in chosen and lead.passage not in first[:limit]]
    return sorted(chosen, key=lambda passage: -passage.score), list(dict.fromkeys([query, *queries]))


async def _second_step(search: Search, query: str, ranked: list[Passage]) -> list[_Lead]:
    best, two_parts = ranked[0], bool(_TWO_PARTS.search(query))
    gap = await asyncio.to_thread(_gap, query, best, two_parts)
    if not gap.rest and not gap.subjects:
        return []
    pool = list(dict.fromkeys([*ranked, *await search.holding(gap.phrases, CANDIDATES)]))[1:]
    candidates, rarity = await asyncio.to_thread(_candidates, pool, gap), await search.rarity(gap.phrases)
    other_part = islice(_other_parts(candidates, gap, rarity), 1) if two_parts else []
    bridges = filter(None, (_bridge(candidate, gap, rarity) for candidate in candidates))
    return [*other_part, *sorted(bridges, key=lambda lead: -lead.strength)[:BRIDGES]]


def _candidates(passages: list[Passage], gap: _Gap) -> list[_Candidate]:
    holds = keywords.held(gap.phrases, [passage.titled for passage in passages])
    about = keywords.held(gap.phrases, [passage.titled[:OPENING] for passage in passages])
    return list(map(_Candidate, passages, holds, about))


def _other_parts(candidates: list[_Candidate], gap: _Gap, rarity: dict[str, float]) -> Iterator[_Lead]:
    """Those about the other subject of a comparison, then those that hold most of the rest of the question."""
    for candidate in candidates:
        yield from (_Lead(candidate.passage, name, rarity[name]) for name in gap.subjects if name in candidate.about)
    for candidate in candidates:
        if (share := _share(candidate, gap, rarity)) >= 0.5:
            yield _Lead(candidate.passage, " ".join(gap.rest), share)


def _bridge(candidate: _Candidate, gap: _Gap, rarity: dict[str, float]) -> _Lead | None:
    """Strong when a shared name is rare, the passage is about it, and it has what the question still asks."""
    ties = [(rarity[name] * (1 + (name in candidate.about)), name) for name in gap.bridges if name in candidate.holds]
    tie, name = max(ties, default=(0.0, ""))
    strength = (tie + _share(candidate, gap, rarity)) / 3
    return _Lead(candidate.passage, " ".join([name, *gap.rest]), strength) if strength >= LEAST_BRIDGE else None


def _share(candidate: _Candidate, gap: _Gap, rarity: dict[str, float]) -> float:
    total = sum(rarity[word] for word in gap.rest)
    return sum(rarity[word] / total for word in gap.rest if word in candidate.holds)


def _gap(query: str, best: Passage, two_parts: bool) -> _Gap:
    words = keywords.query_terms(query)
    names = _names(query) if two_parts else []
    (covered,), (about,) = keywords.held(words, [best.titled]), keywords.held(names, [best.titled[:OPENING]])
    return _Gap(
        rest=[word for word in words if word not in covered],
        subjects=[name for name in names if name not in about],
        bridges=[name for name in _names(best.text) if not set(keywords.terms(name)) <= set(words)],
    )


def _names(text: str) -> list[str]:
    """Runs of capitalised words, less an opening "The" or "Which"."""
    runs = (dropwhile(lambda word: word.lower() in keywords.STOP_WORDS, run.split()) for run in _NAME.findall(text))
    return list(dict.fromkeys(filter(None, map(" ".join, runs))))[: keywords.MAX_TERMS]


async def _if_vague(search: Search, query: str, ranked: list[Passage], limit: int) -> list[Passage]:
    """A question that names nothing, such as "Any risks?", scores low even where the documents answer it."""
    words = keywords.terms(query)
    if _GENERAL_WORDS.issuperset(words):
        return await _openings(search, limit)
    vague = len(words) <= VAGUE_TERMS and not _names(query.partition(" ")[2])
    return [passage for passage in ranked[:limit] if vague and passage.score >= FAINT]


async def _openings(search: Search, limit: int) -> list[Passage]:
    """How the newest documents begin, a passage from each in turn."""
    documents = [await search.library.read(document) for document in search.documents[::-1][:limit]]
    passages = (passage for turn in zip_longest(*documents) for passage in turn if passage)
    return [replace(passage, score=RELEVANT) for passage in islice(passages, limit)]
