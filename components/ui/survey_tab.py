"""The Survey tab."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import gradio as gr

from ..evidence.citations import Sentence, Source
from ..evidence.library import Library
from ..evidence.papers import PAPER_SUFFIXES
from ..runs import Runtime, Snapshot
from ..survey import export
from ..survey.full_text import shelve_cited
from ..survey.pipeline import SURVEY
from ..survey.result import Survey
from .evidence import evidence_drawer
from .panel import Download, Panel, Viewer
from .qa_library import Documents
from .samples import examples
from .survey_editor import Editors
from .survey_view import draw
from .visitors import visitor
from .widgets import EVENT, example_buttons

LABEL, PLACE = "Survey", 1

EMPTY = """<h2>A literature survey that you can check</h2><p>Give a topic and your bibliography, or search online. Every
reference is a real paper, and every cited sentence is checked against it. Or try an example.</p>"""

FORMATS: list[tuple[str, str, Callable[[Survey], bytes]]] = [
    ("PDF", "survey.pdf", export.pdf),
    ("Word", "survey.docx", export.docx),
    ("LaTeX", "survey.zip", export.latex_archive),
    ("Markdown", "survey.md", lambda survey: survey.markdown.encode()),
]


@dataclass(frozen=True)
class Tab:
    runtime: Runtime
    viewer: gr.State
    ask: gr.Button

    def hand_over(self, documents: Documents, tabs: gr.Tabs) -> None:
        """The survey's papers can be carried to the RAG QA tab."""

        async def carry(viewer: Viewer) -> tuple[Any, Any]:
            survey = Survey(**viewer.shown.result) if viewer.shown else Survey()
            ids = await shelve_cited(Library(self.runtime.store, visitor().owner), survey)
            return await documents.listing(ids), gr.Tabs(selected="qa")

        self.ask.click(carry, self.viewer, [documents.picked, tabs], **EVENT)


def build(page: gr.Blocks, runtime: Runtime) -> Tab:
    downloads = [Download[Survey](f"Download {label}", name, partial(_file, make)) for label, name, make in FORMATS]
    panel = Panel(runtime, SURVEY, draw, EMPTY, downloads)
    with panel.inputs():
        topic = gr.Textbox(label="Topic", placeholder="What should the survey cover?", max_lines=1)
        start = panel.buttons("Write the survey")
        papers = gr.File(
            label="Papers: BibTeX, RIS, CSL-JSON, a table or PDFs",
            file_count="multiple",
            file_types=sorted(PAPER_SUFFIXES),
            height=110,
            elem_id="survey-papers",
        )
        online = gr.Checkbox(label="Search arXiv and OpenAlex", info="No papers of your own? Sends them the topic.")
        outline_only = gr.Checkbox(label="Let me edit the outline first")
        fills = {topic: partial(_example, topic) for topic in examples.TOPICS}
        picked = example_buttons(fills, [topic, papers, online])
        with gr.Accordion("Settings", open=False):
            settings = _settings(runtime)
    with panel.outputs():
        panel.status_line()
        with panel.download_row():  # Above the survey, which is long.
            ask = gr.Button("Ask about these papers", size="sm", visible=False, scale=0)
        editors = Editors()
        panel.result_view()

    def finished(survey: Survey | None, run: Snapshot | None) -> dict[Any, Any]:
        return editors.update(survey, run) | {ask: gr.update(visible=bool(survey and survey.references))}

    panel.around([ask, *editors.widgets], finished)
    fields = {"topic": topic, "papers": papers, "online": online, "outline_only": outline_only, **settings}
    panel.starts(page, [start.click, topic.submit, *picked], fields, partial(_prepare, runtime))
    editors.connect(panel, papers)
    evidence_drawer(runtime, panel.result, _cited)
    return Tab(runtime, panel.viewer, ask)


def _settings(runtime: Runtime) -> dict[str, Any]:
    settings: dict[str, Any] = {
        "length": gr.Radio(["short", "standard", "long"], value=runtime.profile.survey_length, label="Length"),
        "sections": gr.Slider(0, 12, 0, step=1, label="Sections", info="At 0, the length decides."),
    }
    with gr.Row():
        settings["from_year"] = gr.Textbox(label="From year", placeholder="Any", min_width=100, max_lines=1)
        settings["to_year"] = gr.Textbox(label="To year", placeholder="Any", min_width=100, max_lines=1)
    return settings | {
        "language": gr.Textbox(label="Language", placeholder="English", max_lines=1),
        "instructions": gr.Textbox(label="Instructions", placeholder="What to stress, or whom to write for"),
        "related_work": gr.Textbox(label="Your own abstract", info="For a related-work section instead.", max_lines=8),
        "mode": gr.Radio(["guided", "agent"], value="guided", label="Pipeline", info="The agent needs a large model."),
    }


def _prepare(runtime: Runtime, values: dict[str, Any]) -> dict[str, Any]:
    blank = {name: values[name] or None for name in ("sections", "from_year", "to_year")}
    return values | blank | {"retriever_url": runtime.settings.retriever_url}


def _file(make: Callable[[Survey], bytes], survey: Survey, _run: Snapshot) -> bytes | None:
    return make(survey) if survey.references else None


def _example(topic: str) -> tuple[str, list[str], bool]:
    return topic, [str(examples.PAPERS)], False


def _cited(result: dict[str, Any], index: int, n: int) -> tuple[Sentence, Source]:
    survey = Survey(**result)
    claim = [claim for section in survey.sections for claim in section.sentences][index]
    reference = survey.references[n - 1]
    if excerpt := claim.excerpt(n):
        return claim, reference.model_copy(update={"text": excerpt.text, "page": excerpt.page})
    return claim, reference
