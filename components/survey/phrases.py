"""The subjects that papers share, in their own words."""

import re
from collections.abc import Iterator, Sequence

from ..evidence import keywords
from ..evidence.papers import Paper

LENGTHS = (4, 3, 2)
# Titles use these to join their noun phrases, or to praise them.
_BREAKS = keywords.STOP_WORDS | frozenset(
    "via using towards toward through without under over across beyond all not new novel simple better improving "  # noqa: SIM905
    "improved enhancing exploring rethinking revisiting leveraging exploiting study case empirical approach".split()
)


def shared(papers: Sequence[Paper], beside: Sequence[str] = ()) -> dict[str, list[int]]:
    """Phrases from titles, with the papers that use each: at least two. The commonest come first, then the longest.

    A phrase that says no more than one of `beside` is left out.
    """
    spelled = {phrase.lower(): phrase for paper in papers for phrase in _noun_phrases(paper.title)}
    users: dict[str, list[int]] = {phrase: [] for phrase in spelled}
    for index, held in enumerate(keywords.held(list(users), [f"{p.title}. {p.abstract}" for p in papers])):
        for phrase in held:
            users[phrase].append(index)
    common = sorted((phrase for phrase in users if users[phrase][1:]), key=lambda p: (-len(users[p]), -len(p)))
    return {spelled[phrase]: users[phrase] for phrase in common if adds_to(phrase, beside)}


def adds_to(phrase: str, others: Sequence[str]) -> bool:
    words = keywords.terms(phrase)
    return all(len(held) < len(words) for held in keywords.held(words, others))


def _noun_phrases(title: str) -> Iterator[str]:
    """An English noun phrase ends on its noun, so these are the ends of the stretches between joining words."""
    for clause in re.split(r"[^\w\s-]| - ", title):
        stretch: list[str] = []
        for word in [*clause.split(), "and"]:
            if word.lower() not in _BREAKS:
                stretch.append("-".join(part.lower() if part.istitle() else part for part in word.split("-")))
                continue
            yield from (" ".join(stretch[-length:]) for length in LENGTHS if length <= len(stretch))
            stretch = []
