"""Measure one group: the pairs on vLLM or on transformers, two pipelines on the default backend, or the page."""

import argparse
import logging
import tempfile
from collections.abc import Callable
from pathlib import Path

from components.jobs import JOBS
from components.runs import Runtime
from components.settings import Backend, Settings

from . import batches, decoding, latency, page, pipelines, streaming
from .bench import Bench
from .pairs import HEADING

VISION_MODEL = "HuggingFaceTB/SmolVLM2-256M-Video-Instruct"  # The reference loop is written for one frame a request.
LATENCY = [latency.follow_up, latency.follow_up_on_memory, latency.beside_a_batch]
GROUPS: dict[str, list[Callable[[Bench], None]]] = {
    "vllm": [streaming.manager, streaming.gradio, batches.batches, *LATENCY],
    "transformers": [decoding.against_generate, decoding.against_llama_cpp, decoding.perplexity, *LATENCY],
    "pipelines": [pipelines.survey, pipelines.video],
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("group", choices=[*GROUPS, "page"])
    parser.add_argument("--only", action="append", metavar="FUNCTION", help="run this pair alone; repeatable")
    parser.add_argument("--model", help="the text model, if not the default")
    parser.add_argument("--data", type=Path, help="the folder that holds qa/ and videos/")
    parser.add_argument("--gguf", type=Path, help="the text model as a Q8_0 file, for llama.cpp")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--long-rounds", type=int, default=1, help="for the pairs that take minutes on a CPU")
    given = parser.parse_args()
    logging.getLogger().addHandler(logging.NullHandler())
    with tempfile.TemporaryDirectory() as scratch:
        if given.group == "page":
            page.first_page(Path(scratch), given.rounds)
            page.tabs(Path(scratch))
            return
        backend: Backend = "auto" if given.group == "pipelines" else given.group
        settings = Settings(data_dir=Path(scratch), backend=backend, model=given.model, vision_model=VISION_MODEL)
        with Runtime(settings, JOBS) as runtime:
            bench = Bench(runtime, given.data, given.gguf, given.rounds, given.long_rounds)
            print(f"\n{bench.slot.plan.name} on {bench.backend}, {runtime.hardware.name}\n{HEADING}", flush=True)
            for pair in GROUPS[given.group]:
                if pair.__name__ in (given.only or [pair.__name__]):
                    pair(bench)


if __name__ == "__main__":
    main()
