"""Which source a sentence rests on, and whether that source really says it.

Shared words find the place. Only entailment tells true from false, since a false sentence shares as many words.
"""

import asyncio
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from ..engine import Engine, Priority
from . import keywords
from .citations import Sentence, Source, is_code, without_markers
from .language import can_read
from .sentences import split_sentences

SUPPORTED = 0.6  # On SciFact, anything from 0.3 to 0.9 passes at least 70% of true claims and under 10% of false ones.
CONTRADICTED = 0.9
SOURCES_TRIED = 2  # Beyond those that the writer named.
QUOTED_SENTENCES = 2
FRAGMENT_WORDS = 4  # An answer this short, or without a full stop, is judged together with its question.


@dataclass(frozen=True)
class Lead:
    """A source that may support a sentence, with its closest sentences in their order."""

    source: Source
    quotes: list[str]

    @property
    def excerpt(self) -> str:
        return f"{self.source.title}. {' '.join(self.quotes)}"

    @property
    def whole(self) -> str:
        return f"{self.source.title}. {self.source.text}"


async def attach(sentence: Sentence, sources: Sequence[Source], question: str = "") -> list[Lead]:
    """Cite the likeliest source, and return all that are worth checking. This needs no model."""
    leads = [] if is_code(sentence) else await asyncio.to_thread(_leads, sentence, sources, question)
    _cite(sentence, leads[:1])
    return leads


async def verify(
    engine: Engine, sentence: Sentence, leads: list[Lead], question: str = "", priority: Priority = Priority.INTERACTIVE
) -> None:
    """Mark the sentence, and cite what supports it. It stays unchecked if it is code or the checker cannot read it."""
    if is_code(sentence) or not await can_read(engine, "entail", sentence.text, *(x.source.text for x in leads[:1])):
        return
    claim, refuted = _claim(sentence, question), list[Lead]()
    for cited, premise in _attempts(leads):
        if cited[0] in refuted:
            continue
        (verdict,) = await engine.entail([(premise, claim)], priority)
        if verdict.contradiction >= CONTRADICTED:
            refuted.append(cited[0])
        elif verdict.support >= SUPPORTED and _numbers(claim) <= _numbers(question, *(x.whole for x in cited)):
            sentence.support = "supported"
            _cite(sentence, cited)
            return
    sentence.support, sentence.contradicted = "unsupported", bool(leads) and leads[0] in refuted


async def check(
    engine: Engine, sentence: Sentence, sources: Sequence[Source], priority: Priority = Priority.INTERACTIVE
) -> None:
    await verify(engine, sentence, await attach(sentence, sources), priority=priority)


def _attempts(leads: list[Lead]) -> Iterator[tuple[list[Lead], str]]:
    """Cheapest first: each source's closest sentences, those of the best two together, then all of the best."""
    yield from (([lead], lead.excerpt) for lead in leads)
    if leads[1:]:
        yield leads[:2], f"{leads[0].excerpt} {leads[1].excerpt}"
    if leads and len(leads[0].whole) > len(leads[0].excerpt):
        yield leads[:1], leads[0].whole


def _leads(sentence: Sentence, sources: Sequence[Source], question: str) -> list[Lead]:
    query = f"{sentence.text} {question}" if _is_fragment(sentence, question) else sentence.text
    leads = [closest(query, source) for source in sources]
    order = keywords.rank(query, [lead.excerpt for lead in leads])
    if _is_fragment(sentence, question):  # A source must at least hold the answer's own words.
        holders = keywords.rank(sentence.text, [lead.whole for lead in leads])
        order.sort(key=lambda index: index not in holders)
    named = [index for index, source in enumerate(sources) if source.n in sentence.sources]
    return [leads[index] for index in dict.fromkeys([*order[:SOURCES_TRIED], *named])]


def closest(query: str, source: Source) -> Lead:
    parts = [source.text[span.start : span.end] for span in split_sentences(source.text)]
    best = keywords.rank(query, parts)[:QUOTED_SENTENCES]
    return Lead(source, [parts[index] for index in sorted(best)] or parts[:1])


def _claim(sentence: Sentence, question: str) -> str:
    text = re.sub(r"[*_`]{1,3}", "", without_markers(sentence.text))
    return f'The answer to "{question}" is: {text}' if _is_fragment(sentence, question) else text


def _is_fragment(sentence: Sentence, question: str) -> bool:
    short = len(sentence.text.split()) <= FRAGMENT_WORDS or sentence.text[-1].isalnum()
    return bool(question) and sentence.start == 0 and short


def _numbers(*texts: str) -> set[str]:
    """The checker is easily fooled by a changed digit, so figures of two digits or more must be found as they are."""
    plain = re.sub(r"(?<=\d),(?=\d{3}\b)|(?<=\d)\.0+\b", "", " ".join(texts)).replace("−", "-")
    return {figure for figure in re.findall(r"(?:(?<!\S)-)?\d+(?:\.\d+)?", plain) if len(figure) > 1}


def _cite(sentence: Sentence, leads: list[Lead]) -> None:
    sentence.sources = [lead.source.n for lead in leads]
    sentence.quotes = [lead.quotes for lead in leads]
