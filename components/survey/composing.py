"""Letting the model write whole paragraphs from notes. They are used only if they cite, and mostly hold.

A small model fails this within its first sentences, at little cost, and code then sets out the notes instead.
"""

import re
from collections.abc import Mapping
from contextlib import aclosing
from functools import partial

from ..engine import Message, Priority, Reply, Request, Sampling
from ..evidence.sentences import split_sentences
from . import prompts
from .checking import each, settle
from .desk import Desk
from .marked_text import read, without_headings
from .models import Paragraphs

TOKENS_PER_NOTE, LEAST_TOKENS = 110, 250
PATIENCE = 64  # Tokens without a marker, after which the model is not going to write any.
MUST_HOLD = 0.7  # Of the sentences.

_CITES = re.compile(r"\S ?\[\d")  # Not at the start of a line, where it only repeats the list of notes.


async def compose(desk: Desk, key: str, task: str, notes: Mapping[int, str], needs_markers: bool = True) -> Paragraphs:
    """`notes` holds what is known of each paper, by its place. Gives nothing if the model's text is not good enough."""
    return await desk.run.step(f"compose {key}", Paragraphs, partial(_compose, desk, task, notes, needs_markers))


async def _compose(desk: Desk, task: str, notes: Mapping[int, str], needs_markers: bool) -> Paragraphs:
    places = dict(enumerate(notes, 1))
    listed = "\n".join(f"[{n}] {desk.draft.names[place]}: {notes[place]}" for n, place in places.items())
    prompt = prompts.COMPOSE.format(topic=desk.params.topic, notes=await desk.clip(listed, 0.4), task=task)
    sampling = Sampling(max_tokens=max(LEAST_TOKENS, TOKENS_PER_NOTE * len(notes)))
    messages = [
        Message("system", prompts.with_wishes(prompts.WRITER, desk.params.instructions)),
        Message("user", prompt),
    ]
    request = Request(messages, sampling, priority=Priority.BULK)
    paragraphs, _ = read(await _text(desk, request, needs_markers), places, desk.draft.names)
    written = [claim for paragraph in paragraphs for claim in paragraph]
    texts = {claim.text for claim in written}
    if not written or len(texts) < len(written):
        return []
    if needs_markers and sum(bool(claim.sources) for claim in written) < MUST_HOLD * len(written):
        return []
    settled = await each(partial(settle, desk, among=list(notes)), paragraphs)
    holding = [claim for paragraph in settled for claim in paragraph if claim.holds]
    cited = {place for claim in holding for place in claim.sources}
    return settled if len(holding) >= MUST_HOLD * len(written) and len(cited) >= min(2, len(notes)) else []


async def _text(desk: Desk, request: Request, needs_markers: bool) -> str:
    reply = Reply()
    async with aclosing(desk.run.engine.stream(request)) as deltas:
        async for delta in deltas:
            reply.add(delta)
            if needs_markers and reply.tokens > PATIENCE and not _CITES.search(reply.text):
                return ""
    text = without_headings(reply.text)
    if reply.finish_reason == "length" and (spans := split_sentences(text)):
        return text[: spans[-1].start]
    return text
