from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from ..runs import Runtime
from ..video.models import Memory, VideoParams, clock
from ..video.pipeline import VIDEO
from .follow import perform, show
from .options import Json


def video(
    runtime: Runtime,
    file: Annotated[Path, Argument(help="The video.")],
    ask: Annotated[list[str] | None, Option(metavar="QUESTION", help="A question about it.")] = None,
    watch: Annotated[list[str] | None, Option(metavar="CONDITION", help="Something to look out for.")] = None,
    subtitles: Annotated[Path | None, Option(help="What is said, as SRT or VTT.")] = None,
    as_json: Json = False,
) -> None:
    """Watch a video, and give its timeline and a summary."""
    params = VideoParams(file=file, ask=ask or [], watch=watch or [], subtitles=subtitles)
    result = perform(runtime, VIDEO, params, lambda memory: "\n".join(entry.line for entry in memory.timeline[-8:]))
    show(as_json, result.model_dump(mode="json"), _text(result))


def _text(memory: Memory) -> str:
    timeline = "\n".join(entry.line for entry in memory.timeline)
    answers = [f"{a.question}\n{a.answer} {' '.join(f'[{clock(time)}]' for time in a.times)}" for a in memory.answers]
    alerts = "\n".join(f"Alert [{clock(a.start)}-{clock(a.end)}] {a.condition}" for a in memory.alerts)
    return "\n\n".join(filter(None, [memory.summary, timeline, *answers, alerts]))


COMMANDS = (video,)
