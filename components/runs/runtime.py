"""One thread whose event loop owns the models and every run. The page and the commands only submit and follow."""

import asyncio
import threading
import time
from collections.abc import AsyncGenerator, Coroutine, Mapping
from concurrent.futures import Future
from pathlib import Path
from typing import Any, Self, TypeVar

from ..engine import Engine
from ..engine.catalog import CATALOG
from ..engine.hardware import detect
from ..engine.manager import Manager
from ..engine.plan import Planner
from ..engine.planner import CatalogPlanner
from ..limits import Limits
from ..settings import Settings
from ..store import Store
from .lobby import Lobby
from .records import Snapshot
from .run import Job, Run
from .supervisor import Supervisor

T = TypeVar("T")

FASTEST_UPDATE, SLOWEST_UPDATE = 0.1, 1.0  # Seconds. A viewer that has gone is noticed only at the next update.


class Runtime:
    def __init__(self, settings: Settings, jobs: Mapping[str, Job[Any, Any]], planner: Planner | None = None) -> None:
        self.settings = settings
        self.limits = Limits()
        self.hardware = detect()
        self.profile = CATALOG.profiles[self.hardware.profile(settings)]
        self.store = Store(settings.data_dir.expanduser())
        self.manager = Manager(planner or CatalogPlanner(settings, self.hardware))
        self.runs = Supervisor(jobs, self.store, self._new_run, Lobby(self.limits))
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, name="runtime", daemon=True)
        self._thread.start()

    def engine(self, owner: str) -> Engine:
        return Engine(self.manager, owner)

    def folder(self, run_id: str) -> Path:
        """Where a run keeps its files."""
        return self.store.folder / "runs" / run_id

    async def call(self, work: Coroutine[Any, Any, T]) -> T:
        """Await `work` on the runtime's loop, from any other."""
        return await asyncio.wrap_future(self.spawn(work))

    def wait(self, work: Coroutine[Any, Any, T]) -> T:
        """The same, from a thread that has no loop."""
        return self.spawn(work).result()

    def spawn(self, work: Coroutine[Any, Any, T]) -> Future[T]:
        return asyncio.run_coroutine_threadsafe(work, self._loop)

    async def follow(self, run_id: str, owner: str) -> AsyncGenerator[Snapshot]:
        """Snapshots until the run ends. Leaving early detaches the follower and leaves the run going."""
        shown, shown_at = await self.call(self.runs.snapshot(run_id, owner)), time.monotonic()
        yield shown
        while shown.state == "running":
            latest = await self.call(self.runs.snapshot(run_id, owner, after=FASTEST_UPDATE))
            if latest != shown or time.monotonic() - shown_at > SLOWEST_UPDATE - FASTEST_UPDATE:
                shown, shown_at = latest, time.monotonic()
                yield shown

    def close(self) -> None:
        """Leave every run resumable, and no engine process behind."""
        if self._loop.is_closed():
            return
        self.wait(self._wind_down())
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()
        self.store.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    async def _wind_down(self) -> None:
        await self.runs.close()
        await self.manager.close()
        # Followers get their last snapshot. Any other call is cancelled, or its caller would wait for ever.
        if calls := asyncio.all_tasks() - {asyncio.current_task()}:
            await asyncio.wait(calls, timeout=SLOWEST_UPDATE)
            for call in calls:
                call.cancel()
            await asyncio.wait(calls, timeout=SLOWEST_UPDATE)

    def _new_run(self, run_id: str, owner: str) -> Run:
        return Run(run_id, self.folder(run_id), self.settings, self.profile, self.engine(owner), self.store)
