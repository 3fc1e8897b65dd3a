"""A memory as files."""

import re
from html import escape

from ..evidence.prose import escape_markdown
from .models import Entry, Memory, clock, span


def as_markdown(memory: Memory, title: str) -> str:
    sections = {
        "Summary": [_text(memory.summary)],
        "Chapters": [f"- {clock(chapter.start)} {_text(chapter.text)}" for chapter in memory.chapters],
        "Key points": [f"- {clock(point.start)} {_text(point.text)}" for point in memory.key_points],
        "Questions": [f"- **{_text(turn.question)}** {_text(turn.answer)}" for turn in memory.answers],
        "Alerts": [f"- {span(alert.start, alert.end)} {_text(alert.condition)}" for alert in memory.alerts],
        "Part by part": _items(memory.mid_term),
        "Timeline": _items(memory.timeline),
        "Transcript": _items(memory.transcript),
    }
    parts = [f"## {heading}\n\n" + "\n".join(lines) for heading, lines in sections.items() if any(lines)]
    return "\n\n".join([f"# {_text(title)}", *parts]) + "\n"


def as_chapters(memory: Memory, _title: str) -> str:
    """WebVTT, for a player's `<track kind="chapters">`."""
    cues = [
        f"{number}\n{_stamp(chapter.start)} --> {_stamp(chapter.end)}\n{escape(chapter.text, quote=False)}\n"
        for number, chapter in enumerate(memory.chapters, 1)
    ]
    return "\n".join(["WEBVTT\n", *cues])


def as_json(memory: Memory, _title: str) -> str:
    return memory.model_dump_json(indent=2) + "\n"


FORMATS = {".md": as_markdown, ".json": as_json, ".vtt": as_chapters}


def _items(entries: list[Entry]) -> list[str]:
    return [f"- {span(entry.start, entry.end)} {_text(entry.text)}" for entry in entries]


def _text(text: str) -> str:
    """Also at the start of a line, where "#" would make a heading and "~~~" would make code of all that follows."""
    return re.sub(r"^[#+-]|~|&(?=#?\w+;)|(^\d+)(?=[.)] )", _escaped, escape_markdown(" ".join(text.split())))


def _escaped(sign: re.Match[str]) -> str:
    return f"{sign[0]}\\" if sign[1] else f"\\{sign[0]}"


def _stamp(seconds: float) -> str:
    minutes, milliseconds = divmod(round(seconds * 1000), 60_000)
    return f"{minutes // 60:02}:{minutes % 60:02}:{milliseconds / 1000:06.3f}"
