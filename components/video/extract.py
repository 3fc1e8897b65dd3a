"""Shortening by choosing sentences, for small models: asked to compress, they copy the beginning and stop."""

import math
import re
from collections import Counter
from collections.abc import Sequence

from ..engine import ModelInfo
from ..evidence import keywords
from ..evidence.sentences import split_sentences
from . import prompts
from .budget import spread

SENTENCE_TOKENS = 24  # A usual one.
_CONNECTIVE = re.compile(
    rf"(?i)^(?:(?:{prompts.OPENING}|(?:then|next|finally),|we see|(?:the|this) (?:next )?(?:image|video) shows) )+"
)


def extract(model: ModelInfo, parts: Sequence[str], tokens: int) -> list[str]:
    """Sentences in their order. The parts take turns to give the one that adds most, so that all are covered."""
    waiting = [dict(enumerate(_sentences(part))) for part in parts]
    words = {sentence: set(keywords.terms(sentence)) for part in waiting for sentence in part.values()}
    commonness = Counter(word for part in waiting for sentence in part.values() for word in words[sentence])
    chosen, covered = dict[tuple[int, int], str](), set[str]()

    def news(placed: tuple[int, str]) -> float:
        held = words[placed[1]]
        return math.fsum(1 / commonness[word] for word in held - covered) / math.sqrt(len(held) + 1)

    first = spread(range(len(parts)), max(1, tokens // SENTENCE_TOKENS))
    for turn in [*first, *[*range(len(parts))] * max(map(len, waiting), default=0)]:
        if best := max(waiting[turn].items(), key=news, default=None):
            sentence = waiting[turn].pop(best[0])
            fitted = sentence if chosen else model.clip(sentence, tokens)
            if (news(best) or not chosen) and (size := model.count_tokens(fitted)) <= tokens:
                chosen[turn, best[0]], covered, tokens = fitted, covered | words[sentence], tokens - size
    return [chosen[place] for place in sorted(chosen)]


def _sentences(text: str) -> list[str]:
    """Without the words that tied each to the one before."""
    plain = (_CONNECTIVE.sub("", text[span.start : span.end]) for span in split_sentences(text))
    return [sentence[:1].upper() + sentence[1:] for sentence in plain]
