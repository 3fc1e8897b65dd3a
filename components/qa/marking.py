"""Tying a finished text to its sources. Citations appear at once; the marks follow as the checker gets to them."""

from ..errors import ModelError
from ..evidence.citations import Sentence, Source, is_code, number, read_markers
from ..evidence.library import Passage
from ..evidence.search import RELEVANT, Search
from ..evidence.support import Lead, attach, verify
from ..runs import Run
from .models import Answer
from .retrieval import QUERY_LENGTH
from .routing import declines

PASSAGES_PER_SENTENCE = 3


async def mark(run: Run, result: Answer, text: str, question: str) -> None:
    """Against the sources that the model was given."""
    result.answer, result.sentences = read_markers(text.strip(), len(result.sources))
    claims = []
    for sentence in result.sentences:
        if declines(sentence.text):
            sentence.sources = []
        elif result.sources:
            claims.append((sentence, await attach(sentence, result.sources, question)))
    for place, (sentence, leads) in enumerate(claims, 1):
        run.progress = f"Checking sentence {place} of {len(claims)}"
        if not await try_verify(run, sentence, leads, question):
            break


async def mark_by_search(run: Run, result: Answer, text: str, search: Search) -> None:
    """Against whatever the search finds for each sentence. Only the passages that end up cited become sources."""
    result.answer, result.sentences = read_markers(text.strip(), 0)
    checking = True
    for place, sentence in enumerate(result.sentences, 1):
        run.progress = f"Checking sentence {place} of {len(result.sentences)}"
        if is_code(sentence):
            continue
        found = await search.find(sentence.text[:QUERY_LENGTH], PASSAGES_PER_SENTENCE)
        sources, scratch = relevant(found), sentence.model_copy()
        leads = await attach(scratch, sources)
        checking = checking and await try_verify(run, scratch, leads)
        result.sentences[place - 1] = adopt(result, scratch, sources)


def relevant(passages: list[Passage]) -> list[Source]:
    return number([passage for passage in passages if passage.score >= RELEVANT])


def adopt(result: Answer, sentence: Sentence, sources: list[Source]) -> Sentence:
    """Add the sources that a sentence cites to the result's, and give it their numbers there."""
    known = {(source.location, source.text): source.n for source in result.sources}
    numbers = []
    for source in (sources[n - 1] for n in sentence.sources):
        if (source.location, source.text) not in known:
            result.sources.append(source.model_copy(update={"n": len(result.sources) + 1}))
        numbers.append(known.get((source.location, source.text), len(result.sources)))
    return sentence.model_copy(update={"sources": numbers})


async def try_verify(run: Run, sentence: Sentence, leads: list[Lead], question: str = "") -> bool:
    """A checker that cannot be had costs the marks, not the answer."""
    try:
        await verify(run.engine, sentence, leads, question)
    except ModelError as error:
        run.notify(f"The sentences are unchecked. {error}")
        return False
    return True
