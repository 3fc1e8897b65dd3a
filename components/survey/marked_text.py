"""Reading text with `[n]` markers, from a model or from the user, as paragraphs of sentences."""

import re
from collections.abc import Mapping, Sequence
from functools import partial

from ..evidence.blocks import one_line
from ..evidence.citations import Support, marker_numbers
from ..evidence.sentences import split_sentences
from .bibliography import listing, within_sentence
from .models import Claim, Paragraphs

# A list that starts with 0, such as [0, 1], is an interval.
_LIST = re.compile(r" ?\[(?!0[,;])(\d{1,3}(?:[,;–-] ?\d{1,3}){0,20})(?:, pp?\. ?[\d–-]+)?\]")
_RUN = r"(?P<run>(?: \[\d+\])++)"
_IN_BRACKETS = re.compile(rf" ?\((?:see|e\.g\.,?|cf\.)?{_RUN}\)")
# As in "[3] propose" and "the method of [3]": without its marker the sentence would lack a word.
_SUBJECT = re.compile(rf"(?:^|(?<=[.!?])(?<!al\.)){_RUN}(?= [a-z])", re.MULTILINE)
_OBJECT = re.compile(rf"(?P<word>\b(?i:in|by|of|as|from|see|unlike|like|whereas|while)){_RUN}")
_MARKER = re.compile(r" ?\[(\d{1,3})\]")
_HEADING = re.compile(r"^(?:#.*|[^.\[\n]{0,120}:|\*\*[^*\n]+\*\*)[ \t]*$", re.MULTILINE)
_EMPHASIS = re.compile(r"(\*{1,3})(?=\w)([^*]+)(?<=\S)\1")


def plain(sentence: str) -> str:
    """A model's sentence without its markers and its Markdown."""
    return one_line(_LIST.sub("", _EMPHASIS.sub(r"\2", sentence)))


def without_headings(text: str) -> str:
    """A model's paragraphs without its headings, its lead-ins, its bullets and its Markdown."""
    return re.sub(r"(?m)^[ \t]*(?:[-*•]|\d+\.) ", "\n", _EMPHASIS.sub(r"\2", _HEADING.sub("", text)))


def read(text: str, places: Mapping[int, int], names: Sequence[str]) -> tuple[Paragraphs, set[int]]:
    """The paragraphs, and the numbers that `places` does not have.

    A sentence also cites the papers that it names. One that cites only unknown numbers is marked as not confirmed.
    """
    text = _IN_BRACKETS.sub(r"\g<run>", _LIST.sub(_one_by_one, text))
    for as_a_noun in (_SUBJECT, _OBJECT):
        text = as_a_noun.sub(partial(_with_names, places, names), text)
    paragraphs, unknown, end = Paragraphs(), set[int](), 0
    for span in split_sentences(text):
        gap, sentence, end = text[end : span.start], text[span.start : span.end], span.end
        numbers = [int(n) for n in _MARKER.findall(sentence)]
        unknown.update(n for n in numbers if n not in places)
        words = one_line(gap.rpartition("\n")[2] + _MARKER.sub("", sentence)).replace(" al..", " al.")
        # A lone surname may be an ordinary word.
        named = [place for place in places.values() if " " in names[place] and _names(words, names[place])]
        if not paragraphs or "\n" in gap:
            paragraphs.append([])
        if any(map(str.isalnum, words)):
            sources = list(dict.fromkeys([*(places[n] for n in numbers if n in places), *named]))
            support: Support = "unsupported" if numbers and not sources else "unchecked"
            paragraphs[-1].append(Claim(text=words, sources=sources, support=support))
    return [paragraph for paragraph in paragraphs if paragraph], unknown


def _one_by_one(match: re.Match[str]) -> str:
    return "".join(f" [{n}]" for n in marker_numbers(match[1]))


def _with_names(places: Mapping[int, int], names: Sequence[str], match: re.Match[str]) -> str:
    cited = [names[places[n]] for n in map(int, _MARKER.findall(match["run"])) if n in places]
    subject = listing(list(map(within_sentence, cited))) or "other work"
    if word := match.groupdict().get("word"):
        return f"{word} {subject}{match['run']}"
    return f" {subject[0].upper()}{subject[1:]}{match['run']}"


def _names(text: str, name: str) -> bool:
    return name in text and bool(re.search(rf"(?<!\w){re.escape(name)}(?!\w)", text))
