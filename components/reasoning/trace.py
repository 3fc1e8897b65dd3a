"""One sample: write it, check its format, try again if that is wrong, and read its answer."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

from ..engine import Engine, Message, ModelInfo, Priority, Request, Sampling
from ..engine.markers import CLOSE, OPEN
from ..runs import Run
from ..scoring.extraction import extract_answer, last_box
from .attempt import LEAST_ANSWER_TOKENS, Attempt, Method
from .models import Sample, SampleParams

ROLE = "reasoning"
ANSWER_SHARE = 8  # Under a budget, an eighth of a sample's tokens is kept for the answer.
TEMPLATE_TOKENS = 320  # The chat template, whose default system prompt can be long, and our concluding words.

ONE_SAMPLE = "At temperature 0 every sample is the same, so one is drawn and not {n}; raise the temperature for more."
LED = "{model} has no thinking mode, so it is led through working and answer in two steps."
NO_WAIT = "This endpoint cannot continue a reply, so a thought that ends before the least thinking is not extended."


@dataclass(frozen=True)
class Tracer:
    """Draws the samples of one problem."""

    engine: Engine
    request: Request
    method: Method
    max_attempts: int

    @classmethod
    async def open(
        cls,
        run: Run,
        prompt: Sequence[Message] | str,
        params: SampleParams,
        *,
        temperature: float,
        max_attempts: int,
        budgeted: bool,
        may_lead: bool,
        open_ended: bool = False,
    ) -> Self:
        """If `budgeted`, a thought is closed in time for an answer even where the user set no budget."""
        model = await run.engine.describe(ROLE)
        limit = _token_limit(run, model, prompt, params)
        room = max(limit - min(max(limit // ANSWER_SHARE, LEAST_ANSWER_TOKENS), limit // 2), params.min_thinking)
        budget = params.thinking_budget if 0 < params.thinking_budget < limit else min(room, limit) * budgeted
        continues = model.continues or isinstance(prompt, str)
        if params.min_thinking and not continues:
            run.notify(NO_WAIT)
        method = Method(budget, params.min_thinking, may_lead and not model.thinks, continues, open_ended)
        sampling = Sampling(
            limit, temperature, top_p=params.top_p, repetition_penalty=params.repetition_penalty, seed=params.seed
        )
        request = Request(prompt, sampling, ROLE, thinking=True, priority=Priority.BULK)
        return cls(run.engine, request, method, max_attempts if temperature else 1)

    async def fill(self, index: int, sample: Sample) -> str:
        """Fill in `sample` as it streams. Gives its last attempt as it was generated."""
        while True:
            sample.attempts += 1
            attempt = Attempt(self.engine, self._seeded(index, sample.attempts), self.method, sample)
            await attempt.write()
            sample.fault = format_fault(sample.thinking, sample.response)
            sample.valid = not sample.fault
            if sample.valid or sample.attempts >= self.max_attempts:
                break
        if sample.valid and not self.method.open_ended:
            # A response that was cut off, or broke off inside its box, may end on any step of its working.
            whole = sample.finish_reason == "stop" and "\\boxed" not in sample.response
            sample.answer = (extract_answer if whole else last_box)(sample.response)
        return attempt.raw

    def _seeded(self, index: int, attempt: int) -> Request:
        """A sample's seed depends on nothing but its problem, its place and its attempt."""
        sampling = self.request.sampling
        digest = hashlib.sha256(repr((_text(self.request.prompt), sampling.seed, index, attempt)).encode()).digest()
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


def _token_limit(run: Run, model: ModelInfo, prompt: Sequence[Message] | str, params: SampleParams) -> int:
    """A limit that the user set is not cut down to a context that is only assumed: the server stops at its own."""
    if params.max_tokens and model.context_assumed:
        return params.max_tokens
    thought = params.thinking_budget or 2 * params.min_thinking
    usual = max(run.profile.sample_tokens, thought + max(thought // ANSWER_SHARE, LEAST_ANSWER_TOKENS))
    extra = 0 if isinstance(prompt, str) else min(TEMPLATE_TOKENS, model.context // 8)
    return model.room(model.count_tokens(_text(prompt)) + extra, params.max_tokens or usual)


def _text(prompt: Sequence[Message] | str) -> str:
    return prompt if isinstance(prompt, str) else "\n".join(str(message.content) for message in prompt)
