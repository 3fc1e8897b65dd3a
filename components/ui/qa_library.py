"""The RAG QA tab's documents: adding, picking and removing them."""

from collections.abc import Sequence
from contextlib import aclosing
from dataclasses import replace
from html import escape
from typing import Any

import gradio as gr
from pydantic import ValidationError

from ..errors import explain
from ..evidence.intake import FileStatus
from ..evidence.library import Library
from ..qa.library_jobs import ADD, Added, AddParams
from ..runs import LOCAL_OWNER, Runtime
from .panel import EVENT, Updates, problem, status, view
from .samples import examples

CONFIRM = "(ids) => [confirm(`Remove ${ids.length} document(s) from the library?`) ? ids : []]"
SIGNS = {"waiting": "·", "reading": "…", "added": "✓", "known": "✓", "failed": "✗"}


class Documents:
    """`picked` holds the ids that a question searches; `files`, uploads that are still being read."""

    def __init__(self, page: gr.Blocks, runtime: Runtime) -> None:
        self._runtime, self._library = runtime, Library(runtime.store, LOCAL_OWNER)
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
        self._nothing = gr.State(None)
        outputs = [self.files, self._report, self.picked]
        self.files.upload(self._add, [self.files, self._nothing, self.picked], outputs, **EVENT)
        folder.upload(self._add, [folder, self._nothing, self.picked], outputs, **EVENT)
        paste.click(self._add, [self._nothing, text, self.picked], outputs, **EVENT)
        remove.click(self._remove, self.picked, [self._report, self.picked], js=CONFIRM, **EVENT)
        page.load(self.listing, None, self.picked, **EVENT)

    async def pick_examples(self) -> Any:
        files = sorted(examples.DOCUMENTS.iterdir())
        return await self.listing([(await self._library.add_file(file))[0].id for file in files])

    async def listing(self, picked: Sequence[int] | None = None) -> Any:
        documents = await self._library.documents()
        ticked = [document.id for document in documents if picked is None or document.id in picked]
        return gr.update(choices=[(document.name, document.id) for document in documents], value=ticked)

    async def _add(self, files: list[str] | None, text: str | None, picked: list[int]) -> Updates:
        try:
            params = AddParams.model_validate({"docs": files or [], "text": text or ""})
        except ValidationError as error:
            yield {self._report: problem(explain(error))}
            return
        run_id, listed = await self._runtime.call(self._runtime.runs.start(ADD, params, LOCAL_OWNER)), False
        async with aclosing(self._runtime.follow(run_id, LOCAL_OWNER)) as snapshots:
            async for run in snapshots:
                statuses = Added(**run.result).files
                update: dict[Any, Any] = {self._report: status(replace(run, notices=[])) + _draw(statuses, run.error)}
                all_read = statuses and all(file.state not in ("waiting", "reading") for file in statuses)
                if not listed and (all_read or run.state != "running"):  # Once, so that later ticks are not undone.
                    added, listed = [file.document for file in statuses if file.document], True
                    update |= {self.picked: await self.listing([*picked, *added]), self.files: None}
                yield update

    async def _remove(self, picked: list[int]) -> tuple[str, Any]:
        if not picked:
            return "", gr.skip()
        await self._library.remove(
            [document.id for document in await self._library.documents() if document.id in picked]
        )
        return f'<p class="notice">Removed {len(picked)} document(s).</p>', await self.listing([])


def _draw(statuses: Sequence[FileStatus], error: str) -> str:
    lines = [
        f'<li class="{file.state}">{SIGNS[file.state]} '
        f"{escape(file.detail if file.state == 'failed' else f'{file.name}: {file.detail or file.state}')}</li>"
        for file in statuses
        if file.detail != error or not error
    ]
    return f'<ul class="files">{"".join(lines)}</ul>'
