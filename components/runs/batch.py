"""Many independent items for one model: a bounded number at a time, each saved as it ends, none done twice.

A batch is known by its model and by whatever else decides its results. A new run takes over the saved steps of the
owner's earlier runs of the same batch, so giving a command again resumes it.
"""

import asyncio
import hashlib
import json
import sqlite3
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Iterable, Mapping
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import partial
from math import ceil
from pathlib import Path
from typing import Generic, Self, TypeVar

from pydantic import BaseModel

from ..engine.checkpoint import WEIGHTS, Checkpoint
from ..errors import InputError
from ..store import Store
from .records import Records
from .run import Run, gather

T = TypeVar("T", bound=BaseModel)

ITEMS_PER_SLOT = 2  # While one item generates, the next has its prompt ready.
PAGE = 200  # Saved items read at a time.
# These change how much fits, not what is generated, so a batch that ran out of memory can go on with others.
CAPACITY_ARGUMENTS = {"tensor_parallel_size", "pipeline_parallel_size", "gpu_memory_utilization", "max_num_seqs"}


class Progress(BaseModel):
    """`done` includes the items that were `reused` from an earlier attempt, and those that `failed`."""

    total: int = 0
    done: int = 0
    reused: int = 0
    failed: int = 0
    seconds_left: float | None = None

    def describe(self) -> str:
        left = f", about {_roughly(self.seconds_left)} left" if self.seconds_left else ""
        return f"{self.done:,} of {self.total:,} done{left}"


@dataclass(frozen=True)
class Batch(Generic[T]):
    """Items are numbered from 0, and the value of each is a `kind`."""

    run: Run
    role: str
    kind: type[T]

    @classmethod
    async def open(cls, run: Run, role: str, kind: type[T], depends_on: Mapping[str, object]) -> Self:
        """`depends_on` names, in the user's words, all but the model that decides the results. Its values are JSON."""
        parts = await _engine_parts(run, role) | dict(depends_on)
        identity = {"model": (await run.engine.plan(role)).name} | await asyncio.to_thread(_digests, parts)

        async def first_identity() -> dict[str, str]:
            return identity

        began = await run.step("batch", dict[str, str], first_identity)
        if began["model"] != identity["model"]:
            raise InputError(f"This run began with {began['model']}; resume it with --model {began['model']}.")
        if changed := [name for name in identity if began.get(name) != identity[name]]:
            raise InputError(f"The {changed[0]} changed after this run began; undo that, or start a new run.")
        await _take_over(run)
        return cls(run, role, kind)

    async def complete(
        self,
        progress: Progress,
        work: Callable[[int], Awaitable[T]],
        record: Callable[[int, T | InputError], None],
    ) -> None:
        """Do what is left of `progress.total` items, and `record` each of them once, saved or new, in any order.

        An item that raises an InputError is recorded as that error and not saved, so a rerun tries it again.
        """
        saved = bytearray(progress.total)
        async for index, value in self.saved():
            saved[index] = True
            progress.done = progress.reused = progress.reused + 1
            record(index, value)
        if progress.done < progress.total:
            await self.run.engine.load(self.role)  # Before the clock starts.
        window = ITEMS_PER_SLOT * (await self.run.engine.plan(self.role)).slots
        left, started = (index for index, known in enumerate(saved) if not known), time.monotonic()

        async def worker() -> None:
            for index in left:
                try:
                    outcome: T | InputError = await self.run.step(_key(index), self.kind, partial(work, index))
                except InputError as error:
                    outcome, progress.failed = error, progress.failed + 1
                progress.done += 1
                record(index, outcome)
                # Items run side by side, so the first few to end make the pace look many times slower than it is.
                if (new := progress.done - progress.reused) >= min(window, (progress.total - progress.reused) / 8):
                    progress.seconds_left = (time.monotonic() - started) / new * (progress.total - progress.done)
                self.run.progress = progress.describe()

        self.run.progress = progress.describe()
        await gather(worker() for _ in range(window))
        progress.seconds_left = 0

    async def saved(self) -> AsyncIterator[tuple[int, T]]:
        """The finished items in order, with only a page of them in memory."""
        sql = "SELECT key, value FROM steps WHERE run = ? AND key > ? AND key < 'item!' ORDER BY key LIMIT ?"
        last = "item "
        while page := await self.run.store.query(sql, self.run.id, last, PAGE):
            for key, value in page:
                yield int(key.removeprefix("item ")), self.kind.model_validate_json(value)
            last = page[-1]["key"]


