"""Finding the notes that a question is about."""

import math
from collections.abc import Sequence
from contextlib import suppress
from typing import TypeVar, get_args

from ..errors import ModelError
from ..evidence import keywords
from ..evidence.language import can_read
from ..runs import Run
from .archive import Archive
from .models import Alert, Kind, Note
from .wording import Stretch, Subject

Timed = TypeVar("Timed", Note, Alert)

# Reranked for a question, at about 10 ms each on two cores. A short video's notes are all read, whatever their words.
CANDIDATES, READ_WHOLE = 16, 96
RELEVANT = 0.02  # The reranker's score.
RELEVANT_WITH_WORDS = 0.004  # The same, for a note that holds half of the question's words.
NEAR_BEST = 0.25  # Of the best score.
MOMENTS = 4
RUN_ON, MAX_PAUSE = 2, 2.0  # Lines on either side, and seconds between them, that may complete a spoken sentence.
_ENDINGS = (".", "!", "?", '"', "”", "。", "！", "？")


async def relevant(run: Run, archive: Archive, question: str, words: Sequence[str]) -> list[Note]:
    """Best first. A summary counts only where no frame and no speech does, since its time is less exact."""
    notes = await _candidates(archive, words)
    texts = [note.content for note in notes]
    shares = [len(held) / max(len(words), 1) for held in keywords.held(words, texts)]
    scores = [share**2 * (share >= 1 / 3) for share in shares]  # For another language, or without the reranker.
    with suppress(ModelError):
        if notes and await can_read(run.engine, "rerank", question, " ".join(texts)):
            scores = list(map(_score, await run.engine.rerank(question, texts), shares))
    ranked = sorted(zip(scores, notes, strict=True), key=lambda pair: -pair[0])
    found = [(score, note) for score, note in ranked if score >= RELEVANT]
    found = [(score, note) for score, note in found if note.kind != "summary"] or found
    return [note for score, note in found[:MOMENTS] if score >= NEAR_BEST * found[0][0]]


async def naming(archive: Archive, subject: Subject) -> list[Note]:
    """Every frame and sentence that names the subject, in order. In a description its words must stand together."""
    others = len(subject.phrase.split()) - len(subject.words)
    frames = [] if subject.spoken else await archive.naming("frame", subject.wordings, max(others, 1))
    said = await archive.naming("speech", [subject.words], apart=100)
    return sorted([*(note for note in frames if not subject.denied_in(note.text)), *said], key=lambda note: note.start)


async def at(archive: Archive, time: float) -> list[Note]:
    """The frame, or else the line of speech, that starts then."""
    notes = [*await archive.notes("frame", time, time + 0.001), *await archive.notes("speech", time, time + 0.001)]
    return [note for note in notes if note.start == time][:1]


async def length(archive: Archive) -> float:
    """As far as the memory reaches."""
    newest = [note for kind in get_args(Kind) for note in await archive.latest(kind, 1)]
    return max((note.end for note in newest), default=0)


async def within(archive: Archive, stretch: Stretch, found: Sequence[Timed]) -> list[Timed]:
    start, end = await _start(archive, stretch), stretch.end
    return [each for each in found if (each.end > start or each.start >= start) and each.start < end]


async def during(archive: Archive, stretch: Stretch) -> list[Note]:
    """Some of what was seen and said in a stretch, or last of all."""
    start, end = await _start(archive, stretch), stretch.end
    if start == math.inf:
        return [*await archive.latest("frame", 1), *await archive.latest("speech", 2)]
    notes = [*await archive.sample("frame", MOMENTS, start, end), *await archive.sample("speech", MOMENTS, start, end)]
    return sorted((note for note in notes if note.content), key=lambda note: note.start)


async def likeliest_frames(archive: Archive, words: Sequence[str], count: int) -> list[Note]:
    """To look at again: up to half go by their words or their summary's, and the rest are spread over the video."""
    frames = await archive.search("frame", words, count // 2)
    for summary in await archive.search("summary", words, 1):
        frames += await archive.sample("frame", count // 2, summary.start, summary.end)
    chosen = {frame.start: frame for frame in frames[: count // 2]}
    everything = await archive.sample("frame", count + 1)
    rest = everything if len(everything) <= count else await archive.sample("frame", count - len(chosen))
    return list((chosen | {frame.start: frame for frame in rest}).values())


async def in_full(archive: Archive, note: Note) -> Note:
    """A line of speech with the rest of its sentence."""
    if note.kind != "speech":
        return note
    lines = [note]
    for line in reversed(await archive.latest("speech", RUN_ON, before=note.start)):
        if not _runs_on(line, lines[0]):
            break
        lines.insert(0, line)
    after = [line for line in await archive.notes("speech", note.start, limit=2 * RUN_ON) if line.start > note.start]
    for line in after[:RUN_ON]:
        if not _runs_on(lines[-1], line):
            break
        lines.append(line)
    return Note(kind="speech", start=lines[0].start, end=lines[-1].end, text=" ".join(line.text for line in lines))


async def _start(archive: Archive, stretch: Stretch) -> float:
    return stretch.start if stretch.start >= 0 else await length(archive) + stretch.start


def _score(reranked: float, share: float) -> float:
    """Shared words can lift a note just over the threshold, and no further."""
    likely = share == 1 or (share >= 1 / 2 and reranked >= RELEVANT_WITH_WORDS)
    return max(reranked, RELEVANT + reranked / 2 if likely else 0)


def _runs_on(line: Note, following: Note) -> bool:
    continued = following.text[:1].islower() or line.text.endswith(",")
    return continued and not line.text.endswith(_ENDINGS) and following.start - line.end <= MAX_PAUSE


async def _candidates(archive: Archive, words: Sequence[str]) -> list[Note]:
    notes = []
    for kind in ("speech", "frame", "summary"):
        first = [] if kind == "summary" else await archive.notes(kind, limit=READ_WHOLE + 1)
        notes += first if 0 < len(first) <= READ_WHOLE else await archive.search(kind, words, CANDIDATES)
    distinct = {note.content: note for note in reversed(notes) if note.content}
    return list(reversed(distinct.values()))
