"""Time, peak memory and prompt size of video memory at 1 and 10 hours, with a scripted model.

The picture changes every 10 seconds and a subtitle comes every 8. A red card is up for 2 seconds of the first minute.
The model's summaries are as long as it is allowed, and never mention the card. Each video gets a fresh process, with a
follower that reads the run as the page does.
"""

import asyncio
import json
import resource
import tempfile
import time
from collections.abc import AsyncGenerator, Sequence
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any

import av
import numpy as np
import pysubs2

from components.engine import Delta, ModelInfo, Request
from components.engine.plan import Plan
from components.jobs import JOBS
from components.runs import LOCAL_OWNER, Runtime
from components.settings import Settings
from components.video.models import VideoParams
from components.video.pipeline import VIDEO

from .figures import report

HOURS = (1, 10)
CONTEXT = 2048
CARD = range(41, 43)


class Scripted:
    """The planner, and every model. A word is a token."""

    alive, budget, largest_prompt = True, 1, 0
    info = ModelInfo("scripted", CONTEXT, thinks=False, max_images=1, count_tokens=lambda text: len(text.split()))

    def first_choice(self, role: str) -> str:
        return "scripted"

    async def plan(self, role: str, name: str | None = None) -> Plan:
        return Plan("scripted", lambda: asyncio.sleep(0, self), slots=16)

    async def stream(self, request: Request) -> AsyncGenerator[Delta]:
        assert not isinstance(request.prompt, str)
        words = sum(len(part.split()) for turn in request.prompt for part in turn.parts if isinstance(part, str))
        self.largest_prompt = max(self.largest_prompt, words + request.sampling.max_tokens)
        if request.images:
            red, green, _ = np.asarray(request.images[0])[0, 0]
            text = "A red card." if red > 200 > green else f"A room in shade {green}."
        else:
            text = f"Part {hash(repr(request.prompt))}" + " goes on" * (request.sampling.max_tokens // 2 - 1) + "."
        yield Delta(text, finish_reason="stop")

    async def run(self, batch: Sequence[Any]) -> list[Any]:
        return [0.0] * len(batch)

    async def close(self) -> None:
        pass


def film(folder: Path, seconds: int) -> VideoParams:
    with av.open(str(folder / "long.mp4"), "w") as container:
        stream = container.add_stream("libx264", rate=1, options={"preset": "ultrafast"})
        stream.width, stream.height = 256, 144
        for second in range(seconds):
            pixels = np.full(
                (144, 256, 3), (255, 0, 0) if second in CARD else (40, 60 + second // 10 % 100, 90), np.uint8
            )
            pixels[40:100, second // 10 % 7 * 32 :][:, :32] = 255
            container.mux(stream.encode(av.VideoFrame.from_ndarray(pixels, "rgb24")))
        container.mux(stream.encode())
    cues = pysubs2.SSAFile()
    for second in range(0, seconds, 8):
        text = f"This is what somebody has to say about item {second}."
        cues.append(pysubs2.SSAEvent(start=second * 1000, end=second * 1000 + 4000, text=text))
    cues.save(str(folder / "long.srt"))
    questions = ["When does the red card appear?", "What happens in the video?"]
    return VideoParams(file=folder / "long.mp4", subtitles=folder / "long.srt", ask=questions)


def peak_memory() -> float:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024


def measure(params: VideoParams, folder: Path) -> dict[str, float]:
    async def follow() -> tuple[int, float, dict[str, Any]]:
        run_id, largest, watching = await runtime.call(runtime.runs.start(VIDEO, params, LOCAL_OWNER)), 0, 0.0
        async for run in runtime.follow(run_id, LOCAL_OWNER):
            if not run.result["summary"]:
                largest, watching = max(largest, len(json.dumps(run.result))), peak_memory()
        assert run.state == "done", run.error
        return largest, watching, run.result

    with Runtime(Settings(data_dir=folder, profile="cpu"), JOBS, model := Scripted()) as runtime:
        began = time.monotonic()
        largest, watching, result = asyncio.run(follow())
        return {
            "seconds": time.monotonic() - began,
            "seconds of processor time": time.process_time(),
            "peak memory while watching, MB": watching,
            "peak memory with the finished result, MB": peak_memory(),
            "largest snapshot while watching, kB": largest / 1000,
            "the finished result, kB": len(json.dumps(result)) / 1000,
            f"largest prompt with its reply, of {CONTEXT} tokens": model.largest_prompt,
            "key frames": result["frames_seen"],
            "long-term blocks": len(result["long_term"]),
            "the card of the first minute is found": result["answers"][0]["times"] == [CARD.start],
        }


def main() -> None:
    for hours in HOURS:
        # A process inherits its parent's peak, so the video is made in one of its own too.
        with tempfile.TemporaryDirectory() as folder, ProcessPoolExecutor(1, max_tasks_per_child=1) as fresh:
            params = fresh.submit(film, Path(folder), hours * 3600).result()
            for name, value in fresh.submit(measure, params, Path(folder)).result().items():
                report(f"{hours} h: {name}", value)


if __name__ == "__main__":
    main()
