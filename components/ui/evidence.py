"""The drawer that opens when a citation is clicked: the sentence, its passage, and the page that it is on."""

import asyncio
from collections.abc import Callable, Sequence
from html import escape
from typing import Any

import gradio as gr

from ..errors import UserError
from ..evidence.citations import Sentence, Source
from ..evidence.library import Library
from ..evidence.pdf import render_page
from ..runs import Runtime
from .markup import highlighted, link, picture
from .visitors import visitor
from .widgets import EVENT, view

Cited = Callable[[dict[str, Any], int, int], tuple[Sentence, Source]]

VERDICTS = {
    "supported": "✓ Supported: the checker finds that the source says this.",
    "unsupported": "? Not confirmed: the checker could not find this in the source. The closest words are marked.",
    "unchecked": "Unchecked. The closest words are marked.",
}


def evidence_drawer(runtime: Runtime, result: gr.HTML, cited: Cited) -> None:
    """`cited` finds a sentence by its index, and a source by its number, in a run's result."""
    drawer = view()

    async def show(click: gr.EventData) -> str:
        try:
            run = await runtime.call(runtime.runs.snapshot(str(click.run), visitor().owner))
            sentence, source = cited(run.result, int(click.sentence), int(click.source))
            quotes = (sentence.quotes or [[]])[sentence.sources.index(source.n)]
        except (UserError, IndexError, ValueError):  # Deleted, or still being written and since changed.
            return ""
        return (
            '<aside class="drawer" aria-label="Evidence"><button class="close" aria-label="Close">×</button>'
            f'<blockquote>{escape(sentence.text)}</blockquote><p class="verdict">{VERDICTS[sentence.support]}</p>'
            f'<h3>[{source.n}] {escape(source.title)}</h3><p class="meta">{link(source.location)}</p>'
            f'<p class="passage">{highlighted(source.text, quotes)}</p>{await _page(runtime, source, quotes)}</aside>'
        )

    result.click(show, None, drawer, **EVENT)
    drawer.click(lambda: "", None, drawer, **EVENT)


async def _page(runtime: Runtime, source: Source, quotes: Sequence[str]) -> str:
    page = source.page
    if not (source.document and page and (pdf := await Library(runtime.store, visitor().owner).pdf(source.document))):
        return ""
    return await asyncio.to_thread(lambda: picture(render_page(pdf, page, " ".join(quotes)), source.location))
