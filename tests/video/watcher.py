"""Scripted models that see colours, retell them, and hear each beep as a sentence."""

import re
import time

import numpy as np

from components.engine import Segment
from components.engine.types import SAMPLE_RATE
from tests.scripted import ScriptedEncoder, ScriptedModel, ScriptedPlanner, prompt_text
from tests.video.clips import COLOURS, colour_of


def reply(request):
    prompt, seen = prompt_text(request), [colour_of(image) for image in request.images]
    if "Summary:" in prompt:
        lines = [f"Frame {number}: A {colour} wall." for number, colour in enumerate(seen, 1)]
        return "\n".join([*lines, "", f"Summary: Walls in {', '.join(seen)}."])
    if seen:
        return ("Yes" if seen[0] in prompt else "No") if prompt.startswith("Does ") else f"A {seen[0]} wall."
    if "Question:" in prompt:
        return re.search(r"matter most:\n\[.*?\] (.*)", prompt)[1]
    return " Walls in " + ", ".join(dict.fromkeys(re.findall("|".join(COLOURS), prompt.rpartition("land\n")[2]))) + "."


class Listener(ScriptedEncoder):
    def transcribe(self, start, audio):
        """Like Whisper, it starts each segment where the last one ended."""
        loud = np.flatnonzero(np.abs(audio) > 0.1) / SAMPLE_RATE
        ends = loud[np.diff(loud, append=np.inf) > 0.5]
        starts = [0.0, *ends[:-1] + 0.1]
        return [Segment(start + a, start + b, "Somebody beeps.") for a, b in zip(starts, ends, strict=False)]


def planner():
    return ScriptedPlanner(ScriptedModel(reply=reply), transcribe=Listener("transcribe"))


def spans(entries):
    return [(entry.start, entry.end) for entry in entries]


def asked(model, words):
    return [request for request in model.requests if words in prompt_text(request)]


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not (value := condition()):
        assert time.monotonic() < deadline, "the condition never came true"
        time.sleep(0.01)
    return value
