"""Sentences, their sources, and the markers that join them. Markers are read off a model's text and written by code."""

import re
from collections.abc import Callable, Sequence
from typing import Literal

from pydantic import BaseModel

from .library import Passage
from .sentences import Span, split_sentences

Support = Literal["supported", "unsupported", "unchecked"]

_ONE = r"[\[【](?:\^|(?i:source|passage) )?\d{1,3}[\]】](?!\()"
_SEVERAL = r"[\[【][1-9]\d{0,2}(?:[,，;–-] ?\d{1,3}){1,20}[\]】](?!\()"
# Before a clause's end, any numbers in brackets are markers. Elsewhere only one that stands free is: weights[1] and
# "the range [2, 9] cm" are not. Inline code and mathematics are matched only to be stepped over.
_MARKER = re.compile(
    rf"`[^`\n]*`|\$[^$\s][^$\n]*(?<! )\$(?!\d)|\\\([^\n]{{0,200}}?\\\)"
    rf"|(?P<marker>(?: ?(?:{_ONE}|{_SEVERAL})){{1,20}}(?=[*_]* ?(?:[.,;:!?|。，；！？]|\Z))|(?:^| )(?:{_ONE}){{1,20}})"
)
_TABLE_RULE = re.compile(r"\s*\|?[ :]*-{3}")
_CLOSING = re.compile(r"[.!?:。！？]?[*_]{0,3}(?: ?\|)?\Z")


class Source(BaseModel):
    """A passage that was put before the model. `document` and `page` say where the library has it."""

    n: int
    title: str
    location: str
    text: str
    document: int | None = None
    page: int | None = None


class Sentence(BaseModel):
    """`start` is its offset in the whole text. `quotes` holds, for each source, the words that it was compared with."""

    text: str
    sources: list[int] = []
    support: Support = "unchecked"
    start: int = 0
    quotes: list[list[str]] = []
    contradicted: bool = False


def number(passages: Sequence[Passage]) -> list[Source]:
    return [
        Source(n=n, title=p.title, location=p.location, text=p.text, document=p.document, page=p.page)
        for n, p in enumerate(passages, 1)
    ]


def read_markers(text: str, sources: int) -> tuple[str, list[Sentence]]:
    """A model's text without its markers, and its statements with the sources that they named, where those exist."""
    pieces, sentences, position, length = [], [], 0, 0
    for span in split_sentences(text):
        piece, named = text[span.start : span.end], list[int]()
        if span.kind != "code":
            named = [n for match in _MARKER.finditer(piece) for n in marker_numbers(match["marker"] or "")]
            piece = without_markers(piece)
        start = length + span.start - position
        if _is_statement(text, span, piece):
            cited = [n for n in dict.fromkeys(named) if 1 <= n <= sources]
            sentences.append(Sentence(text=piece, sources=cited, start=start))
        pieces += [text[position : span.start], piece]
        position, length = span.end, start + len(piece)
    return "".join([*pieces, text[position:]]), sentences


def statements(text: str) -> list[Sentence]:
    """Those of a user's own text, as they stand."""
    spans = ((span, text[span.start : span.end]) for span in split_sentences(text))
    return [Sentence(text=piece, start=span.start) for span, piece in spans if _is_statement(text, span, piece)]


def without_markers(sentence: str) -> str:
    return _MARKER.sub(lambda match: "" if match["marker"] else match[0], sentence).strip()


def marker_numbers(marker: str) -> list[int]:
    """With each range written out."""
    ranges = [(int(first), int(last or first)) for first, last in re.findall(r"(\d+)(?:[–-] ?(\d+))?", marker)]
    return [n for first, last in ranges for n in range(min(first, last), max(first, last) + 1)]


def _is_statement(text: str, span: Span, piece: str) -> bool:
    """A heading, a table's header and a lead-in such as "Here is what I found:" claim nothing."""
    introduces = piece.rstrip("*").endswith(":") or ("|" in piece and _TABLE_RULE.match(text, span.end))
    return span.kind != "heading" and not introduces and any(map(str.isalnum, piece))


def is_code(sentence: Sentence) -> bool:
    return sentence.text.startswith(("```", "~~~"))


def plain_markers(_index: int, sentence: Sentence) -> str:
    markers = "".join(f"[{n}]" for n in sentence.sources)
    return f"{markers} (not confirmed)".strip() if sentence.support == "unsupported" else markers


def write_markers(
    text: str, sentences: Sequence[Sentence], markers: Callable[[int, Sentence], str] = plain_markers
) -> str:
    """The text with each sentence's markers before its closing punctuation."""
    pieces, position = [], 0
    for index, sentence in enumerate(sentences):
        if marks := markers(index, sentence):
            closing = _CLOSING.search(sentence.text, max(0, len(sentence.text) - 6))
            end = sentence.start + (closing.start() if closing else len(sentence.text))
            pieces += [text[position:end], f" {marks}"]
            position = end
    return "".join([*pieces, text[position:]])
