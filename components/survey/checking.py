"""Checking a sentence against the papers that it cites."""

import re
from collections.abc import Callable, Coroutine, Sequence
from typing import Any

from ..engine import Message, Priority
from ..evidence import keywords
from ..evidence.citations import Sentence, Source
from ..evidence.papers import Paper
from ..evidence.support import Lead, attach, verify
from ..runs import gather
from . import prompts
from .copying import quoted
from .desk import SENTENCE, Desk
from .full_text import passages
from .marked_text import plain
from .models import Claim, Excerpt, Paragraphs

PAPERS_TRIED = 2  # For a sentence that cites none.
PAPERS_TOGETHER = 4  # What the checker can read at once.


async def check(desk: Desk, claim: Claim, among: Sequence[int] = (), together: bool = True) -> Claim:
    """The sentence with its mark, citing those of its papers that each bear it out, or all if they do so together.

    One that cites nothing is tried against the closest of `among`, and stays uncited if they do not bear it out.
    """
    papers = desk.draft.papers
    closest = keywords.rank(claim.text, [f"{papers[place].title} {papers[place].abstract}" for place in among])
    places = claim.sources or [among[index] for index in closest[:PAPERS_TRIED]]
    # A sentence that names two papers says something of each, so neither can bear it out alone.
    named = [place for place in places if desk.draft.names[place] in claim.text]
    compares = len(named) > 1
    judged = not compares and not _misattributes(claim.text, [papers[place] for place in places])
    alone = [await _against(desk, claim.text, place, judged) for place in (named if compares else places)]
    if supporting := [one for one in alone if one.support == "supported"]:
        return joined(claim.text, supporting)
    checked = joined(claim.text, alone)
    if not (judged or compares):
        checked.support = "unsupported"
    elif together and alone[1:]:
        checked = await _together(desk, claim.text, alone)
    if not claim.sources and (checked.support != "supported" or not places):
        return Claim(text=claim.text, support=checked.support if places else "unsupported")
    return checked


async def settle(desk: Desk, claim: Claim, among: Sequence[int]) -> Claim:
    """A sentence that fails is written once more; then it is dropped if contradicted, and else stays, marked."""
    checked = await check(desk, claim, among)
    if checked.support == "unsupported" and checked.sources:
        pairs = zip(checked.sources, checked.quotes, strict=True)
        source = await desk.clip("\n".join(f"{desk.draft.names[place]}: {' '.join(quotes)}" for place, quotes in pairs))
        prompt = prompts.REWRITE_SENTENCE.format(source=source, sentence=await desk.clip(claim.text))
        if text := plain(await desk.reply([Message("user", prompt)], SENTENCE)):
            again = await check(desk, Claim(text=text, sources=checked.sources))
            checked = again if again.support == "supported" else checked
    return Claim(text="") if checked.contradicted else in_quotes(desk, checked, among)


async def each(judge: Callable[[Claim], Coroutine[Any, Any, Claim]], paragraphs: Paragraphs) -> Paragraphs:
    return await gather(gather(map(judge, paragraph)) for paragraph in paragraphs)


def in_quotes(desk: Desk, claim: Claim, among: Sequence[int] = ()) -> Claim:
    """With quotation marks around what it copies."""
    sources = [desk.draft.papers[place].abstract for place in {*claim.sources, *among}]
    return reworded(claim, quoted(claim.text, [*sources, *(excerpt.text for excerpt in claim.excerpts if excerpt)]))


def reworded(claim: Claim, text: str) -> Claim:
    return claim.model_copy(update={"text": text})


def joined(text: str, claims: Sequence[Claim]) -> Claim:
    """A sentence made of checked ones, which is as sure as the least sure of them."""
    marks = {claim.support for claim in claims}
    evidence: dict[int, tuple[list[str], Excerpt | None]] = {}
    for claim in claims:
        for place, quotes in zip(claim.sources, claim.quotes, strict=True):
            evidence.setdefault(place, (quotes, claim.excerpt(place)))
    return Claim(
        text=text,
        support="unsupported" if "unsupported" in marks else "supported" if marks == {"supported"} else "unchecked",
        contradicted=bool(claims) and all(claim.contradicted for claim in claims),
        sources=list(evidence),
        quotes=[quotes for quotes, _ in evidence.values()],
        excerpts=[excerpt for _, excerpt in evidence.values()],
    )


def _misattributes(text: str, papers: Sequence[Paper]) -> bool:
    """The checker cannot know who wrote a paper."""
    known = " ".join(f"{' '.join(paper.authors)} {paper.abstract}" for paper in papers)
    return any(surname not in known for surname in re.findall(r"\b(\w+) et al\.", text))


async def _against(desk: Desk, text: str, place: int, judged: bool) -> Claim:
    paper = desk.draft.papers[place]
    excerpts: list[Excerpt | None] = [*await passages(desk.run, paper, keywords.query_terms(text), 2), None]
    sources = [
        Source(n=n, title=paper.title, location="", text=(excerpt.text if excerpt else paper.abstract))
        for n, excerpt in enumerate(excerpts)
    ]
    # A paper does not name its own authors.
    anonymous = re.sub(rf"(?<!\w){re.escape(desk.draft.names[place])}(?!\w)", "the authors", text)
    sentence = Sentence(text=anonymous, sources=[sources[-1].n])
    leads = await attach(sentence, sources)
    if judged:
        await verify(desk.run.engine, sentence, leads, priority=Priority.BULK)
    evidence = {"quotes": sentence.quotes[:1] or [[]], "excerpts": [excerpts[n] for n in sentence.sources[:1]]}
    return Claim.model_validate(sentence.model_dump() | evidence | {"text": text, "sources": [place]})


async def _together(desk: Desk, text: str, alone: list[Claim]) -> Claim:
    """Only the papers that the checker is shown are cited for it: the closest, and none that shares no word."""
    said = [f"{desk.draft.names[one.sources[0]]} write: {' '.join(one.quotes[0])}" for one in alone]
    shown = sorted(keywords.rank(text, said)[:PAPERS_TOGETHER])
    source = Source(n=0, title="Papers", location="", text="\n".join(said[index] for index in shown))
    sentence = Sentence(text=text)
    await verify(desk.run.engine, sentence, [Lead(source, [source.text])], priority=Priority.BULK)
    cited = [alone[index] for index in shown] if sentence.support == "supported" else alone
    return joined(text, cited).model_copy(update={"support": sentence.support, "contradicted": sentence.contradicted})
