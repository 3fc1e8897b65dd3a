"""The Survey tab."""

from functools import partial
from html import escape
from typing import Any

import gradio as gr

from ..evidence.citations import Sentence, Source
from ..evidence.papers import PAPER_SUFFIXES
from ..runs import Runtime, Snapshot
from ..survey.models import Survey
from ..survey.pipeline import SURVEY
from .evidence import evidence_drawer
from .markup import cited_markdown, link
from .panel import Download, Panel, example_buttons
from .samples import examples

EMPTY = """<h2>A literature survey that you can check</h2><p>Give a topic and your bibliography. Every reference comes
from your papers, and every cited sentence is checked against its paper. Or try an example.</p>"""


def build(page: gr.Blocks, runtime: Runtime) -> None:
    download = Download[Survey]("Download Markdown", "survey.md", lambda survey, _: survey.markdown.encode())
    panel = Panel(runtime, SURVEY, draw, EMPTY, [download])
    with gr.Row():
        with gr.Column(elem_classes="inputs"):
            topic = gr.Textbox(label="Topic", placeholder="What should the survey cover?", max_lines=1)
            start = panel.buttons("Write the survey")
            papers = gr.File(
                label="Papers: BibTeX, RIS, CSL-JSON, a table or PDFs",
                file_count="multiple",
                file_types=sorted(PAPER_SUFFIXES),
                height=110,
            )
            online = gr.Checkbox(label="Also search arXiv and OpenAlex", info="Sends the topic to those services.")
            fills = {topic: partial(_example, topic) for topic in examples.TOPICS}
            picked = example_buttons(fills, [topic, papers, online])
            with gr.Accordion("Settings", open=False):
                sections = gr.Slider(1, 12, 3, step=1, label="Sections")
            panel.history()
        with gr.Column(elem_classes="outputs"):
            panel.output()
    fields = {"topic": topic, "papers": papers, "online": online, "sections": sections}
    panel.starts(page, [start.click, topic.submit, *picked], fields)
    evidence_drawer(runtime, panel.result, _cited)


def draw(survey: Survey, run: Snapshot) -> str:
    if not survey.title:
        return ""
    parts, first = [f"<h1>{escape(survey.title)}</h1>"], 0
    for section in survey.sections:
        text = cited_markdown(section.text, section.sentences, run.id, first, checked=run.state == "done")
        parts.append(f"<section><h2>{escape(section.heading)}</h2>{text}</section>")
        first += len(section.sentences)
    if survey.references:
        entries = (f"<li>{escape(r.entry.removesuffix(r.location))}{link(r.location)}</li>" for r in survey.references)
        parts.append(
            f'<h2>References</h2><ol class="references">{"".join(entries)}</ol><p class="meta">{survey.tally}</p>'
        )
    return f'<article class="prose">{"".join(parts)}</article>'


def _example(topic: str) -> tuple[str, list[str], bool]:
    return topic, [str(examples.PAPERS)], False


def _cited(result: dict[str, Any]) -> tuple[list[Sentence], list[Source]]:
    survey = Survey(**result)
    return [sentence for section in survey.sections for sentence in section.sentences], list(survey.references)
