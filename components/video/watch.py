"""Standing questions: silence until a condition holds, then one alert for each episode."""

import re
from collections.abc import Sequence
from contextlib import suppress

from ..errors import ModelError
from ..evidence import keywords
from ..runs import Run, gather
from .models import Alert, Note, clock
from .sight import Sight
from .wording import Subject, read_condition

SAME_MENTION = 5.0  # Seconds between two sentences on a subject that are still one episode.


class Watch:
    """One condition. It is given notes in order of time. Without pictures, it listens for the condition's words."""

    def __init__(self, run: Run, sight: Sight, condition: str, has_pictures: bool) -> None:
        self._run, self._sight, self.condition = run, sight, condition
        self._subject = read_condition(condition)
        self._listens = self._subject.spoken or not has_pictures
        self._last: Alert | None = None
        self._open = False
        self.count = 0
        self.missed_frames = False

    async def check(self, notes: Sequence[Note]) -> list[Alert]:
        """The alerts that these notes began or changed."""
        before = self._last
        begun = self._hear(notes) if self._listens else await self._see(notes)
        self.count += len(begun)
        return [*filter(None, [before]), *begun]

    def advance(self, time: float) -> list[Alert]:
        """What held in the last key frame holds until the next."""
        if not (self._open and self._last):
            return []
        self._last.end = time
        return [self._last]

    async def _see(self, notes: Sequence[Note]) -> list[Alert]:
        frames, begun = [note for note in notes if note.kind == "frame"], []
        for frame, holds in zip(frames, await gather(map(self._holds, frames)), strict=True):
            self.advance(frame.start)
            if holds and not self._open:
                begun.append(self._begin(frame))
            self._open = self._open if holds is None else holds
            self.advance(frame.end)
        return begun

    def _hear(self, notes: Sequence[Note]) -> list[Alert]:
        speech, words, begun = [note for note in notes if note.kind == "speech"], self._subject.words, []
        for note, held in zip(speech, keywords.held(words, [note.text for note in speech]), strict=True):
            if not words or len(held) < len(words):
                continue
            if self._last and note.start - self._last.end <= SAME_MENTION:
                self._last.end = note.end
            else:
                begun.append(self._begin(note))
        return begun

    def _begin(self, note: Note) -> Alert:
        self._last = Alert(condition=self.condition, start=note.start, end=note.end)
        return self._last

    async def _holds(self, frame: Note) -> bool | None:
        if names(frame.text, self._subject):
            return True
        with suppress(ModelError):
            return await self._sight.shows(frame.start, self._subject.phrase)
        self.missed_frames = True
        self._run.notify(f"Some frames could not be checked for “{self.condition}”.")
        return None


def names(description: str, subject: Subject) -> bool:
    """A small model sometimes denies the very thing that it has just described, so its description is believed."""
    named = re.search(rf"\b{re.escape(subject.phrase)}\b(?!['’-])", description, re.IGNORECASE)
    return bool(named) and not subject.denied_in(description)


def tally(alerts: Sequence[Alert], listed: int) -> str:
    """Such as "Twice: at 0:06 and 0:23." """
    *times, last = [*(clock(alert.start) for alert in alerts[:listed]), *["later"] * (len(alerts) > listed)]
    count = {1: "Once", 2: "Twice"}.get(len(alerts), f"{len(alerts)} times")
    return f"{count}: at {', '.join(times)}{' and ' * bool(times)}{last}."
