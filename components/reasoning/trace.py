"""One sample: think within a budget, answer, check the format, and try again if it is wrong."""

import hashlib
import re
from contextlib import aclosing
from dataclasses import dataclass, replace

from ..engine import Engine, Reply, Request
from ..engine.markers import CLOSE, OPEN
from ..scoring.extraction import extract_answer
from .models import Sample
from .prompts import CONCLUDE

ANSWER_SHARE, LEAST_ANSWER_TOKENS = 8, 32  # An eighth of a sample's tokens is kept for the answer, and at least this.
ROOM_TO_EXPLAIN = 128  # With fewer tokens than this left, the model is led straight to its answer.
STATED = re.compile(r"\\boxed\{.+\}|\banswer is \S", re.IGNORECASE)


@dataclass(frozen=True)
class Tracer:
    """`thinks` says whether the model has a thinking mode. One without is led through the same two phases."""

    engine: Engine
    request: Request
    thinks: bool
    max_attempts: int

    async def sample(self, index: int, sample: Sample) -> Sample:
        """Fill in `sample` as it streams."""
        while not sample.valid and sample.attempts < self.max_attempts:
            sample.attempts += 1
            sample.thinking, sample.response, sample.finish_reason, sample.cut_short = "", "", None, False
            await self._attempt(self._seeded(index, sample.attempts), sample)
            sample.fault = format_fault(sample.thinking, sample.response)
            sample.valid = not sample.fault
        sample.thinking, sample.response = sample.thinking.strip(), sample.response.strip()
        # A response that was cut off may end on any step of its working, so only a box counts there.
        if sample.valid and (sample.finish_reason == "stop" or "\\boxed" in sample.response):
            sample.answer = extract_answer(sample.response)
        return sample

    async def _attempt(self, request: Request, sample: Sample) -> None:
        limit = request.sampling.max_tokens
        reserve = min(max(limit // ANSWER_SHARE, LEAST_ANSWER_TOKENS), limit // 2)
        reply = await self._stream(_limited(request, limit - reserve), sample, all_thought=not self.thinks)
        finish, sample.cut_short = reply.finish_reason, reply.finish_reason == "length" and not sample.response
        native = self.thinks or bool(reply.thinking)
        if not native and finish == "stop" and STATED.search(last := reply.text.strip().rpartition("\n\n")[2]):
            sample.response = last  # It has concluded by itself.
        elif finish == "length" or not native:
            opening, stop = reply.raw, tuple[str, ...]()
            if not sample.response:
                opening += f"\n{CLOSE}\n\n" if native else "\n\n"
                if reserve < ROOM_TO_EXPLAIN or not native:
                    opening, sample.response, stop = opening + CONCLUDE, CONCLUDE, ("\n",)
            rest = _limited(replace(request, opening=opening), reserve, stop)
            finish = (await self._stream(rest, sample, all_thought=False)).finish_reason
        sample.finish_reason = finish

    async def _stream(self, request: Request, sample: Sample, all_thought: bool) -> Reply:
        reply = Reply()
        async with aclosing(self.engine.stream(request)) as deltas:
            async for delta in deltas:
                reply.add(delta)
                sample.tokens += delta.tokens
                sample.thinking += delta.thinking
                if all_thought and not reply.thinking:
                    sample.thinking += delta.text
                else:
                    sample.response += delta.text
        return reply

    def _seeded(self, index: int, attempt: int) -> Request:
        """A sample's seed depends on nothing but its problem, its place and its attempt."""
        sampling = self.request.sampling
        digest = hashlib.sha256(repr((self.request.prompt, sampling.seed, index, attempt)).encode()).digest()
        return replace(self.request, sampling=replace(sampling, seed=int.from_bytes(digest[:4]) >> 1))


def format_fault(thinking: str, response: str) -> str:
    """Why this is not one thought and then an answer, or "" if it is."""
    if not thinking.strip():
        return "no thinking"
    if not response.strip():
        return "no answer after the thinking"
    if OPEN in thinking or OPEN in response or CLOSE in response:
        return "a stray think tag"
    return ""


def _limited(request: Request, max_tokens: int, stop: tuple[str, ...] = ()) -> Request:
    return replace(request, sampling=replace(request.sampling, max_tokens=max_tokens, stop=stop))
