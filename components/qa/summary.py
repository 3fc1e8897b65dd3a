"""Shrinking any amount of text to what one prompt holds: sum up each part, then the summaries, until they fit."""

import asyncio
from collections.abc import Sequence
from functools import partial
from hashlib import sha256

from ..engine import Message, ModelInfo, Priority, Request, Sampling
from ..evidence.prose import write
from ..runs import Run, gather
from . import prompts

PART_SHARE = 4  # A part is a quarter of the context: summing up much more at once, a model keeps only the beginning.
MAX_PART_TOKENS = 8000
SHRINK = 8  # A part's summary is at most an eighth of a part, so each round leaves far less.


async def condense(run: Run, texts: Sequence[str]) -> str:
    model = await run.engine.describe("chat")
    size = min(model.context // PART_SHARE, MAX_PART_TOKENS)
    while len(parts := await asyncio.to_thread(_parts, model, texts, size)) > 1:
        texts = await _summarize_all(
            run, parts, Sampling(max_tokens=min(size // SHRINK, run.profile.answer_tokens // 2))
        )
    return parts[0]


async def _summarize_all(run: Run, parts: list[str], sampling: Sampling) -> list[str]:
    done = 0

    async def summarize(part: str) -> str:
        nonlocal done
        prompt = [
            Message("system", prompts.SYSTEM),
            Message("user", prompts.SUMMARIZE_PART.format(text=prompts.quote(part))),
        ]
        work = partial(write, run.engine, Request(prompt, sampling, priority=Priority.BULK))
        summary = await run.step(f"part {sha256(part.encode()).hexdigest()}", str, work)
        done += 1
        run.progress = f"Summarizing: {done} of {len(parts)} parts"
        return summary

    run.progress = f"Summarizing {len(parts)} parts"
    return await gather(map(summarize, parts))


def _parts(model: ModelInfo, texts: Sequence[str], size: int) -> list[str]:
    parts, used = [list[str]()], 0
    for text in texts:
        tokens = model.count_tokens(text)
        if used and used + tokens > size:
            parts.append([])
            used = 0
        parts[-1].append(text)
        used += tokens
    return ["\n\n".join(part) for part in parts]
