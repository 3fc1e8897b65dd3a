"""A file as one stream of notes in order of time: its key frames, and what is said in it."""

import asyncio
import math
from collections.abc import AsyncIterator
from functools import partial
from pathlib import Path

from ..engine import Segment
from ..engine.types import SAMPLE_RATE
from ..errors import InputError, ModelError
from ..runs import Run
from .chunks import Event, Tick
from .frames import Video, tracks
from .key_frames import KeyFrames
from .models import Memory, Note, clock
from .sound import Sound, Window, onset
from .subtitles import read_subtitles


class Recording:
    """Building one reads headers and subtitles, so a bad file is named before any model loads."""

    def __init__(self, run: Run, memory: Memory, path: Path, subtitles: Path | None) -> None:
        self._run, self._memory = run, memory
        held = tracks(path)
        self._sound = Sound(path) if "audio" in held else None
        self._media = self._sound if self._sound and "video" not in held else Video(path)
        self._cues = read_subtitles(subtitles) if subtitles else None
        self.has_pictures = isinstance(self._media, Video)
        memory.duration = self._media.duration or 0.0

    async def events(self) -> AsyncIterator[Event]:
        media, speech = self._media, self._speech()
        said = await anext(speech, None)
        async for event in self._frames(media) if isinstance(media, Video) else self._until_end(media):
            while said and said.start < event.start:
                yield said
                said = await anext(speech, None)
            yield event
        if said and self._cues:
            self._run.notify(f"The subtitles go on after the end, at {clock(media.end)}; the rest is left out.")
        if media.cut_off:
            self._run.notify(f"{media.path.name} is cut off: it could be read up to {clock(media.end)}.")
        self._memory.duration = media.end

    async def _frames(self, video: Video) -> AsyncIterator[Event]:
        events = map(KeyFrames(self._run.folder).sift, video.frames())
        while event := await asyncio.to_thread(next, events, None):
            self._memory.frames_sampled += 1
            yield event
        yield Tick(video.end)

    async def _until_end(self, sound: Sound) -> AsyncIterator[Event]:
        """Without pictures, the sound says how far the file goes."""
        windows = sound.windows()
        while window := await asyncio.to_thread(next, windows, None):
            yield Tick(window.start)
        if not sound.end:
            raise InputError(f"No sound in {sound.path.name} could be decoded; export or copy it again.")
        yield Tick(sound.end)

    async def _speech(self) -> AsyncIterator[Event]:
        if self._cues:
            for cue in self._cues:
                yield cue
        elif self._sound:
            try:
                async for event in self._transcript(Sound(self._sound.path)):
                    yield event
            except ModelError as error:
                if not self.has_pictures:
                    raise
                self._run.notify(f"The transcript is incomplete, so resume the run or give subtitles. {error}")

    async def _transcript(self, sound: Sound) -> AsyncIterator[Event]:
        """A tick comes before each window, so that hearing does not run far ahead of seeing."""
        windows, loud, heard = sound.windows(), False, False
        while window := await asyncio.to_thread(next, windows, None):
            yield Tick(window.start)
            loud |= bool(window.samples.size)
            for note in await self._hear(window):
                heard = True
                yield note
        if loud and not heard:
            self._run.notify("No clear speech was heard. Music, noise and indistinct words are left out.")

    async def _hear(self, window: Window) -> list[Note]:
        if not window.samples.size:
            return []
        self._run.report(f"Listening from {clock(window.start)}")
        work = partial(self._run.engine.transcribe, window.samples)
        notes, previous = [], -math.inf
        for segment in await self._run.step(f"speech {window.start}", list[Segment], work):
            # Whisper often starts a segment where the last one ended, and not where the pause does.
            silence = onset(window.samples[int(segment.start * SAMPLE_RATE) : int(segment.end * SAMPLE_RATE)])
            if silence is not None and (start := round(window.start + segment.start + silence, 2)) > previous:
                notes.append(
                    Note(kind="speech", start=start, end=round(window.start + segment.end, 2), text=segment.text)
                )
                previous = start
        return notes
