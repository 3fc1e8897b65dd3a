"""A question's prompt: the memory prefix, earlier summaries that matter, the conversation and the moments found."""

from collections.abc import Sequence

from ..engine import Message, ModelInfo, Request, Sampling
from ..engine.catalog import is_small
from . import prompts
from .archive import Archive
from .budget import fit, room
from .models import Answer, Note
from .tiers import BLOCK_SIZE

ANSWER_TOKENS = 160
# Tokens of notes. A small model answers from whatever else it is shown, and a CPU reads about 150 a second.
SMALL_READS, READS = 448, 12_000
SHARES = {"memory": 0.35, "summaries": 0.15, "history": 0.15, "moments": 0.35}
EARLIER_SUMMARIES, WORKING_NOTES, TURNS = 3, 8, 6


async def question_request(
    model: ModelInfo,
    archive: Archive,
    question: str,
    words: Sequence[str],
    moments: Sequence[Note],
    history: Sequence[Answer],
) -> Request:
    """It fits the context. The prefix comes first and is the same for every question, so the engine's cache has it."""
    prefix = await memory_prefix(archive)
    summaries = [note for note in await archive.search("summary", words, EARLIER_SUMMARIES) if note not in prefix]
    parts = {
        "memory": [note.line for note in prefix],
        "summaries": [note.line for note in sorted(summaries, key=lambda note: note.start)],
        "history": [f"Q: {turn.question} A: {turn.answer}" for turn in history[-TURNS:]],
        "moments": [note.line for note in moments],
    }
    reply_tokens = min(ANSWER_TOKENS, model.context // 8)
    question = model.clip(question, model.context // 4)
    shares = _shares(model, question, reply_tokens)
    text = {name: "\n".join(fit(model, lines, shares[name])) for name, lines in parts.items()}
    for name, template in (("summaries", prompts.SUMMARIES), ("history", prompts.HISTORY)):
        text[name] = text[name] and template.format(lines=text[name])
    return Request([Message("user", prompts.QUESTION.format(question=question, **text))], Sampling(reply_tokens))


def _shares(model: ModelInfo, question: str, reply_tokens: int) -> dict[str, int]:
    """Tokens for each part. The question takes none from the memory, which would then be cut anew for each."""
    most = SMALL_READS if is_small(model.name) else READS
    left = room(model, prompts.QUESTION + prompts.SUMMARIES + prompts.HISTORY, reply_tokens)
    beside_question = left - model.count_tokens(question) / (1 - SHARES["memory"])
    return {
        name: int(share * min(most, left if name == "memory" else beside_question)) for name, share in SHARES.items()
    }


async def memory_prefix(archive: Archive) -> list[Note]:
    """The blocks, then the summaries that are in no block yet, then the newest notes that are in no summary."""
    prefix = await archive.notes("block")
    prefix += await archive.notes("summary", prefix[-1].end if prefix else 0, limit=2 * BLOCK_SIZE)
    working = [*await archive.latest("frame", WORKING_NOTES), *await archive.latest("speech", WORKING_NOTES)]
    since = prefix[-1].end if prefix else 0
    prefix += sorted((note for note in working if note.start >= since), key=lambda note: note.start)
    return [note for note in prefix if note.content]
