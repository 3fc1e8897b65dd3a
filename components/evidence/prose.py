"""Short pieces of prose, from a model or from code."""

import re
from collections.abc import Callable
from contextlib import aclosing

from ..engine import Engine, Reply, Request
from .sentences import split_sentences


async def write(
    engine: Engine, request: Request, show: Callable[[str], None] | None = None, sentences: int | None = None
) -> str:
    """A reply with its opening words, and without a broken last sentence.

    `show` is given the text as it grows. Generation stops once there are that many `sentences`.
    """
    reply = Reply()
    async with aclosing(engine.stream(request)) as deltas:
        async for delta in deltas:
            reply.add(delta)
            text = _opened(request.opening, reply.text)
            # A sentence is known to have ended only when the next has begun with a whole word.
            if sentences and len(spans := split_sentences(text[: text.rfind(" ")])) > sentences:
                return text[: spans[sentences - 1].end]
            if show:
                show(text)
    text = _opened(request.opening, reply.text)
    spans = split_sentences(text)
    if reply.finish_reason == "length" and len(spans) > 1 and not text.endswith((".", "!", "?", "。")):
        spans.pop()
    return text[: spans[:sentences][-1].end] if spans else ""


def escape_markdown(text: str) -> str:
    """So that a title or a file name stays text. A closing bracket is left alone: escaped, the pair would be LaTeX."""
    return re.sub(r"[\\`*\[<>$|]|(?<!\w)_|_(?!\w)", r"\\\g<0>", text)


def _opened(opening: str, text: str) -> str:
    """An endpoint that cannot continue a reply starts a sentence of its own."""
    restarted = text[:1].isupper() and opening[-1:].isalpha()
    return (text if restarted else opening + text).strip()
