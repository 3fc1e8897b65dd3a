"""What the checker lets through: it passes a sentence whose main clause holds, whatever a model has added to it."""

import re

from ..evidence import keywords

MOST_NEW = 0.4  # The share of a clause's words that its source may lack.

_STRESS = r"especially|particularly|notably|in particular"
_LAST_CLAUSE = re.compile(
    rf"(?P<main>.{{30,}}), (?:(?P<stress>{_STRESS}) |(?=which |(?:often )?\w+ing(?<!including) ))(?P<clause>[^“”]+)\."
)


def new_share(text: str, source: str) -> float:
    """How many of the text's meaningful words the source lacks, in any inflection."""
    words = keywords.terms(text)
    return 1 - len(keywords.held(words, [source])[0]) / len(words) if words else 0


def without_additions(sentence: str, source: str) -> str:
    """Without a last clause that is largely in words of its own, and without a stress that the source lacks."""
    if not (parts := _LAST_CLAUSE.fullmatch(sentence)):
        return sentence
    if new_share(parts["clause"], source) > MOST_NEW:
        return f"{parts['main']}."
    if parts["stress"] and not re.search(_STRESS, source, re.I):
        return f"{parts['main']} {parts['clause']}."
    return sentence
