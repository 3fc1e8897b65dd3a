from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from ..errors import InputError
from ..runs import LOCAL_OWNER, Runtime
from ..video.archive import Archive
from ..video.export import FORMATS
from ..video.models import Memory, Recall, RecallParams, VideoParams, clock, span
from ..video.pipeline import RECALL, VIDEO
from .follow import PREVIEW_LINES, perform, prepare_output, show
from .options import Json


def video(
    runtime: Runtime,
    file: Annotated[Path | None, Argument(help="The video, or a sound recording.")] = None,
    ask: Annotated[list[str] | None, Option(metavar="QUESTION", help="A question about it.")] = None,
    watch: Annotated[list[str] | None, Option(metavar="CONDITION", help="Something to look out for.")] = None,
    subtitles: Annotated[Path | None, Option(help="What is said, as SRT or VTT, in place of transcribing.")] = None,
    key_frames: Annotated[int, Option(metavar="N", help="The most key frames that a chunk keeps; 0 for all.")] = 0,
    history: Annotated[bool, Option(help="Show the model the earlier questions and answers.")] = True,
    after: Annotated[str | None, Option(metavar="RUN", help="Use this run's memory, in place of a file.")] = None,
    output: Annotated[
        list[Path] | None, Option("--output", "-o", help="Write the memory as .md or .json, or its chapters as .vtt.")
    ] = None,
    as_json: Json = False,
) -> None:
    """Watch a video and remember it: a summary, chapters, a timeline, a transcript, answers and alerts."""
    if not (file or after):
        raise InputError("There is no video; give a file, or an earlier run with --after.")
    if after and (file or subtitles or key_frames):
        raise InputError("--after uses a saved memory; leave out the file, --subtitles and --key-frames.")
    for path in output or []:
        prepare_output(path, [source for source in (file, subtitles) if source], list(FORMATS))
    ask, watch = ask or [], watch or []
    if after:
        asked = perform(runtime, RECALL, RecallParams(after=after, ask=ask, watch=watch, history=history))
        memory, title = runtime.wait(_reopen(runtime, asked.run))
        printed = memory.model_copy(update={"answers": asked.answers}) if ask else memory
        text = _findings(asked) if ask or watch else _text(memory)
    else:
        params = VideoParams(
            file=file, ask=ask, watch=watch, subtitles=subtitles, key_frames=key_frames, history=history
        )
        printed = memory = perform(runtime, VIDEO, params, _preview)
        title, text = params.title, _text(memory)
    for path in output or []:
        path.write_text(FORMATS[path.suffix.lower()](memory, title), "utf-8")
    show(as_json, printed.model_dump(mode="json"), text)


async def _reopen(runtime: Runtime, run_id: str) -> tuple[Memory, str]:
    """With the whole conversation."""
    run, archive = await runtime.runs.snapshot(run_id, LOCAL_OWNER), Archive(runtime.folder(run_id))
    memory = Memory(**run.result)
    memory.answers = await archive.answers()
    await archive.fill(memory)
    return memory, run.title


def _preview(memory: Memory) -> str:
    notes = [entry for entry in [*memory.timeline, *memory.transcript] if entry.text]
    newest = sorted(notes, key=lambda entry: entry.start)[-PREVIEW_LINES:]
    return "\n".join([*(entry.line for entry in newest), *_alerts(memory)[-2:]])


def _text(memory: Memory) -> str:
    said = [entry.model_copy(update={"text": f"“{entry.text}”"}) for entry in memory.transcript]
    sections = {
        "Timeline": [entry.line for entry in sorted([*memory.timeline, *said], key=lambda entry: entry.start)],
        "Chapters": [f"[{clock(chapter.start)}] {chapter.text}" for chapter in memory.chapters],
        "Key points": [f"[{clock(point.start)}] {point.text}" for point in memory.key_points],
        "Summary": [memory.summary],
    }
    parts = ["\n".join([heading, *lines]) for heading, lines in sections.items() if any(lines)]
    more = f"To ask more: studiolo video --after {memory.run} --ask QUESTION"
    return "\n\n".join(filter(None, [*parts, _findings(memory), more]))


def _findings(found: Recall) -> str:
    unseen = [f"Not seen: {condition}" for condition, count in found.episodes.items() if not count]
    answers = [f"{turn.question}\n{turn.answer}" for turn in found.answers]
    return "\n\n".join(filter(None, [*answers, "\n".join([*_alerts(found), *unseen])]))


def _alerts(found: Recall) -> list[str]:
    return [f"Alert [{span(alert.start, alert.end)}] {alert.condition}" for alert in found.alerts]


COMMANDS = (video,)
