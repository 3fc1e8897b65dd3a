"""Cuts a stream of notes into working chunks, by elapsed time and by tokens."""

import math
from collections.abc import AsyncIterator
from dataclasses import dataclass, field

from .budget import spread
from .models import Note

BYTES_PER_TOKEN = 3  # On the safe side. An estimate needs no model loaded, and prompts are fitted exactly later.


@dataclass(frozen=True)
class Tick:
    """Time has reached `start`, with nothing new."""

    start: float


Event = Note | Tick


@dataclass(frozen=True)
class Limits:
    """Of one chunk. `images` is what a request takes and `key_frames` is the user's budget; 0 means any number."""

    seconds: float
    tokens: int
    frame_tokens: int
    images: int = 0
    key_frames: int = 0


@dataclass
class Chunk:
    """`thinned` holds the key frames that were over the budget."""

    start: float
    end: float = 0.0
    frames: list[Note] = field(default_factory=list)
    speech: list[Note] = field(default_factory=list)
    thinned: list[Note] = field(default_factory=list)

    @property
    def notes(self) -> list[Note]:
        return sorted([*self.frames, *self.speech], key=lambda note: note.start)


async def chunks(events: AsyncIterator[Event], limits: Limits) -> AsyncIterator[Chunk]:
    """Chunks that span the stream without a hole. A long stretch without a note is one chunk, and the last counts."""
    chunk, now = Chunk(0.0), 0.0
    async for event in events:
        now = max(now, event.start)
        while (end := _end_before(event, chunk, limits)) > chunk.start:
            yield _closed(chunk, end, limits)
            chunk = Chunk(end)
        if isinstance(event, Note):
            (chunk.frames if event.kind == "frame" else chunk.speech).append(event)
    if now > chunk.start or chunk.notes:
        yield _closed(chunk, now, limits)


def _end_before(event: Event, chunk: Chunk, limits: Limits) -> float:
    """Where the chunk ends, if the event does not belong in it; otherwise its start."""
    due, filled = chunk.start + limits.seconds, bool(chunk.frames or chunk.speech)
    if filled and event.start >= due:
        return due
    if isinstance(event, Note) and (_overflows([*chunk.notes, event], limits) if filled else event.start >= due):
        return event.start
    return chunk.start


def _overflows(notes: list[Note], limits: Limits) -> bool:
    frames = min(sum(note.kind == "frame" for note in notes), limits.key_frames or math.inf)
    speech = sum(len(note.text.encode()) for note in notes if note.kind == "speech") / BYTES_PER_TOKEN
    return frames > (limits.images or math.inf) or frames * limits.frame_tokens + speech > limits.tokens


def _closed(chunk: Chunk, end: float, limits: Limits) -> Chunk:
    kept = spread(chunk.frames, limits.key_frames)
    return Chunk(chunk.start, end, kept, chunk.speech, [frame for frame in chunk.frames if frame not in kept])
