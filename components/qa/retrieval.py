"""From a question to the passages that go before the model."""

import asyncio
import re
from collections.abc import Sequence
from dataclasses import replace

from ..engine import Message, Request, Sampling
from ..evidence import keywords
from ..evidence.chunking import split_passages
from ..evidence.citations import Source
from ..evidence.intake import FileStatus, library_of, read_bibliographies, shelve, take_in
from ..evidence.library import Passage
from ..evidence.search import Search
from ..evidence.web import SearchFailed, search_web
from ..runs import Run
from . import prompts
from .models import Answer, Scope

QUERY_LENGTH = 1000  # Characters: the small models read no more.
REMEMBERED = 300  # Characters of each earlier question and answer that a rewrite sees.

_REFERS_BACK = re.compile(
    r"\b(?:it|its|they|them|their|he|him|his|she|her|this|that|these|those|there|then|one|else|more|same|other)\b"
    r"|^(?:and|but|also|so|what about|how about)\b|[它他她这那]|その|それ|彼",
    re.IGNORECASE,
)


async def open_search(run: Run, scope: Scope, files: list[FileStatus]) -> Search:
    library = library_of(run)
    documents = await take_in(run, scope.docs, files)
    if scope.documents is not None or not (scope.docs or scope.papers):
        documents += await library.documents(scope.documents)
    if scope.papers:
        name = scope.papers[0].name if len(scope.papers) == 1 else "papers"
        documents.append(await shelve(run, name, await read_bibliographies(run, scope.papers)))
    return Search(library, run.engine, list({document.id: document for document in documents}.values()))


async def with_web(run: Run, search: Search, query: str) -> Search:
    run.progress = "Searching the web"
    try:
        pages = await search_web(query, run.settings.web_providers)
    except SearchFailed as failure:
        run.notify(f"{failure} {'This answer rests on your documents alone.' if search.documents else ''}".strip())
        return search

    def passages() -> list[Passage]:
        return [Passage(page.title, page.url, block.text) for page in pages for block in split_passages(page.blocks)]

    return replace(search, loose=await asyncio.to_thread(passages))


async def standalone(run: Run, question: str, history: Sequence[Answer]) -> str:
    """A follow-up as a query that needs no context."""
    own = set(keywords.terms(question))
    if not history or not (_REFERS_BACK.search(question) or len(own) <= 2):
        return question
    run.progress = "Rewriting the follow-up"
    topics = [(turn.queries or [turn.question])[0][:REMEMBERED] for turn in history[-2:]]
    turns = "\n".join(
        prompts.TURN.format(question=topic, answer=turn.answer[:REMEMBERED])
        for topic, turn in zip(topics, history[-2:], strict=True)
    )
    messages = [Message("system", prompts.REWRITE)]
    for earlier, follow_up, whole in prompts.REWRITE_EXAMPLES:
        messages += [Message("user", prompts.REWRITE_TURN.format(turns=earlier, question=follow_up))]
        messages += [Message("assistant", whole)]
    messages += [Message("user", prompts.REWRITE_TURN.format(turns=turns, question=question))]
    rewritten = (await run.engine.complete(Request(messages, Sampling(max_tokens=64, stop=("\n",))))).text.strip()
    words = set(keywords.terms(rewritten))
    # A rewrite must keep what was asked and take something from before; a small model's often does neither.
    if len(own & words) * 3 >= len(own) * 2 and (words - own) & set(keywords.terms(turns)):
        return rewritten
    return f"{topics[-1]} {question}"


def quoted_before(found: Sequence[Source], history: Sequence[Answer], search: Search) -> list[Source]:
    """The sources of the last search, if this one found most of them and nothing else.

    Another order, or one passage fewer, would change the prompt's first lines, and the model would read it all anew.
    """
    earlier = next((turn.sources for turn in reversed(history) if turn.queries), [])
    wanted = {(source.location, source.text) for source in found}
    selected = {document.id for document in search.documents}
    others = [source for source in earlier if (source.location, source.text) not in wanted]
    same = wanted <= {(source.location, source.text) for source in earlier} and len(others) < len(found)
    return earlier if same and all(source.document in selected for source in others) else []
