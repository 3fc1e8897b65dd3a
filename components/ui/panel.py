"""What every tab has: a start and a Stop button, a live result, downloads, and its earlier runs."""

import asyncio
import shutil
import tempfile
from collections.abc import AsyncIterator, Callable, Iterator, Mapping, Sequence
from contextlib import aclosing, contextmanager, suppress
from dataclasses import dataclass
from datetime import datetime
from html import escape
from pathlib import Path
from typing import Any, Generic

import gradio as gr
from gradio.utils import get_upload_folder
from pydantic import ValidationError

from ..engine.catalog import is_small
from ..errors import InputError, UserError, explain
from ..runs import Job, Runtime, Snapshot
from ..runs.run import P, R
from . import admission
from .visitors import visitor
from .widgets import EVENT, hand_out, problem, status, view

SMALL_MODEL = (
    '<p class="notice small-model">This model is very small. A larger one will write better: start Studiolo with '
    "<code>--model</code> or <code>--endpoint</code>, or on a GPU.</p>"
)

# A browser that lags patches a waiting `gr.update` with the next yield's, in place. So one that must arrive is in the
# handler's last yield, or in all of them.
Updates = AsyncIterator[dict[Any, Any]]
Prepare = Callable[[dict[str, Any]], dict[str, Any]]


@dataclass
class Viewer:
    """Which run one browser tab is showing. A follower of any other run leaves."""

    run_id: str | None = None
    shown: Snapshot | None = None  # That run, once it has ended.
    asked: dict[str, Any] | None = None  # Kept while its run goes on, so that a double click starts one run.


@dataclass(frozen=True)
class Download(Generic[R]):
    """`content` gives bytes, a file to copy, or nothing where the result has no such form."""

    label: str
    name: str
    content: Callable[[R, Snapshot], bytes | Path | None]


