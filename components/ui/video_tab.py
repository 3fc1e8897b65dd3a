"""The Video memory tab."""

import base64
from functools import partial
from pathlib import Path
from typing import Any

import gradio as gr

from ..errors import InputError
from ..runs import Runtime, Snapshot
from ..video.export import FORMATS
from ..video.live import INBOXES
from ..video.models import Memory, Recall
from ..video.pipeline import RECALL, VIDEO
from . import video_views
from .panel import Download, Panel, Viewer, needing
from .samples import examples
from .widgets import EVENT, example_buttons, view

LABEL, PLACE = "Video memory", 4

EMPTY = """<h2>A video, remembered</h2><p>What changes and what is said is noted, summed up in chunks and compressed
into long-term memory. You get a timeline, chapters, alerts, and answers with times. Or try the example.</p>"""
NO_FILE = "There is no video; upload one, start the camera, or pick the example."

PLAYER = """<div class="stage" hidden><video controls playsinline preload="metadata"></video>
<img alt="The key frame at that time" hidden></div>"""
CAMERA = '<button type="button">Watch the camera</button><p role="alert" hidden></p>'
DOWNLOADS = {"Download Markdown": "memory.md", "Download JSON": "memory.json", "Download chapters": "chapters.vtt"}

VideoPanel = Panel[Any, Memory]


def build(page: gr.Blocks, runtime: Runtime) -> None:
    downloads = [Download[Memory](label, name, partial(_export, runtime, name)) for label, name in DOWNLOADS.items()]
    panel: VideoPanel = Panel(runtime, VIDEO, partial(video_views.memory, runtime), EMPTY, downloads)
    chat = Panel(runtime, RECALL, partial(_conversation, runtime), "")

    def example() -> tuple[str, str, str, None]:
        return str(examples.video(runtime.store.folder / "examples")), "What does the sign say?", "a red circle", None

    with panel.inputs(elem_id="video-tab"):
        player = _scripted(PLAYER, "player")
        file = gr.File(label="Video or sound", height=96, elem_id="video-file")
        start = panel.buttons("Watch")
        camera = _scripted(CAMERA, "camera")
        watch = gr.Textbox(label="Watch for", placeholder="One a line, such as: a red car")
        ask = gr.Textbox(label="Questions", placeholder="One a line; you can also ask later")
        example_place = gr.Column(elem_classes="examples")
        with gr.Accordion("Settings", open=False):
            subtitles = gr.File(label="Subtitles, in place of transcribing", file_types=[".srt", ".vtt"], height=96)
            key_frames = gr.Number(0, precision=0, label="Key frames in a chunk (0: all that changed)")
            history = gr.Checkbox(True, label="Show the model the earlier questions")
        with example_place:
            picked = example_buttons({"Shapes and a sign, 16 seconds": example}, [file, ask, watch, subtitles])
    with panel.outputs():
        with gr.Column(elem_id="video-chat"):
            with gr.Row():
                question = gr.Textbox(
                    label="Ask about this video",
                    placeholder="Ask about this video, or say: tell me when…",
                    container=False,
                    max_lines=1,
                    scale=3,
                    min_width=260,
                )
                with gr.Column(min_width=240):
                    send = chat.buttons("Send")
            chat.output()
        with gr.Column(visible=False):  # The conversation is part of its video's history.
            chat.history()
        panel.output()
    drawer = view(elem_id="video-drawer")

    asking = {"ask": ask, "watch": watch, "history": history}
    settings = {"subtitles": subtitles, "key_frames": key_frames}
    panel.starts(
        page, [start.click, *picked], {"file": file, **asking, **settings}, needing("file", NO_FILE, _in_lines)
    )
    panel.also_starts([camera.submit], asking, lambda values: _in_lines(values) | {"live": True})
    _connect_camera(runtime, camera, panel.viewer)
    _connect_drawer(runtime, player, drawer, panel.viewer)

    sending = [send.click, question.submit]
    chat.starts(page, sending, {"ask": question, "after": panel.viewer, "history": history}, _after_shown)
    gr.on(sending, None, None, question, js="() => new Promise(sent => setTimeout(sent, 100, ''))", **EVENT)
    player.select(partial(_reopen_conversation, runtime), [panel.viewer, chat.viewer], chat.result, **EVENT)


def _scripted(content: str, name: str) -> Any:
    script = Path(__file__).with_name(f"video_{name}.js").read_text("utf-8")
    return gr.HTML(content, js_on_load=script, apply_default_css=False, elem_id=name)


def _in_lines(values: dict[str, Any]) -> dict[str, Any]:
    lines = {name: [line for line in (values[name] or "").splitlines() if line.strip()] for name in ("ask", "watch")}
    return values | lines


def _after_shown(values: dict[str, Any]) -> dict[str, Any]:
    if not values["after"].run_id:
        raise InputError("There is no video to ask about; watch one, or open one under History.")
    if not (values["ask"] or "").strip():
        raise InputError("The question is empty; type a question.")
    return values | {"ask": [values["ask"]], "after": values["after"].run_id}


def _connect_camera(runtime: Runtime, camera: Any, viewer: gr.State) -> None:
    async def feed(viewer: Viewer, sent: gr.EventData) -> None:
        if inbox := INBOXES.get(viewer.run_id or ""):
            await runtime.call(inbox.put(base64.b64decode(sent.jpeg)))

    async def finish(viewer: Viewer) -> None:
        if inbox := INBOXES.get(viewer.run_id or ""):
            await runtime.call(inbox.close())

    camera.input(feed, viewer, **EVENT | {"trigger_mode": "once"})  # So frames do not queue on a slow line either.
    camera.stop(finish, viewer, **EVENT)


def _connect_drawer(runtime: Runtime, player: Any, drawer: Any, viewer: gr.State) -> None:
    def browse(viewer: Viewer, clicked: gr.EventData) -> str:
        return video_views.stretch(runtime, viewer.run_id, float(clicked.start)) if viewer.run_id else ""

    player.click(browse, viewer, drawer, **EVENT)
    gr.on([drawer.click, player.select], lambda: "", None, drawer, **EVENT)


def _conversation(runtime: Runtime, asked: Recall, run: Snapshot) -> str:
    return video_views.conversation(runtime, run.params["after"], asked, run.id)


def _reopen_conversation(runtime: Runtime, viewer: Viewer, chat_viewer: Viewer) -> str:
    chat_viewer.run_id = None
    return video_views.conversation(runtime, viewer.run_id, Recall(), "") if viewer.run_id else ""


def _export(runtime: Runtime, name: str, memory: Memory, run: Snapshot) -> bytes:
    answers = video_views.saved_answers(runtime, run.id) or memory.answers
    return FORMATS[Path(name).suffix](memory.model_copy(update={"answers": answers}), run.title).encode()
