"""The app as a user starts it: the first page, each tab's example, and the memory that all four take."""

import sys
from collections.abc import Callable
from pathlib import Path
from time import perf_counter
from typing import Any

from gradio_client import Client, handle_file

import examples

from ..figures import report
from ..running import free_port, serving
from .pairs import Pair, alternate, delay

ONE_TEXTBOX = """
import gradio as gr
with gr.Blocks(analytics_enabled=False) as page:
    gr.Textbox()
page.launch(ssr_mode=False, quiet=True)
"""
SPACE_GB = 16

FIRST_OUTPUT: dict[str, Callable[[dict[str, Any]], object]] = {
    "ask": lambda result: result["answer"],
    "reason": lambda result: any(sample["thinking"] or sample["response"] for sample in result["samples"]),
    "video": lambda result: any(entry["text"] for entry in result["timeline"]),
    "survey": lambda result: result["markdown"] or result["sections"],
}


def first_page(folder: Path, rounds: int) -> None:
    def started(*command: str) -> float:
        url, variables = _address(folder)
        began = perf_counter()
        with serving([sys.executable, *command], url, variables):
            return perf_counter() - began

    pairs = alternate(lambda: started("app.py"), lambda: started("-c", ONE_TEXTBOX), rounds)
    delay("Start to first page, against a one-textbox app", Pair.of(pairs), 1.5)


def tabs(folder: Path) -> None:
    """In turn on a fresh app, so each time includes loading the models that no earlier tab needed."""
    inputs: dict[str, list[Any]] = {
        "ask": [examples.QUESTIONS[0], [handle_file(file) for file in sorted(examples.DOCUMENTS.iterdir())]],
        "reason": [examples.problems()[0]["problem"]],
        "video": [handle_file(examples.video(folder)), ["What does the sign say?"], ["a red circle"]],
        "survey": [examples.TOPICS[0], [handle_file(examples.PAPERS)]],
    }
    url, variables = _address(folder)
    with serving([sys.executable, "app.py"], url, variables) as app:
        client, peak = Client(url, verbose=False, analytics_enabled=False, ssl_verify=False), 0
        for route, arguments in inputs.items():
            began, first = perf_counter(), 0.0
            for result in (job := client.submit(*arguments, api_name=f"/{route}")):
                first = first or (perf_counter() - began if FIRST_OUTPUT[route](result) else 0)
                peak = max(peak, sum(process.memory_info().rss for process in [app, *app.children(recursive=True)]))
            job.result()
            report(f"The example of /{route}: seconds to the first output", first)
            report("  and to the result", perf_counter() - began)
        client.close()
    report("Peak memory with all four used in turn, GB", peak / 1e9, SPACE_GB, at_most=True)


def _address(folder: Path) -> tuple[str, dict[str, str]]:
    port = str(free_port())
    return f"http://127.0.0.1:{port}/", {"GRADIO_SERVER_PORT": port, "STUDIOLO_DATA_DIR": str(folder)}
