"""Fitting a prompt to the context, and streaming a reply that neither loops nor stops half-way."""

import asyncio
from collections.abc import Callable, Sequence
from contextlib import aclosing
from dataclasses import dataclass, replace

from ..engine import Engine, Message, ModelInfo, Reply, Request
from ..errors import ModelError
from ..evidence.citations import Source
from . import prompts
from .models import Answer

TEMPLATE_TOKENS = 128  # The chat template around a prompt.
TURN_TOKENS = 16
HISTORY_SHARE = 4  # Beside passages, earlier turns get at most a quarter of the room.
CONTINUATIONS = 2
LEAST_SEAM = 12  # Characters. A shorter overlap may be chance.
LOOP_PROBE, LOOP_LENGTH, LOOP_ROUNDS = 24, 160, 3  # A loop is this many rounds of the same text, and this long in all.


@dataclass(frozen=True)
class Draft:
    """A prompt's parts, before they are fitted. `template` has the places {passages}, {history} and {question}.

    `cached` is how an earlier prompt quoted the `sources`. It stands in for them if all of it fits.
    """

    system: str
    question: str
    template: str = prompts.GROUNDED
    sources: Sequence[Source] = ()
    history: Sequence[Answer] = ()
    cached: Sequence[Source] = ()

    def fit(self, model: ModelInfo, reply_tokens: int) -> tuple[list[Message], list[Source]]:
        """The messages and the sources that they quote. The oldest turns and the last sources are the ones left out."""
        if self.cached:
            messages, kept = replace(self, sources=self.cached, cached=()).fit(model, reply_tokens)
            if len(kept) == len(self.cached):
                return messages, kept
        fixed = model.count_tokens(self.system + self.template + self.question) + TEMPLATE_TOKENS
        left = model.room(fixed, model.context)
        left -= min(reply_tokens, left // 2)
        turns, used = self._recent(model, left // HISTORY_SHARE if self.sources else left)
        messages = [Message("system", self.system)]
        if not self.sources:
            for turn in turns:
                messages += [Message("user", turn.question), Message("assistant", turn.answer)]
            return [*messages, Message("user", self.question)], []
        quoted = self._quoted(model, left - used)
        earlier = "\n".join(prompts.TURN.format(question=turn.question, answer=turn.answer) for turn in turns)
        content = self.template.format(
            passages="\n\n".join(reversed(quoted)),  # A model heeds most what stands next to the question.
            history=prompts.EARLIER.format(turns=earlier) if turns else "",
            question=self.question,
        )
        return [*messages, Message("user", content)], list(self.sources[: len(quoted)])

    def _quoted(self, model: ModelInfo, room: int) -> list[str]:
        """Those that fit whole, or else the start of the first."""
        quoted = list[str]()
        for source in self.sources:
            text = prompts.quote(f"[{source.n}] {source.title}\n{source.text}")
            if (size := model.count_tokens(text) + TURN_TOKENS) > room:
                return quoted or [model.clip(text, room)]
            quoted, room = [*quoted, text], room - size
        return quoted

    def _recent(self, model: ModelInfo, room: int) -> tuple[list[Answer], int]:
        turns, used = list[Answer](), 0
        for turn in reversed(self.history):
            if (size := model.count_tokens(turn.question + turn.answer) + TURN_TOKENS) > room - used:
                break
            turns, used = [turn, *turns], used + size
        return turns, used


async def fitted(engine: Engine, role: str, draft: Draft, reply_tokens: int) -> tuple[list[Message], list[Source]]:
    return await asyncio.to_thread(draft.fit, await engine.describe(role), reply_tokens)


async def stream_whole(engine: Engine, request: Request, show: Callable[[str], None]) -> tuple[str, str]:
    """The reply, continued where it meets the length limit, and how it ended: "stop", "length" or "loop"."""
    model, text = await engine.describe(request.role), ""
    for _ in range(1 + CONTINUATIONS):
        before, reply = text, Reply()
        asked_to = bool(before) and not model.continues
        rest = (
            request.followed_by(before, prompts.GO_ON)
            if asked_to
            else replace(request, opening=request.opening + before)
        )
        async with aclosing(engine.stream(rest)) as deltas:
            async for delta in deltas:
                reply.add(delta)
                text = join(before, reply.text) if asked_to else before + reply.text
                if (end := loop_start(text)) is not None:
                    return text[:end], "loop"
                show(text)
        if not text.strip():
            raise ModelError(f"{model.name} gave no text; ask in other words, or raise the token limit.")
        if reply.finish_reason == "stop":
            return text, "stop"
        if reply.prompt_tokens + reply.tokens + TEMPLATE_TOKENS >= model.context:
            break
    return text, "length"


def join(before: str, more: str) -> str:
    """Asked to go on, a model often says its last words again, or all of them."""
    more = more.lstrip(" .…") if more.startswith(("...", "…")) else more.lstrip(" ")
    if before.startswith(more):
        return before
    start = before.find(more[:LEAST_SEAM]) if len(more) >= LEAST_SEAM else -1
    while start >= 0:
        if more.startswith(before[start:]):
            return before[:start] + more
        start = before.find(more[:LEAST_SEAM], start + 1)
    return f"{before} {more}" if more[0].isalnum() and not before[-1].isspace() else before + more


def loop_start(text: str) -> int | None:
    """If the text ends by going round in circles, the end of the first round."""
    previous = text.rfind(text[-LOOP_PROBE:], 0, len(text) - 1) if len(text) >= LOOP_LENGTH else -1
    if previous < 0:
        return None
    period = len(text) - LOOP_PROBE - previous
    wordy = any(map(str.isalpha, text[-period:]))  # A table's rule or a matrix of zeros repeats for longer.
    length = max(LOOP_LENGTH * (1 if wordy else 8), LOOP_ROUNDS * period)
    if length > len(text) or text[-length:-period] != text[period - length :]:
        return None
    start = len(text) - length
    while start and text[start - 1] == text[start - 1 + period]:
        start -= 1
    # The round may begin in mid-word, or just before a full stop: end it at a word's end.
    first, *rest = text[start + period : start + 2 * period].split(" ")
    return start + period + (len(first) if rest else 0)
