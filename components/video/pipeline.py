"""Watch, remember, sum up, answer. Later questions are runs of their own, on the saved memory."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import closing

from ..errors import InputError
from ..runs import Job, Run, gather
from . import tiers
from .archive import Archive
from .chunks import Chunk, Limits, chunks
from .keeper import Keeper
from .live import Camera
from .models import GAP, Memory, Recall, RecallParams, VideoParams, clock, frame_file
from .outline import outline
from .questions import Questioner
from .recording import Recording
from .sight import SENTENCE, sequence_model

IMAGE_TOKENS = 400  # A frame at the pixel cap, in patches of 28 by 28, with its time and its description.
NOTE_TOKENS = 1024  # Of a chunk that is read as text: 16 descriptions, or three minutes of speech.
CONCLUDING = "Writing the summary and the chapters"


async def remember(run: Run, params: VideoParams, memory: Memory) -> None:
    memory.run, archive = run.id, Archive(run.folder)
    keeper = await (_watch_file if params.file else _watch_camera)(run, params, memory, archive)
    if keeper.sight.error and all(frame.text == GAP for frame in memory.timeline):
        raise keeper.sight.error

    async def answer() -> None:
        await Questioner(run, archive, params.history, complete=True).answer_all(params.ask, memory.answers)
        run.report(CONCLUDING)

    async def sum_up_and_answer() -> None:
        await keeper.compress_rest()  # Questions read the blocks, but neither the summary nor the chapters.
        await gather([keeper.sum_up(), answer()])

    run.report(CONCLUDING)
    await gather([sum_up_and_answer(), outline(run, archive, memory)])
    await archive.fill(memory)


async def recall(run: Run, params: RecallParams, result: Recall) -> None:
    video, *_ = await run.thread(params.after)
    if video.kind != VIDEO.kind:
        raise InputError(f"Run {params.after} holds no video's memory; `studiolo runs` lists those that do.")
    if video.state != "done" and not video.params.get("live"):
        run.notify("The video has not been watched to its end; this covers what has been seen so far.")
    result.run = video.id
    questioner = Questioner(run, Archive(run.folder.with_name(video.id)), params.history, video.state == "done")
    for condition in params.watch:
        alerts = await questioner.episodes(condition)
        result.alerts += [alert.model_copy(update={"condition": condition}) for alert in alerts]
        result.episodes[condition] = len(alerts)
    await questioner.answer_all(params.ask, result.answers)


async def _watch_file(run: Run, params: VideoParams, memory: Memory, archive: Archive) -> Keeper:
    assert params.file
    recording = await asyncio.to_thread(Recording, run, memory, params.file, params.subtitles)
    keeper, limits = await _prepare(run, params, memory, archive, recording.has_pictures)

    async def seen() -> AsyncIterator[Chunk]:
        async for chunk in chunks(recording.events(), limits):
            length = f" of {clock(memory.duration)}" * bool(memory.duration)
            run.report(f"Watching {clock(chunk.start)} to {clock(chunk.end)}{length}")
            for frame in chunk.thinned:
                await asyncio.to_thread(frame_file(run.folder, frame.start).unlink)
            await keeper.see(chunk.notes, chunk.end)
            yield chunk
        run.report("Summing up the last chunks")

    # A block's worth at a time: batched, they cost little more than one, and models that share memory swap seldom.
    await _digest(keeper, seen(), tiers.BLOCK_SIZE)
    return keeper


async def _watch_camera(run: Run, params: VideoParams, memory: Memory, archive: Archive) -> Keeper:
    with closing(Camera(run, memory, params.watch)) as camera:
        earlier = Memory(**(await run.thread(run.id))[-1].result)
        keeper, limits = await _prepare(run, params, memory, archive, has_pictures=True)
        await _digest(keeper, chunks(camera.events(keeper, archive, earlier), limits), 1)
    return keeper


async def _prepare(
    run: Run, params: VideoParams, memory: Memory, archive: Archive, has_pictures: bool
) -> tuple[Keeper, Limits]:
    await run.require("vision" if has_pictures else "chat", "chat")
    await archive.create()
    model = await sequence_model(run) if has_pictures else None
    keeper = Keeper(run, memory, archive, has_pictures, together=model is not None)
    await keeper.watch_for(params.watch)
    seconds, key_frames = run.profile.chunk_seconds, 0 if params.live else params.key_frames
    if model:
        return keeper, Limits(seconds, model.context // 2, IMAGE_TOKENS, model.max_images, key_frames)
    return keeper, Limits(seconds, NOTE_TOKENS, SENTENCE.max_tokens, 0, key_frames)


async def _digest(keeper: Keeper, seen: AsyncIterator[Chunk], at_a_time: int) -> None:
    """Sum chunks up while the next ones are seen. Seeing waits once it is two batches ahead."""
    batches = asyncio.Queue[list[Chunk] | None](maxsize=1)

    async def collect() -> None:
        batch = []
        async for chunk in seen:
            batch.append(chunk)
            if len(batch) == at_a_time:
                await batches.put(batch)
                batch = []
        await batches.put(batch)
        await batches.put(None)

    async def digest() -> None:
        while (batch := await batches.get()) is not None:
            await keeper.digest(batch)

    await gather([collect(), digest()])


VIDEO = Job("video", VideoParams, Memory, remember)
RECALL = Job("video-ask", RecallParams, Recall, recall)
