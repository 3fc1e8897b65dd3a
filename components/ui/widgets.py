"""The small parts of the page: a view of HTML, a run's status line, and the buttons of examples."""

from collections.abc import Callable, Mapping, Sequence
from html import escape
from pathlib import Path
from typing import Any

import gradio as gr

from ..runs import Snapshot
from .visitors import visitor

VIEW_SCRIPT = Path(__file__).with_name("view.js").read_text("utf-8")
# Handlers only wait for the runtime, so any number may run at once, and none is part of the API.
EVENT: dict[str, Any] = {"show_progress": "hidden", "api_visibility": "private", "trigger_mode": "multiple"}

ENDINGS = {
    "stopped": "Stopped. You can resume it under History.",
    "interrupted": "Interrupted when the app closed. You can resume it under History.",
}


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
                hand_out(widget, path)
        return values

    return filled


def hand_out(widget: Any, path: Path | str) -> None:
    """Gradio gives the browser a copy of the file, under a name that its content decides."""
    visitor().grant(widget.move_resource_to_block_cache(path))
