"""The RAG QA tab."""

from functools import partial
from html import escape
from typing import Any

import gradio as gr
from cachetools.func import ttl_cache

from ..errors import InputError
from ..evidence.citations import Sentence, Source
from ..qa.export import conversation_markdown, rows_csv
from ..qa.models import Answer
from ..qa.pipeline import ASK
from ..runs import Runtime, Snapshot
from . import qa_batch
from .evidence import evidence_drawer
from .markup import cited_markdown, fold, link
from .panel import Download, Panel
from .qa_library import Documents
from .samples import examples
from .visitors import visitor
from .widgets import example_buttons

LABEL, PLACE = "RAG QA", 2

EMPTY = """<h2>Answers that show their evidence</h2><p>Add documents and ask. Each sentence of the answer is tied to its
passage and checked; click a citation to see the words behind it. Or try an example.</p>"""

MODES = {
    "auto": "Choose for me",
    "answer": "Answer",
    "summarize": "Summarize",
    "code": "Code",
    "each": "Ask each document",
    "check": "Check my draft",
}
QUESTION_SHOWN = 400  # Characters.


def build(page: gr.Blocks, runtime: Runtime) -> Documents:
    def conversation(answer: Answer, run: Snapshot) -> bytes:
        return conversation_markdown(
            [*(turn for turn, _ in _earlier(runtime, visitor().owner, run.params["after"])), answer]
        ).encode()

    downloads = [
        Download[Answer]("Download the conversation", "conversation.md", conversation),
        Download[Answer](
            "Download CSV", "answers.csv", lambda a, _: rows_csv(a).encode("utf-8-sig") if a.rows else None
        ),
    ]
    panel = Panel(runtime, ASK, partial(draw, runtime), EMPTY, downloads)
    with panel.inputs():
        question = gr.Textbox(label="Question", placeholder="Ask, or follow up on the last answer", max_lines=12)
        start = panel.buttons("Ask")
        with gr.Row(elem_classes="options"):
            mode = gr.Dropdown([(label, key) for key, label in MODES.items()], label="Mode", filterable=False)
            web = gr.Checkbox(label="Search the web", min_width=140)
        example_place = gr.Column(elem_classes="examples")
        documents = Documents(page, runtime)
        with example_place:
            fills = {text: partial(_example, documents, text) for text in examples.QUESTIONS}
            picked = example_buttons(fills, [question, documents.picked])
        with gr.Accordion("Settings", open=False):
            settings = _settings(runtime)
    with panel.outputs():
        panel.output()
        fresh = gr.Button("New conversation", size="sm", elem_classes="quiet")
    fields = {"question": question, "mode": mode, "web": web, "docs": documents.files, "documents": documents.picked}
    panel.starts(
        page,
        [start.click, question.submit, *picked],
        {**fields, **settings, "after": panel.viewer},
        lambda values: values | {"after": values["after"].run_id, "system_prompt": values["system_prompt"] or ""},
    )
    panel.clears(fresh.click)
    evidence_drawer(runtime, panel.result, _cited)
    qa_batch.build(page, runtime, documents.picked)
    return documents


def _settings(runtime: Runtime) -> dict[str, Any]:
    return {
        "retrieve": gr.Radio(["auto", "always", "never"], value="auto", label="Search the sources"),
        "system_prompt": gr.Textbox(label="System prompt", placeholder="Optional", lines=2),
        "max_tokens": gr.Number(runtime.profile.answer_tokens, precision=0, label="Tokens before continuing"),
        "temperature": gr.Slider(0, 2, 0, step=0.05, label="Temperature"),
        "top_k": gr.Slider(0, 200, 0, step=1, label="Top-k (0: no limit)"),
        "top_p": gr.Slider(0.05, 1, 1, step=0.05, label="Top-p"),
        "repetition_penalty": gr.Slider(0.5, 2, 1, step=0.01, label="Repetition penalty"),
    }


def draw(runtime: Runtime, answer: Answer, run: Snapshot) -> str:
    """The newest turn comes first, next to the question box."""
    turns = [(answer, run), *reversed(_earlier(runtime, visitor().owner, run.params["after"]))]
    return "".join(_turn(*turn) for turn in turns)


def _turn(answer: Answer, run: Snapshot) -> str:
    asked = "Your draft" if answer.mode == "check" else run.params["question"]
    heading = escape(asked if len(asked) <= QUESTION_SHOWN else f"{asked[:QUESTION_SHOWN]}…")
    text = cited_markdown(answer.answer, answer.sentences, run.id, checked=run.state == "done")
    facts = [f"Mode: {MODES[answer.mode]}.", answer.reason]
    facts += [f"Searched for “{query}”." for query in answer.queries if query != answer.question]
    facts += [answer.tally] * bool(answer.sources and run.state == "done")
    passages = "".join(
        f'<li value="{source.n}"><b>{escape(source.title)}</b> <span class="meta">{link(source.location)}</span>'
        f'<p class="passage">{escape(source.text)}</p></li>'
        for source in answer.sources
    )
    sources = fold(f"Passages read ({len(answer.sources)})", f'<ol class="sources">{passages}</ol>') if passages else ""
    return (
        f'<article class="card turn"><h3>{heading}</h3><div class="prose answer">{text}</div>'
        f'<p class="meta">{escape(" ".join(facts))}</p>{sources}</article>'
    )


@ttl_cache(maxsize=32, ttl=5)  # Not read again for each token, and not shown for long once deleted.
def _earlier(runtime: Runtime, owner: str, after: str | None) -> list[tuple[Answer, Snapshot]]:
    try:
        runs = runtime.wait(runtime.runs.thread(after, owner))
    except InputError:  # It has been deleted.
        return []
    return [(Answer(**run.result), run) for run in runs if run.result.get("answer")]


async def _example(documents: Documents, question: str) -> tuple[str, Any]:
    return question, await documents.pick_examples()


def _cited(result: dict[str, Any], index: int, n: int) -> tuple[Sentence, Source]:
    answer = Answer(**result)
    return answer.sentences[index], answer.sources[n - 1]
