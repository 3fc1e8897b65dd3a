"""Compressing entries into fewer: a chunk into a mid-term summary, those into long-term blocks, all into one."""

from collections.abc import Callable, Sequence

from ..engine import Message, Priority, Request, Sampling
from ..evidence.prose import write
from ..runs import Run, gather
from . import prompts
from .models import Entry

BLOCK_SIZE = 5  # Summaries in a long-term block.
MAX_BLOCKS = 15  # Beyond this the blocks are compressed again, so that they always fit one prompt.
CONNECTIVES = 32  # Tokens.
PROMPT_TOKENS = 512  # The instruction and the chat template.


async def summarize_chunk(run: Run, start: float, end: float, notes: Sequence[Entry]) -> Entry:
    return await _compress(run, f"chunk {start}", prompts.MID_TERM, start, end, notes)


async def long_term(run: Run, summaries: Sequence[Entry], level: int = 0) -> list[Entry]:
    """Blocks that together span the whole video. Nothing is dropped."""
    groups = [summaries[index : index + BLOCK_SIZE] for index in range(0, len(summaries), BLOCK_SIZE)]
    blocks = await gather(
        _compress(run, f"block {level} {group[0].start}", prompts.LONG_TERM, group[0].start, group[-1].end, group)
        for group in groups
    )
    return blocks if len(blocks) <= MAX_BLOCKS else await long_term(run, blocks, level + 1)


async def summarize(run: Run, blocks: Sequence[Entry], show: Callable[[str], None]) -> str:
    return (await _compress(run, "summary", prompts.SUMMARY, 0, blocks[-1].end, blocks, show)).text


async def fit(run: Run, notes: Sequence[Entry], share: float = 1.0) -> list[Entry]:
    """Shorten the notes equally, if need be, to fit that share of a prompt."""
    model = await run.engine.describe("chat")
    room = int((model.context - run.profile.answer_tokens - PROMPT_TOKENS) * share)
    if sum(model.count_tokens(note.line) for note in notes) <= room:
        return list(notes)
    each = room // len(notes) - model.count_tokens(Entry(start=notes[-1].start, end=notes[-1].end, text="\n").line)
    return [note.model_copy(update={"text": model.clip(note.text, each)}) for note in notes]


async def _compress(
    run: Run,
    key: str,
    template: str,
    start: float,
    end: float,
    notes: Sequence[Entry],
    show: Callable[[str], None] | None = None,
) -> Entry:
    async def work() -> str:
        # Times come from code. Shown them, a model copies them wrongly or invents its own.
        texts = [note.text.removeprefix(prompts.OPENING).strip() for note in await fit(run, notes)]
        prompt = template.format(notes="First: " + " Then: ".join(texts))
        # A summary that is longer than its notes has made something up.
        length = (await run.engine.describe("chat")).count_tokens(" ".join(texts))
        # Greedy and without penalties: sampled, a small model swaps the colours and objects that it must repeat.
        limited = Sampling(max_tokens=min(run.profile.answer_tokens, length + CONNECTIVES))
        request = Request([Message("user", prompt)], limited, opening=prompts.OPENING, priority=Priority.BULK)
        return await write(run.engine, request, show) or " ".join(texts)

    distinct = {note.text for note in notes}
    return Entry(start=start, end=end, text=notes[0].text if len(distinct) == 1 else await run.step(key, str, work))
