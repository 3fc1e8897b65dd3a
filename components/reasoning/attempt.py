"""One try at a trace: think, for longer or shorter if a budget says so, then answer."""

import re
from contextlib import aclosing
from dataclasses import dataclass, replace

from ..engine import Engine, Reply, Request
from ..engine.markers import CLOSE, OPEN, ThinkingSplitter
from ..scoring.extraction import states_answer
from . import prompts
from .models import Sample

LEAST_ANSWER_TOKENS = 32
MOST_WAITS = 16  # A model that has no more to say ends its thought again at once, however often it is asked.
STATED = re.compile(r"\\boxed\{.+\}|\banswer(?: is\b|\W{0,2}:)", re.IGNORECASE)
CLOSING_PARAGRAPHS = 3


@dataclass(frozen=True)
class Method:
    """`budget` and `minimum` are tokens of thought, or 0. If it `leads`, working without tags counts as the thought."""

    budget: int = 0
    minimum: int = 0
    leads: bool = False
    continues: bool = True
    open_ended: bool = False


class Attempt:
    """Fills in a sample as it streams. `raw` is the whole reply, with its tags and the words that we supplied."""

    def __init__(self, engine: Engine, request: Request, method: Method, sample: Sample) -> None:
        self._engine, self._request, self._method, self._sample = engine, request, method, sample
        self._used = self._thought_tokens = 0
        self.raw = sample.thinking = sample.response = ""
        sample.finish_reason, sample.cut_short, sample.waits, sample.led = None, False, 0, method.leads

    async def write(self) -> None:
        sample = self._sample
        reply = await self._think()
        if sample.led:
            self._split_working(finished=reply.finish_reason == "stop")
        if reply.finish_reason == "length":
            needs_answer = bool(self._method.budget and sample.thinking.strip())
            sample.cut_short = needs_answer and not sample.response
        else:
            needs_answer = sample.led and bool(sample.thinking.strip()) and not sample.response
        if needs_answer:
            reply = await self._answer()
        # The model may repeat a tag that its prompt opened.
        sample.thinking = sample.thinking.strip().removeprefix(OPEN * self._reopened).strip()
        sample.response, sample.finish_reason = sample.response.strip(), reply.finish_reason

    async def _think(self) -> Reply:
        sample, budget = self._sample, self._method.budget or self._request.sampling.max_tokens
        reply = await self._stream(self._continued(budget), thinking=True)
        while reply.finish_reason != "length" and self._too_brief:
            self.raw = self.raw.partition(CLOSE)[0].rstrip() + prompts.WAIT
            sample.thinking, sample.response = sample.thinking.rstrip() + prompts.WAIT, ""
            sample.waits += 1
            reply = await self._stream(self._continued(max(budget - self._used, 1)), thinking=True)
        return reply

    async def _answer(self) -> Reply:
        """Draw an answer from what has been written. Words that we supply join the response."""
        sample, in_prose = self._sample, self._method.open_ended
        left = max(self._request.sampling.max_tokens - self._used, 0) or LEAST_ANSWER_TOKENS
        joint = "\n\n" if sample.led or sample.response else f"\n{CLOSE}\n\n"
        if not self._method.continues:
            written = f"{sample.thinking.strip()}\n\n{sample.response}".strip()
            turn = self._continued(left).followed_by(written, prompts.FINISH_IN_PROSE if in_prose else prompts.FINISH)
            self.raw, sample.response = self.raw + joint, sample.response + "\n\n"
            return await self._stream(replace(turn, thinking=False))
        if sample.response:
            return await self._stream(self._continued(left))
        sample.response = prompts.CONCLUDE_IN_PROSE if in_prose else prompts.CONCLUDE
        self.raw += joint + sample.response
        return await self._stream(self._continued(left, stop=() if in_prose else ("\n",)))

    async def _stream(self, request: Request, thinking: bool = False) -> Reply:
        sample, reply = self._sample, Reply()
        earlier, earlier_thought = self.raw, sample.thinking
        async with aclosing(self._engine.stream(request)) as deltas:
            async for delta in deltas:
                reply.add(delta)
                sample.tokens += delta.tokens
                sample.led = sample.led and not (thinking and delta.thinking)
                if thinking and not sample.response:
                    self._thought_tokens += delta.tokens
                if thinking and sample.led:
                    sample.thinking += delta.text
                else:
                    sample.thinking += delta.thinking
                    sample.response += delta.text
                if thinking and sample.response and self._too_brief:
                    break
        self.raw += reply.raw
        self._used += reply.tokens
        if earlier and (reply.raw.lstrip().startswith(OPEN) or (reply.thinking and not thinking)):
            self._join_new_thought(earlier, earlier_thought, reply.raw)
        return reply

    def _join_new_thought(self, earlier: str, earlier_thought: str, raw: str) -> None:
        """A server may start afresh where it was asked to go on, and some models think in every turn."""
        raw = raw.lstrip().removeprefix(OPEN).lstrip()
        fresh = ThinkingSplitter(opened=True).delta(raw, 0, finish_reason="stop")
        thought = f"{earlier_thought.strip()}\n\n{fresh.thinking.strip()}"
        self._sample.thinking, self._sample.response = thought, fresh.text
        start = OPEN + earlier_thought if self._sample.led else earlier.partition(CLOSE)[0]
        self.raw = f"{start.rstrip()}\n\n{raw}"
        self._sample.led = False

    def _split_working(self, finished: bool) -> None:
        sample = self._sample
        thought, closed, response = sample.thinking.partition(CLOSE)
        if closed:  # It thinks after all, and a server's template opened the tag.
            sample.thinking, sample.response, sample.led = thought, response.lstrip(), False
        elif finished:
            paragraphs = thought.strip().split("\n\n")
            closing = range(len(paragraphs))[-CLOSING_PARAGRAPHS:]
            start = next((place for place in closing if STATED.search(paragraphs[place])), len(paragraphs))
            if states_answer(conclusion := "\n\n".join(paragraphs[start:])):
                sample.thinking, sample.response = "\n\n".join(paragraphs[:start]) or thought, conclusion

    def _continued(self, tokens: int, stop: tuple[str, ...] = ()) -> Request:
        sampling = replace(self._request.sampling, max_tokens=tokens, stop=stop)
        return replace(self._request, opening=self.raw, sampling=sampling)

    @property
    def _too_brief(self) -> bool:
        wanted = self._method.continues and self._thought_tokens < self._method.minimum
        return wanted and bool(self._sample.thinking) and self._sample.waits < MOST_WAITS

    @property
    def _reopened(self) -> bool:
        return self.raw.lstrip().startswith(OPEN) and self.raw.count(OPEN) == 1
