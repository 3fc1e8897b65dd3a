"""Video memory with real models: two public clips from a fixed camera, and a narrated lecture."""

import argparse
import json
import tempfile
import time
from pathlib import Path
from typing import Any

from components.jobs import JOBS
from components.runs import Runtime
from components.settings import Settings
from components.video.models import Memory
from components.video.pipeline import VIDEO

from .figures import report
from .lecture import QUESTIONS, make_lecture
from .running import perform

RED_CAR = (14, 19)
# Model-labelled from contact sheets, and good to about 2 seconds.
VISITS = [(6, 19), (23, 44), (50, 69), (75, 86), (93, 119), (125, 136)]
TOLERANCE = 3  # Seconds.


def remember(runtime: Runtime, **params: Any) -> Memory:
    began = time.monotonic()
    memory = perform(runtime, VIDEO, **params)
    print(f"{params['file'].name}: {memory.duration:.0f} s, {memory.frames_seen} of {memory.frames_sampled} frames")
    report(
        "share of the sampled frames that reach the model", memory.frames_seen / memory.frames_sampled, 0.5, "", True
    )
    report("seconds of work for a second of video, with loading", (time.monotonic() - began) / memory.duration)
    return memory


def cars(runtime: Runtime, data: Path) -> None:
    file, (first, last) = data / "car-detection.mp4", RED_CAR
    memory = remember(runtime, file=file, ask=["When does the red car appear?"], watch=["a red car"])
    mentions = [entry.start for entry in memory.timeline if "red car" in entry.text.lower()]
    times = memory.answers[0].times
    print(f"described at {mentions}, answered with {times}, alerts at {[alert.start for alert in memory.alerts]}")
    report("the timeline names the red car in 14-19 s", any(first <= time <= last for time in mentions), 1)
    report("the answer lies in that range", bool(times) and all(first <= time <= last for time in times), 1)
    report("there is exactly one alert", len(memory.alerts) == 1, 1)


def visits(runtime: Runtime, data: Path) -> None:
    file = data / "one-by-one-person-detection.mp4"
    memory = remember(runtime, file=file, ask=["How many times does someone come in?"], watch=["a person"])
    episodes = [(alert.start, alert.end) for alert in memory.alerts]
    print(f"episodes {episodes}; {memory.answers[0].answer}")
    report("there are exactly six episodes", len(episodes) == len(VISITS), 1)
    errors = [min((max(abs(start - a), abs(end - b)) for a, b in episodes), default=99) for start, end in VISITS]
    report("largest error of an episode's start or end, in seconds", max(errors), TOLERANCE, at_most=True)


def lecture(runtime: Runtime, _data: Path) -> None:
    with tempfile.TemporaryDirectory() as folder:
        slides = make_lecture(file := Path(folder) / "lecture.mp4")
        memory = remember(runtime, file=file, ask=[question for question, _, _ in QUESTIONS])
    kept = {entry.start for entry in memory.timeline}
    report("slides kept", sum(slide.start in kept for slide in slides), len(slides))
    timed = right = 0
    for (question, slide, words), reply in zip(QUESTIONS, memory.answers, strict=True):
        on_time = bool(reply.times) and abs(reply.times[0] - slides[slide].fact) <= TOLERANCE
        timed, right = timed + on_time, right + (on_time and any(word in reply.answer.lower() for word in words))
        print(json.dumps([question, round(slides[slide].fact, 1), reply.times, reply.answer], ensure_ascii=False))
    report("answers whose first time is within 3 s of the sentence", timed)
    report("of those, answers that hold the fact", right, 8)


def main() -> None:
    parts = {part.__name__: part for part in (cars, visits, lecture)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="+", choices=list(parts))
    parser.add_argument("--clips", type=Path, default=Path(), help="a copy of intel-iot-devkit/sample-videos")
    arguments = parser.parse_args()
    with Runtime(Settings(), JOBS) as runtime:
        for name in arguments.parts:
            parts[name](runtime, arguments.clips)


if __name__ == "__main__":
    main()
