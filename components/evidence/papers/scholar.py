"""Searching the online sources together. One that fails is reported, and the others go on."""

import asyncio
from collections.abc import Awaitable, Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice, zip_longest
from pathlib import Path
from typing import TypeVar
from urllib.parse import quote

from .arxiv import Arxiv
from .identifiers import is_distinctive, plain_words
from .merging import duplicates, filled, merge
from .openalex import OpenAlex
from .paper import Paper
from .retriever import Retriever
from .service import SourceFailed

# OpenAlex takes 100 values in a filter and about 4 KB in a URL.
BATCH_VALUES = 50
BATCH_URL_CHARS = 2000
# A title is the dearest way to look a paper up. This many take about six searches of each source.
MAX_TITLES = 100

T = TypeVar("T")
Source = Arxiv | OpenAlex | Retriever
LookUp = Callable[[Sequence[str]], Awaitable[list[Paper]]]


@dataclass(frozen=True)
class Found:
    """`failures` has one sentence for each source that failed."""

    papers: list[Paper]
    failures: list[str]


class Scholar:
    """None for an address switches that source off."""

    def __init__(
        self,
        cache: Path,
        arxiv_url: str | None,
        openalex_url: str | None,
        retriever_url: str | None = None,
        openalex_key: str | None = None,
    ) -> None:
        self._arxiv = Arxiv(arxiv_url, cache) if arxiv_url else None
        self._openalex = OpenAlex(openalex_url, cache, openalex_key) if openalex_url else None
        self._retriever = Retriever(retriever_url, cache) if retriever_url else None

    async def search(self, queries: Sequence[str], limit: int = 20) -> Found:
        """Up to `limit` papers for each query from each source, merged: all first hits, then all second ones."""
        failures: dict[str, str] = {}
        queries = [query for query in dict.fromkeys(queries) if plain_words(query)]

        async def rankings(source: Source) -> list[list[Paper]]:
            return await _each(source, lambda query: source.search(query, limit), queries, failures)

        sources: list[Source] = [source for source in (self._retriever, self._arxiv, self._openalex) if source]
        lists = [papers[:limit] for papers in chain(*await asyncio.gather(*map(rankings, sources)))]
        ranked = [paper for rank in zip_longest(*lists) for paper in rank if paper]
        return Found(await asyncio.to_thread(merge, ranked), sorted(failures.values()))

    async def complete(self, papers: Sequence[Paper]) -> Found:
        """The same papers, in order and with their keys. Those without an abstract are filled in where found."""
        failures: dict[str, str] = {}
        papers = list(papers)
        for source, look_up, values_of in self._look_ups():
            batches = await asyncio.to_thread(_batches, values_of([paper for paper in papers if not paper.abstract]))
            if found := list(chain(*await _each(source, look_up, batches, failures))):
                papers = await asyncio.to_thread(_completed, papers, found)
        return Found(papers, sorted(failures.values()))

    def _look_ups(self) -> Iterator[tuple[Source, LookUp, Callable[[list[Paper]], Iterator[str]]]]:
        """The surest and cheapest first."""
        if self._arxiv:
            yield self._arxiv, self._arxiv.by_ids, lambda papers: (paper.arxiv for paper in papers)
        if self._openalex:
            yield self._openalex, self._openalex.by_dois, lambda papers: (paper.doi for paper in papers)
            yield self._openalex, self._openalex.by_titles, _titles
        if self._arxiv:
            yield self._arxiv, self._arxiv.by_titles, _titles


async def _each(
    source: Source, ask: Callable[[T], Awaitable[list[Paper]]], questions: Sequence[T], failures: dict[str, str]
) -> list[list[Paper]]:
    """The source's answers up to its first failure, after which it is asked nothing more."""
    answers = []
    for question in questions:
        if source.name in failures:
            break
        try:
            answers.append(await ask(question))
        except SourceFailed as error:
            failures[source.name] = f"{source.name} {error}."
    return answers


def _titles(papers: list[Paper]) -> Iterator[str]:
    """A short title would bring the abstract of some other work."""
    return islice(filter(is_distinctive, (paper.title for paper in papers)), MAX_TITLES)


def _batches(values: Iterator[str]) -> list[list[str]]:
    batches: list[list[str]] = []
    room = 0
    for value in dict.fromkeys(filter(None, values)):
        if (size := len(quote(value, safe=""))) > BATCH_URL_CHARS:
            continue
        if size > room or len(batches[-1]) == BATCH_VALUES:
            batches.append([])
            room = BATCH_URL_CHARS
        batches[-1].append(value)
        room -= size
    return batches


def _completed(papers: list[Paper], found: list[Paper]) -> list[Paper]:
    records, completed = [*papers, *found], list(papers)
    for group in duplicates(records):
        matches = [records[index] for index in group if index >= len(papers)]
        for index in group:
            if index < len(papers) and not papers[index].abstract:
                completed[index] = filled(papers[index], *matches)
    return completed
