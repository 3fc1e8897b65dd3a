"""Compressing notes into fewer: a chunk into a mid-term summary, those into long-term blocks, all into one."""

import hashlib
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

from ..engine import Message, ModelInfo, Priority, Request, Sampling
from ..engine.catalog import is_small
from ..errors import ModelError
from ..evidence.prose import write
from ..runs import Run
from . import prompts
from .attempts import persist
from .budget import fit, room, spread
from .models import GAP, STILL, Entry

# JoyVL's sizes and sampling.
BLOCK_SIZE = 5  # Summaries in a long-term block.
MAX_BLOCKS = 15
TIER_TOKENS = 4000
MID_TERM = Sampling(temperature=0.8, top_p=0.9, top_k=40, repetition_penalty=1.1, presence_penalty=1.0)
LONG_TERM = Sampling(temperature=0.3, top_p=0.7, top_k=30, repetition_penalty=1.1, presence_penalty=0.5)

MERGED = 3  # Blocks that are compressed into one when there are too many.
SMALL_READS, SMALL_WRITES = 1024, 128  # Tokens. Beyond these a small model loses the thread.
CONNECTIVES = 32  # Tokens.
GAP_NOTES, GAP_NOTE_LENGTH = 6, 160  # What a gap keeps of its notes, so that the tiers above still have something.

Show = Callable[[str], None]


def reply_tokens(model: ModelInfo) -> int:
    return min(SMALL_WRITES if is_small(model.name) else TIER_TOKENS, model.context // 4)


async def summarize_chunk(run: Run, notes: Sequence[Entry], show: Show) -> str:
    return await _compress(run, prompts.MID_TERM, MID_TERM, notes, show)


async def summarize_block(run: Run, summaries: Sequence[Entry], show: Show) -> str:
    return await _compress(run, prompts.LONG_TERM, LONG_TERM, summaries, show)


async def summarize_all(run: Run, blocks: Sequence[Entry], show: Show) -> str:
    return await _compress(run, prompts.SUMMARY, LONG_TERM, blocks, show)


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


async def _compress(run: Run, template: str, sampling: Sampling, notes: Sequence[Entry], show: Show) -> str:
    contents = [note.content for note in notes if note.content]
    texts = [text for text, before in zip(contents, ["", *contents], strict=False) if text != before]
    if len(texts) < 2:
        return texts[0] if texts else GAP if any(note.text == GAP for note in notes) else STILL
    model = await run.engine.describe("chat")
    request = _retelling(model, texts) if is_small(model.name) else _request(model, template, sampling, texts)
    try:
        return await run.step(step_key(request), str, partial(persist, partial(write, run.engine, request, show)))
    except ModelError:
        return gap(notes)


def _request(model: ModelInfo, template: str, sampling: Sampling, texts: list[str]) -> Request:
    """The notes carry no times: shown them, a model copies them wrongly or invents its own."""
    lines = fit(model, [f"- {text}" for text in texts], room(model, template, reply_tokens(model)))
    prompt = [Message("user", template.format(notes="\n".join(lines)))]
    return Request(prompt, replace(sampling, max_tokens=reply_tokens(model)), priority=Priority.BULK)


def _retelling(model: ModelInfo, texts: list[str]) -> Request:
    """Greedy and without penalties: otherwise a small model swaps the colours and objects that it must repeat."""
    tokens = min(SMALL_READS, room(model, prompts.RETELL, reply_tokens(model)))
    texts = fit(model, [text.removeprefix(prompts.OPENING).strip() for text in texts], tokens)
    prompt = [Message("user", prompts.RETELL.format(notes="First: " + " Then: ".join(texts)))]
    # A summary that is longer than its notes has made something up.
    sampling = Sampling(max_tokens=min(reply_tokens(model), model.count_tokens(" ".join(texts)) + CONNECTIVES))
    return Request(prompt, sampling, opening=prompts.OPENING, priority=Priority.BULK)
