"""Notes on one paper: a sentence for each facet, checked against that paper."""

import re
from collections.abc import Callable, Collection
from functools import partial

from ..runs import gather
from . import prompts
from .checking import check, in_quotes, reworded
from .copying import copied
from .desk import REWORDED, SENTENCE, Desk
from .facets import Facet
from .full_text import excerpts
from .grounding import without_additions
from .marked_text import plain
from .models import Claim

Notes = dict[Facet, Claim]

DESCRIBING: tuple[Facet, ...] = ("approach", "finding", "detail")

_THIRD_PERSON = {"we": "they", "our": "their", "ours": "theirs"}
_FIRST_PERSON = re.compile(r"\b(?:we|ours?)\b")
_STANDING_ALONE: tuple[Facet, ...] = ("problem", "limit")
# A problem is stated without its paper around it, so it must not point back.
POINTS_BACK = re.compile(r"\b(?:the authors|this)\b|\A(?:they|it|these|such)\b", re.I)
_STUTTER = re.compile(r"\b((?:\w+ ){3}\w+)\b.*\b\1\b")


async def take_notes(
    desk: Desk, place: int, wanted: Collection[Facet], notes: Notes, changed: Callable[[], None]
) -> None:
    """Fills `notes` as the words come. A note that is dropped is taken out again."""
    paper = desk.draft.papers[place]

    async def note(facet: Facet, excerpt: str) -> None:
        def show(text: str) -> None:
            notes[facet] = Claim(text=text, sources=[place], quotes=[[]])
            changed()

        write = partial(_note, desk, place, facet, excerpt, show)
        notes[facet] = await desk.run.step(f"{facet} {paper.key}", Claim, write)
        if not notes[facet].text:
            del notes[facet]
        changed()

    await gather(note(facet, text) for facet, text in (await excerpts(desk.run, paper)).items() if facet in wanted)


def rest(facet: Facet, note: Claim) -> str | None:
    """The note without its opening words; nothing, if it does not start with them."""
    opening = f"{prompts.NOTES[facet].opening} "
    return note.text.removeprefix(opening) if note.text.startswith(opening) else None


def capitalised(text: str) -> str:
    """A name such as mBERT keeps its case."""
    return text[:1].upper() + text[1:] if text.partition(" ")[0].islower() else text


async def _note(desk: Desk, place: int, facet: Facet, excerpt: str, show: Callable[[str], None]) -> Claim:
    """One that fails, copies or repeats itself is written once more; then it is dropped if it is contradicted."""
    task, paper, tries = prompts.NOTES[facet], desk.draft.papers[place], list[Claim]()
    for sampling in (SENTENCE, REWORDED):
        text = plain(await desk.sentence(task, [paper.title, excerpt], sampling, show))
        text = _FIRST_PERSON.sub(lambda word: _THIRD_PERSON[word[0]], text)
        text += "." * text[-1:].isalnum()
        if facet != "approach":  # There the last clause often is the approach.
            text = without_additions(text, f"{paper.title} {excerpt}")
        statement = text.removeprefix(f"{task.opening} ") if facet in _STANDING_ALONE else text
        if not any(map(str.isalnum, text.removeprefix(task.opening))) or (
            facet in _STANDING_ALONE and POINTS_BACK.search(statement)
        ):
            continue
        note = reworded(await check(desk, Claim(text=capitalised(statement), sources=[place])), text)
        if note.holds and not (copied(text, [excerpt, paper.abstract]) or _STUTTER.search(text)):
            return note
        tries.append(note)
    best = max(
        tries,
        key=lambda note: (note.holds, not note.contradicted, not _STUTTER.search(note.text)),
        default=Claim(text=""),
    )
    return Claim(text="") if best.contradicted else in_quotes(desk, best)
