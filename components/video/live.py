"""A live camera. Its inbox holds one frame, so a slow model drops frames and never falls behind."""

import asyncio
import io
import math
import time
from collections.abc import AsyncIterator
from contextlib import suppress
from weakref import WeakValueDictionary

from PIL import Image

from ..errors import InputError
from ..runs import Run
from .archive import Archive
from .chunks import Event, Tick
from .frames import MAX_PIXELS, Frame
from .keeper import Keeper
from .key_frames import KeyFrames
from .models import MAX_CONDITIONS, Memory, Note, clock
from .wording import read_condition

PATIENCE = 20.0  # Seconds without a frame, after which the camera counts as closed.
MAX_SENT_PIXELS = 4096 * 2160
NO_SOUND = "The camera's sound is not heard, so nothing that is said raises an alert; name something to see."


class Inbox:
    """Its methods are for the runtime's loop. It counts the frames into the run's result."""

    def __init__(self, run: Run, memory: Memory, conditions: list[str]) -> None:
        self._run, self._memory = run, memory
        self.conditions = list(conditions)
        if any(read_condition(condition).spoken for condition in conditions):
            run.notify(NO_SOUND)
        self._frame: tuple[float, bytes] | None = None
        self._began: float | None = None
        self._closed = False
        self._changed = asyncio.Event()

    @property
    def elapsed(self) -> float:
        """Since the first frame."""
        return 0.0 if self._began is None else round(time.monotonic() - self._began, 3)

    async def put(self, jpeg: bytes) -> None:
        self._memory.frames_sampled += 1
        self._memory.frames_dropped += self._frame is not None
        behind = f"; {_dropped(self._memory)} to keep up" * bool(self._memory.frames_dropped)
        self._run.report(f"Watching the camera, {clock(self.elapsed)}{behind}")
        self._frame, self._began = (self.elapsed, jpeg), self._began or time.monotonic()
        self._changed.set()

    async def close(self) -> None:
        self._closed = True
        self._changed.set()

    def watch_for(self, condition: str) -> None:
        if (subject := read_condition(condition)).spoken:
            raise InputError(NO_SOUND)
        if subject.phrase not in [read_condition(known).phrase for known in self.conditions]:
            if len(self.conditions) >= MAX_CONDITIONS:
                raise InputError(f"A camera is watched for at most {MAX_CONDITIONS} things at once.")
            self.conditions.append(condition)

    async def take(self) -> tuple[float, bytes] | None:
        """The newest frame and its time, or nothing once the camera is off."""
        if not (self._frame or self._closed):
            self._changed.clear()
            with suppress(TimeoutError):
                await asyncio.wait_for(self._changed.wait(), PATIENCE)
        frame, self._frame = self._frame, None
        return frame


INBOXES = WeakValueDictionary[str, Inbox]()  # By run, for as long as it takes frames.


class Camera:
    """A resumed run cannot reopen the camera: it goes through the key frames that it had kept, and sums them up."""

    def __init__(self, run: Run, memory: Memory, conditions: list[str]) -> None:
        self._run, self._memory = run, memory
        self._inbox = INBOXES[run.id] = Inbox(run, memory, conditions)

    def close(self) -> None:
        INBOXES.pop(self._run.id, None)

    async def events(self, keeper: Keeper, archive: Archive, earlier: Memory) -> AsyncIterator[Event]:
        """Each is seen before the next is taken."""
        kept = await archive.notes("frame")
        async for event in self._replay(kept, earlier) if kept else self._receive():
            await keeper.watch_for(self._inbox.conditions)
            await keeper.see([event] if isinstance(event, Note) else [], event.start, at_once=True)
            self._memory.duration = event.start
            yield event
        if self._memory.frames_dropped:
            self._run.notify(f"{_dropped(self._memory)}, because the model was slower than the camera.")

    async def _receive(self) -> AsyncIterator[Event]:
        key_frames, now = KeyFrames(self._run.folder), 0.0
        while taken := await self._inbox.take():
            now, jpeg = taken
            if image := await asyncio.to_thread(_decode, jpeg):
                yield await asyncio.to_thread(key_frames.sift, Frame(now, image))
        self.close()
        if not self._memory.frames_seen:
            raise InputError("No picture came from the camera; allow the page to use it, and start again.")
        yield Tick(round(now + 1, 3))

    async def _replay(self, kept: list[Note], earlier: Memory) -> AsyncIterator[Event]:
        self.close()
        self._memory.frames_sampled = max(earlier.frames_sampled, len(kept))
        self._memory.frames_dropped = earlier.frames_dropped
        end = max(kept[-1].end, kept[-1].start + 1)
        for frame in kept:
            yield frame
        yield Tick(end)


def _dropped(memory: Memory) -> str:
    return f"{memory.frames_dropped} of {memory.frames_sampled} frames dropped"


def _decode(jpeg: bytes) -> Image.Image | None:
    """Nothing for a damaged frame: the next will do."""
    with suppress(OSError, Image.DecompressionBombError), Image.open(io.BytesIO(jpeg), formats=["JPEG"]) as image:
        if (pixels := image.width * image.height) <= MAX_SENT_PIXELS:
            scale = min(1.0, math.sqrt(MAX_PIXELS / pixels))
            return image.convert("RGB").resize((max(1, int(image.width * scale)), max(1, int(image.height * scale))))
    return None
