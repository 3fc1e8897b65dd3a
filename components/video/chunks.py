"""A video as a stream of working chunks, each with the few frames that are worth a model's time."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path

from .changes import ChangeDetector
from .frames import Video
from .models import frame_file

INTERVAL = 1.0  # Seconds between sampled frames.


@dataclass(frozen=True)
class Chunk:
    """`key_times` name frames that are saved in the run's folder, so a chunk holds no picture."""

    start: float
    end: float
    sampled: int
    key_times: list[float]


def read_chunks(video: Video, seconds: int, folder: Path) -> Iterator[Chunk]:
    """The last, partial chunk counts like any other."""
    folder.mkdir(parents=True, exist_ok=True)
    detector = ChangeDetector()
    for index, frames in groupby(video.frames(INTERVAL), key=lambda frame: int(frame.time // seconds)):
        times, key_times = [], []
        for frame in frames:
            times.append(frame.time)
            if detector.changed(frame):
                frame.image.save(frame_file(folder, frame.time), quality=90)
                key_times.append(frame.time)
        end = times[-1] + INTERVAL
        yield Chunk(float(index * seconds), min(end, video.end or end), len(times), key_times)