async def saved_steps(store: Store, run_id: str, keys: Iterable[str]) -> dict[str, str]:
    """The JSON of those steps of a run's batch that are done, also after a later run has taken them over."""
    rows = await store.query(
        "SELECT key, value FROM steps WHERE key IN (SELECT value FROM json_each(?2)) AND run IN ("
        " SELECT id FROM runs CROSS JOIN steps ON run = id AND key = 'batch'"
        " WHERE owner = (SELECT owner FROM runs WHERE id = ?1)"
        " AND value = (SELECT value FROM steps WHERE run = ?1 AND key = 'batch'))",
        *(run_id, json.dumps(list(keys))),
    )
    return {row["key"]: row["value"] for row in rows}


async def model_revision(run: Run, role: str) -> str | None:
    """The commit of a model from the hub, or when a folder's weights were written. An endpoint does not say."""
    checkpoint = (await run.engine.plan(role)).download
    if not (isinstance(checkpoint, Checkpoint) and checkpoint.folder):
        return None
    if checkpoint.folder.parent.name == "snapshots":
        return checkpoint.folder.name
    written = max(moment for _, moment in await asyncio.to_thread(_model_files, checkpoint.folder))
    return datetime.fromtimestamp(written / 1e9, UTC).isoformat(timespec="seconds")


def _roughly(seconds: float) -> str:
    """Items differ in length, so an estimate to the second would claim too much."""
    if seconds >= 2 * 3600:
        return f"{seconds / 3600:.0f} hours"
    return f"{seconds / 60:.0f} minutes" if seconds >= 90 else f"{ceil(seconds / 10) * 10} seconds"


def _key(index: int) -> str:
    return f"item {index:010}"


async def _engine_parts(run: Run, role: str) -> dict[str, object]:
    """A folder keeps its name when its model is trained again, and a hub id when it gets a new revision."""
    files = []
    if isinstance(checkpoint := (await run.engine.plan(role)).download, Checkpoint):
        if checkpoint.folder is None:
            await run.engine.load(role)
        assert checkpoint.folder
        files = await asyncio.to_thread(_model_files, checkpoint.folder)
    settings = run.settings
    arguments = {name: value for name, value in settings.engine_args.items() if name not in CAPACITY_ARGUMENTS}
    return {
        "model's files": files,
        "engine's settings": [settings.endpoint, settings.dtype, settings.context, arguments],
    }


def _model_files(folder: Path) -> list[tuple[str, int]]:
    """Only the weights: a user may well keep a model's answers in its folder."""
    weights = sorted(file for pattern in WEIGHTS for file in folder.glob(pattern))
    return [(str(file.resolve()), file.stat().st_mtime_ns) for file in weights]


def _digests(parts: Mapping[str, object]) -> dict[str, str]:
    return {name: hashlib.sha256(json.dumps(part, sort_keys=True).encode()).hexdigest() for name, part in parts.items()}


async def _take_over(run: Run) -> None:
    """Steps are moved, not copied, so whichever of a batch's runs is resumed has all that any of them did."""
    rows = await run.store.query(
        "SELECT id FROM runs JOIN steps ON run = id AND key = 'batch' WHERE owner = ? AND id != ?"
        " AND value = (SELECT value FROM steps WHERE run = ? AND key = 'batch')",
        *(run.engine.owner, run.id, run.id),
    )
    for (other,) in rows:
        if (await Records(run.store).get(other, run.engine.owner)).state == "running":
            raise InputError(f"The same batch is already under way as run {other}; wait for it, or stop it first.")

    def move(db: sqlite3.Connection) -> None:
        sql = "UPDATE OR IGNORE steps SET run = ? WHERE run = ? AND key != 'batch'"
        db.executemany(sql, [(run.id, other) for (other,) in rows])

    await run.store.write(move)
