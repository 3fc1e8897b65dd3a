"""Short pieces of prose, from a model or from code."""

import re
from collections.abc import Callable
from contextlib import aclosing
from dataclasses import replace

from ..engine import Engine, Reply, Request
from .sentences import split_sentences

_PREAMBLE = re.compile(r"\A[^\n]{0,120}:\s*\n\s*(?:[-*] )?")  # "Here is a summary:"


async def write(
    engine: Engine, request: Request, show: Callable[[str], None] | None = None, sentences: int | None = None
) -> str:
    """One paragraph, with its opening words and without a broken last sentence; or nothing, if the model gave none.

    `show` is given the text as it grows. Generation stops at the paragraph's end, or after that many `sentences`.
    """
    if not (await engine.describe(request.role)).continues:
        request = replace(request, opening="")
    reply, text = Reply(), ""
    async with aclosing(engine.stream(request)) as deltas:
        async for delta in deltas:
            reply.add(delta)
            whole = (request.opening + reply.text).lstrip() if reply.text.strip() else ""
            text, ended, _ = (whole if request.opening else _PREAMBLE.sub("", whole)).partition("\n\n")
            text = " ".join(text.split())
            # A sentence is known to have ended only when the next has begun with a whole word.
            if ended or (sentences and len(split_sentences(text.rpartition(" ")[0])) > sentences):
                reply.finish_reason = "stop"
                break
            if show:
                show(text)
    spans = split_sentences(text)
    if reply.finish_reason == "length" and not text.endswith((".", "!", "?", "。")):
        if len(spans) == 1:  # All there is: end it at its last whole clause.
            return f"{text.rpartition(', ')[0]}." if ", " in text else f"{text}…"
        del spans[-1:]
    return text[: spans[:sentences][-1].end] if spans else ""


def escape_markdown(text: str) -> str:
    """So that a title or a file name stays text. A closing bracket is left alone: escaped, the pair would be LaTeX."""
    return re.sub(r"[\\`*\[<>$|]|(?<!\w)_|_(?!\w)", r"\\\g<0>", text)
