"""The RAG QA tab's documents: adding, picking and removing them."""

from collections.abc import AsyncIterator, Sequence
from contextlib import aclosing
from dataclasses import replace
from html import escape
from typing import Any

import gradio as gr
from pydantic import ValidationError

from ..errors import UserError, explain
from ..evidence.library import Library
from ..qa.library_jobs import ADD, Added, AddParams
from ..runs import Runtime, Snapshot
from . import admission
from .panel import Updates
from .samples import examples
from .visitors import visitor
from .widgets import EVENT, problem, status, view

CONFIRM = "(ids) => [confirm(`Remove ${ids.length} document(s) from the library?`) ? ids : []]"
SIGNS = {"waiting": "·", "reading": "…", "added": "✓", "known": "✓", "failed": "✗"}


class Documents:
    """`picked` holds the ids that a question searches; `files`, uploads that are still being read."""

    def __init__(self, page: gr.Blocks, runtime: Runtime) -> None:
        self._runtime = runtime
        self.files = gr.File(
            label="Add PDF, DOCX, HTML, Markdown, text or tables", file_count="multiple", height=110, elem_id="uploads"
        )
        self._report = view(elem_id="add-status")
        self.picked = gr.CheckboxGroup([], label="Search these documents", show_select_all=True, elem_id="documents")
        with gr.Accordion("Paste text, add a folder, remove", open=False):
            text = gr.Textbox(label="Text to add", lines=3, max_lines=8)
            with gr.Row():
                paste = gr.Button("Add the text", size="sm", min_width=90)
                folder = gr.UploadButton("Add a folder", file_count="directory", size="sm", min_width=90)
                remove = gr.Button("Remove ticked", size="sm", min_width=90)
        nothing, adding = gr.State(None), gr.State(None)
        for trigger, given in (
            (self.files.upload, [self.files, nothing]),
            (folder.upload, [folder, nothing]),
            (paste.click, [nothing, text]),
        ):
            read = trigger(self._add, [*given, self.picked], [self.files, self._report, self.picked, adding], **EVENT)
            read.then(self._follow, adding, self._report, **EVENT)
        self._adding = adding
        remove.click(self._remove, self.picked, [self._report, self.picked], js=CONFIRM, **EVENT)
        page.load(self.listing, None, self.picked, **EVENT)

    @property
    def _library(self) -> Library:
        return Library(self._runtime.store, visitor().owner)

    async def pick_examples(self) -> Any:
        files = sorted(examples.DOCUMENTS.iterdir())
        return await self.listing([(await self._library.add_file(file))[0].id for file in files])

    async def listing(self, picked: Sequence[int] | None = None) -> Any:
        documents = await self._library.documents()
        ticked = [document.id for document in documents if picked is None or document.id in picked]
        return gr.update(choices=[(document.name, document.id) for document in documents], value=ticked)

    async def _add(self, files: list[str] | None, text: str | None, picked: list[int]) -> Updates:
        """Ends once the files are read, so that they can be picked while they are still being embedded."""
        try:
            params = AddParams.model_validate({"docs": files or [], "text": text or ""})
            run_id = await admission.start(self._runtime, ADD, params)
        except (ValidationError, UserError) as error:
            yield {self._report: problem(explain(error)), self._adding: None}
            return
        async with aclosing(self._runtime.follow(run_id, visitor().owner)) as snapshots:
            async for run in snapshots:
                yield {self._report: _draw(run)}
                statuses = Added(**run.result).files
                if statuses and all(file.state not in ("waiting", "reading") for file in statuses):
                    break
        added = [file.document for file in statuses if file.document]
        yield {self.picked: await self.listing([*picked, *added]), self.files: None, self._adding: run_id}

    async def _follow(self, run_id: str | None) -> AsyncIterator[Any]:
        if not run_id:
            yield gr.skip()
            return
        async with aclosing(self._runtime.follow(run_id, visitor().owner)) as snapshots:
            async for run in snapshots:
                yield _draw(run)

    async def _remove(self, picked: list[int]) -> tuple[str, Any]:
        if not picked:
            return "", gr.skip()
        await self._library.remove(
            [document.id for document in await self._library.documents() if document.id in picked]
        )
        return f'<p class="notice">Removed {len(picked)} document(s).</p>', await self.listing([])


def _draw(run: Snapshot) -> str:
    lines = [
        f'<li class="{file.state}">{SIGNS[file.state]} '
        f"{escape(file.detail if file.state == 'failed' else f'{file.name}: {file.detail or file.state}')}</li>"
        for file in Added(**run.result).files
        if file.detail != run.error or not run.error
    ]
    return status(replace(run, notices=[])) + f'<ul class="files">{"".join(lines)}</ul>'
