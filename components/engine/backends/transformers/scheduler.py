"""The decode loop. Rows join and leave between steps; the loop runs only while there are any."""

import asyncio
import logging
from functools import partial
from typing import Protocol

import torch

from ....errors import ModelError, first_line
from ...compute import compute
from ...types import Delta
from .row import Row

log = logging.getLogger(__name__)


class Runner(Protocol):
    def has_room(self, row: Row, running: list[Row]) -> bool: ...

    def forward(self, rows: list[Row]) -> list[tuple[Row, torch.Tensor]]:
        """One step. Gives the next token's logits for each row whose prompt has been read."""

    def release(self, row: Row) -> None: ...


class Scheduler:
    def __init__(self, runner: Runner) -> None:
        self._runner = runner
        self._waiting: list[Row] = []
        self._running: list[Row] = []
        self._loop: asyncio.Task[None] | None = None

    def add(self, row: Row) -> None:
        self._waiting.append(row)
        if self._loop is None or self._loop.done():
            self._loop = asyncio.create_task(self._run())

    async def close(self) -> None:
        self._fail([*self._waiting, *self._running], ModelError("The model was unloaded mid-reply; try again."))
        if self._loop:
            await self._loop

    async def _run(self) -> None:
        while rows := self._schedule():
            try:
                for row, delta in await compute(partial(self._step, rows)):
                    row.outbox.put_nowait(delta)
            except Exception as error:
                log.exception("A model step failed")
                self._fail(rows, ModelError(f"The model failed ({first_line(error)}); try a shorter input."))

    def _schedule(self) -> list[Row]:
        for row in [row for row in self._running if row.done]:
            self._running.remove(row)
            self._runner.release(row)
        self._waiting = sorted((row for row in self._waiting if not row.done), key=_priority)
        while self._waiting and (not self._running or self._runner.has_room(self._waiting[0], self._running)):
            self._running.append(self._waiting.pop(0))
        return sorted(self._running, key=_priority)

    def _step(self, rows: list[Row]) -> list[tuple[Row, Delta | ModelError]]:
        return [(row, _advance(row, logits)) for row, logits in self._runner.forward(rows)]

    def _fail(self, rows: list[Row], error: ModelError) -> None:
        for row in rows:
            row.done = True
            row.outbox.put_nowait(error)


def _advance(row: Row, logits: torch.Tensor) -> Delta | ModelError:
    """One row's trouble is not that of the others in its step."""
    try:
        return row.advance(logits.float().cpu())
    except Exception as error:
        log.exception("Sampling failed")
        row.done = True
        return ModelError(f"No token could be chosen ({first_line(error)}); try other sampling settings.")


def _priority(row: Row) -> int:
    return row.request.priority
