"""What the manager and Gradio cost, against the `AsyncLLM` that is under them."""

import uuid
from collections.abc import Sequence
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from functools import cache
from multiprocessing import get_context
from statistics import median
from time import perf_counter
from typing import Any

from gradio_client import Client

from components.runs import gather
from components.ui.app import launch

from ..running import free_port
from .bench import SUBJECTS, Bench, Call, stories
from .pairs import Pair, alternate, row, throughput

FIRST_TOKEN_LATER = 0.25  # Seconds.


def manager(bench: Bench) -> None:
    requests = stories(16, 64)
    rounds = alternate(lambda: bench.tokens_a_second(requests), lambda: _bare(bench, bench.calls)[0], bench.rounds)
    throughput("16 streams through the manager, against bare AsyncLLM", Pair.of(rounds), 0.95)


def gradio(bench: Bench) -> None:
    """The clients are in a process of their own, and have each asked once before."""
    with (
        launch(bench.runtime, "127.0.0.1", free_port()) as (url,),
        ProcessPoolExecutor(1, get_context("spawn")) as clients,
    ):

        def ours() -> tuple[float, float]:
            bench.reset()
            elapsed, first_token = clients.submit(_ask_together, url).result()
            return sum(call.tokens for call in bench.calls) / elapsed, first_token

        ours()
        rounds = alternate(ours, lambda: _bare(bench, bench.calls), bench.rounds)
    speed, wait = (Pair.of([(ours[figure], bare[figure]) for ours, bare in rounds]) for figure in (0, 1))
    throughput("8 API clients through Gradio, against bare AsyncLLM", speed, 0.85)
    in_time = wait.ours - wait.theirs <= FIRST_TOKEN_LATER
    row("  their median first token", wait, "s", wait.ours / wait.theirs, "250 ms later at most", in_time)


def _bare(bench: Bench, calls: Sequence[Call]) -> tuple[float, float]:
    """Tokens a second, and the median first token, for the same prompts and as many tokens."""
    from vllm import SamplingParams
    from vllm.sampling_params import RequestOutputKind

    llm, prompts = bench.generator._engine, [{"prompt_token_ids": bench.prompt(call.request)} for call in calls]

    async def stream(prompt: dict[str, Any], call: Call) -> float:
        (rendered,) = await llm.renderer.render_cmpl_async([prompt])
        sampling = SamplingParams(
            temperature=0, max_tokens=call.tokens, ignore_eos=True, output_kind=RequestOutputKind.DELTA
        )
        arrivals = [perf_counter() async for _ in llm.generate(rendered, sampling, uuid.uuid4().hex)]
        return arrivals[0] - began

    bench.reset()
    began = perf_counter()
    waits = bench.runtime.wait(gather(map(stream, prompts, calls)))
    return sum(call.tokens for call in calls) / (perf_counter() - began), median(waits)


@cache
def _clients(url: str) -> list[Any]:
    return [Client(url, verbose=False, analytics_enabled=False, ssl_verify=False) for _ in SUBJECTS]


def _ask_together(url: str) -> tuple[float, float]:
    def ask(client: Any, subject: str) -> float:
        job = client.submit(f"Describe {subject} in three sentences.", retrieve="never", api_name="/ask")
        arrivals = [perf_counter() for update in job if update["answer"]]
        return arrivals[0] - began

    clients = _clients(url)
    with ThreadPoolExecutor(len(clients)) as pool:
        began = perf_counter()
        waits = list(pool.map(ask, clients, SUBJECTS))
    return perf_counter() - began, median(waits)
