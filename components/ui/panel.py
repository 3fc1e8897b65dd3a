"""What every tab has: a start and a Stop button, a live result, downloads, and its earlier runs."""

import asyncio
import tempfile
from collections.abc import AsyncIterator, Callable, Mapping, Sequence
from contextlib import aclosing, suppress
from dataclasses import dataclass
from datetime import datetime
from html import escape
from pathlib import Path
from typing import Any, Generic

import gradio as gr
from gradio.utils import get_upload_folder
from pydantic import ValidationError

from ..errors import UserError, explain
from ..runs import Job, Runtime, Snapshot
from ..runs.run import P, R
from . import admission
from .visitors import visitor

VIEW_SCRIPT = Path(__file__).with_name("view.js").read_text("utf-8")
# Handlers only wait for the runtime, so any number may run at once, and none is part of the API.
EVENT: dict[str, Any] = {"show_progress": "hidden", "api_visibility": "private", "trigger_mode": "multiple"}

ENDINGS = {
    "stopped": "Stopped. You can resume it under History.",
    "interrupted": "Interrupted when the app closed. You can resume it under History.",
}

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
    """`content` gives nothing where the result has no such form."""

    label: str
    name: str
    content: Callable[[R, Snapshot], bytes | None]


def view(content: str = "", **options: Any) -> gr.HTML:
    return gr.HTML(content, js_on_load=VIEW_SCRIPT, apply_default_css=False, elem_classes="view", **options)


def problem(message: str) -> str:
    return f'<p class="status failed" role="alert">{escape(visitor().reading(message))}</p>'


def status(run: Snapshot) -> str:
    """What the run is doing or how it ended, and what the user should know."""
    line = ""
    if run.state == "running":
        bars = "".join(f'<progress value="{model.progress:.3f}"></progress>' for model in run.pending if model.progress)
        line = (
            f'<p class="status running" role="status">{escape(visitor().reading(run.activity) or "Working")}{bars}</p>'
        )
    elif run.state == "failed":
        line = problem(run.error)
    elif run.state in ENDINGS:
        line = f'<p class="status {run.state}" role="status">{ENDINGS[run.state]}</p>'
    return line + "".join(f'<p class="notice">{escape(visitor().reading(notice))}</p>' for notice in run.notices)


class Panel(Generic[P, R]):
    """A tab places the parts with `buttons`, `output` and `history`, then says with `starts` what starts a run."""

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
        offered = await asyncio.to_thread(self._offer, result, run) if run.state == "done" and self._files else {}
        yield await self._controls(run_id, running=False) | self._update_others(result, run) | offered

    async def _stop_run(self, viewer: Viewer) -> None:
        if viewer.run_id:
            await self._runtime.call(self._runtime.runs.stop(viewer.run_id, visitor().owner))

    async def _resume_run(self, viewer: Viewer, run_id: str | None) -> Updates:
        try:
            if run_id:
                await self._runtime.call(self._runtime.runs.resume(run_id, visitor().owner))
        except UserError as error:
            gr.Warning(escape(str(error)))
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
            if content := download.content(result, run):
                (folder / download.name).write_bytes(content)
                _hand_out(button, folder / download.name)
            updates[button] = gr.update(value=str(folder / download.name) if content else None, visible=bool(content))
        return updates


def example_buttons(examples: Mapping[str, Callable[[], Any]], widgets: Sequence[Any]) -> list[Any]:
    """A button for each example. Returns the triggers that fire once one has filled the widgets."""
    with gr.Column(elem_classes="examples"):
        buttons = {gr.Button(label, size="sm"): fill for label, fill in examples.items()}
    return [
        button.click(_granting(fill, widgets), None, list(widgets), **EVENT).success for button, fill in buttons.items()
    ]


def _granting(fill: Callable[[], Any], widgets: Sequence[Any]) -> Callable[[], Any]:
    """An example's files become the visitor's own."""
    if not any(isinstance(widget, gr.File) for widget in widgets):
        return fill

    def filled() -> Any:
        values = fill()
        for widget, value in zip(widgets, values, strict=True):
            for path in (
                (value if isinstance(value, list) else [value]) if isinstance(widget, gr.File) and value else []
            ):
                _hand_out(widget, path)
        return values

    return filled


def _hand_out(widget: Any, path: Path | str) -> None:
    """Gradio gives the browser a copy of the file, under a name that its content decides."""
    visitor().grant(widget.move_resource_to_block_cache(path))
