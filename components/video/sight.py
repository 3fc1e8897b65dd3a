"""Asking the vision model about one key frame."""

import asyncio
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from PIL import Image

from ..engine import Message, Priority, Request, Sampling
from ..evidence.prose import write
from ..runs import Run, gather
from .models import frame_file
from .prompts import FRAME, WATCH, YES_OR_NO

SENTENCE = Sampling(max_tokens=64)
_PREAMBLE = re.compile(r"^(?:In (?:the|this) image, (?:there (?:is|are) )?|(?:The|This) image (?:shows|features) )")
_GUESS = re.compile(r", (?:which (?:is|are) )?(?:likely|possibly|indicating|suggesting)\b.*")  # Not seen, so not kept.


@dataclass(frozen=True)
class Sight:
    """What a frame shows, and which of the watched conditions hold in it."""

    text: str
    holds: list[str]


async def look(run: Run, time: float, conditions: Sequence[str], show: Callable[[str], None]) -> Sight:
    text, *replies = await gather(
        [
            ask_frame(run, time, FRAME, show=lambda text: show(_caption(text))),
            *(ask_frame(run, time, WATCH.format(condition=thing.rstrip(".?")), YES_OR_NO) for thing in conditions),
        ]
    )
    confirmed = [thing for thing, reply in zip(conditions, replies, strict=True) if re.match(r"(?i)\W*yes", reply)]
    return Sight(_caption(text), [thing for thing in conditions if thing in confirmed or _names(text, thing)])


async def ask_frame(
    run: Run, time: float, question: str, regex: str | None = None, show: Callable[[str], None] | None = None
) -> str:
    image = await asyncio.to_thread(lambda: Image.open(frame_file(run.folder, time)).convert("RGB"))
    request = Request([Message("user", [image, question])], SENTENCE, "vision", regex=regex, priority=Priority.BULK)
    return await write(run.engine, request, show, sentences=1)


def _caption(text: str) -> str:
    text = _GUESS.sub(".", _PREAMBLE.sub("", text))
    return text[:1].upper() + text[1:]


def _names(description: str, condition: str) -> bool:
    """A small model sometimes denies the very thing that it has just described."""
    negated = re.search(r"\b(?:no|not|without|empty)\b", description, re.IGNORECASE)
    return not negated and bool(re.search(rf"\b{re.escape(condition)}\b", description, re.IGNORECASE))
