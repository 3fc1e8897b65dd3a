"""The key frames of a run, which lie in its folder so that no picture is held in memory."""

from pathlib import Path

from PIL import Image

from .changes import ChangeDetector
from .chunks import Event, Tick
from .frames import Frame
from .models import Note, frame_file, frames_folder


class KeyFrames:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._detector = ChangeDetector()

    def sift(self, frame: Frame) -> Event:
        """Keep a frame in which something changed, and give the note that will describe it."""
        if not self._detector.changed(frame):
            return Tick(frame.time)
        frames_folder(self._folder).mkdir(exist_ok=True)
        frame.image.save(frame_file(self._folder, frame.time), quality=90)
        return Note(kind="frame", start=frame.time, end=frame.time, text="")


def load_frame(folder: Path, time: float) -> Image.Image:
    with Image.open(frame_file(folder, time)) as image:
        return image.convert("RGB")
