"""Writing surveys, and revising one."""

import sys
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from ..errors import InputError, UserError
from ..evidence.files import read_text
from ..qa.draft import read_draft
from ..runs import LOCAL_OWNER, Runtime
from ..runs.outputs import check_output
from ..survey import export
from ..survey.export.latex import SIGNATURE
from ..survey.export.layout import editable
from ..survey.params import Length, Mode, Revision, SurveyParams
from ..survey.pipeline import SURVEY
from ..survey.result import Survey
from .follow import follow, perform, prepare_output, printable, show
from .options import Json, overriding
from .qa_batch import model_flags

TOPICS_AT_ONCE = 4
MOST_TOPICS = 200

Output = Annotated[
    Path | None, Option("--output", "-o", "--output_file", help="Save as .md, .docx, .pdf, .json, or .tex with a .bib.")
]


@overriding(model_flags)
def survey(
    runtime: Runtime,
    topic: Annotated[str | None, Argument(help="What the survey is about.")] = None,
    query: Annotated[str | None, Option(help="The same as TOPIC.")] = None,
    topics: Annotated[Path | None, Option(help="A file with a topic on each line, for a survey each.")] = None,
    papers: Annotated[list[Path] | None, Option(help="A bibliography, a table of papers, a PDF or a folder.")] = None,
    online: Annotated[bool, Option("--online", help="Also search arXiv and OpenAlex.")] = False,
    retriever_url: Annotated[
        str | None, Option("--retriever-url", "--retriver_url", metavar="URL", help="Also search this service.")
    ] = None,
    length: Annotated[Length | None, Option(help="Short on a CPU, and otherwise standard, by default.")] = None,
    sections: Annotated[int | None, Option(help="How many themes, if not what the length gives.")] = None,
    from_year: Annotated[int | None, Option(help="Leave out earlier papers.")] = None,
    to_year: Annotated[int | None, Option(help="Leave out later papers.")] = None,
    language: Annotated[str, Option(help="The language to write in.")] = "English",
    instructions: Annotated[str, Option(help="What to stress, or whom to write for.")] = "",
    related_work: Annotated[
        str, Option(metavar="MY_ABSTRACT", help="Write a related-work section for this abstract, or a file of it.")
    ] = "",
    mode: Annotated[Mode, Option(help="In the agent mode, a capable model drives the work.")] = "guided",
    outline_only: Annotated[bool, Option("--outline-only", help="Stop at the outline, for editing.")] = False,
    outline: Annotated[Path | None, Option(help="Write from this outline.")] = None,
    output: Output = None,
    as_json: Json = False,
) -> None:
    """Write a literature survey whose citations are checked."""
    if sum(given is not None for given in (topic, query, topics)) > 1 or (topics and (outline or related_work)):
        raise InputError("Give one topic, or else --topics; --outline and --related-work go with one topic.")
    asked = [
        SurveyParams(
            topic=one,
            papers=papers or [],
            online=online,
            retriever_url=retriever_url or runtime.settings.retriever_url,
            length=length,
            sections=sections,
            from_year=from_year,
            to_year=to_year,
            language=language,
            instructions=instructions,
            related_work=related_work and _filled(read_draft(related_work), related_work),
            mode=mode,
            outline_only=outline_only,
            outline=_filled(read_text(outline), outline) if outline else "",
        )
        for one in (_read_topics(topics) if topics else [topic or query or ""])
    ]
    inputs = [*asked[0].papers, *filter(None, [topics, outline]), *_if_file(related_work)]
    _prepare(output, inputs, outline_only)
    numbered = (output and output.with_stem(f"{output.stem}-{n}") for n in range(1, len(asked) + 1))
    for path in (outputs := list(numbered) if topics else [output]):
        _prepare(path, inputs, outline_only)
    results, failures = list[Survey](), list[str]()
    for params, run_id, path in zip(asked, _started(runtime, asked), outputs, strict=True):
        try:
            results.append(result := follow(runtime, SURVEY, run_id, _preview))
            _deliver(result, path, printed=not as_json)
        except UserError as error:
            failures.append(f"“{params.topic}”: {error}" if topics else str(error))
    if as_json and results:
        data = [result.model_dump(mode="json") for result in results]
        show(True, data if topics else data[0], "")
    if failures:
        raise UserError("\n".join(failures))


