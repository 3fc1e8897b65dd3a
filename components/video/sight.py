"""Asking the vision model about key frames: one at a time, or a chunk's in one request."""

import asyncio
import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

from PIL import Image

from ..engine import Message, ModelInfo, Priority, Request, Sampling
from ..engine.catalog import is_small
from ..errors import ModelError
from ..evidence.prose import write
from ..runs import Run, gather
from . import prompts
from .attempts import persist
from .budget import fit
from .chunks import Chunk
from .key_frames import load_frame
from .models import GAP, Note, clock
from .tiers import MID_TERM, reply_tokens

SENTENCE = Sampling(max_tokens=64)
MAX_FAILURES = 10  # Frames in a row. Then it is the model that is broken, and the run had better stop.

_PREAMBLE = re.compile(
    r"(?i)^(?:in (?:the|this) image,? )?(?:(?:we|I) (?:can )?see |there (?:is|are) (?!no)|(?:the|this) image "
    r"(?:shows|features|displays|is(?= an? )) )?"
)
_GUESS = re.compile(r", (?:which (?:is|are) )?(?:likely|possibly|indicating|suggesting)\b.*")  # Not seen, so not kept.
_FRAME_LINE = re.compile(r"(?im)^\W*(?:frame ?)?(\d+)\b(?:[ ,(\[]+(?:at )?\d+(?::\d\d)+[)\]]?)?[ *]*[:.)-][ *]*(.+)$")
_SUMMARY = re.compile(r"(?im)^\W*summary\b[ *]*:?[ *]*")


@dataclass(frozen=True)
class Account:
    """A model's reply on a chunk: a description for each frame's number, and a summary."""

    frames: dict[int, str]
    summary: str


async def sequence_model(run: Run) -> ModelInfo | None:
    """The vision model, if it follows several frames at once. A small one never does, so it need not load yet."""
    if is_small((await run.engine.plan("vision")).name):
        return None
    model = await run.engine.describe("vision")
    return model if model.max_images > 1 else None


def read_account(reply: str) -> Account:
    """A model that ignores the form has written a summary, and no more."""
    lines, *summary = _SUMMARY.split(reply, maxsplit=1)
    frames = {int(number): _caption(text.strip()) for number, text in _FRAME_LINE.findall(lines)}
    paragraph = "".join(summary) or _FRAME_LINE.sub("", lines).strip() or " ".join(frames.values())
    return Account(frames, " ".join(paragraph.split()))


class Sight:
    """`folder_of` is the run that keeps the frames."""

    def __init__(self, run: Run, folder_of: str, priority: Priority = Priority.BULK) -> None:
        self._run, self._priority = run, priority
        self._folder = run.folder.with_name(folder_of)
        self._loaded = asyncio.Semaphore(run.profile.slots)  # A request that waits its turn holds no picture.
        self._failures = 0
        self.error: ModelError | None = None

    async def describe(self, frame: Note) -> None:
        """Fill in the frame's text, as it grows."""
        work = partial(self.ask, frame.start, prompts.FRAME, show=lambda text: setattr(frame, "text", _caption(text)))
        try:
            frame.text, self._failures = _caption(await self._run.step(f"sight {frame.start}", str, work)), 0
        except ModelError as error:
            frame.text, self._failures, self.error = GAP, self._failures + 1, error
            if self._failures >= MAX_FAILURES:
                raise

    async def shows(self, time: float, subject: str) -> bool:
        work = partial(self.ask, time, prompts.WATCH.format(subject=subject), prompts.YES_OR_NO)
        return bool(re.match(r"(?i)\W*yes", await self._run.step(f"shows {time} {subject}", str, work)))

    async def ask(
        self, time: float, question: str, regex: str | None = None, show: Callable[[str], None] | None = None
    ) -> str:
        async with self._loaded:
            image = await asyncio.to_thread(load_frame, self._folder, time)
            prompt = [Message("user", [image, question])]
            request = Request(prompt, SENTENCE, "vision", regex=regex, priority=self._priority)
            return await persist(partial(write, self._run.engine, request, show, sentences=1))

    async def recount(self, chunk: Chunk) -> str:
        """Describe a chunk's frames in one request, and give its summary. A frame that it skips is described alone."""
        key = f"account {[frame.start for frame in chunk.frames]}"
        try:
            account = read_account(await self._run.step(key, str, partial(persist, partial(self._recount, chunk))))
        except ModelError as error:
            account, self.error = Account({}, ""), error
        for number, frame in enumerate(chunk.frames, 1):
            frame.text = frame.text or account.frames.get(number, "")
        await gather(self.describe(frame) for frame in chunk.frames if not frame.text)
        return account.summary

    async def _recount(self, chunk: Chunk) -> str:
        model = await self._run.engine.describe("vision")
        parts = list[str | Image.Image]()
        for number, frame in enumerate(chunk.frames, 1):
            parts.append(prompts.FRAME_LABEL.format(number=number, time=clock(frame.start)))
            parts.append(await asyncio.to_thread(load_frame, self._folder, frame.start))
        said = fit(model, [f"Said at {clock(note.start)}: {note.text}" for note in chunk.speech], model.context // 2)
        parts.append("\n".join(["", *said, "", prompts.TOGETHER.format(count=len(chunk.frames))]))
        sampling = replace(MID_TERM, max_tokens=reply_tokens(model))
        request = Request([Message("user", parts)], sampling, "vision", priority=self._priority)
        return (await self._run.engine.complete(request)).text.strip()


def _caption(text: str) -> str:
    text = _GUESS.sub(".", _PREAMBLE.sub("", text))
    return text[:1].upper() + text[1:]
