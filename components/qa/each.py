"""One question put to every document in turn, so that none is drowned out by the others."""

from dataclasses import replace
from functools import partial

from ..engine import Priority, Request, Sampling
from ..evidence.citations import Sentence, read_markers
from ..evidence.library import Document
from ..evidence.prose import escape_markdown, write
from ..evidence.search import Search
from ..evidence.support import attach, verify
from ..runs import Run, gather
from . import prompts
from .marking import Finding, adopt, marks_may_fail, relevant
from .models import Answer, DocumentAnswer
from .routing import declines
from .writing import Draft, fitted

PASSAGES = 3
ANSWER = Sampling(max_tokens=96)


async def ask_each(run: Run, search: Search, question: str, result: Answer) -> None:
    findings: dict[int, Finding] = {}

    async def ask(document: Document) -> None:
        alone = replace(search, documents=[document], loose=(), priority=Priority.BULK)
        findings[document.id] = await run.step(f"document {document.id}", Finding, partial(_find, run, alone, question))
        while (
            len(result.rows) < len(search.documents) and (next_up := search.documents[len(result.rows)]).id in findings
        ):
            _append(result, next_up, findings[next_up.id])
        run.progress = f"Asked {len(findings)} of {len(search.documents)} documents"

    run.progress = f"Asking {len(search.documents)} documents"
    await gather(map(ask, search.documents))


async def _find(run: Run, search: Search, question: str) -> Finding:
    if not (sources := relevant(await search.find(question, PASSAGES))):
        return Finding()
    messages, sources = await fitted(
        run.engine, "chat", Draft(prompts.SYSTEM, question, sources=sources), ANSWER.max_tokens
    )
    text, _ = read_markers(await write(run.engine, Request(messages, ANSWER, priority=Priority.BULK), sentences=1), 0)
    if not text or declines(text):
        return Finding()
    sentence = Sentence(text=text)
    with marks_may_fail(run):
        await verify(run.engine, sentence, await attach(sentence, sources, question), question, search.priority)
    return Finding(sentence=sentence, sources=sources)


def _append(result: Answer, document: Document, finding: Finding) -> None:
    row = DocumentAnswer(document=document.name)
    result.answer += f"- **{escape_markdown(document.name)}**: "
    if finding.sentence.text:
        sentence = adopt(result, finding, len(result.answer))
        result.sentences.append(sentence)
        row.answer, row.support = sentence.text, sentence.support
        row.location = "; ".join(result.sources[n - 1].location for n in sentence.sources)
    result.answer += f"{row.answer}\n"
    result.rows.append(row)
