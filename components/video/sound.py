"""Reads a file's sound as a stream of windows for the speech model, cut at pauses and timed as a player would."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import av
import numpy as np
from av.container import InputContainer
from numpy.typing import NDArray

from ..engine.client import SPEECH_WINDOW
from ..engine.types import SAMPLE_RATE
from .frames import MAX_GAP, SLACK, open_media

Samples = NDArray[np.float32]

WINDOW = SPEECH_WINDOW * SAMPLE_RATE
SILENCE = 1e-3  # A peak of -60 dB.
MARGIN = SAMPLE_RATE // 5  # Of silence, left on either side of a sound.
PAUSE = SAMPLE_RATE // 2  # A window ends in the quietest stretch of this length in its last third.
JITTER = SAMPLE_RATE // 10  # A packet that is later than this follows a hole in the track.
GUESSED_LENGTH = ("mp3", "aac")  # Without a header, from the size and the first packets' bit rate: often far too long.


@dataclass(frozen=True)
class Window:
    """The sound from `start` on, without silence at its edges. `samples` is empty if there was nothing else."""

    start: float
    samples: Samples


class Sound:
    """A file's first sound track. `end` and `cut_off` are known once `windows` is exhausted."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.end = 0.0
        self.cut_off = False
        with open_media(path) as container:
            self._start = (container.start_time or 0) / av.time_base
            self.duration = container.duration / av.time_base if container.duration else None
            self._may_be_cut = container.format.name not in GUESSED_LENGTH or _lacks_bytes(container)

    def windows(self) -> Iterator[Window]:
        pieces, held, position = [np.zeros(0, np.float32)], 0, 0
        with open_media(self.path) as container:
            for piece in self._track(container):
                pieces.append(piece)
                held += len(piece)
                while held >= WINDOW:
                    samples = np.concatenate(pieces)
                    cut = _cut(samples[:WINDOW])
                    yield _trimmed(position, samples[:cut])
                    pieces, held, position = [samples[cut:]], held - cut, position + cut
        yield _trimmed(position, np.concatenate(pieces))
        self.end = round((position + held) / SAMPLE_RATE, 3)
        self.cut_off = self._may_be_cut and self.end + max(self._start, 0) < (self.duration or 0) - SLACK

    def _track(self, container: InputContainer) -> Iterator[Samples]:
        """Mono samples from the start of playback, with silence wherever the track has a hole."""
        position, origin, form, resampler = 0, self._start, None, av.AudioResampler()
        for frame in _decoded(container):
            late = 0 if frame.time is None else round((frame.time - origin) * SAMPLE_RATE) - position
            if not -SLACK < late / SAMPLE_RATE < MAX_GAP:  # The clock was restarted.
                origin += late / SAMPLE_RATE
            elif late > JITTER:
                yield from (np.zeros(min(WINDOW, late - done), np.float32) for done in range(0, late, WINDOW))
                position += late
            if form != (form := (frame.format.name, frame.layout.name, frame.sample_rate)):  # A broadcast may switch.
                resampler = av.AudioResampler("flt", "mono", SAMPLE_RATE)
            frame.pts = None
            for mono in resampler.resample(frame):
                position += mono.samples
                yield mono.to_ndarray()[0]


def onset(samples: Samples) -> float | None:
    """Seconds until the sound first comes near its peak, or nothing if it is silent."""
    levels = np.abs(samples)
    if levels.max(initial=0) < SILENCE:
        return None
    return int(np.argmax(levels > levels.max() / 10)) / SAMPLE_RATE


def _lacks_bytes(container: InputContainer) -> bool:
    """Whether the file is smaller than its length and bit rate call for, which a guessed length never makes it."""
    seconds = (container.duration or 0) / av.time_base - SLACK
    return (container.size or 0) < seconds * (container.streams.audio[0].bit_rate or 0) / 8


def _decoded(container: InputContainer) -> Iterator[av.AudioFrame]:
    """What does not decode is left out."""
    packets = container.demux(container.streams.audio[0])
    try:
        for packet in packets:
            try:
                yield from packet.decode()
            except av.FFmpegError:
                continue
            if packet.size == 0 and packet.dts is None:
                return
    except av.FFmpegError:
        return


def _cut(window: Samples) -> int:
    """Where to end a full window so that no word is split. A long silence at its start is a window of its own."""
    loud = np.flatnonzero(np.abs(window) >= SILENCE)
    if (first := int(loud[0]) if len(loud) else len(window)) > len(window) // 3:
        return first - MARGIN
    energy = np.cumsum(np.square(window[::-1][: len(window) // 3], dtype=np.float64))
    return len(window) - int(np.argmin(energy[PAUSE:] - energy[:-PAUSE])) - PAUSE // 2


def _trimmed(position: int, samples: Samples) -> Window:
    loud = np.flatnonzero(np.abs(samples) >= SILENCE)
    first, last = (max(int(loud[0]) - MARGIN, 0), int(loud[-1]) + MARGIN) if len(loud) else (len(samples), 0)
    return Window(round((position + first) / SAMPLE_RATE, 3), samples[first:last])
