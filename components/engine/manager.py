"""Decides which models are in memory. It knows plans and leases, and nothing of any backend or prompt.

Everything here runs on one event loop, so state changes only between awaits.
"""

import asyncio
import logging
import time
from collections import defaultdict
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress

from ..errors import ModelError, UserError, first_line
from .plan import Model, Plan, Planner
from .slot import ModelStatus, Residency, Slot
from .types import ROLES

log = logging.getLogger(__name__)


class Manager:
    def __init__(self, planner: Planner) -> None:
        self._planner = planner
        self._slots: dict[str, Slot] = {}
        self._roles: dict[str, Slot] = {}
        self._unplanned: dict[str, str] = {}  # Why a role has no model.
        self._in_memory: list[Residency] = []
        self._closed = False
        self._changed = asyncio.Event()
        self._planning: dict[str, asyncio.Lock] = defaultdict(asyncio.Lock)
        self._claims = asyncio.Lock()  # Memory goes to models in the order in which they asked.
        self._device = asyncio.Lock()  # vLLM measures free memory as it starts: one load or unload at a time.

    async def slot(self, role: str) -> Slot:
        """Roles that name one model share its slot."""
        async with self._planning[role]:
            if role not in self._roles:
                try:
                    self._roles[role] = self._slot_of(await self._planner.plan(role))
                except UserError as error:
                    self._unplanned[role] = str(error)
                    raise
            return self._roles[role]

    async def assign(self, role: str, name: str) -> None:
        """Give a role another model. If that one is unknown or too large, the role keeps what it had."""
        self._roles[role] = self._slot_of(await self._planner.plan(role, name))

    @asynccontextmanager
    async def lease(self, slot: Slot) -> AsyncIterator[Model]:
        """The slot's model, loaded if need be, and safe from eviction until the block ends."""
        if self._closed:  # A request that was still queued would load a model that nobody frees.
            raise ModelError("Studiolo is shutting down; start it again.")
        self._discard_if_dead(slot)
        if slot.resident is None:
            slot.resident, slot.error = Residency(slot.plan), ""
            slot.resident.loading = asyncio.create_task(self._load(slot, slot.resident))
        resident = slot.resident
        resident.leases += 1
        try:
            yield await asyncio.shield(resident.loading)
        finally:
            resident.leases -= 1
            resident.last_used = time.monotonic()
            self._discard_if_dead(slot)
            self._changed.set()

    async def unload(self, role: str) -> None:
        """Free the role's model once its open streams have ended."""
        if (slot := self._roles.get(role)) and (resident := slot.resident):
            await asyncio.wait([resident.loading])
            if resident.model:
                await asyncio.shield(self._retire(resident))

    async def idle(self, patience: float) -> None:
        """Wait until no model is in use, or for `patience` seconds."""
        with suppress(TimeoutError):
            async with asyncio.timeout(patience):
                await self._until(lambda: not any(resident.leases for resident in self._in_memory))

    async def status(self) -> list[ModelStatus]:
        roles = defaultdict[str, list[str]](list)
        for role in ROLES:
            roles[self._roles[role].plan.name if role in self._roles else self._planner.first_choice(role)].append(role)
        rows = []
        for name in [*roles, *(name for name, slot in self._slots.items() if slot.resident and name not in roles)]:
            if slot := self._slots.get(name):
                self._discard_if_dead(slot)
                rows.append(slot.status(tuple(roles[name])))
            else:
                error = next((self._unplanned[role] for role in roles[name] if role in self._unplanned), "")
                rows.append(ModelStatus(name, tuple(roles[name]), "failed" if error else "not loaded", error))
        return rows

    async def close(self) -> None:
        """Give up pending loads and free every model, leased or not."""
        residents = {*self._in_memory, *(slot.resident for slot in self._slots.values() if slot.resident)}
        self._closed = True
        for slot in self._slots.values():
            slot.resident = None
        tasks = [task for resident in residents for task in (resident.loading, resident.leaving) if task]
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)
        await asyncio.gather(*(resident.model.close() for resident in residents if resident.model))
        self._in_memory.clear()

    def _slot_of(self, plan: Plan) -> Slot:
        return self._slots.setdefault(plan.name, Slot(plan))

    async def _load(self, slot: Slot, resident: Residency) -> Model:
        plan = slot.plan
        try:
            if plan.download and plan.download.received < plan.download.total:
                resident.state = "downloading"
                await plan.download.fetch()
                resident.state = "waiting for memory"
            await self._claim_memory(resident)
            resident.state = "loading"
            async with self._device:
                resident.model = await plan.load()
        except Exception as error:
            log.exception("Loading %s failed", plan.name)
            slot.resident = None
            slot.error = str(error)
            if not isinstance(error, UserError):
                advice = (
                    "check the disk and the network"
                    if isinstance(error, OSError) and error.errno
                    else "try another model"
                )
                slot.error = f"{plan.name} could not be loaded ({first_line(error)}); {advice}."
            self._release_memory(resident)
            raise ModelError(slot.error) from error
        resident.state = "ready"
        self._changed.set()
        return resident.model

    async def _claim_memory(self, resident: Residency) -> None:
        if resident.plan.memory:
            async with self._claims:
                await self._until(lambda: self._make_room(resident.plan.memory))
                self._in_memory.append(resident)
        else:
            self._in_memory.append(resident)

    def _make_room(self, needed: int) -> bool:
        """Say whether the memory is free; if not, start evicting, idle and least recently used models first."""
        holders = [resident for resident in self._in_memory if resident.plan.memory]
        free = self._planner.budget - sum(resident.plan.memory for resident in holders)
        if free >= needed or not holders:
            return True
        free += sum(resident.plan.memory for resident in holders if resident.leaving)
        for resident in sorted(holders, key=lambda resident: (resident.leases > 0, resident.last_used)):
            if free < needed and resident.model and not resident.leaving:
                self._retire(resident)
                free += resident.plan.memory
        return False

    def _retire(self, resident: Residency) -> asyncio.Task[None]:
        """A retired model takes no new lease, so a busy one cannot starve the model that waits for its memory."""
        if resident.leaving is None:
            self._slots[resident.plan.name].resident = None
            resident.leaving = asyncio.create_task(self._unload(resident))
        return resident.leaving

    async def _unload(self, resident: Residency) -> None:
        assert resident.model
        await self._until(lambda: not resident.leases)
        try:
            async with self._device:
                await resident.model.close()
        finally:
            self._release_memory(resident)

    def _release_memory(self, resident: Residency) -> None:
        if resident in self._in_memory:
            self._in_memory.remove(resident)
        self._changed.set()

    def _discard_if_dead(self, slot: Slot) -> None:
        if (resident := slot.resident) and resident.model and not resident.model.alive:
            slot.error = "The engine stopped unexpectedly; the next request loads it again."
            self._retire(resident)

    async def _until(self, condition: Callable[[], bool]) -> None:
        while not condition():
            self._changed.clear()
            await self._changed.wait()
