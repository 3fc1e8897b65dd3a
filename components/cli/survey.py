from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from ..runs import Runtime
from ..survey.models import SurveyParams
from ..survey.pipeline import SURVEY
from .follow import perform, prepare_output, show
from .options import Json


def survey(
    runtime: Runtime,
    topic: Annotated[str, Argument(help="What the survey is about.")],
    papers: Annotated[list[Path] | None, Option(help="A bibliography, a table of papers, or a folder.")] = None,
    online: Annotated[bool, Option("--online", help="Also search arXiv and OpenAlex.")] = False,
    sections: Annotated[int, Option(help="How many themes.")] = 3,
    output: Annotated[Path | None, Option("--output", "-o", help="Write the Markdown to this file.")] = None,
    as_json: Json = False,
) -> None:
    """Write a literature survey whose citations are checked."""
    params = SurveyParams(topic=topic, papers=papers or [], online=online, sections=sections)
    prepare_output(output, params.papers)
    result = perform(runtime, SURVEY, params, lambda survey: "\n".join(part.text for part in survey.sections))
    if output:
        output.write_text(result.markdown, "utf-8")
    if as_json or not output:
        show(as_json, result.model_dump(mode="json"), result.markdown)


COMMANDS = (survey,)
