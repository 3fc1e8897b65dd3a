"""Subtitle files as timed speech."""

import html
import re
from itertools import groupby
from pathlib import Path

import pysubs2

from ..errors import InputError
from ..evidence.files import read_text
from .models import Note


def read_subtitles(path: Path) -> list[Note]:
    """In order. Cues that start together are joined, and a line that rolls over from the last cue is said once."""
    try:
        cues = pysubs2.SSAFile.from_string(_cues_only(read_text(path)))
    except (pysubs2.Pysubs2Error, ValueError) as error:
        raise InputError(f"{path.name} is not a subtitle file that can be read; save it as SRT or VTT.") from error
    notes, shown, shown_until = list[Note](), list[str](), 0
    for start, group in groupby(sorted(cues), key=lambda cue: cue.start):
        together = list(group)
        lines = [text for cue in together for line in cue.plaintext.splitlines() if (text := _plain(line))]
        rolled = start <= shown_until and lines[:1] == shown[-1:]
        shown, shown_until = lines, max(start, *(cue.end for cue in together))
        if text := " ".join(lines[rolled:]):
            notes.append(Note(kind="speech", start=start / 1000, end=shown_until / 1000, text=text))
    if not notes:
        raise InputError(f"{path.name} holds no subtitles; choose another file, or leave it out.")
    return notes


def _cues_only(text: str) -> str:
    """pysubs2 would take WebVTT's comments, cue names and word times for words."""
    if not text.lstrip().startswith("WEBVTT"):
        return text
    cues = re.findall(r"(?m)^.*-->.*(?:\n(?!.*-->).+)*", text)
    return re.sub(r"<[\d:.]+>", "", "\n\n".join(["WEBVTT", *cues, ""]))


def _plain(line: str) -> str:
    return " ".join(html.unescape(line).split())
