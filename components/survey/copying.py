"""Finding the words that a text has taken from its sources, and putting them in quotation marks."""

import re
from collections.abc import Iterable

from ..evidence.blocks import UNSPACED

COPIED_WORDS = 12  # A shorter run is often just a method's or a task's name with its verb.

_WORD = re.compile(rf"[{UNSPACED}]|[^\W{UNSPACED}]+(?:[-'’.][^\W{UNSPACED}]+)*%?")
_CLOSERS = {"(": ")", "[": "]"}


def words(text: str) -> list[str]:
    return _WORD.findall(text.casefold())


def copied(text: str, sources: Iterable[str]) -> list[tuple[int, int]]:
    """Where each copied run starts and ends, in characters."""
    known = {run for source in sources for run in _runs(words(source))}
    found, spans = list(_WORD.finditer(text)), list[tuple[int, int]]()
    for place, run in enumerate(_runs([word[0].casefold() for word in found])):
        if run in known:
            start, end = found[place].start(), found[place + COPIED_WORDS - 1].end()
            spans.append((spans.pop()[0] if spans and start < spans[-1][1] else start, end))
    return spans


def repeats(text: str, sentences: Iterable[str]) -> bool:
    """Whether one of the sentences has all of its words, in a row."""
    own = f" {' '.join(words(text))} "
    return any(own in f" {' '.join(words(sentence))} " for sentence in sentences)


def quoted(text: str, sources: Iterable[str]) -> str:
    for start, end in reversed(copied(text, sources)):
        run = text[start:end]
        end += any(run.count(a) > run.count(b) and text.startswith(b, end) for a, b in _CLOSERS.items())
        if text.count("“", 0, start) <= text.count("”", 0, start) and not text.count('"', 0, start) % 2:
            text = f"{text[:start]}“{text[start:end]}”{text[end:]}"
    return text


def _runs(items: list[str]) -> Iterable[tuple[str, ...]]:
    return (tuple(items[start : start + COPIED_WORDS]) for start in range(len(items) - COPIED_WORDS + 1))
