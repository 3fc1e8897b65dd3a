"""The Long-CoT tab's panel for a problem set, and the drawer that shows one problem's traces."""

import asyncio
from collections.abc import Sequence
from functools import partial
from html import escape
from pathlib import Path

import gradio as gr

from ..errors import UserError
from ..evidence.tables import TABLE_SUFFIXES
from ..reasoning.batch.models import BatchReport, Graded, Listed
from ..reasoning.batch.pipeline import REASON_BATCH
from ..reasoning.batch.plot import accuracy_plot
from ..reasoning.batch.problems import Problem, find_problem
from ..reasoning.batch.solving import saved_samples
from ..reasoning.models import THINKING_TEMPERATURE
from ..reasoning.vote import tally
from ..runs import Runtime, Snapshot
from .markup import markdown, table, tiles
from .panel import Download, Panel, Viewer, needing
from .reasoning_samples import inline, sample_card, typeset, vote_chart
from .visitors import visitor
from .widgets import EVENT, view

EMPTY = """<p>Each row needs a <code>problem</code> or a <code>question</code>, or a <code>prompt</code> that is already
templated. Rows with a gold <code>answer</code> are scored. Start the same file again to resume it.</p>"""
NO_FILE = "There is no file of problems; upload one."

DOWNLOADS = {
    "samples": ("All samples", "samples.jsonl"),
    "export": ("Correct traces, for fine-tuning", "correct.jsonl"),
    "problems": ("Table", "problems.csv"),
    "report": ("Report", "report.json"),
}
SHOWN_TRACES = 64


def build(page: gr.Blocks, runtime: Runtime) -> None:
    downloads = [Download(label, name, partial(_file, kind)) for kind, (label, name) in DOWNLOADS.items()]
    panel = Panel(runtime, REASON_BATCH, draw, EMPTY, downloads)
    number = partial(gr.Number, precision=0)
    with gr.Accordion("Run a problem set", open=False):
        with panel.inputs():
            file = gr.File(
                label="JSONL, JSON or CSV", file_types=sorted(TABLE_SUFFIXES), height=110, elem_id="problems"
            )
            start = panel.buttons("Solve all")
            with gr.Accordion("Settings", open=False):
                settings = {
                    "n": number(8, label="Samples for each problem"),
                    "early_stop": gr.Checkbox(False, label="Stop early, and score only the vote"),
                    "max_tokens": number(runtime.profile.sample_tokens, label="Tokens for each sample"),
                    "thinking_budget": number(0, label="Thinking budget", info="0 sets none"),
                    "max_retries": number(8, label="Attempts for each sample"),
                    "temperature": gr.Slider(0, 2, THINKING_TEMPERATURE, step=0.05, label="Temperature"),
                    "seed": number(0, label="Seed"),
                }
            wanted = gr.Textbox(label="Open a problem's traces", placeholder="Its number, then Enter", max_lines=1)
        with panel.outputs():
            panel.output()
            drawer = view()
    panel.starts(page, [start.click], {"data_path": file, **settings}, needing("data_path", NO_FILE))

    async def clicked(click: gr.EventData) -> str:
        return await _drawer(runtime, str(click.run), str(click.problem))

    async def typed(viewer: Viewer, text: str) -> str:
        return await _drawer(runtime, viewer.run_id or "", text.strip())

    panel.result.click(clicked, None, drawer, **EVENT)
    wanted.submit(typed, [panel.viewer, wanted], drawer, **EVENT)
    drawer.click(lambda: "", None, drawer, **EVENT)


def draw(report: BatchReport, run: Snapshot) -> str:
    if not report.total:
        return ""
    source = f" · {visitor().reading(report.model)} {report.revision or ''}" * bool(report.model)
    html = f'<p class="meta">{report.done:,} of {report.total:,} problems{escape(source)}</p>{tiles(report.figures)}'
    if plot := accuracy_plot(report.metrics):
        html += f'<div class="card plot">{plot}</div>'
    if report.table:
        rows = [_row(line, run.id) for line in report.table]
        html += f'<div class="problems">{table(["Traces", "Vote", "Gold", "Correct", "Tokens", "Problem"], rows)}</div>'
    if report.done > len(report.table) > 0:
        html += f'<p class="meta">These are the first {len(report.table)}; open any other by its number.</p>'
    return html


def _row(line: Listed, run_id: str) -> list[str]:
    mark = {True: '<span class="right">✓</span>', False: '<span class="wrong">✗</span>', None: ""}[line.vote_correct]
    share = f'<span class="meta">{line.votes} of {line.samples}{", a tie" * line.tie}</span>'
    return [
        f'<button class="cite" data-run="{escape(run_id)}" data-problem="{line.number}"'
        f' aria-label="Traces of problem {line.number}">{line.number}</button>',
        escape(line.error) or (f"{mark}{typeset(line.answer)} {share}" if line.answer else f"{mark}none"),
        typeset(line.gold) if line.gold else "",
        "" if line.correct is None else f"{line.correct}/{line.samples}",
        f"{line.tokens:,}",
        inline(line.problem),
    ]


async def _drawer(runtime: Runtime, run_id: str, number: str) -> str:
    try:
        run = await runtime.call(runtime.runs.snapshot(run_id, visitor().owner))
        index = int(number) - 1
        problem = await asyncio.to_thread(find_problem, runtime.folder(run.id), index)
    except (UserError, ValueError):
        problem = None
    if problem is None:
        gr.Warning("There is no such problem; run a problem set, and give a number from its table.")
        return ""
    saved = await saved_samples(runtime.store, run.id, [(index, place) for place in range(run.params["n"])])
    votes = await tally(saved.values())
    return await asyncio.to_thread(_traces, index, problem, [(place, s) for (_, place), s in saved.items()], votes)


def _traces(index: int, problem: Problem, samples: Sequence[tuple[int, Graded]], votes: dict[str, int]) -> str:
    gold = f'<div class="gold">Gold answer: {typeset(problem.gold)}</div>' if problem.gold else ""
    cards = "".join(sample_card(place + 1, sample, False, sample.correct) for place, sample in samples[:SHOWN_TRACES])
    if len(samples) > SHOWN_TRACES:
        cards += f"<p>The other {len(samples) - SHOWN_TRACES} are in the file of samples.</p>"
    return (
        '<aside class="drawer traces" aria-label="Traces"><button class="close" aria-label="Close">×</button>'
        f"<h2>Problem {index + 1}</h2>{markdown(problem.question)}{gold}{vote_chart(votes, len(samples))}"
        f'<div class="samples">{cards or "<p>No trace of it has finished.</p>"}</div></aside>'
    )


def _file(kind: str, report: BatchReport, _run: Snapshot) -> bytes | Path | None:
    path = report.files.get(kind)
    if kind == "report" and path and path.is_file():  # It names the model, which may be a folder.
        return visitor().reading(path.read_text("utf-8")).encode()
    return path
