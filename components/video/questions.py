"""Questions and standing conditions, answered from the memory. Every time comes from an entry, none from a model."""

import asyncio
from collections.abc import Sequence
from itertools import groupby

from ..engine import Message, Request, Sampling
from ..evidence import keywords
from ..evidence.prose import write
from ..runs import Run
from . import prompts
from .models import Alert, Answer, Entry, Memory
from .sight import Sight
from .tiers import fit

MOMENTS = 3
ANSWER = Sampling(max_tokens=96, stop=("\n",))


async def answer(run: Run, memory: Memory, reply: Answer) -> Answer:
    entries = [*memory.timeline, *memory.transcript]
    best = await asyncio.to_thread(keywords.rank, reply.question, [entry.text for entry in entries])
    moments = [entries[index] for index in best[:MOMENTS]]
    prompt = prompts.QUESTION.format(
        memory="\n".join(entry.line for entry in await fit(run, memory.long_term, share=0.5)),
        moments="\n".join(entry.line for entry in await fit(run, moments, share=0.3)) or "(none found)",
        question=reply.question,
    )
    reply.times = [entry.start for entry in moments]
    request = Request([Message("user", prompt)], ANSWER)
    reply.answer = await write(run.engine, request, lambda text: setattr(reply, "answer", text), sentences=2)
    return reply


def episodes(sights: Sequence[Sight], timeline: Sequence[Entry], conditions: Sequence[str]) -> list[Alert]:
    """One alert for each unbroken stretch of frames in which a condition holds."""
    alerts = []
    for condition in conditions:
        for holds, stretch in groupby(zip(sights, timeline, strict=True), key=lambda pair: condition in pair[0].holds):
            entries = [entry for _, entry in stretch]
            if holds:
                alerts.append(Alert(condition=condition, start=entries[0].start, end=entries[-1].end))
    return sorted(alerts, key=lambda alert: alert.start)
