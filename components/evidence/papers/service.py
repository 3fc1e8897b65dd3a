"""One request to a scholarly service: cached on disk, bounded in time and size, and repeated while the service is busy.

Its address comes from the settings, not from a stranger, so it may be a private one.
"""

import asyncio
import hashlib
import json
import logging
import time
from collections.abc import Callable
from contextlib import AbstractAsyncContextManager, nullcontext
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import httpx
from pydantic import TypeAdapter, ValidationError
from tenacity import AsyncRetrying, RetryCallState, retry_if_exception_type, stop_after_attempt

from .paper import Paper

log = logging.getLogger(__name__)

# OpenAlex takes 3 s over a broad search, and arXiv at times over 10 s.
REQUEST_SECONDS = 30.0
# A hundred papers with a hundred authors each.
MAX_BYTES = 20_000_000
ATTEMPTS = 3
FIRST_WAIT_SECONDS = 1.0
# A service that asks for a longer wait has no budget left for us, often for hours.
MAX_WAIT_SECONDS = 30
CACHE_SECONDS = 7 * 24 * 3600

_PAPERS = TypeAdapter(list[Paper])


class SourceFailed(Exception):
    """Its message goes on from the source's name. It never quotes the request, which may hold a key."""


class Busy(SourceFailed):
    """A failure that another attempt may get past."""

    def __init__(self, message: str, wait: float = 0.0) -> None:
        super().__init__(message)
        self.wait = wait


@dataclass(frozen=True)
class Service:
    url: str
    cache: Path
    parse: Callable[[bytes], list[Paper]]
    headers: dict[str, str] = field(default_factory=dict, repr=False)
    turn: Callable[[], AbstractAsyncContextManager[None]] = nullcontext

    async def ask(self, params: dict[str, Any] | None = None, body: dict[str, Any] | None = None) -> list[Paper]:
        """A GET or, with a body, a POST. An empty result is not cached, since it may be a passing fault."""
        file = self.cache / f"{hashlib.sha256(json.dumps([self.url, params, body]).encode()).hexdigest()}.papers"
        if papers := await asyncio.to_thread(_load, file):
            return papers
        retrying = AsyncRetrying(
            retry=retry_if_exception_type(Busy), stop=stop_after_attempt(ATTEMPTS), wait=_wait, reraise=True
        )
        if papers := await retrying(self._attempt, params, body):
            await asyncio.to_thread(_store, file, papers)
        return papers

    async def _attempt(self, params: dict[str, Any] | None, body: dict[str, Any] | None) -> list[Paper]:
        try:
            async with self.turn(), asyncio.timeout(REQUEST_SECONDS):
                content = await self._download(params, body)
        except TimeoutError:
            raise SourceFailed(f"did not answer within {REQUEST_SECONDS:g} seconds; try again later") from None
        except (httpx.HTTPError, httpx.InvalidURL, ValueError):
            raise SourceFailed("could not be reached; check the connection and its settings") from None
        try:
            papers = await asyncio.to_thread(self.parse, content)
        except (ValueError, SyntaxError) as error:  # From pydantic and from the XML parser.
            raise SourceFailed("sent a reply that cannot be read; check its address") from error
        return [paper for paper in papers if paper.title]

    async def _download(self, params: dict[str, Any] | None, body: dict[str, Any] | None) -> bytes:
        headers = {"User-Agent": "Studiolo", **self.headers}
        # Making a client reads the certificates from disk.
        client = await asyncio.to_thread(httpx.AsyncClient, headers=headers, timeout=None, follow_redirects=True)
        async with client, client.stream("POST" if body else "GET", self.url, params=params, json=body) as response:
            _check(response)
            content = bytearray()
            async for chunk in response.aiter_bytes():
                content += chunk
                if len(content) > MAX_BYTES:
                    raise SourceFailed("sent a reply that is too large; ask for fewer papers")
        return bytes(content)


def _check(response: httpx.Response) -> None:
    status, retry_after = response.status_code, response.headers.get("Retry-After", "")
    if status == 429 or response.is_server_error:
        wait = float(retry_after) if retry_after.isdecimal() else 0.0
        if wait > MAX_WAIT_SECONDS:
            delay = f"{wait / 3600:.0f} hours" if wait >= 7200 else f"{wait / 60:.0f} min"
            raise SourceFailed(f"accepts no more requests for now; try again in {delay}")
        raise Busy(f"is busy or out of order (HTTP {status}); try again later", wait)
    if status in (401, 403):
        raise SourceFailed(f"denied access (HTTP {status}); check its address and its key, if it takes one")
    if not response.is_success:
        raise SourceFailed(f"refused the request (HTTP {status}); check its address, or try other words")


def _wait(state: RetryCallState) -> float:
    error = state.outcome.exception() if state.outcome else None
    return max(error.wait if isinstance(error, Busy) else 0.0, FIRST_WAIT_SECONDS * state.attempt_number)


def _is_fresh(file: Path) -> bool:
    return time.time() - file.stat().st_mtime < CACHE_SECONDS


def _load(file: Path) -> list[Paper]:
    """A file that is missing, old or half written counts as no reply."""
    try:
        return _PAPERS.validate_json(file.read_bytes()) if _is_fresh(file) else []
    except (OSError, ValidationError):
        return []


def _store(file: Path, papers: list[Paper]) -> None:
    try:
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(_PAPERS.dump_json(papers))
        for other in file.parent.glob("*.papers"):
            if not _is_fresh(other):
                other.unlink()
    except OSError as error:
        log.warning("The cache of papers could not be updated: %s", error)
