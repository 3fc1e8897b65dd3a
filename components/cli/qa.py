import sys
from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

from ..evidence.library import Library
from ..qa.draft import read_draft
from ..qa.export import answer_markdown, conversation_markdown, rows_csv
from ..qa.library_jobs import ADD, SEARCH, AddParams, SearchParams
from ..qa.models import Answer, AskParams, Retrieve
from ..qa.pipeline import ASK
from ..runs import LOCAL_OWNER, Runtime
from .follow import perform, prepare_output, printable, show
from .options import Json

Docs = Annotated[list[Path] | None, Option(help="A file or a folder. With none, the whole library is used.")]
Papers = Annotated[list[Path] | None, Option(help="A bibliography or a table of papers.")]


def ask(
    runtime: Runtime,
    question: Annotated[str, Argument(help="The question, or what to do.")],
    docs: Docs = None,
    web: Annotated[bool, Option("--web", help="Also search the web.")] = False,
    retrieve: Annotated[Retrieve, Option(help="When to search.")] = "auto",
    mode: Annotated[
        Literal["auto", "answer", "summarize", "code", "each"], Option(help="'each' asks every document in turn.")
    ] = "auto",
    after: Annotated[str | None, Option(metavar="RUN", help="Follow up on this earlier question.")] = None,
    system_prompt: Annotated[str, Option(help="Replaces the built-in one.")] = "",
    max_tokens: Annotated[int | None, Option(help="Before the answer is continued, which happens twice.")] = None,
    temperature: Annotated[float, Option(help="0 always takes the likeliest word.")] = 0.0,
    top_k: Annotated[int, Option(help="0 for no limit.")] = 0,
    top_p: Annotated[float, Option(help="1 for no limit.")] = 1.0,
    repetition_penalty: Annotated[float, Option(help="1 for none.")] = 1.0,
    output: Annotated[
        Path | None, Option("--output", "-o", help="Also save the conversation (.md), or the rows of 'each' (.csv).")
    ] = None,
    as_json: Json = False,
) -> None:
    """Answer a question from documents or the web, with each sentence checked."""
    params = AskParams(
        question=question,
        docs=docs or [],
        web=web,
        retrieve=retrieve,
        mode=mode,
        after=after,
        system_prompt=system_prompt,
        max_tokens=max_tokens,
        temperature=temperature,
        top_k=top_k,
        top_p=top_p,
        repetition_penalty=repetition_penalty,
    )
    prepare_output(output, params.docs, (".csv", ".md") if mode == "each" else (".md",))
    result = perform(runtime, ASK, params, lambda answer: answer.answer)
    print(printable(f"Mode: {result.mode}. {result.reason} To follow up: --after {result.run}"), file=sys.stderr)
    if output:
        turns = [Answer(**run.result) for run in runtime.wait(runtime.runs.thread(after, LOCAL_OWNER))]
        text = rows_csv(result) if output.suffix.lower() == ".csv" else conversation_markdown([*turns, result])
        output.write_text(text, "utf-8", newline="")
    show(as_json, result.model_dump(mode="json"), answer_markdown(result))


def check(
    runtime: Runtime,
    draft: Annotated[str, Argument(help="Your text, or the file that holds it.")],
    docs: Docs = None,
    papers: Papers = None,
    as_json: Json = False,
) -> None:
    """Mark each sentence of your own text as supported by your sources or not."""
    params = AskParams(question=read_draft(draft), docs=docs or [], papers=papers or [], mode="check")
    result = perform(runtime, ASK, params)
    show(as_json, result.model_dump(mode="json"), answer_markdown(result))


def search(
    runtime: Runtime,
    queries: Annotated[list[str], Argument(metavar="QUERY...", help="Each is searched on its own.")],
    docs: Docs = None,
    papers: Papers = None,
    k: Annotated[int, Option("-k", help="Passages for each query.")] = 5,
    as_json: Json = False,
) -> None:
    """Show the passages that a query finds, without a language model."""
    hits = perform(runtime, SEARCH, SearchParams(queries=queries, docs=docs or [], papers=papers or [], k=k))
    parts = []
    for query, found in zip(queries, hits.results, strict=True):
        parts += [f"# {query}", *(f"{hit.score:.3f}  {hit.title} ({hit.location})\n{hit.text}" for hit in found)]
    show(as_json, hits.model_dump(mode="json")["results"], "\n\n".join(parts))


def library(
    runtime: Runtime,
    add: Annotated[list[Path] | None, Option(help="A file or a folder to add.")] = None,
    remove: Annotated[list[int] | None, Option(metavar="ID", help="A document to remove.")] = None,
    as_json: Json = False,
) -> None:
    """List, add and remove documents."""
    shelf = Library(runtime.store, LOCAL_OWNER)
    runtime.wait(shelf.remove(remove or []))
    if add:
        perform(runtime, ADD, AddParams(docs=add))
    documents = runtime.wait(shelf.documents())
    lines = [f"{document.id:>5}  {document.name} ({document.passages:,} passages)" for document in documents]
    show(as_json, [asdict(document) for document in documents], "\n".join(lines) or "The library is empty.")


COMMANDS = (ask, search, check, library)
