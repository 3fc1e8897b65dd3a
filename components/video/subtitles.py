"""Subtitle files as timed speech."""

from pathlib import Path

import pysubs2

from ..errors import InputError
from ..evidence.files import read_text
from .models import Entry


def read_subtitles(path: Path) -> list[Entry]:
    try:
        cues = pysubs2.SSAFile.from_string(read_text(path))
    except (pysubs2.Pysubs2Error, ValueError) as error:
        raise InputError(f"{path.name} is not a subtitle file that can be read; save it as SRT or VTT.") from error
    cues.sort()
    entries = [Entry(start=cue.start / 1000, end=cue.end / 1000, text=" ".join(cue.plaintext.split())) for cue in cues]
    if not any(entry.text for entry in entries):
        raise InputError(f"{path.name} holds no subtitles; choose another file, or leave it out.")
    return [entry for entry in entries if entry.text]
