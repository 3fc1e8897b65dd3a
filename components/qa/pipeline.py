"""Decide what is asked, find the evidence, write the answer, check it."""

import asyncio
from collections.abc import Sequence
from dataclasses import replace

from ..engine import Request, Sampling
from ..errors import InputError
from ..evidence.blocks import Block
from ..evidence.chunking import split_passages
from ..evidence.citations import number, read_markers, statements
from ..evidence.search import Search
from ..runs import Job, Run
from . import prompts, routing
from .each import ask_each
from .marking import mark, mark_by_search
from .models import Answer, AskParams
from .retrieval import QUERY_LENGTH, open_search, quoted_before, standalone, with_web
from .second_step import retrieve
from .summary import condense
from .writing import Draft, fitted, stream_whole

BRIEF_TOKENS = 40


async def ask(run: Run, params: AskParams, result: Answer) -> None:
    result.run, result.question = run.id, params.question
    result.mode = routing.choose_mode(params.question) if params.mode == "auto" else params.mode
    history = [Answer(**earlier.result) for earlier in await run.thread(params.after) if earlier.result.get("answer")]
    search = await open_search(run, params, result.files)

    if result.mode != "check":
        await run.require("code" if result.mode == "code" else "chat")

    summary = result.mode == "summarize"
    of_documents = search.documents and params.retrieve != "never"
    if result.mode in ("each", "check"):
        await _against_documents(run, params, search, result)
    elif summary and routing.pasted_text(params.question):
        await _summarize_message(run, params, result)
    elif summary and of_documents and not (history and routing.means_last_answer(params.question)):
        await _summarize_documents(run, params, search, result)
    else:
        await _answer(run, params, search, history, result)


async def _answer(run: Run, params: AskParams, search: Search, history: list[Answer], result: Answer) -> None:
    searchable = bool(search.documents or params.web)
    decision = routing.by_rule(params.question, params.retrieve, bool(search.documents)) or (
        await routing.by_trial(run.engine, params.question) if searchable else routing.NOTHING_TO_SEARCH
    )
    result.reason, result.retrieved = decision.reason, decision.retrieve and searchable
    code = result.mode == "code"
    query = routing.without_instructions(params.question)[:QUERY_LENGTH]
    if result.retrieved:
        query = await standalone(run, query, history)
        search = await with_web(run, search, query) if params.web else search
        run.progress = "Searching"
        passages, result.queries = await retrieve(search, query, run.profile.passages)
        result.sources = number(passages)
    if decision.retrieve and not result.sources:
        where = " or ".join(["your documents"] * bool(search.documents) + ["the web"] * params.web)
        if not code and (searchable or params.retrieve == "always"):
            result.answer = prompts.NO_EVIDENCE.format(where=where or "the library, which is empty")
            return
        run.notify("No source backs this answer: it is the model's own. Add documents, or switch on the web.")

    brief = bool(result.sources) and not code and routing.wants_brevity(f"{params.system_prompt}\n{params.question}")
    draft = Draft(
        system=params.system_prompt or (prompts.CODE_SYSTEM if code else prompts.SYSTEM),
        question=query if brief else params.question,
        template=prompts.WITH_CONTEXT if code else prompts.BRIEF if brief else prompts.GROUNDED,
        sources=result.sources,
        history=history,
        cached=quoted_before(result.sources, history, search),
    )
    await mark(run, result, await _write(run, params, draft, result), query)


async def _against_documents(run: Run, params: AskParams, search: Search, result: Answer) -> None:
    if not search.documents:
        raise InputError("There are no documents to go by; add or select some first.")
    result.retrieved = True
    if result.mode == "each":
        await ask_each(run, search, params.question[:QUERY_LENGTH], result)
    else:
        result.answer, result.sentences = params.question, await asyncio.to_thread(statements, params.question)
        await mark_by_search(run, result, search)


async def _summarize_message(run: Run, params: AskParams, result: Answer) -> None:
    result.reason, pasted = "The message holds the text to summarize.", routing.pasted_text(params.question)
    texts = [block.text for block in await asyncio.to_thread(split_passages, [Block(pasted)])]
    await mark(run, result, await _summarize(run, params, texts, params.question.removesuffix(pasted), result), "")


async def _summarize_documents(run: Run, params: AskParams, search: Search, result: Answer) -> None:
    search = replace(search, documents=routing.named(params.question, search.documents) or search.documents)
    result.retrieved, result.reason = True, f"Read all of {', '.join(document.name for document in search.documents)}."
    texts = [passage.titled for document in search.documents for passage in await search.library.read(document)]
    result.answer, result.sentences = read_markers(await _summarize(run, params, texts, params.question, result), 0)
    await mark_by_search(run, result, search)


async def _summarize(run: Run, params: AskParams, texts: Sequence[str], request: str, result: Answer) -> str:
    prompt = prompts.SUMMARIZE.format(text=prompts.quote(await condense(run, texts)), request=request.strip())
    return await _write(run, params, Draft(params.system_prompt or prompts.SYSTEM, prompt), result)


async def _write(run: Run, params: AskParams, draft: Draft, result: Answer) -> str:
    role = "code" if result.mode == "code" else "chat"
    max_tokens = params.max_tokens or run.profile.answer_tokens
    sampling = Sampling(max_tokens, params.temperature, params.top_k, params.top_p, params.repetition_penalty)
    messages, result.sources = await fitted(run.engine, role, draft, max_tokens)
    request = Request(messages, sampling, role)
    if draft.template == prompts.BRIEF and (await run.engine.describe(role)).continues:
        quoted = replace(sampling, max_tokens=min(max_tokens, BRIEF_TOKENS), stop=('"', "\n"))
        request = replace(request, sampling=quoted, opening=prompts.BRIEF_OPENING)

    def show(text: str) -> None:
        result.answer = text

    run.progress = "Writing"
    text, ending = await stream_whole(run.engine, request, show)
    result.cut_off = ending == "length"
    if ending == "length":
        run.notify("The answer is cut off at the length limit; raise the limit, or ask for less.")
    elif ending == "loop":
        run.notify("The model began to repeat itself, and was stopped.")
    return text.strip()


ASK = Job("ask", AskParams, Answer, ask)
