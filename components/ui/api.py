"""The four streaming endpoints. Each yields its result as it grows; the last value is what `--json` prints."""

from collections.abc import AsyncGenerator, AsyncIterator
from contextlib import aclosing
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
from ..video.pipeline import VIDEO
from . import admission
from .visitors import visitor

Result = dict[str, Any]
Files = list[gr.FileData] | None

FILE_ARGUMENTS = ("papers", "docs", "file", "subtitles")
REPEATABLE = ("papers", "docs", "ask", "watch")


def build(runtime: Runtime) -> None:
    async def survey(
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
        arguments = {name: value for name, value in locals().items() if name in SURVEY.params.model_fields}
        async for result in _stream(runtime, SURVEY, **arguments, retriever_url=runtime.settings.retriever_url):
            yield result

    async def ask(
        question: str,
        docs: Files = None,
        web: bool = False,
        retrieve: str = "auto",
        mode: str = "auto",
        after: str | None = None,
    ) -> AsyncIterator[Result]:
        """Answer a question from documents or the web. `after` is the `run` of the answer to follow up on."""
        arguments = {"docs": docs, "web": web, "retrieve": retrieve, "mode": mode, "after": after}
        async for result in _stream(runtime, ASK, question=question, **arguments):
            yield result

    async def reason(
        problem: str, n: int | None = None, max_tokens: int | None = None, early_stop: bool = True
    ) -> AsyncIterator[Result]:
        """Sample reasoning traces for a problem, and vote."""
        async for result in _stream(
            runtime, REASON, problem=problem, n=n, max_tokens=max_tokens, early_stop=early_stop
        ):
            yield result

    async def video(
        file: gr.FileData,
        ask: list[str] | None = None,
        watch: list[str] | None = None,
        subtitles: gr.FileData | None = None,
    ) -> AsyncIterator[Result]:
        """Watch a video, and give its timeline, a summary, answers and alerts."""
        async for result in _stream(runtime, VIDEO, file=file, ask=ask, watch=watch, subtitles=subtitles):
            yield result

    for endpoint in (survey, ask, reason, video):
        gr.api(endpoint, api_name=endpoint.__name__, concurrency_limit=None)  # type: ignore[attr-defined]


async def _stream(runtime: Runtime, job: Job[Any, Any], **arguments: Any) -> AsyncGenerator[Result]:
    try:
        params = job.params(**{name: _read(name, value) for name, value in arguments.items() if value is not None})
        run_id = await admission.start(runtime, job, params)
        async with aclosing(runtime.follow(run_id, visitor().owner)) as snapshots:
            async for run in snapshots:
                if run.state not in ("running", "done"):
                    raise UserError(run.error or " ".join([f"The run was {run.state}.", *run.notices]))
                yield run.result
    except (UserError, ValidationError) as error:
        raise gr.Error(visitor().reading(explain(error)), print_exception=False) from None


def _read(name: str, value: Any) -> Any:
    """Gradio validates nothing here."""
    read = _uploaded if name in FILE_ARGUMENTS else lambda value: value
    if name in REPEATABLE:
        return [read(item) for item in (value if isinstance(value, list) else [value])]
    return read(value)


def _uploaded(file: Any) -> Path:
    path, uploads = Path(str(file.get("path")) if isinstance(file, dict) else "").resolve(), Path(get_upload_folder())
    if not (path.is_relative_to(uploads.resolve()) and path.is_file()):
        raise InputError("A file must be uploaded; wrap its path in gradio_client.handle_file().")
    return path
