"""One runtime with its chat model loaded, and a record of what reaches that model."""

from collections.abc import AsyncGenerator, Sequence
from contextlib import aclosing
from dataclasses import dataclass
from pathlib import Path
from time import perf_counter
from typing import Any, cast

from components.engine import Delta, Message, Request, Sampling
from components.runs import LOCAL_OWNER, Runtime, gather

SUBJECTS = ["a lighthouse", "a glacier", "an orchard", "a comet", "a ferry", "a beehive", "a library", "a volcano"]


@dataclass
class Call:
    request: Request
    began: float
    first_token: float = 0.0  # Seconds after `began`.
    tokens: int = 0


class Bench:
    """`rounds` is for the pairs that take seconds; `long_rounds`, for those that take minutes on a CPU."""

    def __init__(self, runtime: Runtime, data: Path | None, gguf: Path | None, rounds: int, long_rounds: int) -> None:
        self.runtime, self.data, self.gguf = runtime, data, gguf
        self.rounds, self.long_rounds = rounds, long_rounds
        self.backend = runtime.hardware.backend(runtime.settings)
        self.engine = runtime.engine(LOCAL_OWNER)
        runtime.wait(self.engine.load("chat"))
        self.slot = runtime.wait(runtime.manager.slot("chat"))
        assert self.slot.resident
        self.generator = cast(Any, self.slot.resident.model)
        self.calls: list[Call] = []
        self._stream, self.generator.stream = self.generator.stream, self._recorded
        self.tokens_a_second(stories(2, 8))

    def reset(self) -> None:
        """Forget the calls so far, and every cached prefix."""
        self.calls = []
        if self.backend == "vllm":
            self.runtime.wait(self.generator._engine.reset_prefix_cache())
        else:
            getattr(self.generator._scheduler._runner, "_finished", []).clear()

    def tokens_a_second(self, requests: Sequence[Request], cold: bool = True) -> float:
        if cold:
            self.reset()
        began = perf_counter()
        replies = self.runtime.wait(gather(map(self.engine.complete, requests)))
        return sum(reply.tokens for reply in replies) / (perf_counter() - began)

    def prompt(self, request: Request) -> list[int]:
        return list(self.generator._template.render(request).tokens)

    async def _recorded(self, request: Request) -> AsyncGenerator[Delta]:
        self.calls.append(call := Call(request, perf_counter()))
        async with aclosing(self._stream(request)) as deltas:
            async for delta in deltas:
                call.first_token = call.first_token or perf_counter() - call.began
                call.tokens += delta.tokens
                yield delta


def stories(count: int, tokens: int) -> list[Request]:
    """Requests that run to their limit."""
    prompts = [f"Write story number {n}, a long one about {SUBJECTS[n % len(SUBJECTS)]}." for n in range(count)]
    return [Request([Message("user", prompt)], Sampling(tokens)) for prompt in prompts]
