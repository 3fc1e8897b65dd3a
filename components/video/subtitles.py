"""Subtitle files as timed speech."""

import html
import re
from itertools import groupby
from pathlib import Path

import pysubs2

from ..errors import InputError
from ..evidence.files import read_text
from .models import Note

_NEXT_NUMBER = "\n\n0\n"  # pysubs2 drops a number that ends a cue, as being that of the next.


def read_subtitles(path: Path) -> list[Note]:
    """In order. Cues that start together are joined, and a line that rolls over from the last cue is said once."""
    try:
        cues = pysubs2.SSAFile.from_string(_prepared(read_text(path)))
    except (pysubs2.Pysubs2Error, ValueError) as error:
        raise InputError(f"{path.name} is not a subtitle file that can be read; save it as SRT or VTT.") from error
    notes, shown, shown_until = list[Note](), list[str](), 0
    for start, group in groupby(sorted(cues), key=lambda cue: cue.start):
        together = list(group)
        lines = [text for cue in together for line in cue.plaintext.splitlines() if (text := _plain(line))]
        rolled = _overlap(shown, lines) if start <= shown_until else 0
        shown, shown_until = lines, max(start, *(cue.end for cue in together))
        if text := " ".join(lines[rolled:]):
            notes.append(Note(kind="speech", start=start / 1000, end=shown_until / 1000, text=text))
    if not notes:
        raise InputError(f"{path.name} holds no subtitles; choose another file, or leave it out.")
    return notes


def _prepared(text: str) -> str:
    """pysubs2 would take WebVTT's comments, cue names and word times for words, and some words for markup."""
    if "-->" not in text:
        return text
    if text.lstrip().startswith("WEBVTT"):
        cues = re.findall(r"(?m)^.*-->.*(?:\n(?!.*-->).+)*", text)
        text = re.sub(r"<[\d:.]+>", "", _NEXT_NUMBER.join(["WEBVTT", *cues]))
    return re.sub(r"<(?= )|\{(?!\\)", lambda sign: f"&#{ord(sign[0])};", text) + _NEXT_NUMBER


def _overlap(shown: list[str], lines: list[str]) -> int:
    return max((count for count in range(1, len(lines) + 1) if lines[:count] == shown[-count:]), default=0)


def _plain(line: str) -> str:
    return " ".join(html.unescape(line).split())
