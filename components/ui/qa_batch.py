"""The RAG QA tab's panel for a file of questions."""

from html import escape

import gradio as gr

from ..evidence.tables import TABLE_SUFFIXES
from ..qa.batch.models import BatchReport
from ..qa.batch.pipeline import ASK_BATCH
from ..runs import Runtime, Snapshot
from .markup import table, tiles
from .panel import Download, Panel, needing

EMPTY = """<p>Each row needs a <code>question</code>. A row without passages of its own searches the ticked documents,
and rows with a gold <code>answer</code> are scored. Starting the same file again goes on where it stopped.</p>"""
NO_FILE = "There is no file of questions; upload one."


def build(page: gr.Blocks, runtime: Runtime, documents: gr.CheckboxGroup) -> None:
    answers = Download[BatchReport]("Download the answers", "answers.json", lambda report, _: report.output_file)
    panel = Panel(runtime, ASK_BATCH, draw, EMPTY, [answers])
    with gr.Accordion("Answer a file of questions", open=False):
        with panel.inputs():
            file = gr.File(label="JSON, JSONL or CSV", file_types=sorted(TABLE_SUFFIXES), height=110, elem_id="rows")
            start = panel.buttons("Answer all")
            with gr.Accordion("Settings", open=False):
                settings = {
                    "data_type": gr.Radio(["normal", "gsm8k", "drop"], value="normal", label="Data type"),
                    "doc_num": gr.Slider(0, 20, 5, step=1, label="Passages for each row"),
                    "retrieve": gr.Radio(
                        ["auto", "always", "never"], value="auto", label="Rows without a flag retrieve"
                    ),
                }
        with panel.outputs():
            panel.output()
    panel.starts(
        page, [start.click], {"input_file": file, "documents": documents, **settings}, needing("input_file", NO_FILE)
    )


def draw(report: BatchReport, _run: Snapshot) -> str:
    if not report.total:
        return ""
    rates = {"retrieval rate": report.retrieval_rate, **report.metrics}
    figures = {name.replace("_", " ").capitalize(): f"{value:.1%}" for name, value in rates.items()}
    rows = [
        [str(row.number), escape(row.question), escape(row.error or row.answer), "yes" if row.retrieved else "no"]
        for row in report.latest
    ]
    return tiles({"Rows done": f"{report.done:,} of {report.total:,}", **figures}) + table(
        ["Row", "Latest questions", "Answer", "Retrieved"], rows
    )
