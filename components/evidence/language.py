"""Telling English from the rest, since the default small models read nothing else."""

import asyncio
import re
from functools import cache
from typing import Any

from ..engine import Engine

_LETTER = re.compile(r"[^\W\d_]")
_LATIN = re.compile(r"[A-Za-zÀ-ɏ]")
_COMMON_WORD = re.compile(r"\b[a-zà-ɏ]{2,}\b")  # Names say nothing of the language around them.
_ENGLISH_ONLY = re.compile(r"\b(?:the|and|with|from|that|this|which|what|who|when|where|how|did|does|were|have|many)\b")
SAMPLE = 1000  # Characters.
LATIN_SHARE = 0.75  # Of the letters: English may quote a name in its own script.
# How many times likelier than English another language must be. A few words often fit several equally badly.
FOREIGN_ODDS = 100


def is_english(text: str) -> bool:
    """Text in Latin letters passes unless it is clearly something else: a name or a figure is no foreign language."""
    text = text[:SAMPLE]
    if len(_LATIN.findall(text)) < LATIN_SHARE * len(_LETTER.findall(text)):
        return False
    words = _COMMON_WORD.findall(text)
    if not words or len(_ENGLISH_ONLY.findall(text.lower())) > len(words) / 20:
        return True
    likelihoods = dict(_identifier().rank(text))
    return bool(max(likelihoods.values()) < FOREIGN_ODDS * likelihoods["en"])


async def can_read(engine: Engine, role: str, *texts: str) -> bool:
    if not (await engine.plan(role)).english_only:
        return True
    return await asyncio.to_thread(lambda: all(map(is_english, texts)))


@cache
def _identifier() -> Any:
    from py3langid.langid import MODEL_FILE, LanguageIdentifier

    return LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)
