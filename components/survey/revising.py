"""Changing one section of a finished survey. Elsewhere only the count of its papers follows."""

from functools import partial

from ..errors import InputError
from ..evidence.sentences import split_sentences
from . import prompts
from .checking import check, each, joined, reworded
from .composing import compose
from .coverage import scope
from .desk import Desk
from .draft import Part
from .export.layout import editable
from .full_text import excerpts
from .marked_text import read
from .models import Claim, Paragraphs
from .params import Revision
from .translation import translate_text


async def revise(desk: Desk, revision: Revision) -> None:
    parts = desk.draft.parts
    if revision.section > len(parts):
        raise InputError(f"The survey has no section {revision.section}; choose one from 1 to {len(parts)}.")
    part, covered = parts[revision.section - 1], scope(desk.draft, desk.params.topic)
    if revision.text:
        part.paragraphs = await desk.run.step("edit", Paragraphs, partial(_edited, desk, part, revision.text))
    elif part.kind != "abstract" and (not part.cited or (desk.draft.survey.fragment and part.kind != "body")):
        raise InputError(f"“{part.heading}” has no account of papers for the model to rewrite; edit its text instead.")
    elif rewritten := await _rewritten(desk, part, revision.instruction):
        part.paragraphs = rewritten
        if desk.params.translated:
            await translate_text(desk, [part])
    else:
        desk.run.notify("The papers did not bear out the model's rewrite, so the section is as it was.")
    _recount(desk, covered)


def _recount(desk: Desk, before: str) -> None:
    """The sentence that counts the papers, wherever it stands as code wrote it."""
    now = scope(desk.draft, desk.params.topic)
    stale = [claim for part in desk.draft.parts for claim in part.claims if claim.text == before]
    for claim in stale:
        claim.text = now
    if now != before and not stale and not desk.draft.survey.fragment:
        desk.run.notify("The survey now cites other papers; check any count of them in its abstract and introduction.")


async def _edited(desk: Desk, part: Part, text: str) -> Paragraphs:
    """The user's sentences are marked, and never reworded or dropped. One that is as it was keeps its mark."""
    draft, places = desk.draft, desk.draft.by_number
    section = draft.survey.sections[draft.parts.index(part)]
    untouched = dict(zip(editable(draft.survey, section).split("\n\n"), part.paragraphs, strict=False))
    paragraphs, unknown = Paragraphs(), set[int]()
    for typed in map(str.strip, text.replace(f" ({draft.survey.labels.unconfirmed})", "").split("\n\n")):
        found, strays = ([untouched[typed]], set[int]()) if typed in untouched else read(typed, places, draft.names)
        paragraphs, unknown = paragraphs + found, unknown | strays
    if unknown:
        raise InputError(f"The text cites [{min(unknown)}], and the references go from 1 to {len(places)}; correct it.")
    if not paragraphs:
        raise InputError("The section's text has no words; write at least one sentence.")
    before = {
        (words, frozenset(claim.sources)): reworded(claim, words)
        for claim in part.claims
        for words in [claim.text, *(claim.text[span.start : span.end] for span in split_sentences(claim.text))]
    }

    async def checked(claim: Claim) -> Claim:
        if kept := before.get((claim.text, frozenset(claim.sources))):
            return kept
        if not claim.sources and part.kind != "body":  # It may speak of the survey, or of the user's own work.
            return claim
        result = await check(desk, claim, part.cited or list(places.values()))
        silent = [place for place in claim.sources if place not in result.sources]
        others = [Claim(text="", sources=[place], quotes=[[]], support="unsupported") for place in silent]
        return joined(claim.text, [result, *others]) if others else result

    return await each(checked, paragraphs)


async def _rewritten(desk: Desk, part: Part, instruction: str) -> Paragraphs:
    draft = desk.draft
    reviewed = [place for theme in draft.of_kind("body") for place in theme.cited]
    places = list(dict.fromkeys([*part.cited, *part.places] if part.kind == "body" else [*part.cited, *reviewed]))
    notes = {place: " ".join((await excerpts(desk.run, draft.papers[place])).values()) for place in places or reviewed}
    share = 0.35 / max(len(notes), 1)  # So that a long list loses the end of each note, not its last papers.
    notes = {place: await desk.clip(text, share) for place, text in notes.items()}
    numbers = {place: n for n, place in enumerate(notes, 1)}
    text = " ".join(f"{c.text} {''.join(f'[{numbers[place]}]' for place in c.sources)}".strip() for c in part.claims)
    task = prompts.REWRITE_SECTION.format(heading=part.heading, text=await desk.clip(text), instruction=instruction)
    return await compose(desk, "rewrite", task, notes, needs_markers=False)
