"""The four streaming endpoints. Each yields its result as it grows; the last value is what `--json` prints."""

import os
from collections.abc import AsyncGenerator, AsyncIterator
from contextlib import aclosing
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import gradio as gr
from gradio.utils import get_upload_folder
from pydantic import ValidationError

from ..errors import InputError, UserError, explain
from ..qa.pipeline import ASK
from ..reasoning.pipeline import REASON
from ..runs import Job, Runtime
from ..survey.pipeline import SURVEY
from ..video.pipeline import RECALL, VIDEO
from . import admission
from .visitors import visitor

Result = dict[str, Any]
Files = list[gr.FileData] | None

FILE_ARGUMENTS = ("papers", "docs", "file", "subtitles")
REPEATABLE = ("papers", "docs", "ask", "watch")


def build(runtime: Runtime) -> None:
    routes = Routes(runtime)
    for route in (routes.survey, routes.ask, routes.reason, routes.video):
        gr.api(route, api_name=route.__name__, concurrency_limit=None)  # type: ignore[attr-defined]


@dataclass(frozen=True)
class Routes:
    """Gradio reads each route's arguments and description from its method."""

    runtime: Runtime

    async def survey(
        self,
        topic: str,
        papers: Files = None,
        online: bool = False,
        sections: int | None = None,
        length: str | None = None,
        from_year: int | None = None,
        to_year: int | None = None,
        language: str = "English",
        instructions: str = "",
        related_work: str = "",
        mode: str = "guided",
        outline_only: bool = False,
        outline: str = "",
    ) -> AsyncIterator[Result]:
        """Write a literature survey from a bibliography, or from an online search."""
        arguments = locals() | {"retriever_url": self.runtime.settings.retriever_url}
        async for result in _stream(self.runtime, SURVEY, arguments):
            yield result

    async def ask(
        self,
        question: str,
        docs: Files = None,
        web: bool = False,
        retrieve: str = "auto",
        mode: str = "auto",
        after: str | None = None,
        system_prompt: str | None = None,
        max_tokens: int | None = None,
        temperature: float | None = None,
        top_k: int | None = None,
        top_p: float | None = None,
        repetition_penalty: float | None = None,
    ) -> AsyncIterator[Result]:
        """Answer a question from documents or the web. `after` is the `run` of the answer to follow up on."""
        async for result in _stream(self.runtime, ASK, locals()):
            yield result

    async def reason(
        self,
        problem: str,
        n: int | None = None,
        max_tokens: int | None = None,
        early_stop: bool = True,
        thinking_budget: int = 0,
        min_thinking: int = 0,
        open_ended: bool = False,
        temperature: float | None = None,
        max_attempts: int | None = None,
        seed: int = 0,
    ) -> AsyncIterator[Result]:
        """Sample reasoning traces for a problem, and vote."""
        async for result in _stream(self.runtime, REASON, locals()):
            yield result

    async def video(
        self,
        file: gr.FileData | None = None,
        ask: list[str] | None = None,
        watch: list[str] | None = None,
        subtitles: gr.FileData | None = None,
        key_frames: int = 0,
        history: bool = True,
        after: str | None = None,
    ) -> AsyncIterator[Result]:
        """Watch a video for its timeline, summary, answers and alerts; or question the memory of the run `after`."""
        if after and (file or subtitles or key_frames):
            raise gr.Error("`after` uses a saved memory; leave out the file and its settings.", print_exception=False)
        async for result in _stream(self.runtime, RECALL if after else VIDEO, locals()):
            yield result


async def _stream(runtime: Runtime, job: Job[Any, Any], arguments: dict[str, Any]) -> AsyncGenerator[Result]:
    """Takes the arguments that the job knows. One that is left out gets the job's default."""
    try:
        given = [name for name in job.params.model_fields if arguments.get(name) is not None]
        params = job.params(**{name: _read(name, arguments[name]) for name in given})
        run_id = await admission.start(runtime, job, params)
        async with aclosing(runtime.follow(run_id, visitor().owner)) as snapshots:
            async for run in snapshots:
                if run.state not in ("running", "done"):
                    raise UserError(run.error or " ".join([f"The run was {run.state}.", *run.notices]))
                doing = {"activity": visitor().reading(run.activity)} if run.state == "running" else {}
                yield _shown(run.result) | doing
    except (UserError, ValidationError) as error:
        raise gr.Error(visitor().reading(explain(error)), print_exception=False) from None


def _shown(result: Result) -> Result:
    """A model may be named by its folder on the server."""
    return result | {"model": visitor().reading(result["model"])} if "model" in result else result


def _read(name: str, value: Any) -> Any:
    """Gradio validates nothing here."""
    read = _uploaded if name in FILE_ARGUMENTS else lambda value: value
    if name in REPEATABLE:
        return [read(item) for item in (value if isinstance(value, list) else [value])]
    return read(value)


def _uploaded(file: Any) -> Path:
    """Named as the upload named it, since a visitor's files are known by name and the folder may be a link."""
    path = Path(os.path.normpath(str(file.get("path")) if isinstance(file, dict) else ""))
    if not (path.is_file() and path.resolve().is_relative_to(Path(get_upload_folder()).resolve())):
        raise InputError("A file must be uploaded; wrap its path in gradio_client.handle_file().")
    return path
