"""Web search: ask the named providers, then read the top pages, with the provider's snippet for any that fails."""

import asyncio
import logging
import re
from collections.abc import Sequence
from dataclasses import dataclass

from ..errors import InputError, UserError
from .blocks import Block, tidy
from .fetch import MAX_BYTES, Download, FetchFailed, fetch
from .webpage import html_text

log = logging.getLogger(__name__)

# For each provider. A working one replies within a second or two.
SEARCH_SECONDS = 6
# For downloading and extracting one page, after which its snippet has to do.
PAGE_SECONDS = 12.0
MEDIA_TYPES = ("text/html", "application/xhtml+xml", "text/plain", "text/markdown")


class SearchFailed(UserError):
    """The web gave nothing, so an answer has to rest on other sources."""


@dataclass(frozen=True)
class WebPage:
    url: str
    title: str
    blocks: list[Block]


async def search_web(query: str, providers: Sequence[str], results: int = 5) -> list[WebPage]:
    """Between one and `results` pages, best first, each with some text."""
    hits = await asyncio.to_thread(_search, query, providers, results)
    pages = [page for page in await asyncio.gather(*map(_read, hits)) if page.blocks]
    if not pages:
        raise SearchFailed("The web search found no readable page; try other words.")
    return pages


def _search(query: str, providers: Sequence[str], results: int) -> list[WebPage]:
    from ddgs import DDGS
    from ddgs.exceptions import DDGSException, TimeoutException

    _check_providers(providers)
    try:
        # Twice as many, since some are dropped below.
        hits = DDGS(timeout=SEARCH_SECONDS).text(query, backend=",".join(providers), max_results=2 * results)
    except TimeoutException as error:
        raise SearchFailed("The web search timed out; check the connection and try again.") from error
    except DDGSException as error:
        # ddgs reports no hits, a rate limit and a server error alike.
        raise SearchFailed(
            "The web search found nothing, or its provider could not be reached; try other words, or again later."
        ) from error
    pages: dict[str, WebPage] = {}
    for hit in hits:
        url = hit["href"]
        if re.match(r"https?://[^/]", url, re.IGNORECASE):
            snippet = [Block(hit["body"])] if hit["body"] else []
            pages.setdefault(url.partition("#")[0], WebPage(url, hit["title"] or url, snippet))
    return list(pages.values())[:results]


def _check_providers(providers: Sequence[str]) -> None:
    """Left with no name that it knows, ddgs sends the query to providers of its own choice."""
    from ddgs.engines import ENGINES

    known = sorted(ENGINES["text"])
    if not providers:
        raise InputError(f"No web search provider is set; choose from {', '.join(known)}.")
    for name in providers:
        if name not in known:
            raise InputError(f"There is no web search provider called {name!r}; choose from {', '.join(known)}.")


async def _read(hit: WebPage) -> WebPage:
    try:
        async with asyncio.timeout(PAGE_SECONDS):
            url, download = await _download(hit.url)
            blocks = await asyncio.to_thread(_blocks, download)
    except (FetchFailed, TimeoutError, InputError, LookupError, ValueError) as error:  # The last two: a bad charset.
        log.info("Using the snippet of %s: %r", hit.url, error)
        return hit
    return WebPage(url, hit.title, blocks) if blocks else hit


async def _download(url: str) -> tuple[str, Download]:
    """ddgs turns `%20` into `+`, so a plus sign that leads nowhere is tried as a space."""
    try:
        return url, await fetch(url, MEDIA_TYPES)
    except FetchFailed:
        if "+" not in url.partition("?")[0]:
            raise
    spaced = url.replace("+", "%20")
    return spaced, await fetch(spaced, MEDIA_TYPES)


def _blocks(download: Download) -> list[Block]:
    from trafilatura.utils import decode_file

    body, charset = download.body, download.charset
    # The limit is repeated because `decode_file` also inflates a body that no header called compressed.
    text = body.decode(charset, "replace") if charset else decode_file(body, MAX_BYTES)
    if "\0" in text:  # Not text, whatever the header said.
        return []
    blocks = html_text(text) if "html" in download.media_type else [Block(tidy(text))]
    return [block for block in blocks if block.text]
