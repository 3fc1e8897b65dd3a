"""Titled chapters and their key points, from the mid-term summaries. Their times come from those."""

import asyncio
import math
import re
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from itertools import pairwise

from ..engine import Message, Priority, Request, Sampling
from ..engine.catalog import is_small
from ..errors import ModelError
from ..evidence import keywords
from ..runs import Run, gather
from . import prompts
from .archive import Archive
from .budget import room, spread
from .extract import extract
from .models import Entry, Kind, Memory, Note
from .recall import in_full
from .tiers import step_key

MAX_CHAPTERS = 20
TITLE = Sampling(max_tokens=20)
TITLE_WORDS, HEADINGS = 7, 5
SMALL_READS, READS = 100, 2000  # Tokens of a chapter that its title is written from.


async def outline(run: Run, archive: Archive, memory: Memory) -> None:
    summaries = [summary for summary in await archive.notes("summary") if summary.content]
    if not summaries:
        return
    groups = divide(summaries)
    bounds = pairwise([0.0, *(group[0].start for group in groups[1:]), memory.duration])
    chapters = [Entry(start=start, end=end, text="") for start, end in bounds]
    points = [await _key_point(archive, chapter, group) for chapter, group in zip(chapters, groups, strict=True)]
    await gather(map(partial(_name, run, archive), chapters, groups, points))
    memory.chapters, memory.key_points = chapters, points


def divide(summaries: Sequence[Note]) -> list[Sequence[Note]]:
    """Into runs of about equal length, more of them for a longer video, cut where neighbours share fewest words."""
    count = min(round(1.5 * math.sqrt(len(summaries))), len(summaries), MAX_CHAPTERS)
    size = len(summaries) / count

    def likeness(cut: int) -> float:
        before, after = (set(keywords.terms(summary.content)) for summary in summaries[cut - 1 : cut + 1])
        return len(before & after) / max(len(before | after), 1)

    cuts = [0]
    for place in range(1, count):
        near = range(max(cuts[-1] + 1, round((place - 0.3) * size)), round((place + 0.3) * size) + 1)
        cuts += sorted((cut for cut in near if cut < len(summaries)), key=likeness)[:1]
    return [summaries[first:last] for first, last in pairwise([*cuts, len(summaries)])]


async def _begun_in(archive: Archive, kind: Kind, chapter: Entry) -> list[Note]:
    notes = await archive.notes(kind, chapter.start, chapter.end)
    return [note for note in notes if note.content and note.start >= chapter.start]


async def _key_point(archive: Archive, chapter: Entry, summaries: Sequence[Note]) -> Entry:
    """The sentence said in the chapter, or else the frame, that has most in common with its summaries."""
    weights = Counter(word for summary in summaries for word in keywords.terms(summary.content))
    for kind in ("speech", "frame"):
        if notes := await _begun_in(archive, kind, chapter):
            shared = Counter(word for note in notes for word in keywords.terms(note.text))
            # What is in every note, such as the room, is no news.
            best = max(notes, key=lambda note: sum(weights[word] / shared[word] for word in keywords.terms(note.text)))
            return await in_full(archive, best)
    return summaries[0]


async def _name(run: Run, archive: Archive, chapter: Entry, summaries: Sequence[Note], point: Entry) -> None:
    model = await run.engine.describe("chat")
    small = is_small(model.name)
    if small and (headings := _headings(await _begun_in(archive, "frame", chapter))):
        chapter.text = ", ".join(spread(headings, HEADINGS))
        return
    messages = [
        message
        for notes, title in prompts.TITLE_EXAMPLES
        for message in (Message("user", prompts.TITLE.format(notes=notes)), Message("assistant", title))
    ]
    tokens = min(SMALL_READS if small else READS, room(model, repr(messages), TITLE.max_tokens))
    text = " ".join(await asyncio.to_thread(extract, model, [summary.content for summary in summaries], tokens))
    prompt = [*messages, Message("user", prompts.TITLE.format(notes=text))]
    request, title = Request(prompt, TITLE, regex=prompts.TITLE_PATTERN, priority=Priority.BULK), ""
    with suppress(ModelError):
        title = await run.step(step_key(request), str, partial(_complete, run, request))
    # A title that shares no word with the chapter is a copied example, and a small model's own words are invented.
    words = keywords.terms(_shortened(title))
    (held,) = keywords.held(words, [text])
    chapter.text = _shortened(title if held and (len(held) == len(words) or not small) else point.content)


def _headings(frames: Sequence[Note]) -> list[str]:
    """What the descriptions quote, if most of them do: then these are slides, and those are their titles."""
    quotes = [quote[1].rstrip(".,") for frame in frames if (quote := re.search(r'"([^"]{2,40})"', frame.text))]
    return list(dict.fromkeys(quotes)) if len(quotes) > len(frames) / 2 else []


def _shortened(text: str) -> str:
    """Cut before a small word, where a phrase ends."""
    words = text.split()
    if len(words) > TITLE_WORDS + 1:
        ends = [
            at for at in range(2, TITLE_WORDS + 1) if keywords.terms(words[at - 1]) and not keywords.terms(words[at])
        ]
        words = words[: max(ends, default=TITLE_WORDS)]
    return " ".join(words).rstrip(".,;")


async def _complete(run: Run, request: Request) -> str:
    return (await run.engine.complete(request)).text.strip().partition("\n")[0].strip('"*#. ')
