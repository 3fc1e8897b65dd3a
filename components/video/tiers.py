"""Compressing notes into fewer: a chunk into a mid-term summary, those into long-term blocks, all into one."""

import hashlib
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import groupby

from ..engine import Message, ModelInfo, Priority, Request, Sampling
from ..engine.catalog import is_small
from ..errors import ModelError
from ..evidence.prose import write
from ..runs import Run
from . import prompts
from .attempts import persist
from .budget import fit, room, spread
from .extract import extract
from .models import GAP, STILL, Entry, Note

# JoyVL's sizes and sampling.
BLOCK_SIZE = 5  # Summaries in a long-term block.
MAX_BLOCKS = 15
TIER_TOKENS = 4000
MID_TERM = Sampling(temperature=0.8, top_p=0.9, top_k=40, repetition_penalty=1.1, presence_penalty=1.0)
LONG_TERM = Sampling(temperature=0.3, top_p=0.7, top_k=30, repetition_penalty=1.1, presence_penalty=0.5)

MERGED = 3  # Blocks that are compressed into one when there are too many.
SMALL_TIER_TOKENS = 160  # Beyond this a small model loses the thread.
CONNECTIVES = 24  # Tokens.
GAP_NOTES, GAP_NOTE_LENGTH = 6, 160  # What a gap keeps of its notes, so that the tiers above still have something.

Show = Callable[[str], None]


def reply_tokens(model: ModelInfo) -> int:
    return min(SMALL_TIER_TOKENS if is_small(model.name) else TIER_TOKENS, model.context // 4)


async def summarize_chunk(run: Run, notes: Sequence[Note], show: Show) -> str:
    if len(_texts(notes)) < 2:
        return _as_it_is(notes)
    model = await run.engine.describe("chat")
    if is_small(model.name):
        return await _join(run, model, notes, show)
    quoted = [Entry(start=n.start, end=n.end, text=f'Said: "{n.text}"') if n.kind == "speech" else n for n in notes]
    return await _write(run, _request(model, prompts.MID_TERM, MID_TERM, _texts(quoted)), show) or gap(notes)


async def compress(run: Run, template: str, parts: Sequence[Entry], show: Show) -> str:
    """Summaries into a block, or blocks into one."""
    if len(texts := _texts(parts)) < 2:
        return _as_it_is(parts)
    model = await run.engine.describe("chat")
    if is_small(model.name):
        return " ".join(extract(model, texts, reply_tokens(model)))
    return await _write(run, _request(model, template, LONG_TERM, texts), show) or gap(parts)


def next_to_merge(blocks: Sequence[Entry]) -> slice:
    """The neighbours that span least for their age, so that detail fades with time and none is compressed often."""
    now = blocks[-1].end
    first = min(
        range(max(1, len(blocks) - MERGED + 1)),
        key=lambda at: (blocks[at : at + MERGED][-1].end - blocks[at].start) / (now - blocks[at].start),
    )
    return slice(first, first + MERGED)


def gap(notes: Sequence[Entry]) -> str:
    kept = spread([note.content[:GAP_NOTE_LENGTH] for note in notes if note.content], GAP_NOTES)
    return " ".join([GAP, *kept])


def step_key(request: Request) -> str:
    """By the prompt, so that a resumed run writes again whatever rests on a gap that it has filled."""
    return hashlib.sha256(repr(request.prompt).encode()).hexdigest()


def _texts(notes: Sequence[Entry]) -> list[str]:
    """Without placeholders, and without a text that repeats the one before."""
    return [text for text, _ in groupby(note.content for note in notes if note.content)]


def _as_it_is(notes: Sequence[Entry]) -> str:
    return "".join(_texts(notes)) or (GAP if any(note.text == GAP for note in notes) else STILL)


async def _write(run: Run, request: Request, show: Show) -> str:
    """Nothing, if every attempt fails. A failure is no saved step, so a resumed run tries again."""
    with suppress(ModelError):
        return await run.step(step_key(request), str, partial(persist, partial(write, run.engine, request, show)))
    return ""


def _request(model: ModelInfo, template: str, sampling: Sampling, texts: list[str]) -> Request:
    """The notes carry no times: shown them, a model copies them wrongly or invents its own."""
    lines = fit(model, [f"- {text}" for text in texts], room(model, template, reply_tokens(model)))
    prompt = [Message("user", template.format(notes="\n".join(lines)))]
    return Request(prompt, replace(sampling, max_tokens=reply_tokens(model)), priority=Priority.BULK)


async def _join(run: Run, model: ModelInfo, notes: Sequence[Note], show: Show) -> str:
    """A small model joins the descriptions. Speech is kept in its own words, as the model would mix the two up."""
    seen, said = (_texts([note for note in notes if note.kind == kind]) for kind in ("frame", "speech"))
    tokens = reply_tokens(model) // (bool(seen) + bool(said))
    seen = extract(model, seen, tokens - CONNECTIVES)
    if len(seen) > 1:
        prompt = [Message("user", prompts.RETELL.format(notes="First: " + " Then: ".join(seen)))]
        # Greedy and without penalties: otherwise it swaps the colours and objects that it must repeat. And no longer
        # than the notes, or it has made something up.
        sampling = Sampling(max_tokens=model.count_tokens(" ".join(seen)) + CONNECTIVES)
        seen = [await _write(run, Request(prompt, sampling, opening=prompts.OPENING, priority=Priority.BULK), show)]
    return " ".join([*seen, *extract(model, [" ".join(said)], tokens)]) if all(seen) else gap(notes)
