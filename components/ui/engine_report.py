"""The Engine tab: what is loaded and how busy it is."""

import asyncio
from html import escape

import gradio as gr
from rich.filesize import decimal

from ..engine.slot import ModelStatus
from ..engine.types import ROLES
from ..errors import UserError
from ..runs import Runtime
from .markup import table, tiles
from .visitors import visitor
from .widgets import EVENT, problem, view

COLUMNS = ["Model", "Roles", "State", "Memory", "Running", "Waiting", "Tokens/s"]


def build(runtime: Runtime, tab: gr.Tab, others: list[gr.Tab], controls: bool) -> None:
    """Without `controls`, as for visitors, the tab only shows."""
    report = view(elem_id="engine-report")
    timer = gr.Timer(1, active=False)

    async def refresh() -> str:
        return await asyncio.to_thread(draw, runtime, await runtime.call(runtime.manager.status()))

    gr.on([tab.select, timer.tick], refresh, None, report, **EVENT)
    tab.select(lambda: gr.Timer(active=True), None, timer, **EVENT)
    gr.on([other.select for other in others], lambda: gr.Timer(active=False), None, timer, **EVENT)
    if controls:
        _controls(runtime)


def _controls(runtime: Runtime) -> None:
    with gr.Row(elem_classes="engine-controls"):
        role = gr.Dropdown(list(ROLES), value="chat", label="Role", scale=1, filterable=False)
        name = gr.Textbox(label="Another model for this role", placeholder="Optional: a hub id or a folder", scale=3)
        load_button, unload_button = gr.Button("Load", variant="primary", scale=0), gr.Button("Unload", scale=0)
    outcome = view(elem_id="engine-status")

    async def load(role: str, name: str | None) -> str:
        try:
            if name and name.strip():
                await runtime.call(runtime.manager.assign(role, name.strip()))
            await runtime.call(runtime.engine(visitor().owner).load(role))
        except UserError as error:
            return problem(str(error))
        return ""

    async def unload(role: str) -> str:
        await runtime.call(runtime.manager.unload(role))
        return ""

    load_button.click(load, [role, name], outcome, **EVENT)
    unload_button.click(unload, role, outcome, **EVENT)


def draw(runtime: Runtime, models: list[ModelStatus]) -> str:
    hardware, settings = runtime.hardware, runtime.settings
    facts = {
        "Backend": hardware.backend(settings),
        "Device": f"{hardware.gpus} × {hardware.name}" if hardware.gpus > 1 else hardware.name,
        "Profile": hardware.profile(settings),
        "Memory in use": f"{decimal(hardware.used_memory())} of {decimal(hardware.memory * max(hardware.gpus, 1))}",
    }
    note = "Models load when a tab first needs them. A model's memory is what is reserved for its weights and cache."
    return f'{tiles(facts)}{table(COLUMNS, [_row(model) for model in models])}<p class="meta">{note}</p>'


def _row(model: ModelStatus) -> list[str]:
    bar = "" if model.progress is None else f'<progress value="{model.progress:.3f}"></progress>'
    detail = escape(visitor().reading(model.detail))
    return [
        escape(visitor().reading(model.name)),
        ", ".join(model.roles),
        f'<b class="state {model.state}">{model.state}</b> {bar}<div class="meta">{detail}</div>',
        decimal(model.memory) if model.memory else "–",
        str(model.running),
        str(model.waiting),
        f"{model.tokens_per_second:.1f}" if model.tokens_per_second else "–",
    ]
