"""Questions and standing conditions, answered from the memory. Every time comes from an entry, none from a model."""

import asyncio
import re
from collections.abc import Sequence

from ..engine import Message, Request, Sampling
from ..evidence import keywords
from ..evidence.prose import write
from ..runs import Run
from . import prompts
from .models import Alert, Answer, Entry, Memory, clock
from .sight import ask_frame
from .tiers import fit

MOMENTS = 3
ANSWER = Sampling(max_tokens=96)


async def answer(run: Run, memory: Memory, reply: Answer) -> Answer:
    moments = await asyncio.to_thread(_moments, reply.question, [*memory.timeline, *memory.transcript])
    reply.times = [entry.start for entry in moments]
    if moments and re.match(r"(?:when|at what time)\b", reply.question, re.IGNORECASE):
        reply.answer = f"At {clock(moments[0].start)}: {moments[0].text}"
        return reply
    # A one-sentence description leaves out most of a frame, so the likeliest one is looked at again.
    if frame := next((entry for entry in moments if entry in memory.timeline), None):
        moments.append(frame.model_copy(update={"text": await ask_frame(run, frame.start, reply.question)}))
    prompt = prompts.QUESTION.format(
        memory="\n".join(entry.line for entry in await fit(run, memory.long_term, share=0.5)),
        moments="\n".join(entry.line for entry in await fit(run, moments, share=0.3)) or "(none found)",
        question=reply.question,
    )
    request = Request([Message("user", prompt)], ANSWER)
    reply.answer = await write(run.engine, request, lambda text: setattr(reply, "answer", text), sentences=2)
    return reply


def note_episodes(alerts: list[Alert], entry: Entry, holding: Sequence[str]) -> None:
    """One alert for each unbroken stretch of frames in which a condition holds. Entries come in order."""
    for condition in holding:
        last = next((alert for alert in reversed(alerts) if alert.condition == condition), None)
        if last and last.end >= entry.start:
            last.end = entry.end
        else:
            alerts.append(Alert(condition=condition, start=entry.start, end=entry.end))


def _moments(question: str, entries: Sequence[Entry]) -> list[Entry]:
    """The entries that share the most words with the question, in their order."""
    words = set(keywords.terms(question))
    ranked = [entries[index] for index in keywords.rank(question, [entry.text for entry in entries])[:MOMENTS]]
    shared = [len(words & set(keywords.terms(entry.text))) for entry in ranked]
    return sorted((e for e, count in zip(ranked, shared, strict=True) if count >= shared[0]), key=lambda e: e.start)
