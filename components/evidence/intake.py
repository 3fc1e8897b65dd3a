"""Bringing the user's files into the library. One bad file is reported, and the rest go on."""

import asyncio
import os
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Literal

from pydantic import BaseModel

from ..errors import InputError
from ..runs import Run
from .blocks import Block
from .files import find_files
from .library import Document, Library
from .papers import PAPER_SUFFIXES, Paper, merge, read_papers
from .readers import DOCUMENT_SUFFIXES


class FileStatus(BaseModel):
    name: str
    state: Literal["waiting", "reading", "added", "known", "failed"] = "waiting"
    detail: str = ""
    document: int | None = None


def library_of(run: Run) -> Library:
    return Library(run.store, run.engine.owner)


async def take_in(run: Run, paths: Sequence[Path], statuses: list[FileStatus]) -> list[Document]:
    """The documents that the files and folders hold, each once. Fails only if none can be read."""
    library, documents = library_of(run), dict[int, Document]()
    files = await asyncio.to_thread(find_files, paths, DOCUMENT_SUFFIXES)
    statuses += [FileStatus(name=name) for name in _names(files)]
    namesakes = {document.name for document in await library.documents()}
    for place, (file, status) in enumerate(zip(files, statuses, strict=True), 1):
        run.progress, status.state = f"Reading file {place} of {len(files)}: {file.name}", "reading"
        try:
            document, new = await library.add_file(file)
        except InputError as error:
            status.state, status.detail = "failed", str(error)
            continue
        status.state, status.document = "added" if new else "known", document.id
        status.detail = f"{document.passages:,} passage(s)" if new else f"the same as {document.name}"
        if new and status.name in namesakes:
            run.notify(
                f"An earlier {status.name} with other content is still in the library; remove it if it is outdated."
            )
        if document.id not in documents:  # Cite it by the name under which the user now knows it.
            documents[document.id] = (
                document if document.name == status.name else await library.rename(document, status.name)
            )
    failures = [status.detail for status in statuses if status.state == "failed"]
    _report(run, failures, anything_read=bool(documents))
    return list(documents.values())


async def read_bibliographies(run: Run, paths: Sequence[Path]) -> list[Paper]:
    """The papers in the files and folders, with duplicates merged."""
    papers, failures = list[Paper](), list[str]()
    for file in await asyncio.to_thread(find_files, paths, PAPER_SUFFIXES):
        run.progress = f"Reading {file.name}"
        try:
            papers += await asyncio.to_thread(read_papers, file)
        except InputError as error:
            failures.append(str(error))
    _report(run, failures, anything_read=bool(papers))
    return await asyncio.to_thread(merge, papers)


async def shelve(run: Run, name: str, papers: Sequence[Paper]) -> Document:
    """Index papers as one document, a passage each, whose `row` is the paper's place from 1."""
    blocks = [Block(paper.abstract, paper.title, row=place) for place, paper in enumerate(papers, 1)]
    document, _ = await library_of(run).add_passages(name, blocks, "papers")
    return document


def _names(files: Sequence[Path]) -> list[str]:
    """Files of one name are told apart by their folders."""
    uses, root = Counter(file.name for file in files), os.path.commonpath(files) if files else ""
    return [file.relative_to(root).as_posix() if uses[file.name] > 1 else file.name for file in files]


def _report(run: Run, failures: list[str], anything_read: bool) -> None:
    if failures and not anything_read:
        others = f" {len(failures) - 1} more file(s) could not be read either." if failures[1:] else ""
        raise InputError(failures[0] + others)
    for failure in failures:
        run.notify(f"Skipped: {failure}")
