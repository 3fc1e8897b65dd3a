"""The survey and the video memory, against the same work done plainly."""

from collections.abc import Callable
from dataclasses import replace
from itertools import groupby
from pathlib import Path

import examples
from components.engine import Engine, Message, Request, Sampling
from components.engine.gate import Gate
from components.evidence.prose import write
from components.qa.library_jobs import SEARCH
from components.survey.pipeline import SURVEY
from components.video import prompts, tiers
from components.video.frames import Video
from components.video.pipeline import VIDEO
from components.video.sight import SENTENCE

from ..running import perform
from ..video import RED_CAR, TOLERANCE, VISITS
from .bench import Bench
from .pairs import Pair, alternate, not_run, seconds, speedup

CLIPS = {"car-detection.mp4": ("a red car", [RED_CAR]), "one-by-one-person-detection.mp4": ("a person", VISITS)}


def survey(bench: Bench) -> None:
    """The other side is the same pipeline, let into the model one request at a time."""
    perform(bench.runtime, SEARCH, queries=["index"], papers=[examples.PAPERS])
    bench.runtime.wait(bench.engine.entail([("It is loaded.", "It is loaded.")]))

    def written(slots: int) -> float:
        bench.reset()
        bench.slot.gate = Gate(slots)
        return seconds(lambda: perform(bench.runtime, SURVEY, topic=examples.TOPICS[0], papers=[examples.PAPERS]))

    rounds = alternate(lambda: written(bench.slot.plan.slots), lambda: written(1), bench.long_rounds)
    bench.slot.gate = Gate(bench.slot.plan.slots)
    speedup("Survey, against the same requests one at a time", Pair.of(rounds), 2)


def video(bench: Bench) -> None:
    work, lost = "Video, two clips, against every frame, chunk after chunk", list[tuple[int, int]]()
    if not bench.data:
        return not_run(work, "--data")
    clips = {bench.data / "videos" / name: watched for name, watched in CLIPS.items()}

    def from_cold(work: Callable[[], None]) -> float:
        """A vision model that is loaded anew has seen no frame."""
        bench.reset()
        bench.runtime.wait(bench.runtime.manager.unload("vision"))
        bench.runtime.wait(bench.engine.load("vision"))
        return seconds(work)

    def ours() -> None:
        for file, (condition, events) in clips.items():
            alerts = perform(bench.runtime, VIDEO, file=file, watch=[condition]).alerts
            lost.extend(
                (start, end)
                for start, end in events
                if not any(start - TOLERANCE <= alert.start <= end for alert in alerts)
            )

    def theirs() -> None:
        for file, (condition, _) in clips.items():
            bench.runtime.wait(_every_frame(bench.engine, file, condition, bench.runtime.profile.chunk_seconds))

    rounds = alternate(lambda: from_cold(ours), lambda: from_cold(theirs), bench.long_rounds)
    return speedup(f"{work} ({len(lost)} lost)", Pair.of(rounds), 2.5, also=not lost)


async def _every_frame(engine: Engine, file: Path, condition: str, chunk_seconds: int) -> None:
    """JoyVL's loop for a model that takes one picture: see and judge each frame, sum up each chunk, compress five."""
    reply_tokens = tiers.reply_tokens(await engine.describe("chat"))

    async def sum_up(template: str, notes: list[str], sampling: Sampling) -> str:
        prompt = [Message("user", template.format(notes="\n".join(notes)))]
        return (await engine.complete(Request(prompt, replace(sampling, max_tokens=reply_tokens, seed=0)))).text

    summaries = []
    for _, chunk in groupby(Video(file).frames(), lambda frame: frame.time // chunk_seconds):
        notes = []
        for frame in chunk:
            described = Request([Message("user", [frame.image, prompts.FRAME])], SENTENCE, "vision")
            notes.append(await write(engine, described, sentences=1))
            question = [Message("user", [frame.image, prompts.WATCH.format(subject=condition)])]
            await engine.complete(Request(question, SENTENCE, "vision", regex=prompts.YES_OR_NO))
        summaries.append(await sum_up(prompts.MID_TERM, notes, tiers.MID_TERM))
        if len(summaries) % tiers.BLOCK_SIZE == 0:
            await sum_up(prompts.LONG_TERM, summaries[-tiers.BLOCK_SIZE :], tiers.LONG_TERM)
