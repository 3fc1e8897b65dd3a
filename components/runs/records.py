"""Runs as they are stored, and which process holds each."""

import json
import os
import secrets
import socket
import sqlite3
import time
from dataclasses import dataclass, field
from typing import Any, Literal

import psutil

from ..engine.slot import ModelStatus
from ..errors import InputError
from ..store import Store

State = Literal["running", "done", "stopped", "failed", "interrupted"]

STALE_AFTER = 30  # Seconds without a heartbeat. Generous, because loading a model can starve the loop for several.


@dataclass(frozen=True)
class Snapshot:
    """A run at one moment. `params` and `result` are JSON; `pending` lists the models that it waits for."""

    id: str
    kind: str
    title: str
    created: float
    params: dict[str, Any]
    state: State = "running"
    error: str = ""
    notices: list[str] = field(default_factory=list)
    result: dict[str, Any] = field(default_factory=dict)
    progress: str = ""
    pending: list[ModelStatus] = field(default_factory=list)

    @property
    def activity(self) -> str:
        """What the run is doing or waiting for, in one line."""
        waits = [f"{model.state.capitalize()}: {model.name} {model.detail}".strip() for model in self.pending]
        return "; ".join(waits) or self.progress


class Records:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._holder = f"{secrets.token_hex(4)}@{os.getpid()}@{socket.gethostname()}"  # Process ids recur.

    async def create(self, run: Snapshot, owner: str) -> None:
        await self._store.execute(
            "INSERT INTO runs (id, owner, kind, title, params, state, created, holder, heartbeat)"
            " VALUES (?, ?, ?, ?, ?, 'running', ?, ?, ?)",
            *(run.id, owner, run.kind, run.title, json.dumps(run.params), run.created, self._holder, time.time()),
        )

    async def claim(self, run_id: str, owner: str) -> Snapshot:
        """Take over a run that nobody is running. The write lock lets only one claimant through."""

        def take(db: sqlite3.Connection) -> Snapshot:
            run = _find(db, run_id, owner)
            if run.state == "running":
                raise InputError(f"Run {run_id} is still running; stop it first, or wait for it.")
            db.execute(
                "UPDATE runs SET state = 'running', error = '', holder = ?, heartbeat = ? WHERE id = ?",
                (self._holder, time.time(), run_id),
            )
            return run

        return await self._store.write(take)

    async def save(self, run: Snapshot) -> bool:
        """Also the heartbeat. False means that another process has stopped, deleted or taken over the run."""
        changed = await self._store.execute(
            "UPDATE runs SET state = ?, error = ?, notices = ?, result = ?, heartbeat = ?"
            " WHERE id = ? AND holder = ? AND state = 'running'",
            *(run.state, run.error, json.dumps(run.notices), json.dumps(run.result), time.time(), run.id, self._holder),
        )
        return bool(changed)

    async def get(self, run_id: str, owner: str) -> Snapshot:
        return await self._store.read(lambda db: _find(db, run_id, owner))

    async def thread(self, run_id: str | None, owner: str) -> list[Snapshot]:
        """A run and those that it came `after`, oldest first, as far back as they still exist."""
        runs: list[Snapshot] = []
        while run_id:
            try:
                runs.append(await self.get(run_id, owner))
            except InputError:
                if not runs:
                    raise
                break
            run_id = runs[-1].params.get("after")
        return runs[::-1]

    async def recent(self, owner: str, kinds: list[str], limit: int) -> list[Snapshot]:
        """Newest first, without arguments or results."""
        rows = await self._store.query(
            "SELECT id, kind, title, created, state, error, holder, heartbeat, '{}' AS params, notices, NULL AS result"
            " FROM runs WHERE owner = ? AND kind IN (SELECT value FROM json_each(?)) ORDER BY created DESC LIMIT ?",
            *(owner, json.dumps(kinds), limit),
        )
        return [_snapshot(row) for row in rows]

    async def mark_stopped(self, run_id: str) -> None:
        await self._store.execute("UPDATE runs SET state = 'stopped' WHERE id = ? AND state = 'running'", run_id)

    async def delete(self, run_id: str) -> None:
        await self._store.execute("DELETE FROM runs WHERE id = ?", run_id)


def _find(db: sqlite3.Connection, run_id: str, owner: str) -> Snapshot:
    row = db.execute("SELECT * FROM runs WHERE id = ? AND owner = ?", (run_id, owner)).fetchone()
    if row is None:
        raise InputError(f"There is no run {run_id}; `studiolo runs` lists them.")
    return _snapshot(row)


def _snapshot(row: sqlite3.Row) -> Snapshot:
    return Snapshot(
        id=row["id"],
        kind=row["kind"],
        title=row["title"],
        created=row["created"],
        params=json.loads(row["params"]),
        state="interrupted" if row["state"] == "running" and not _held(row) else row["state"],
        error=row["error"],
        notices=json.loads(row["notices"]),
        result=json.loads(row["result"] or "{}"),
    )


def _held(row: sqlite3.Row) -> bool:
    *_, pid, host = row["holder"].split("@")
    gone = host == socket.gethostname() and not psutil.pid_exists(int(pid))
    return not gone and time.time() - row["heartbeat"] < STALE_AFTER
