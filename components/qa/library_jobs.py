"""The library on its own: adding to it, and searching it without a language model."""

import asyncio
from dataclasses import replace
from typing import Annotated, Self

from pydantic import BaseModel, Field, model_validator

from ..engine import Priority
from ..errors import InputError
from ..evidence.blocks import Block, as_title, tidy
from ..evidence.chunking import split_passages
from ..evidence.intake import FileStatus, library_of, take_in
from ..evidence.language import can_read
from ..evidence.search import Search
from ..runs import AbsolutePath, Job, Params, Run
from .models import Scope
from .retrieval import QUERY_LENGTH, open_search

PASTED_NAME_LENGTH = 40


class AddParams(Params, frozen=True):
    docs: list[AbsolutePath] = []
    text: str = Field(default="", max_length=10_000_000)

    @model_validator(mode="after")
    def _something(self) -> Self:
        if not self.docs and not tidy(self.text):
            raise ValueError("there is nothing to add; choose files, or paste some text")
        return self

    @property
    def title(self) -> str:
        return ", ".join(path.name for path in self.docs) or self.text


class Added(BaseModel):
    files: list[FileStatus] = []


class SearchParams(Scope, frozen=True):
    queries: list[Annotated[str, Field(min_length=1)]] = Field(min_length=1)
    k: int = Field(default=5, ge=1, le=200)

    @property
    def title(self) -> str:
        return self.queries[0]


class Hit(BaseModel):
    title: str
    location: str
    text: str
    score: float


class Hits(BaseModel):
    results: list[list[Hit]] = []


async def add(run: Run, params: AddParams, result: Added) -> None:
    """A document can be asked about as soon as it is read. Embedding follows, and gives way to any other work."""
    library = library_of(run)
    documents = await take_in(run, params.docs, result.files)
    if text := tidy(params.text):
        name = f"Pasted: {as_title(text[:PASTED_NAME_LENGTH])}"
        document, new = await library.add_passages(name, await asyncio.to_thread(split_passages, [Block(text)]))
        result.files.append(FileStatus(name=name, state="added" if new else "known", document=document.id))
        documents.append(document)
    await Search(library, run.engine, documents, priority=Priority.BACKGROUND).index(run.report)


async def find(run: Run, params: SearchParams, result: Hits) -> None:
    """Everything is embedded first, so that the same query always gives the same hits."""
    search = replace(await open_search(run, params, []), priority=Priority.BULK)
    if not search.documents:
        raise InputError("There is nothing to search; give --docs or --papers, or add documents to the library.")
    if any([await can_read(run.engine, "embed", query) for query in params.queries]):
        await search.index(run.report)
    for place, query in enumerate(params.queries, 1):
        run.progress = f"Searching: {place} of {len(params.queries)}"
        found = await search.find(query[:QUERY_LENGTH], params.k)
        result.results.append([Hit.model_validate(passage, from_attributes=True) for passage in found])


ADD = Job("add", AddParams, Added, add)
SEARCH = Job("search", SearchParams, Hits, find)
