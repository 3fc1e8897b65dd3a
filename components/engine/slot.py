"""One model's place in the manager: its queue, its current load, and how it is doing."""

import asyncio
import time
from collections import deque
from dataclasses import dataclass, field
from typing import Literal

from rich.filesize import decimal

from .gate import Gate
from .plan import Model, Plan

State = Literal["not loaded", "waiting for memory", "downloading", "loading", "ready", "failed"]

SPEED_WINDOW = 5.0  # Seconds: long enough to smooth over a prefill, short enough to feel live.


@dataclass(frozen=True)
class ModelStatus:
    name: str
    roles: tuple[str, ...]
    state: State
    detail: str = ""
    progress: float | None = None
    memory: int = 0
    running: int = 0
    waiting: int = 0
    tokens_per_second: float = 0.0


@dataclass(eq=False)
class Residency:
    """One stay of a model in memory. Waiting for the load counts as a lease, so a fresh model serves before it goes."""

    plan: Plan
    state: State = "waiting for memory"
    model: Model | None = None
    leases: int = 0
    last_used: float = 0.0
    loading: asyncio.Task[Model] = field(init=False)
    leaving: asyncio.Task[None] | None = None


class Slot:
    def __init__(self, plan: Plan) -> None:
        self.plan = plan
        self.gate = Gate(plan.slots)
        self.resident: Residency | None = None
        self.error = ""
        self._tokens: deque[tuple[float, int]] = deque()

    @property
    def state(self) -> State:
        return self.resident.state if self.resident else "failed" if self.error else "not loaded"

    def count(self, tokens: int) -> None:
        now = time.monotonic()
        self._tokens.append((now, tokens))
        while self._tokens[0][0] < now - SPEED_WINDOW:
            self._tokens.popleft()

    def status(self, roles: tuple[str, ...] = ()) -> ModelStatus:
        detail, progress = self.error, None
        if self.state == "downloading" and (download := self.plan.download):
            detail = f"{decimal(download.received)} of {decimal(download.total)}"
            progress = download.received / download.total
        running = self.gate.running if self.state == "ready" else 0
        since = time.monotonic() - SPEED_WINDOW
        return ModelStatus(
            name=self.plan.name,
            roles=roles,
            state=self.state,
            detail=detail,
            progress=progress,
            memory=self.plan.memory if self.state in ("loading", "ready") else 0,
            running=running,
            waiting=self.gate.waiting + self.gate.running - running,
            tokens_per_second=sum(tokens for at, tokens in self._tokens if at > since) / SPEED_WINDOW,
        )
