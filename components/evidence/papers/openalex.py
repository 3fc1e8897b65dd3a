"""OpenAlex's API: https://developers.openalex.org. A search costs ten times as much of the day's budget as a filter."""

import re
from collections.abc import Sequence
from pathlib import Path

from pydantic import BaseModel

from .identifiers import find_arxiv, plain_words
from .paper import Paper, bibtex_kind, make_paper
from .service import Service

OPENALEX_URL = "https://api.openalex.org/works"
PAGE_SIZE = 100

_FILTER_SYNTAX = re.compile(r"[,|+]")


class _Named(BaseModel):
    display_name: str | None = None
    type: str | None = None


class _Authorship(BaseModel):
    author: _Named | None = None


class _Location(BaseModel):
    landing_page_url: str | None = None
    source: _Named | None = None


class _Work(BaseModel):
    title: str | None = None
    doi: str | None = None
    type: str | None = None
    publication_year: int | None = None
    authorships: list[_Authorship] | None = None
    primary_location: _Location | None = None
    locations: list[_Location] | None = None
    abstract_inverted_index: dict[str, list[int]] | None = None


class _Page(BaseModel):
    results: list[_Work]


class OpenAlex:
    name = "OpenAlex"

    def __init__(self, url: str, cache: Path, key: str | None) -> None:
        # In a header the key stays out of the URL, which httpx logs.
        self._service = Service(url, cache, _parse, {"Authorization": f"Bearer {key.strip()}"} if key else {})

    async def search(self, query: str, limit: int) -> list[Paper]:
        return await self._works(limit, search=" ".join(plain_words(query)), filter="is_retracted:false")

    async def by_dois(self, dois: Sequence[str]) -> list[Paper]:
        """A filter has no escapes, so a DOI with one of its operators is left to the look-up by title."""
        usable = [doi for doi in dois if not _FILTER_SYNTAX.search(doi)]
        return await self._works(PAGE_SIZE, filter=f"doi:{'|'.join(usable)}") if usable else []

    async def by_titles(self, titles: Sequence[str]) -> list[Paper]:
        phrases = (f'"{" ".join(plain_words(title))}"' for title in titles)
        return await self._works(PAGE_SIZE, filter=f"title.search:{'|'.join(phrases)}")

    async def _works(self, limit: int, **params: str) -> list[Paper]:
        fields = ",".join(_Work.model_fields)
        return await self._service.ask({**params, "per-page": min(limit, PAGE_SIZE), "select": fields})


def _parse(content: bytes) -> list[Paper]:
    return [_paper(work) for work in _Page.model_validate_json(content).results]


def _paper(work: _Work) -> Paper:
    words = {place: word for word, places in (work.abstract_inverted_index or {}).items() for place in places}
    location = work.primary_location or _Location()
    source = location.source or _Named()
    return make_paper(
        title=work.title or "",
        abstract=" ".join(words[place] for place in sorted(words)),
        authors=[one.author.display_name or "" for one in work.authorships or [] if one.author],
        date=str(work.publication_year),
        venue=source.display_name or "",
        doi=work.doi or "",
        url=location.landing_page_url or work.doi or "",
        arxiv=find_arxiv(*(place.landing_page_url or "" for place in work.locations or [])),
        kind="inproceedings" if source.type == "conference" else bibtex_kind(work.type or ""),
    )
