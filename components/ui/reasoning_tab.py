"""The Long-CoT tab."""

from functools import partial
from html import escape

import gradio as gr

from ..evidence.prose import escape_markdown
from ..reasoning.models import Reasoning, Sample
from ..reasoning.pipeline import REASON
from ..runs import Runtime, Snapshot
from .markup import fold, markdown
from .panel import Panel, example_buttons
from .samples import examples

EMPTY = """<h2>Many traces, one vote</h2><p>The model works a hard problem several times side by side. You get the
answer that most traces reach, and how sure that vote is. Or try an example.</p>"""

LIVE_CHARACTERS = 1500  # Of each trace while the run goes on: whole traces would be megabytes an update.


def build(page: gr.Blocks, runtime: Runtime) -> None:
    panel = Panel(runtime, REASON, draw, EMPTY)
    with gr.Row():
        with gr.Column(elem_classes="inputs"):
            problem = gr.Textbox(label="Problem", placeholder="A problem with a short answer", lines=4)
            start = panel.buttons("Solve")
            texts = [row["problem"] for row in examples.problems()]
            picked = example_buttons({text: partial(str, text) for text in [*texts[:3], texts[-1]]}, [problem])
            with gr.Accordion("Settings", open=False):
                settings = {
                    "n": gr.Slider(1, 64, runtime.profile.samples, step=1, label="Samples"),
                    "early_stop": gr.Checkbox(True, label="Stop once the vote is settled"),
                    "max_tokens": gr.Number(runtime.profile.sample_tokens, precision=0, label="Tokens for each sample"),
                    "temperature": gr.Slider(0, 2, 0.6, step=0.05, label="Temperature"),
                    "seed": gr.Number(0, precision=0, label="Seed"),
                }
            panel.history()
        with gr.Column(elem_classes="outputs"):
            panel.output()
    panel.starts(page, [start.click, problem.submit, *picked], {"problem": problem, **settings})


def draw(result: Reasoning, run: Snapshot) -> str:
    if not result.samples:
        return ""
    live = run.state == "running"
    answer = markdown(_typeset(result.answer)) if result.answer else "…" if live else "No answer"
    verdict = "The vote so far" if live else result.verdict
    if result.skipped:
        verdict += f" Stopped early, which saved {result.skipped} samples."
    votes = "".join(
        f"<span>{markdown(_typeset(text))}</span>"
        f'<progress max="{len(result.samples)}" value="{count}"></progress><b>{count}</b>'
        for text, count in result.votes.items()
    )
    cards = "".join(_card(place, sample, live) for place, sample in enumerate(result.samples, 1))
    return (
        f'<div class="card"><div class="meta">{markdown(run.params["problem"])}</div><div class="winner">{answer}</div>'
        f'<p>{escape(verdict)}</p><div class="votes">{votes}</div></div><div class="samples">{cards}</div>'
    )


def _card(place: int, sample: Sample, live: bool) -> str:
    facts = [_state(sample, live), f"{sample.tokens:,} tokens"]
    facts += [f"attempt {sample.attempts}"] * (sample.attempts > 1) + ["thinking cut at the budget"] * sample.cut_short
    if live:
        thinking = f'<div class="live"><p>{escape(sample.thinking[-LIVE_CHARACTERS:].strip())}</p></div>'
    else:
        thinking = f'<div class="trace">{markdown(sample.thinking)}</div>'
    return (
        f'<div class="card sample"><h3>Sample {place}</h3><p class="meta">{escape(" · ".join(facts))}</p>'
        f"{fold('Thinking', thinking, opened=live)}{markdown(sample.response)}</div>"
    )


def _state(sample: Sample, live: bool) -> str:
    if not sample.finish_reason:
        return ("answering" if sample.response else "thinking") if live else "stopped"
    if not sample.valid:
        return f"invalid: {sample.fault}"
    return "valid" if sample.answer else "truncated" if sample.finish_reason == "length" else "no short answer"


def _typeset(answer: str) -> str:
    return f"\\({answer}\\)" if any(mark in answer for mark in "\\^_") else escape_markdown(answer)
