"""Starts, watches, stops and resumes runs. It lives on the runtime's loop, and every call names an owner."""

import asyncio
import logging
import secrets
import shutil
import sqlite3
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import Any

from pydantic import BaseModel

from ..errors import UserError, explain
from ..store import Store
from .lobby import Lobby
from .records import Records, Snapshot, State
from .run import Job, Params, Run

log = logging.getLogger(__name__)

HEARTBEAT = 2  # Seconds.
TITLE_LENGTH = 120


@dataclass
class Active:
    """A run of this process."""

    start: Snapshot
    run: Run
    result: BaseModel
    work: asyncio.Task[None]
    cancelled_as: State = "stopped"
    followed: float = field(default_factory=time.monotonic)
    watch: asyncio.Task[None] = field(init=False)

    def snapshot(self, state: State = "running", error: str = "") -> Snapshot:
        return replace(
            self.start,
            state=state,
            error=error,
            notices=[*self.run.engine.notices, *self.run.notices],
            result=self.result.model_dump(mode="json"),
            progress=self.run.progress,
            pending=self.run.engine.pending,
        )


class Supervisor:
    def __init__(
        self, jobs: Mapping[str, Job[Any, Any]], store: Store, new_run: Callable[[str, str], Run], lobby: Lobby
    ) -> None:
        self._lobby = lobby
        self._jobs = jobs
        self._records = Records(store)
        self._new_run = new_run
        self._active: dict[tuple[str, str], Active] = {}
        self._unsaved: dict[tuple[str, str], Snapshot] = {}  # Ended runs that the store still shows as running.

    async def start(self, job: Job[Any, Any], params: Params, owner: str) -> str:
        title = " ".join(params.title.split())[:TITLE_LENGTH]
        start = Snapshot(secrets.token_hex(6), job.kind, title, time.time(), params.model_dump(mode="json"))
        with self._admitted(owner):
            await self._records.create(start, owner)
            self._launch(start, owner)
        return start.id

    async def resume(self, run_id: str, owner: str) -> None:
        """Run it again: the steps that it finished are not repeated."""
        if self._unsaved.pop((run_id, owner), None):
            await self._records.mark_stopped(run_id)
        # Another process has stopped it, and our copy has yet to hear: two copies must not run.
        if (run_id, owner) in self._active and (await self._records.get(run_id, owner)).state != "running":
            await self.stop(run_id, owner)
        with self._admitted(owner):
            self._launch(await self._records.claim(run_id, owner), owner)

    async def snapshot(self, run_id: str, owner: str, after: float = 0) -> Snapshot:
        """The run as it is `after` seconds from now, or when it ends."""
        if active := self._active.get((run_id, owner)):
            active.followed = time.monotonic() + after
            await asyncio.wait([active.watch], timeout=after)
            if not active.watch.done():
                return active.snapshot()
        elif (await self._records.get(run_id, owner)).state == "running":  # In another process.
            await asyncio.sleep(after)
        stored = await self._records.get(run_id, owner)
        return self._unsaved.get((run_id, owner), stored)

    async def recent(self, owner: str, kinds: list[str] | None = None, limit: int = 50) -> list[Snapshot]:
        return await self._records.recent(owner, kinds or list(self._jobs), limit)

    async def thread(self, run_id: str | None, owner: str) -> list[Snapshot]:
        return await self._records.thread(run_id, owner)

    async def stop(self, run_id: str, owner: str) -> None:
        if active := self._active.get((run_id, owner)):
            active.work.cancel()
            await asyncio.wait([active.watch])
        else:  # Another process's, perhaps: it finds out at its next heartbeat.
            await self._records.mark_stopped((await self._records.get(run_id, owner)).id)

    async def delete(self, run_id: str, owner: str) -> None:
        await self.stop(run_id, owner)
        await self._records.delete(run_id)
        await asyncio.to_thread(shutil.rmtree, self._new_run(run_id, owner).folder, ignore_errors=True)

    async def close(self) -> None:
        for active in self._active.values():
            active.cancelled_as = "interrupted"
            active.work.cancel()
        await asyncio.gather(*(active.watch for active in self._active.values()), return_exceptions=True)

    @contextmanager
    def _admitted(self, owner: str) -> Iterator[None]:
        """The place is given up if no run comes of it."""
        self._lobby.admit(owner)
        try:
            yield
        except BaseException as error:
            self._lobby.leave(owner)
            if isinstance(error, sqlite3.Error):
                log.exception("A run could not be started")
                raise UserError(explain(error)) from error
            raise

    def _launch(self, start: Snapshot, owner: str) -> None:
        job, run = self._jobs[start.kind], self._new_run(start.id, owner)
        result = job.result()

        async def work() -> None:
            async with self._lobby.seat(run):
                await job.pipeline(run, job.params.model_validate(start.params), result)

        active = self._active[start.id, owner] = Active(start, run, result, asyncio.create_task(work()))
        active.watch = asyncio.create_task(self._watch(active, owner))

    async def _watch(self, active: Active, owner: str) -> None:
        """Save the run as it goes, and once more when it has ended."""
        try:
            while not (await asyncio.wait([active.work], timeout=HEARTBEAT))[0]:
                if reason := self._lobby.overstayed(active.run, active.followed):
                    active.run.notify(reason)
                if not await self._records.save(active.snapshot()) or reason:
                    active.work.cancel()
            await self._records.save(active.snapshot(*_outcome(active)))
        except sqlite3.Error as error:
            log.exception("Run %s could not be saved", active.start.id)
            self._unsaved[active.start.id, owner] = active.snapshot("failed", explain(error))
        finally:
            active.work.cancel()
            del self._active[active.start.id, owner]
            self._lobby.leave(owner)


def _outcome(active: Active) -> tuple[State, str]:
    if active.work.cancelled():
        return active.cancelled_as, ""
    if (error := active.work.exception()) is None:
        return "done", ""
    if not isinstance(error, UserError):
        log.error("Run %s failed", active.start.id, exc_info=error)
    return "failed", explain(error)
