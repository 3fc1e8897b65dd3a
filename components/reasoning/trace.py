"""One sample: think within a budget, answer, check the format, and try again if it is wrong."""

import hashlib
import re
from contextlib import aclosing
from dataclasses import dataclass, replace
from itertools import dropwhile

from ..engine import Engine, ModelInfo, Reply, Request
from ..engine.markers import CLOSE, OPEN
from ..scoring.extraction import extract_answer, last_box
from .models import Sample
from .prompts import CONCLUDE, FINISH

ANSWER_SHARE, LEAST_ANSWER_TOKENS = 8, 32  # An eighth of a sample's tokens is kept for the answer, and at least this.
ROOM_TO_EXPLAIN = 128  # With fewer tokens than this left, the model is led straight to its answer.
STATED = re.compile(r"\\boxed\{.+\}|\banswer(?: is\b|\W{0,2}:)", re.IGNORECASE)
CLOSING_PARAGRAPHS = 3


@dataclass(frozen=True)
class Tracer:
    """A model without a thinking mode is led through the same two phases: its working counts as the thought."""

    engine: Engine
    request: Request
    model: ModelInfo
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
        if sample.valid:
            # A response that was cut off, or broke off inside its box, may end on any step of its working.
            whole = sample.finish_reason == "stop" and "\\boxed" not in sample.response
            sample.answer = (extract_answer if whole else last_box)(sample.response)
        return sample

    async def _attempt(self, request: Request, sample: Sample) -> None:
        limit = request.sampling.max_tokens
        reserve = min(max(limit // ANSWER_SHARE, LEAST_ANSWER_TOKENS), limit // 2)
        reply = await self._stream(_limited(request, limit - reserve), sample, all_thought=not self.model.thinks)
        sample.cut_short = reply.finish_reason == "length" and not sample.response
        native = self.model.thinks or bool(reply.thinking)
        if not native and reply.finish_reason == "stop":
            sample.response = _conclusion(reply.text)
        if reply.finish_reason == "length" or not (native or sample.response):
            reply = await self._stream(self._rest(_limited(request, reserve), reply, native, sample), sample)
        sample.finish_reason = reply.finish_reason

    def _rest(self, request: Request, reply: Reply, native: bool, sample: Sample) -> Request:
        """The request that draws an answer from what has been written. Words that it supplies join the response."""
        if not self.model.continues:
            sample.response += "\n\n"
            return replace(request.followed_by(reply.thinking + reply.text, FINISH), thinking=False)
        if sample.response:
            return replace(request, opening=reply.raw)
        closed = reply.raw + (f"\n{CLOSE}\n\n" if native else "\n\n")
        if native and request.sampling.max_tokens >= ROOM_TO_EXPLAIN:
            return replace(request, opening=closed)
        sample.response = CONCLUDE
        return replace(request, opening=closed + CONCLUDE, sampling=replace(request.sampling, stop=("\n",)))

    async def _stream(self, request: Request, sample: Sample, all_thought: bool = False) -> Reply:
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


def _conclusion(working: str) -> str:
    """The closing paragraphs from the one that states an answer, if one does."""
    closing = working.strip().split("\n\n")[-CLOSING_PARAGRAPHS:]
    return "\n\n".join(dropwhile(lambda paragraph: not STATED.search(paragraph), closing))


def _limited(request: Request, max_tokens: int) -> Request:
    return replace(request, sampling=replace(request.sampling, max_tokens=max_tokens))
