"""arXiv's API: https://info.arxiv.org/help/api/user-manual.html."""

import asyncio
import threading
import time
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from pathlib import Path
from xml.etree import ElementTree

from ..keywords import STOP_WORDS
from .identifiers import find_arxiv, plain_words
from .paper import Paper, clean, make_paper
from .service import Busy, Service, SourceFailed

ARXIV_URL = "https://export.arxiv.org/api/query"
# Its terms of use: one connection, and one request in three seconds.
PAUSE_SECONDS = 3.0
PAGE_SIZE = 100

_NAMESPACES = {
    "": "http://www.w3.org/2005/Atom",
    "arxiv": "http://arxiv.org/schemas/atom",
    "search": "http://a9.com/-/spec/opensearch/1.1/",
}


class _Pace:
    """Shared by the whole process, so its lock belongs to no event loop and is polled."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._last = float("-inf")

    @asynccontextmanager
    async def turn(self) -> AsyncIterator[None]:
        while not self._lock.acquire(blocking=False):  # noqa: ASYNC110
            await asyncio.sleep(0.05)
        try:
            await asyncio.sleep(max(0.0, self._last + PAUSE_SECONDS - time.monotonic()))
            yield
        finally:
            self._last = time.monotonic()
            self._lock.release()


_PACE = _Pace()


class Arxiv:
    name = "arXiv"

    def __init__(self, url: str, cache: Path) -> None:
        self._service = Service(url, cache, _parse, turn=_PACE.turn)

    async def search(self, query: str, limit: int) -> list[Paper]:
        """Papers with all of the words or, if there are none, with some of them."""
        words = plain_words(query)
        terms = [f"all:{word}" for word in [word for word in words if word not in STOP_WORDS] or words]
        return await self._query(" AND ".join(terms), limit) or await self._query(" OR ".join(terms), limit)

    async def by_ids(self, ids: Sequence[str]) -> list[Paper]:
        return await self._service.ask({"id_list": ",".join(ids), "max_results": len(ids)})

    async def by_titles(self, titles: Sequence[str]) -> list[Paper]:
        return await self._query(" OR ".join(f'ti:"{" ".join(plain_words(title))}"' for title in titles), PAGE_SIZE)

    async def _query(self, query: str, limit: int) -> list[Paper]:
        params = {"search_query": query, "sortBy": "relevance", "max_results": min(limit, PAGE_SIZE)}
        return await self._service.ask(params)


def _parse(content: bytes) -> list[Paper]:
    feed = ElementTree.fromstring(content)
    entries = feed.findall("entry", _NAMESPACES)
    if not entries and int(_text(feed, "search:totalResults")):
        raise Busy("keeps sending empty pages; try again later")
    return [_paper(entry) for entry in entries]


def _paper(entry: ElementTree.Element) -> Paper:
    if "/api/errors" in _text(entry, "id"):
        raise SourceFailed(f"refused the request ({clean(_text(entry, 'summary'))[:200]}); try other words")
    arxiv = find_arxiv(_text(entry, "id"))
    return make_paper(
        title=_text(entry, "title"),
        abstract=_text(entry, "summary"),
        authors=[_text(author, "name") for author in entry.findall("author", _NAMESPACES)],
        date=_text(entry, "published"),
        venue=_text(entry, "arxiv:journal_ref"),
        doi=_text(entry, "arxiv:doi"),
        url=arxiv and f"https://arxiv.org/abs/{arxiv}",
        arxiv=arxiv,
    )


def _text(element: ElementTree.Element, name: str) -> str:
    return element.findtext(name, "", _NAMESPACES)
