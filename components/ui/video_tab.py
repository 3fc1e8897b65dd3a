"""The Video memory tab."""

from collections.abc import Sequence
from functools import lru_cache, partial
from html import escape
from pathlib import Path
from typing import Any

import gradio as gr
from PIL import Image

from ..errors import InputError
from ..runs import Runtime, Snapshot
from ..video.models import Entry, Memory, clock, frame_file
from ..video.pipeline import VIDEO
from .markup import fold, picture
from .panel import Panel, example_buttons
from .samples import examples

EMPTY = """<h2>A video, remembered</h2><p>Frames in which something changed are described, summed up in chunks and
compressed into long-term memory. You get a timeline, a summary and answers with times. Or try the example.</p>"""

THUMBNAIL = (192, 192)
LIVE_FRAMES = 24  # The newest ones while the run goes on, since each update carries its thumbnails.


def build(page: gr.Blocks, runtime: Runtime) -> None:
    panel = Panel(runtime, VIDEO, partial(draw, runtime), EMPTY)

    def example() -> tuple[str, str, str]:
        return str(examples.video(runtime.store.folder / "examples")), "What does the sign say?", "a red circle"

    with gr.Row():
        with gr.Column(elem_classes="inputs"):
            file = gr.Video(label="Video", sources=["upload"], include_audio=True, elem_id="player", height=240)
            start = panel.buttons("Watch")
            ask = gr.Textbox(label="Questions", placeholder="Optional, one a line")
            watch = gr.Textbox(label="Watch for", placeholder="Optional, one a line, such as: a person")
            picked = example_buttons({"Shapes and a sign, 16 seconds": example}, [file, ask, watch])
            with gr.Accordion("Settings", open=False):
                subtitles = gr.File(label="Subtitles", file_types=[".srt", ".vtt"], height=120)
            panel.history()
        with gr.Column(elem_classes="outputs"):
            panel.output()
    panel.starts(
        page, [start.click, *picked], {"file": file, "ask": ask, "watch": watch, "subtitles": subtitles}, _prepare
    )


def draw(runtime: Runtime, memory: Memory, run: Snapshot) -> str:
    parts = [f'<article class="prose"><h2>Summary</h2><p>{escape(memory.summary)}</p></article>' * bool(memory.summary)]
    for answer in memory.answers:
        times = "".join(map(_moment, answer.times))
        parts.append(
            f'<div class="card"><h3>{escape(answer.question)}</h3><p>{escape(answer.answer)} {times}</p></div>'
        )
    for condition in run.params["watch"]:
        found = [_moment(alert.start, alert.end) for alert in memory.alerts if alert.condition == condition]
        parts.append(
            f'<div class="card"><h3>Watching for: {escape(condition)}</h3><p>{"".join(found) or "Not seen"}</p></div>'
        )
    for name, entries in (("Long-term blocks", memory.long_term), ("Mid-term summaries", memory.mid_term)):
        parts += [fold(f"{name} ({len(entries)})", _entries(entries))] * bool(entries)
    if memory.timeline:
        shown = memory.timeline[-LIVE_FRAMES:] if run.state == "running" else memory.timeline
        frames = "".join(
            f"<figure>{_thumbnail(frame_file(runtime.folder(run.id), entry.start))}"
            f"<figcaption>{_moment(entry.start, entry.end)} {escape(entry.text)}</figcaption></figure>"
            for entry in shown
        )
        count = f"{len(memory.timeline)} of {memory.frames_sampled} sampled frames were new enough to describe."
        parts.append(f'<h2>Timeline</h2><p class="meta">{count}</p><div class="timeline">{frames}</div>')
    return "".join(f"<div>{part}</div>" for part in parts)


def _prepare(values: dict[str, Any]) -> dict[str, Any]:
    if not values["file"]:
        raise InputError("There is no video; upload one, or pick the example.")
    lines = {name: [line for line in (values[name] or "").splitlines() if line.strip()] for name in ("ask", "watch")}
    return values | lines


def _entries(entries: Sequence[Entry]) -> str:
    return "".join(f"<p>{_moment(entry.start, entry.end)} {escape(entry.text)}</p>" for entry in entries)


def _moment(start: float, end: float | None = None) -> str:
    label = f"{clock(start)}–{clock(end)}" if end and end > start else clock(start)
    return f'<button class="moment" data-time="{start}" title="Show this moment in the player">{label}</button>'


@lru_cache(maxsize=1024)
def _thumbnail(path: Path) -> str:
    with Image.open(path) as image:
        image.thumbnail(THUMBNAIL)
        return picture(image, "Key frame")