class Panel(Generic[P, R]):
    """A tab fills `inputs` and `outputs`, then says with `starts` what starts a run."""

    def __init__(
        self,
        runtime: Runtime,
        job: Job[P, R],
        draw: Callable[[R, Snapshot], str],
        empty: str,
        downloads: Sequence[Download[R]] = (),
    ) -> None:
        self._runtime, self._job, self._draw = runtime, job, draw
        self._empty = f'<div class="empty">{empty}</div>' if empty else ""
        self._downloads = downloads
        self._others: Sequence[Any] = ()
        self._update_others: Callable[[R | None, Snapshot | None], dict[Any, Any]] = lambda result, run: {}
        self.viewer = gr.State(Viewer())

    @contextmanager
    def inputs(self, **row: Any) -> Iterator[None]:
        """The narrow column, which ends with the history."""
        self._row = gr.Row(**row)
        with self._row, gr.Column(elem_classes="inputs"):
            yield
            self.history()

    @contextmanager
    def outputs(self) -> Iterator[None]:
        with self._row, gr.Column(elem_classes="outputs"):
            yield

    def buttons(self, label: str) -> gr.Button:
        with gr.Row():
            start = gr.Button(label, variant="primary", scale=3, min_width=140)
            self._stop = gr.Button("Stop", interactive=False, scale=1, min_width=80)
        return start

    def output(self) -> None:
        self.status_line()
        self.result_view()
        self.download_row()

    def status_line(self) -> None:
        self._status = view(elem_id=f"{self._job.kind}-status")

    def result_view(self) -> None:
        self.result = view(self._empty, elem_id=f"{self._job.kind}-result")

    def download_row(self) -> Any:
        with gr.Row(elem_classes="downloads") as row:
            self._files = [gr.DownloadButton(item.label, visible=False, size="sm", scale=0) for item in self._downloads]
        return row

    def history(self) -> None:
        with gr.Accordion("History", open=False):
            self._runs = gr.Dropdown(label="Earlier runs", choices=[], filterable=False)
            with gr.Row():
                self._resume = gr.Button("Resume", size="sm", min_width=80)
                self._delete = gr.Button("Delete", size="sm", min_width=80)

    def around(self, widgets: Sequence[Any], update: Callable[[R | None, Snapshot | None], dict[Any, Any]]) -> None:
        """Widgets of the tab's own that depend on the run on show. `update` gets it once it has ended, else nothing."""
        self._others, self._update_others = widgets, update

    def starts(
        self, page: gr.Blocks, triggers: Sequence[Any], fields: Mapping[str, Any], prepare: Prepare = dict
    ) -> None:
        """`fields` maps the job's arguments to widgets; `prepare` adjusts their values."""
        outputs = self._outputs = [self._status, self.result, self._stop, self._runs, *self._files, *self._others]
        self.also_starts(triggers, fields, prepare)
        self._stop.click(self._stop_run, self.viewer, **EVENT)
        self._runs.input(self._show, [self.viewer, self._runs], outputs, **EVENT)
        self._resume.click(self._resume_run, [self.viewer, self._runs], outputs, **EVENT)
        self._delete.click(self._delete_run, [self.viewer, self._runs], outputs, **EVENT)
        page.load(self._rejoin, self.viewer, outputs, **EVENT)

    def also_starts(self, triggers: Sequence[Any], fields: Mapping[str, Any], prepare: Prepare = dict) -> None:
        """Another way to start a run, such as one that comes after the run on show."""

        async def start(viewer: Viewer, *values: Any) -> Updates:
            try:
                given = prepare(dict(zip(fields, values, strict=True)))
                params = self._job.params(**{name: value for name, value in given.items() if value is not None})
            except (ValidationError, UserError) as error:
                yield {self._status: problem(explain(error))}
                return
            if viewer.asked == (asked := params.model_dump(exclude={"after"})):
                return
            viewer.asked = asked
            try:
                run_id = await admission.start(self._runtime, self._job, params)
                async for update in self._show(viewer, run_id):
                    yield update
            except UserError as error:
                yield {self._status: problem(str(error))}
            finally:
                viewer.asked = None if viewer.asked is asked else viewer.asked

        for trigger in triggers:
            trigger(start, [self.viewer, *fields.values()], self._outputs, **EVENT)

    def clears(self, trigger: Any) -> None:
        trigger(self._clear, self.viewer, self._outputs, **EVENT)

    async def _show(self, viewer: Viewer, run_id: str | None) -> Updates:
        if not run_id:
            return
        try:
            run = await self._runtime.call(self._runtime.runs.snapshot(run_id, visitor().owner))
            files = admission.files_of(self._job.params.model_validate(run.params))
            visitor().grant(self._runtime.folder(run_id), *(path for _, path in files))
            viewer.run_id, viewer.shown = run_id, None
            yield await self._controls(run_id, running=True)
            async with aclosing(self._runtime.follow(run_id, visitor().owner)) as snapshots:
                async for run in snapshots:
                    if viewer.run_id != run_id:
                        return
                    result = self._job.result(**run.result)
                    drawn = await asyncio.to_thread(self._draw, result, run)
                    yield {self._status: status(run), self.result: drawn, self._stop: gr.update(interactive=True)}
        except UserError as error:  # It was deleted elsewhere.
            yield await self._clear(viewer) | {self._status: problem(str(error))}
            return
        viewer.shown = run
        ending = await self._done(result, run) if run.state == "done" and self._downloads else {}
        yield await self._controls(run_id, running=False) | self._update_others(result, run) | ending

    async def _done(self, result: R, run: Snapshot) -> dict[Any, Any]:
        models = await self._runtime.call(self._runtime.manager.status())
        writers = [model for model in models if model.state == "ready" and {"chat", "reasoning"} & set(model.roles)]
        line = status(run) + SMALL_MODEL * any(is_small(model.name) for model in writers)
        try:
            return {self._status: line} | await asyncio.to_thread(self._offer, result, run)
        except OSError as error:
            return {self._status: line + problem(f"The downloads could not be written ({error.strerror}).")}

    async def _stop_run(self, viewer: Viewer) -> None:
        if viewer.run_id:
            await self._runtime.call(self._runtime.runs.stop(viewer.run_id, visitor().owner))

    async def _resume_run(self, viewer: Viewer, run_id: str | None) -> Updates:
        try:
            if run_id:
                await self._runtime.call(self._runtime.runs.resume(run_id, visitor().owner))
        except UserError as error:
            gr.Warning(escape(visitor().reading(str(error))))
            return
        async for update in self._show(viewer, run_id):
            yield update

    async def _delete_run(self, viewer: Viewer, run_id: str | None) -> dict[Any, Any]:
        viewer.run_id = None
        if run_id:
            with suppress(UserError):  # Then it is gone already.
                await self._runtime.call(self._runtime.runs.delete(run_id, visitor().owner))
        return await self._clear(viewer)

    async def _rejoin(self, viewer: Viewer) -> Updates:
        """A reloaded page goes back to the run that is still going."""
        yield {self._runs: (await self._controls(None, running=False))[self._runs]}
        latest = await self._runtime.call(self._runtime.runs.recent(visitor().owner, [self._job.kind], 1))
        if latest and latest[0].state == "running" and not viewer.run_id:
            async for update in self._show(viewer, latest[0].id):
                yield update

    async def _clear(self, viewer: Viewer) -> dict[Any, Any]:
        viewer.run_id = viewer.shown = None
        return await self._controls(None, running=False) | {self._status: "", self.result: self._empty}

    async def _controls(self, run_id: str | None, running: bool) -> dict[Any, Any]:
        recent = await self._runtime.call(self._runtime.runs.recent(visitor().owner, [self._job.kind]))
        choices = [(f"{datetime.fromtimestamp(r.created):%d %b %H:%M} · {r.state} · {r.title}", r.id) for r in recent]
        return {
            self._stop: gr.update(interactive=running),
            self._runs: gr.update(choices=choices, value=run_id),
            **{button: gr.update(visible=False) for button in self._files},
            **self._update_others(None, None),
        }

    def _offer(self, result: R, run: Snapshot) -> dict[Any, Any]:
        Path(get_upload_folder()).mkdir(parents=True, exist_ok=True)
        folder, updates = Path(tempfile.mkdtemp(dir=get_upload_folder())), {}
        for button, download in zip(self._files, self._downloads, strict=True):
            content, file = download.content(result, run), folder / download.name
            if isinstance(content, Path) and content.is_file() and content.stat().st_size:
                shutil.copyfile(content, file)
            elif isinstance(content, bytes) and content:
                file.write_bytes(content)
            if written := file.exists():
                hand_out(button, file)
            updates[button] = gr.update(value=str(file) if written else None, visible=written)
        return updates


def needing(field: str, message: str, then: Prepare = dict) -> Prepare:
    """Refuse to start without that field."""

    def prepare(values: dict[str, Any]) -> dict[str, Any]:
        if not values[field]:
            raise InputError(message)
        return then(values)

    return prepare
