"""The papers that a survey may draw on, the user's own and those online, and the search over them."""

import asyncio
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Self

from ..engine import Priority
from ..errors import InputError
from ..evidence.intake import library_of, read_bibliographies, shelve
from ..evidence.papers import ARXIV_URL, OPENALEX_URL, Paper, Scholar
from ..evidence.papers.merging import duplicates
from ..evidence.papers.paper import with_unique_keys
from ..evidence.search import Search, fuse
from ..runs import Run, gather
from .params import SurveyParams

INDEXED_FIRST = 2000  # Papers: a minute or two on a CPU. Of more, only keyword hits are embedded.
ONLINE_HITS = 20  # For each query and source; twice as many if years are then left out.


@dataclass
class Corpus:
    """`papers` have an abstract and lie within the years. `refused` holds the others, each with the reason."""

    run: Run
    params: SurveyParams
    papers: list[Paper] = field(default_factory=list)
    refused: dict[Paper, str] = field(default_factory=dict)
    failures: list[str] = field(default_factory=list)
    _own: Sequence[Paper] = ()
    _shelf: Search | None = None

    @classmethod
    async def open(cls, run: Run, params: SurveyParams) -> Self:
        corpus, own = cls(run, params), await read_bibliographies(run, params.papers)
        await run.require("chat")
        if params.online and not all(paper.abstract for paper in own):
            run.progress = "Looking up missing abstracts"
            completed = await corpus._scholar.complete(own)
            own = completed.papers
            corpus._failed(completed.failures)
        corpus._admit(own)
        corpus._own = tuple(corpus.papers)
        if missing := sum(not paper.abstract for paper in own):
            remedy = "add their PDFs" if params.online else "add their PDFs, or search online to look them up"
            run.notify(f"{missing} of {len(own)} papers have no abstract, and were left out; {remedy}.")
        if not (corpus.papers or corpus.is_online or params.after):
            raise corpus.nothing_on(params.topic)
        return corpus

    @property
    def is_online(self) -> bool:
        return bool(self.params.online or self.params.retriever_url)

    def exceeds(self, limit: int) -> bool:
        """Whether a search must choose among the user's papers. If not, it gives them all, whatever the queries."""
        return len(self._own) > limit

    async def index(self) -> Search:
        if not self._shelf:
            shelf = await shelve(self.run, "papers", self._own)
            self._shelf = Search(library_of(self.run), self.run.engine, [shelf], priority=Priority.BULK)
            if len(self._own) <= INDEXED_FIRST:
                await self._shelf.index(self.run.report)
        return self._shelf

    async def search(self, queries: Sequence[str], limit: int) -> list[Paper]:
        """Up to `limit` of the user's papers, then what the online sources give."""
        own, online = await gather([self._search_own(queries, limit), self.search_online(queries)])
        return list(dict.fromkeys([*own, *online]))

    def nothing_on(self, topic: str, found: int = 0) -> InputError:
        if self.failures and not self.papers:
            return InputError(f"No paper could be fetched. {self.failures[0]}")
        if self.refused and not self.papers:
            reason = Counter(self.refused.values()).most_common(1)[0][0].lower()
            remedy = "add their PDFs, or search online" if "abstract" in reason else "widen the years"
            return InputError(f"None of the {len(self.refused)} papers can be used (mostly, {reason}); {remedy}.")
        remedies = ["try other words", "add papers"]
        remedies += ["widen the years"] * bool(self.params.from_year or self.params.to_year)
        remedies += ["search online"] * (not self.params.online)
        return InputError(
            f"{'Only one' if found else 'None'} of the {len(self.papers)} usable papers is about “{topic}”, "
            f"and a survey needs two; {', '.join(remedies[:-1])}, or {remedies[-1]}."
        )

    @property
    def _scholar(self) -> Scholar:
        settings, online = self.run.settings, self.params.online
        return Scholar(
            self.run.store.folder / "scholar",
            (settings.arxiv_url or ARXIV_URL) if online else None,
            (settings.openalex_url or OPENALEX_URL) if online else None,
            self.params.retriever_url,
            settings.openalex_key.get_secret_value() if settings.openalex_key else None,
        )

    async def _search_own(self, queries: Sequence[str], limit: int) -> list[Paper]:
        if not self.exceeds(limit):
            return list(self._own)
        shelf = await self.index()
        rankings = [await shelf.candidates(query, limit) for query in queries]
        return [self._own[hit.row - 1] for hit in fuse(*rankings)[:limit] if hit.row]

    async def search_online(self, queries: Sequence[str]) -> list[Paper]:
        if not self.is_online:
            return []
        self.run.progress = "Searching online"
        found = await self._scholar.search(
            queries, ONLINE_HITS * (1 + bool(self.params.from_year or self.params.to_year))
        )
        self._failed(found.failures)
        known = [*self.papers, *self.refused]
        records = with_unique_keys([*known, *found.papers])
        # A paper that is known already keeps its record, and so its key.
        firsts = [group[0] for group in await asyncio.to_thread(duplicates, records) if group[-1] >= len(known)]
        self._admit([records[first] for first in firsts if first >= len(known)])
        return [records[first] for first in firsts if records[first] not in self.refused]

    def _admit(self, papers: Sequence[Paper]) -> None:
        first, last = self.params.from_year, self.params.to_year
        for paper in papers:
            if not paper.abstract:
                self.refused[paper] = "It has no abstract"
            elif (first or last) and not paper.year:
                self.refused[paper] = "Its year is not known"
            elif paper.year and not (first or paper.year) <= paper.year <= (last or paper.year):
                self.refused[paper] = "It lies outside the years"
            else:
                self.papers.append(paper)

    def _failed(self, failures: list[str]) -> None:
        self.failures += failures
        for failure in failures:
            self.run.notify(failure)
