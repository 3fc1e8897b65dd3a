"""Tying a finished text to its sources. Citations appear at once; the marks follow as the checker gets to them."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial

from pydantic import BaseModel

from ..errors import ModelError
from ..evidence.citations import Sentence, Source, is_code, number, read_markers
from ..evidence.library import Passage
from ..evidence.search import RELEVANT, Search
from ..evidence.support import attach, verify
from ..runs import Run
from .models import Answer
from .retrieval import QUERY_LENGTH
from .routing import declines

PASSAGES_PER_SENTENCE = 3


class Finding(BaseModel):
    """A checked sentence that cites its own `sources`, from 1."""

    sentence: Sentence = Sentence(text="")
    sources: list[Source] = []


async def mark(run: Run, result: Answer, text: str, question: str) -> None:
    """Against the sources that the model was given."""
    result.answer, result.sentences = read_markers(text.strip(), len(result.sources))
    claims = []
    for sentence in result.sentences:
        if declines(sentence.text):
            sentence.sources = []
        elif result.sources:
            claims.append((sentence, await attach(sentence, result.sources, question)))
    with marks_may_fail(run):
        for place, (sentence, leads) in enumerate(claims, 1):
            run.progress = f"Checking sentence {place} of {len(claims)}"
            await verify(run.engine, sentence, leads, question)


async def mark_by_search(run: Run, result: Answer, search: Search) -> None:
    """Against whatever the search finds for each sentence. Only the passages that end up cited become sources."""

    async def check(text: str) -> Finding:
        sources, sentence = relevant(await search.find(text[:QUERY_LENGTH], PASSAGES_PER_SENTENCE)), Sentence(text=text)
        await verify(run.engine, sentence, await attach(sentence, sources))
        return Finding(sentence=sentence, sources=sources)

    with marks_may_fail(run, unless=result.mode == "check"):
        for place, sentence in enumerate(result.sentences):
            run.progress = f"Checking sentence {place + 1} of {len(result.sentences)}"
            if not is_code(sentence):
                finding = await run.step(f"check {sentence.text}", Finding, partial(check, sentence.text))
                result.sentences[place] = adopt(result, finding, sentence.start)


def relevant(passages: list[Passage]) -> list[Source]:
    return number([passage for passage in passages if passage.score >= RELEVANT])


def adopt(result: Answer, finding: Finding, start: int) -> Sentence:
    """Add the sources that a sentence cites to the result's, and give it their numbers there."""
    known = {(source.location, source.text): source.n for source in result.sources}
    numbers = []
    for source in (finding.sources[n - 1] for n in finding.sentence.sources):
        if (source.location, source.text) not in known:
            result.sources.append(source.model_copy(update={"n": len(result.sources) + 1}))
        numbers.append(known.get((source.location, source.text), len(result.sources)))
    return finding.sentence.model_copy(update={"sources": numbers, "start": start})


@contextmanager
def marks_may_fail(run: Run, unless: bool = False) -> Iterator[None]:
    """A checker that cannot be had costs the marks, not the answer."""
    try:
        yield
    except ModelError as error:
        if unless:
            raise
        run.notify(f"The sentences are unchecked. {error}")
