"""Who may use a model next."""

import asyncio
import math
from collections import deque
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from .types import Priority

BULK_SHARE = 0.75


def slots_for(bulk: int) -> int:
    """The slots that let that many bulk requests run at once."""
    return math.ceil(bulk / BULK_SHARE)


class Gate:
    """Admits requests by priority, and within a priority takes owners in turn.

    An engine admits nothing once its slots are full, whatever the priority. So a quarter of the slots is kept for
    interactive requests, and the rest of the queue waits here, where it can still be reordered.
    """

    def __init__(self, slots: int) -> None:
        self.running = 0
        self._slots = slots
        self._bulk_slots = max(1, int(slots * BULK_SHARE))
        self._queues: dict[Priority, dict[str, deque[asyncio.Future[None]]]] = {priority: {} for priority in Priority}

    @property
    def waiting(self) -> int:
        return sum(not turn.done() for owners in self._queues.values() for queue in owners.values() for turn in queue)

    @asynccontextmanager
    async def admit(self, priority: Priority, owner: str) -> AsyncIterator[None]:
        turn = asyncio.get_running_loop().create_future()
        self._queues[priority].setdefault(owner, deque()).append(turn)
        self._advance()
        try:
            await turn
            yield
        finally:
            if not turn.cancelled():
                self.running -= 1
                self._advance()

    def _advance(self) -> None:
        for priority, owners in self._queues.items():
            limit = self._slots if priority is Priority.INTERACTIVE else self._bulk_slots
            while owners and self.running < limit:
                owner = next(iter(owners))
                queue = owners.pop(owner)
                turn = queue.popleft()
                if queue:
                    owners[owner] = queue
                if not turn.cancelled():
                    self.running += 1
                    turn.set_result(None)
