"""Asking the vision model about one key frame."""

import asyncio
import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

from PIL import Image

from ..engine import Message, Priority, Request, Sampling
from ..evidence.prose import write
from ..runs import Run
from .models import frame_file
from .prompts import FRAME, WATCH, WATCH_STATEMENT

DESCRIPTION = Sampling(max_tokens=48, repetition_penalty=1.05, stop=("\n",))


@dataclass(frozen=True)
class Sight:
    """What a frame shows, and which of the watched conditions hold in it."""

    time: float
    text: str
    holds: list[str]


async def look(run: Run, time: float, conditions: Sequence[str]) -> Sight:
    async def see() -> Sight:
        image = await asyncio.to_thread(lambda: Image.open(frame_file(run.folder, time)).convert("RGB"))
        ask = partial(Request, role="vision", priority=Priority.BULK)
        description = await write(run.engine, ask([Message("user", [image, FRAME])], DESCRIPTION), sentences=2)
        holds = []
        for condition in conditions:
            question = [Message("user", [image, _question(condition)])]
            if (await run.engine.complete(ask(question, Sampling(8)))).text.strip().lower().startswith("yes"):
                holds.append(condition)
        return Sight(time, description, holds)

    return await run.step(f"frame {time}", Sight, see)


def _question(condition: str) -> str:
    template = WATCH if re.match(r"(?:an?|any|some)\b(?!.*\b(?:is|are)\b)", condition, re.I) else WATCH_STATEMENT
    return template.format(condition=condition)
