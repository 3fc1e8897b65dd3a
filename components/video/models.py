"""What a video run is given, and what it gives. Times are seconds."""

from pathlib import Path
from typing import Annotated

from pydantic import BaseModel, Field

from ..runs import AbsolutePath, Params

Phrase = Annotated[str, Field(min_length=1, max_length=500)]


class VideoParams(Params, frozen=True):
    file: AbsolutePath
    ask: list[Phrase] = Field(default=[], max_length=32)
    watch: list[Phrase] = Field(default=[], max_length=8)
    subtitles: AbsolutePath | None = None

    @property
    def title(self) -> str:
        return self.file.name


class Entry(BaseModel):
    """What was seen or said during a stretch of the video."""

    start: float
    end: float
    text: str

    @property
    def line(self) -> str:
        return f"[{clock(self.start)}-{clock(self.end)}] {self.text}"


class Answer(BaseModel):
    question: str
    answer: str = ""
    times: list[float] = []


class Alert(BaseModel):
    condition: str
    start: float
    end: float


class Memory(BaseModel):
    """Three tiers: the `timeline` of key frames, `mid_term` summaries of chunks, and `long_term` blocks of those."""

    summary: str = ""
    duration: float = 0.0
    frames_sampled: int = 0
    frames_seen: int = 0
    timeline: list[Entry] = []
    mid_term: list[Entry] = []
    long_term: list[Entry] = []
    transcript: list[Entry] = []
    answers: list[Answer] = []
    alerts: list[Alert] = []


def clock(seconds: float) -> str:
    minutes, second = divmod(round(seconds), 60)
    return f"{minutes // 60}:{minutes % 60:02}:{second:02}" if minutes >= 60 else f"{minutes}:{second:02}"


def frame_file(folder: Path, time: float) -> Path:
    """Where a run keeps the key frame at that time."""
    return folder / f"{round(time * 1000)}.jpg"
