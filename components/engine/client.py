"""The engine as one run sees it: requests in its owner's name, and what it is waiting for."""

from collections import Counter
from collections.abc import AsyncGenerator, AsyncIterator, Sequence
from contextlib import AsyncExitStack, aclosing, asynccontextmanager
from typing import Any, Literal, cast

import numpy as np
from numpy.typing import NDArray

from ..errors import ModelError
from .manager import Manager
from .plan import Encoder, Generator, Model, Plan
from .slot import ModelStatus, Slot
from .types import SAMPLE_RATE, Delta, Entailment, ModelInfo, Priority, Reply, Request, Segment

# Small batches, so that an interactive request waits for a fraction of a second at most.
BATCH_SIZES = {"embed": 16, "rerank": 8, "entail": 4, "transcribe": 1}
BACKGROUND_PATIENCE = 5.0  # Seconds that a background batch gives way for, so that it still ends on a busy server.

SPEECH_WINDOW = 30  # Whisper hears this many seconds at a time.


class Engine:
    """A pipeline closes each stream before it waits for another model; otherwise a swap could wait for ever."""

    def __init__(self, manager: Manager, owner: str) -> None:
        self._manager = manager
        self.owner = owner
        self._uses = Counter[Slot]()

    @property
    def notices(self) -> list[str]:
        """What the user should know about the models chosen so far."""
        return list(dict.fromkeys(slot.plan.notice for slot in self._uses if slot.plan.notice))

    @property
    def pending(self) -> list[ModelStatus]:
        """The models that this client needs and that are not ready yet."""
        return [slot.status() for slot, uses in self._uses.items() if uses and slot.resident and slot.state != "ready"]

    async def plan(self, role: str) -> Plan:
        return (await self._manager.slot(role)).plan

    async def load(self, role: str) -> None:
        async with self._use(role):
            pass

    async def describe(self, role: str) -> ModelInfo:
        async with self._use(role) as (_, model):
            return cast(Generator, model).info

    async def stream(self, request: Request) -> AsyncGenerator[Delta]:
        async with self._use(request.role, request.priority) as (slot, model):
            generator = cast(Generator, model)
            if len(request.images) > generator.info.max_images:
                raise ModelError(
                    f"{slot.plan.name} takes {generator.info.max_images or 'no'} image(s) a request; "
                    "name a model that can see with --vision-model."
                )
            async with aclosing(generator.stream(request)) as deltas:
                async for delta in deltas:
                    slot.count(delta.tokens)
                    yield delta

    async def complete(self, request: Request) -> Reply:
        reply = Reply()
        async with aclosing(self.stream(request)) as deltas:
            async for delta in deltas:
                reply.add(delta)
        return reply

    async def embed(
        self, texts: Sequence[str], kind: Literal["query", "document"], priority: Priority = Priority.INTERACTIVE
    ) -> NDArray[np.float32]:
        """Unit vectors, a row for each text."""
        return np.array(await self._encode("embed", [(kind, text) for text in texts], priority), dtype=np.float32)

    async def rerank(self, query: str, texts: Sequence[str], priority: Priority = Priority.INTERACTIVE) -> list[float]:
        """How relevant each text is, from 0 to 1."""
        return await self._encode("rerank", [(query, text) for text in texts], priority)

    async def entail(
        self, pairs: Sequence[tuple[str, str]], priority: Priority = Priority.INTERACTIVE
    ) -> list[Entailment]:
        """Judge (premise, claim) pairs."""
        return await self._encode("entail", pairs, priority)

    async def transcribe(self, audio: NDArray[np.float32], priority: Priority = Priority.BULK) -> list[Segment]:
        """Timed text for mono audio at SAMPLE_RATE."""
        size = SPEECH_WINDOW * SAMPLE_RATE
        windows = [(start / SAMPLE_RATE, audio[start : start + size]) for start in range(0, len(audio), size)]
        return [segment for segments in await self._encode("transcribe", windows, priority) for segment in segments]

    async def _encode(self, role: str, inputs: Sequence[tuple[Any, Any]], priority: Priority) -> list[Any]:
        # A batch is padded to its longest input, so like lengths go together.
        order = sorted(range(len(inputs)), key=lambda i: sum(len(x) for x in inputs[i] if isinstance(x, str)))
        outputs: dict[int, Any] = {}
        for start in range(0, len(order), BATCH_SIZES[role]):
            batch = order[start : start + BATCH_SIZES[role]]
            if priority is Priority.BACKGROUND:
                await self._manager.idle(BACKGROUND_PATIENCE)
            async with self._use(role, priority) as (_, model):
                outputs.update(zip(batch, await cast(Encoder, model).run([inputs[i] for i in batch]), strict=True))
        return [outputs[i] for i in range(len(inputs))]

    @asynccontextmanager
    async def _use(self, role: str, priority: Priority | None = None) -> AsyncIterator[tuple[Slot, Model]]:
        """Lease the role's model. Work has a priority and queues first, so that a long queue holds no lease."""
        slot = await self._manager.slot(role)
        self._uses[slot] += 1
        try:
            async with AsyncExitStack() as stack:
                if priority is not None:
                    await stack.enter_async_context(slot.gate.admit(priority, self.owner))
                yield slot, await stack.enter_async_context(self._manager.lease(slot))
        finally:
            self._uses[slot] -= 1
