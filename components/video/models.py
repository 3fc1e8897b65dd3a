"""What a video run is given, and what it gives. Times are seconds."""

from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import BaseModel, Field, model_validator

from ..runs import AbsolutePath, Params

Phrase = Annotated[str, Field(min_length=1, max_length=500)]
Kind = Literal["frame", "speech", "summary", "block"]

MAX_CONDITIONS = 8  # Each is a request for every key frame.
# Written by code, where no model had anything to say.
STILL = "(Nothing new is seen or said.)"
GAP = "(Gap: the model failed here.)"


class Asking(Params, frozen=True):
    ask: list[Phrase] = Field(default=[], max_length=32)
    watch: list[Phrase] = Field(default=[], max_length=MAX_CONDITIONS)
    history: bool = True


class VideoParams(Asking, frozen=True):
    """A file, or the frames of a `live` camera. `key_frames` is the most that a chunk keeps, or 0 for all."""

    file: AbsolutePath | None = None
    live: bool = False
    subtitles: AbsolutePath | None = None
    key_frames: int = Field(default=0, ge=0)

    @model_validator(mode="after")
    def _has_one_source(self) -> Self:
        if self.live == bool(self.file):
            raise ValueError("there is no video; give a file, or start the camera")
        return self

    @property
    def title(self) -> str:
        return self.file.name if self.file else "Camera"


class RecallParams(Asking, frozen=True):
    """Questions for the memory that the run `after` made, or asked about."""

    after: str

    @property
    def title(self) -> str:
        return " ".join([*self.ask, *self.watch])


class Entry(BaseModel):
    """What was seen or said during a stretch of the video."""

    start: float
    end: float
    text: str

    @property
    def line(self) -> str:
        return f"[{span(self.start, self.end)}] {self.text}"

    @property
    def content(self) -> str:
        """The text without the placeholders."""
        return self.text.removeprefix(STILL).removeprefix(GAP).strip()


class Note(Entry):
    """An entry that knows its tier. A result holds it as a plain entry."""

    kind: Kind


class Answer(BaseModel):
    question: str
    answer: str = ""
    times: list[float] = []


class Alert(BaseModel):
    """One episode of a condition. Its frame is the key frame at `start`."""

    condition: str
    start: float
    end: float


class Recall(BaseModel):
    """`run` names the memory. `episodes` counts the alerts of each watched condition."""

    run: str = ""
    answers: list[Answer] = []
    alerts: list[Alert] = []
    episodes: dict[str, int] = {}


class Memory(Recall):
    """Three tiers: the `timeline` and `transcript`, `mid_term` summaries of chunks, and `long_term` blocks of those.

    Until the run is done, the lists that grow with the video hold only their newest entries; the archive has all.
    """

    summary: str = ""
    duration: float = 0.0
    frames_sampled: int = 0
    frames_seen: int = 0
    frames_dropped: int = 0
    chapters: list[Entry] = []
    key_points: list[Entry] = []
    timeline: list[Entry] = []
    mid_term: list[Entry] = []
    long_term: list[Entry] = []
    transcript: list[Entry] = []


def clock(seconds: float) -> str:
    """As a player shows it, which rounds down."""
    minutes, second = divmod(int(seconds), 60)
    return f"{minutes // 60}:{minutes % 60:02}:{second:02}" if minutes >= 60 else f"{minutes}:{second:02}"


def span(start: float, end: float) -> str:
    return f"{clock(start)}-{clock(end)}"


def frames_folder(run_folder: Path) -> Path:
    return run_folder / "frames"


def frame_file(run_folder: Path, time: float) -> Path:
    """Where a run keeps the key frame at that time."""
    return frames_folder(run_folder) / f"{round(time * 1000)}.jpg"
