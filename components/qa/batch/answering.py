"""One row: decide whether to retrieve, find the passages, ask the model."""

import re
from collections.abc import Sequence
from contextlib import aclosing
from dataclasses import replace

from ...engine import Engine, Priority, Reply, Request, Sampling
from ...evidence.citations import number
from ...evidence.library import Passage
from ...evidence.search import Search
from .. import routing
from ..prompts import quote
from ..retrieval import QUERY_LENGTH
from ..second_step import retrieve
from ..writing import Draft, fitted, loop_start
from . import prompts
from .models import BatchParams, Outcome
from .rows import Question
from .scores import score


async def answer(search: Search, params: BatchParams, question: Question) -> Outcome:
    style = prompts.STYLES[params.data_type]
    task = style.template.format(question=question.text, passage=quote(question.passage))
    draft = Draft(prompts.SYSTEM, task, prompts.WITH_PASSAGES, number(await _passages(search, params, question)))
    messages, quoted = await fitted(search.engine, "chat", draft, min(style.reply_tokens, params.max_tokens))
    if not (await search.engine.describe("chat")).continues:
        style = replace(style, opening="", stop=())
    sampling = Sampling(params.max_tokens, stop=style.stop)
    request = Request(messages, sampling, opening=style.opening, priority=Priority.BULK)
    text, cut_off = await _reply(search.engine, request)
    text = text.strip() if params.data_type == "gsm8k" else _unquoted(text)
    scores = await score(params.data_type, text, question.golds)
    return Outcome(answer=text, retrieved=bool(quoted), cut_off=cut_off, scores=scores)


def may_search(params: BatchParams, question: Question) -> bool:
    """Whether the library could be asked for this row's passages."""
    return _may_retrieve(params, question) and not question.passages


def _may_retrieve(params: BatchParams, question: Question) -> bool:
    return params.doc_num > 0 and (params.retrieve != "never" if question.flag is None else question.flag)


async def _passages(search: Search, params: BatchParams, question: Question) -> Sequence[Passage]:
    if not _may_retrieve(params, question) or not (question.passages or search.documents):
        return []
    if question.flag is None:
        # A word problem or a question on a given passage is not about the user's documents just because there are some.
        own_documents = params.data_type == "normal" and not question.passages
        ruled = routing.by_rule(question.text, params.retrieve, own_documents)
        if not (ruled or await routing.by_trial(search.engine, question.text, Priority.BULK)).retrieve:
            return []
    if question.passages:
        return question.passages[: params.doc_num]
    found, _ = await retrieve(search, routing.without_instructions(question.text)[:QUERY_LENGTH], params.doc_num)
    return found


async def _reply(engine: Engine, request: Request) -> tuple[str, bool]:
    """The text, and whether it was cut off. A greedy reply that has begun to loop would do so to its last token."""
    reply = Reply()
    async with aclosing(engine.stream(request)) as deltas:
        async for delta in deltas:
            reply.add(delta)
            if (end := loop_start(reply.text)) is not None:
                return reply.text[:end], True
    return reply.text, reply.finish_reason == "length"


def _unquoted(text: str) -> str:
    """Without the words that lead up to it, and without the full stop, by which DROP reads "1.5." as 15."""
    return re.sub(r"(?<!\.[A-Za-z])\.\Z", "", text.strip().removeprefix("The answer is").removesuffix('".').strip('" '))
