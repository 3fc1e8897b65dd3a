"""Reading text with `[n]` markers, from a model or from the user, as paragraphs of sentences."""

import re
from collections.abc import Mapping, Sequence

from ..evidence.blocks import one_line
from ..evidence.citations import read_markers, without_markers
from ..evidence.sentences import split_sentences
from .bibliography import within_sentence
from .models import Claim, Paragraphs

HIGHEST = 999

_PAGE = re.compile(r"(?<=\d), pp?\. ?\d+(?=\])")
_HEADING = re.compile(r"^(?:#.*|.{0,120}:|\*\*[^*\n]+\*\*)[ \t]*$", re.MULTILINE)
_EMPHASIS = re.compile(r"(\*{1,3})(?=\w)([^*]+)(?<=\S)\1")
# As in "[3] propose" and "the method of [3]": without its marker the sentence would lack a word.
_AS_A_NOUN = re.compile(
    r"(?:\A|(?<=[.!?] )(?<!al\. )|(?<=\n))\[(\d+)\](?= [a-z])"
    r"|\b(?i:in|by|of|unlike|like|whereas|while) \[(\d+)\](?![.\[])"
)


def plain(sentence: str) -> str:
    """A model's sentence without its markers and its Markdown."""
    return one_line(without_markers(_EMPHASIS.sub(r"\2", sentence)))


def without_headings(text: str) -> str:
    """A model's paragraphs without its headings, its lead-ins and its Markdown."""
    return _EMPHASIS.sub(r"\2", _HEADING.sub("", text))


def read(text: str, places: Mapping[int, int], names: Sequence[str]) -> tuple[Paragraphs, set[int]]:
    """The paragraphs, and the numbers that `places` does not have. A sentence also cites the papers that it names."""

    def with_name(match: re.Match[str]) -> str:
        if (place := places.get(n := int(match[1] or match[2]))) is None:
            return match[0]
        name = within_sentence(names[place]) if match[2] else names[place]
        return f"{match[0].partition('[')[0]}{name} [{n}]"

    text = _AS_A_NOUN.sub(with_name, _PAGE.sub("", text))
    paragraphs, unknown, end = Paragraphs(), set[int](), 0
    for span in split_sentences(text):
        words, statements = read_markers(text[span.start : span.end], HIGHEST)
        numbers = [n for statement in statements for n in statement.sources]
        unknown.update(n for n in numbers if n not in places)
        # A lone surname may be an ordinary word.
        named = [place for place in places.values() if " " in names[place] and _names(words, names[place])]
        if not paragraphs or "\n" in text[end : span.start]:
            paragraphs.append([])
        if any(map(str.isalnum, words)):
            sources = dict.fromkeys([*(places[n] for n in numbers if n in places), *named])
            paragraphs[-1].append(Claim(text=one_line(words), sources=list(sources)))
        end = span.end
    return [paragraph for paragraph in paragraphs if paragraph], unknown


def _names(text: str, name: str) -> bool:
    return name in text and bool(re.search(rf"(?<!\w){re.escape(name)}(?!\w)", text))
