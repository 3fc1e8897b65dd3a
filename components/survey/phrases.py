"""The subjects that papers share, in their own words."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence

from ..evidence import keywords
from ..evidence.papers import Paper

LONGEST = 4  # Words.
EVERYDAY = 0.6
# Titles use these to join their noun phrases, or to praise them. None of them names a subject.
_BREAKS = keywords.STOP_WORDS | frozenset(
    """via using towards toward through without under over across beyond all not new novel simple better improving
    improved enhancing exploring rethinking revisiting leveraging exploiting understanding making study studies case
    empirical approach approaches framework frameworks method methods based general effective make makes""".split()  # noqa: SIM905
)
_EMPTY_NOUNS = frozenset({"model", "system", "task", "research", "technique"})
_NOUN_ENDING = re.compile(r"(?:s|ing|ion|ment|nce|ity|[cgpm]y|fer|val|rch|dge|data|trol|ure)\Z")


def shared(papers: Sequence[Paper], beside: Sequence[str] = ()) -> dict[str, list[int]]:
    """Noun phrases from titles, with the papers that use each: at least two. The commonest first, then the longest.

    A phrase that says no more than one of `beside` is left out.
    """
    phrases = list(dict.fromkeys(phrase for paper in papers for phrase in noun_phrases(paper.title)))
    users = _users(phrases, [f"{paper.title}. {paper.abstract}" for paper in papers])
    common = sorted((phrase for phrase in users if users[phrase][1:]), key=lambda p: (-len(users[p]), -len(p)))
    return {phrase: users[phrase] for phrase in common if adds_to(phrase, beside)}


def titled(papers: Sequence[Paper]) -> dict[str, list[int]]:
    """The words of the titles, with the papers that have each. Not by stem, which takes "general" for "generation"."""
    spellings, users = dict[str, str](), defaultdict[str, list[int]](list)
    for index, paper in enumerate(papers):
        words = {_closed_up(word).removesuffix("s"): word for run in _stretches(paper.title) for word in run}
        for plain, word in words.items():
            users[spellings.setdefault(plain, word)].append(index)
    return users


def subjects(papers: Sequence[Paper], beside: Sequence[str]) -> list[list[int]]:
    """Sets of papers that share a word in their titles. One that most abstracts use is no subject."""
    several = {word: users for word, users in titled(papers).items() if users[1:] and adds_to(word, beside)}
    everyday = _users(list(several), [paper.abstract for paper in papers])
    return [users for word, users in several.items() if len(everyday[word]) <= EVERYDAY * len(papers)]


def adds_to(phrase: str, others: Sequence[str]) -> bool:
    words = [word for word in keywords.terms(_closed_up(phrase)) if word.removesuffix("s") not in _EMPTY_NOUNS]
    return all(len(held) < len(words) for held in keywords.held(words, list(map(_closed_up, others))))


def share_of(name: str, papers: Sequence[Paper], beside: Sequence[str]) -> float:
    """How many of the papers use the name's words that `beside` lacks, from 0 to 1. A title counts double."""
    own = [word for word in keywords.terms(_closed_up(name)) if adds_to(word, beside)]
    texts = [text for paper in papers for text in (paper.title, f"{paper.title}. {paper.abstract}")]
    return sum(map(len, _users(own, texts).values())) / max(len(own) * len(texts), 1)


def is_noun(word: str) -> bool:
    """A plural or a mass noun, which can stand without an article."""
    return bool(_NOUN_ENDING.search(word))


def noun_phrases(title: str) -> Iterator[str]:
    """An English noun phrase ends on its noun, so these are the ends of the stretches between joining words."""
    for stretch in _stretches(title):
        if is_noun(stretch[-1]):
            yield from (" ".join(stretch[-length:]) for length in range(min(LONGEST, len(stretch)), 1, -1))


def within_text(heading: str) -> str:
    """In lower case: every word of a heading in title case, and otherwise the first."""
    words = heading.split()
    in_title_case = all(word[0].isupper() for word in words if len(word) > 3)
    return " ".join(map(_lower_case, words) if in_title_case else [_lower_case(words[0]), *words[1:]])


def _lower_case(word: str) -> str:
    """An acronym, or a name such as ColBERT, keeps its capitals."""
    return "-".join(part.lower() if part.istitle() and part[1:] else part for part in word.split("-"))


def _stretches(title: str) -> Iterator[list[str]]:
    for clause in re.split(r"[^\w\s-]| - ", title.lower() if title.isupper() else title):
        stretch: list[str] = []
        for word in [*clause.split(), "and"]:
            if word.lower() not in _BREAKS:
                stretch.append(_lower_case(word))
            elif stretch:
                yield stretch
                stretch = []


def _users(phrases: Sequence[str], texts: Sequence[str]) -> dict[str, list[int]]:
    held = keywords.held(list(map(_closed_up, phrases)), list(map(_closed_up, texts)))
    return {phrase: [index for index, found in enumerate(held) if _closed_up(phrase) in found] for phrase in phrases}


def _closed_up(text: str) -> str:
    """So that "pre-training" is "pretraining"."""
    return re.sub(r"(?i)\b(pre|multi|non|meta|co|re|de|fine|semi)-", r"\1", text)
