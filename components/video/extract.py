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
    rf"^(?:{prompts.OPENING}|(?:Then|Next|Finally),|(?:The|This) (?:next )?(?:image|video) (?:then )?shows) "
)


def extract(model: ModelInfo, parts: Sequence[str], tokens: int) -> list[str]:
    """Sentences in their order. The parts take turns to give the one that adds most, so that all are covered."""
    sentences = [(place, sentence) for place, part in enumerate(parts) for sentence in _sentences(part)]
    words = [set(keywords.terms(sentence)) for _, sentence in sentences]
    commonness = Counter(word for held in words for word in held)
    chosen, covered = dict[int, str](), set[str]()

    def news(index: int) -> float:
        return sum(1 / commonness[word] for word in sorted(words[index] - covered)) / math.sqrt(len(words[index]) + 1)

    first = spread(range(len(parts)), max(1, tokens // SENTENCE_TOKENS))
    for turn in [*first, *[*range(len(parts))] * (len(sentences) // max(len(parts), 1))]:
        best = max((index for index, (place, _) in enumerate(sentences) if place == turn), key=news, default=None)
        if best is None or best in chosen or (chosen and not news(best)):
            continue
        sentence = sentences[best][1] if chosen else model.clip(sentences[best][1], tokens)
        if (size := model.count_tokens(sentence)) <= tokens:
            chosen[best], covered, tokens = sentence, covered | words[best], tokens - size
    return [chosen[index] for index in sorted(chosen)]


def _sentences(text: str) -> list[str]:
    """Without the words that tied each to the one before."""
    plain = (_CONNECTIVE.sub("", text[span.start : span.end]) for span in split_sentences(text))
    return [sentence[:1].upper() + sentence[1:] for sentence in plain]