def revise(
    runtime: Runtime,
    run: Annotated[str, Argument(help="The survey's run; `studiolo runs` lists them.")],
    section: Annotated[str | None, Option(help="Its heading, or its number. Alone, this prints its text.")] = None,
    instruction: Annotated[str, Option(help="How the model is to rewrite the section.")] = "",
    text: Annotated[str, Option(help="Your own text for it, or a file of that, with citations like [2].")] = "",
    output: Output = None,
    as_json: Json = False,
) -> None:
    """Rewrite or edit one section of a survey, or only export the survey again."""
    earlier = runtime.wait(runtime.runs.snapshot(run, LOCAL_OWNER))
    following, result = SurveyParams.following(earlier), Survey(**earlier.result)
    if earlier.state != "done" or not result.references:
        raise InputError(f"Run {run} is not a finished survey; let it finish, or resume it.")
    _prepare(output, [*SurveyParams(**following).papers, *_if_file(text)])
    if instruction or text:
        revision = Revision(section=_number(result, section), instruction=instruction, text=text and read_draft(text))
        result = perform(runtime, SURVEY, SurveyParams.model_validate(following | {"revision": revision}))
    elif section:
        chosen = result.sections[_number(result, section) - 1]
        if output:
            raise InputError("-o saves the whole survey; leave out --section, or redirect the printed text.")
        show(as_json, chosen.model_dump(mode="json"), editable(result, chosen))
        return
    _deliver(result, output, printed=not as_json)
    if as_json:
        show(True, result.model_dump(mode="json"), "")


def _filled(text: str, source: object) -> str:
    if not text.strip():
        raise InputError(f"“{source}” has no text; give a file with something in it.")
    return text


def _if_file(text: str) -> list[Path]:
    return [Path(text)] if text and read_draft(text) != text else []


def _read_topics(file: Path) -> list[str]:
    topics = list(dict.fromkeys(filter(None, map(str.strip, read_text(file).splitlines()))))
    if not 1 <= len(topics) <= MOST_TOPICS:
        raise InputError(f"{file.name} has {len(topics)} topics; give from 1 to {MOST_TOPICS}, one on each line.")
    return topics


def _started(runtime: Runtime, asked: Sequence[SurveyParams]) -> Iterator[str]:
    """Each run's id, with the next few under way."""
    ids: list[str] = []
    for place in range(len(asked)):
        waiting = asked[len(ids) : place + TOPICS_AT_ONCE]
        ids += [runtime.wait(runtime.runs.start(SURVEY, params, LOCAL_OWNER)) for params in waiting]
        yield ids[place]


def _number(survey: Survey, section: str | None) -> int:
    for number, candidate in enumerate(survey.sections, 1):
        if (section or "").strip().casefold() in (str(number), candidate.heading.casefold()):
            return number
    listed = "; ".join(f"{number} {one.heading}" for number, one in enumerate(survey.sections, 1))
    raise InputError(f"Give --section as one of these: {printable(listed)}.")


def _prepare(path: Path | None, inputs: Sequence[Path], outline_only: bool = False) -> None:
    prepare_output(path, inputs, (".md", ".txt") if outline_only else (*export.SUFFIXES, ".json"))
    if path and path.suffix.lower() == ".tex":
        check_output(bib := export.bibliography_of(path), inputs)
        if bib.exists() and not bib.read_bytes().startswith(SIGNATURE.encode()):
            raise InputError(f"The output would overwrite {bib.name}; give it another name.")


def _deliver(survey: Survey, path: Path | None, printed: bool) -> None:
    text = survey.markdown or survey.outline
    if path and path.suffix.lower() == ".json":
        path.write_text(survey.model_dump_json(indent=2), "utf-8")
    elif path:
        for file, content in (export.files(survey, path) if survey.references else {path: text.encode()}).items():
            file.write_bytes(content)
    elif printed:
        show(False, None, text)
    phases = ", ".join(f"{name} {seconds:g} s" for name, seconds in survey.seconds.items())
    print(f"Run {survey.run}: {phases}.", *[survey.tally] * bool(survey.references), file=sys.stderr)


def _preview(survey: Survey) -> str:
    return "\n".join(section.text for section in survey.sections if section.text)


COMMANDS = (survey, revise)
