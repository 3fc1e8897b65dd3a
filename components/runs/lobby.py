"""How visitors share the machine: how many runs each may have, who waits, and when a run has had its time."""

import asyncio
import time
from collections import Counter
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from cachetools import TTLCache

from ..errors import InputError
from ..limits import VISITORS_REMEMBERED, Limits
from .run import Run

LOCAL_OWNER = "local"
MINUTE = 60


class Lobby:
    """The local user passes straight through."""

    def __init__(self, limits: Limits) -> None:
        self._limits = limits
        self._admitted = Counter[str]()
        self._starts: TTLCache[str, list[float]] = TTLCache(VISITORS_REMEMBERED, MINUTE)
        self._seats = asyncio.Semaphore(limits.running)
        self._waiting: list[Run] = []
        self._seated: dict[str, float] = {}

    def admit(self, owner: str) -> None:
        """Count one more run of the owner's, until `leave`."""
        if owner == LOCAL_OWNER:
            return
        limits, now = self._limits, time.monotonic()
        starts = [start for start in self._starts.get(owner, []) if start > now - MINUTE]
        if self._admitted[owner] >= limits.runs:
            raise InputError(f"You have {limits.runs} runs going, the most allowed; stop one, or wait for it.")
        if len(starts) >= limits.runs_a_minute:
            raise InputError(f"This page allows {limits.runs_a_minute} requests a minute; wait a little.")
        if self._admitted.total() >= limits.running + limits.queue:
            raise InputError("The queue is full; try again in a few minutes.")
        self._starts[owner] = [*starts, now]
        self._admitted[owner] += 1

    def leave(self, owner: str) -> None:
        self._admitted -= Counter([owner])

    @asynccontextmanager
    async def seat(self, run: Run) -> AsyncIterator[None]:
        """First come, first served. A run that waits says where it stands."""
        if run.engine.owner == LOCAL_OWNER:
            yield
            return
        self._waiting.append(run)
        try:
            self._number()
            await self._seats.acquire()
        finally:
            self._waiting.remove(run)
            self._number()
        run.progress, self._seated[run.id] = "", time.monotonic()
        try:
            yield
        finally:
            del self._seated[run.id]
            self._seats.release()

    def overstayed(self, run: Run, last_followed: float) -> str:
        """Why the run must stop, or nothing."""
        limits, now = self._limits, time.monotonic()
        if run.engine.owner != LOCAL_OWNER and now - last_followed > limits.grace_seconds:
            return f"It was stopped because nobody had followed it for {limits.grace_seconds:g} seconds."
        if now - self._seated.get(run.id, now) > limits.run_minutes * MINUTE:
            return f"It was stopped at this page's limit of {limits.run_minutes:g} minutes."
        return ""

    def _number(self) -> None:
        for place, run in enumerate(self._waiting, 1):
            run.progress = f"Waiting: you are number {place} in the queue"
