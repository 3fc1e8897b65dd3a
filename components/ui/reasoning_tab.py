"""The Long-CoT tab."""

from functools import partial
from html import escape

import gradio as gr

from ..evidence.papers.latex import latex_text
from ..reasoning.models import THINKING_TEMPERATURE, Reasoning
from ..reasoning.pipeline import REASON
from ..runs import Runtime, Snapshot
from . import reasoning_batch
from .markup import markdown
from .panel import Download, Panel
from .reasoning_samples import sample_card, skipped_card, typeset, vote_chart
from .samples import examples
from .visitors import visitor
from .widgets import example_buttons

LABEL, PLACE = "Long-CoT", 3

EMPTY = """<h2>Many traces, one vote</h2><p>The model works a hard problem several times side by side. You get the
answer that most traces reach, and how sure that vote is. Or try an example.</p>"""


def build(page: gr.Blocks, runtime: Runtime) -> None:
    panel = Panel(runtime, REASON, draw, EMPTY, [Download("Download the traces", "traces.json", _traces)])
    number = partial(gr.Number, precision=0)
    with panel.inputs():
        problem = gr.Textbox(label="Problem", placeholder="Best with a short answer. LaTeX is welcome.", lines=4)
        start = panel.buttons("Solve")
        texts = [row["problem"] for row in examples.problems()]
        picked = example_buttons({latex_text(text): partial(str, text) for text in [*texts[:3], texts[-1]]}, [problem])
        with gr.Accordion("Settings", open=False):
            settings = {
                "n": gr.Slider(1, 64, runtime.profile.samples, step=1, label="Samples"),
                "early_stop": gr.Checkbox(True, label="Stop once the vote is settled"),
                "open_ended": gr.Checkbox(False, label="Open-ended: choose a response instead of voting"),
                "max_tokens": number(runtime.profile.sample_tokens, label="Tokens for each sample"),
                "thinking_budget": number(0, label="Thinking budget", info="0 leaves just room for the answer"),
                "min_thinking": number(0, label="Least thinking", info="A shorter thought goes on with “Wait”"),
                "temperature": gr.Slider(0, 2, THINKING_TEMPERATURE, step=0.05, label="Temperature"),
                "seed": number(0, label="Seed"),
            }
    with panel.outputs():
        panel.output()
    panel.starts(page, [start.click, problem.submit, *picked], {"problem": problem, **settings})
    reasoning_batch.build(page, runtime)


def draw(result: Reasoning, run: Snapshot) -> str:
    if not result.samples:
        return ""
    live, model = run.state == "running", visitor().reading(result.model)
    if result.chosen is not None:
        answer = f'<div class="prose chosen">{markdown(result.samples[result.chosen].response)}</div>'
    else:
        answer = (
            f'<div class="winner">{typeset(result.answer) if result.answer else "…" if live else "No answer"}</div>'
        )
    cards = "".join(sample_card(number, sample, live) for number, sample in enumerate(result.samples, 1))
    return (
        f'<div class="card"><div class="meta problem">{markdown(run.params["problem"])}</div>{answer}'
        f"{_verdict(result, run)}{vote_chart(result.votes, len(result.samples))}"
        f'<p class="meta">{escape(model)} · {result.tokens:,} tokens. {result.saving}</p></div>'
        f'<div class="samples">{cards}{skipped_card(len(result.samples), result.skipped)}</div>'
    )


def _verdict(result: Reasoning, run: Snapshot) -> str:
    if run.state == "done":
        return f'<p class="outcome{" doubtful" * result.doubtful}">{escape(result.verdict)}</p>'
    finished = sum(sample.finish_reason is not None for sample in result.samples)
    lead = f" The leader has {min(result.confidence, 0.99):.0%} confidence." * bool(result.votes)
    return f'<p class="outcome">The vote so far, with {finished} of {len(result.samples)} samples finished.{lead}</p>'


def _traces(result: Reasoning, _run: Snapshot) -> bytes:
    return result.model_copy(update={"model": visitor().reading(result.model)}).model_dump_json(indent=2).encode()
