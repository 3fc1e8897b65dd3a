"""Watch, remember, sum up, answer."""

import asyncio
import bisect
from functools import partial
from itertools import pairwise

from ..runs import Job, Run, gather
from . import questions, tiers
from .chunks import Chunk, read_chunks
from .frames import Video
from .models import Answer, Entry, Memory, VideoParams, clock
from .sight import Sight, look
from .subtitles import read_subtitles


async def remember(run: Run, params: VideoParams, memory: Memory) -> None:
    video = await asyncio.to_thread(Video, params.file)
    if params.subtitles:
        memory.transcript = await asyncio.to_thread(read_subtitles, params.subtitles)
    await run.require("vision", "chat")
    # All the looking comes before all the writing, so that two models that do not fit together swap only once.
    chunks = await _watch(run, video, params, memory)

    run.progress = "Writing mid-term summaries"
    await gather(_summarize(run, chunk, memory) for chunk in chunks)
    run.progress = "Compressing into long-term blocks"
    memory.long_term = await tiers.long_term(run, memory.mid_term)
    run.progress = "Writing the summary"
    memory.summary = await tiers.summarize(run, memory.long_term, partial(setattr, memory, "summary"))

    run.progress = "Answering"
    memory.answers = [Answer(question=question) for question in params.ask]
    memory.answers = await gather(
        run.step(f"answer {index}", Answer, partial(questions.answer, run, memory, reply))
        for index, reply in enumerate(memory.answers)
    )


async def _watch(run: Run, video: Video, params: VideoParams, memory: Memory) -> list[Chunk]:
    """Fill in the timeline and the alerts."""
    memory.duration = video.duration or 0.0
    reader = read_chunks(video, run.profile.chunk_seconds, run.folder)
    chunks, holds = list[Chunk](), dict[float, list[str]]()

    async def describe(entry: Entry) -> None:
        work = partial(look, run, entry.start, params.watch, partial(setattr, entry, "text"))
        sight = await run.step(f"frame {entry.start}", Sight, work)
        entry.text, holds[entry.start] = sight.text, sight.holds
        memory.frames_seen += 1

    while chunk := await asyncio.to_thread(next, reader, None):
        chunks.append(chunk)
        memory.frames_sampled += chunk.sampled
        run.progress = f"Watching {clock(chunk.start)} to {clock(chunk.end)}"
        await gather(map(describe, _extend(memory.timeline, chunk)))
        for entry in memory.timeline[-len(chunk.key_times) - 1 :]:  # The one before them has grown too.
            questions.note_episodes(memory.alerts, entry, holds[entry.start])
    memory.duration = video.end
    if video.cut_off:
        run.notify(f"{params.file.name} is cut off: it could be read up to {clock(video.end)}.")
    return chunks


def _extend(timeline: list[Entry], chunk: Chunk) -> list[Entry]:
    """Add an entry for each key frame, which stands for the time until the next one. Returns the new entries."""
    times = [*chunk.key_times, chunk.end]
    if timeline:
        timeline[-1].end = times[0]
    entries = [Entry(start=start, end=end, text="") for start, end in pairwise(times)]
    timeline += entries
    return entries


async def _summarize(run: Run, chunk: Chunk, memory: Memory) -> None:
    seen = [entry for entry in _during(memory.timeline, chunk, earlier=1) if entry.end > chunk.start]
    said = [
        entry.model_copy(update={"text": f'Someone says: "{entry.text}"'})
        for entry in _during(memory.transcript, chunk)
    ]
    summary = await tiers.summarize_chunk(run, chunk.start, chunk.end, sorted(seen + said, key=lambda e: e.start))
    bisect.insort(memory.mid_term, summary, key=lambda entry: entry.start)


def _during(entries: list[Entry], chunk: Chunk, earlier: int = 0) -> list[Entry]:
    """Those that start in the chunk, and that many before them."""
    first, last = (
        bisect.bisect_left(entries, time, key=lambda entry: entry.start) for time in (chunk.start, chunk.end)
    )
    return entries[max(first - earlier, 0) : last]


VIDEO = Job("video", VideoParams, Memory, remember)
