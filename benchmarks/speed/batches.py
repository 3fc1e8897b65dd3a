"""The two batch commands, against the scripts that they replace. Those use vLLM's offline `LLM`."""

import json
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import examples
from components.engine import Message, Request
from components.engine.backends.vllm_process import EngineProcesses
from components.qa.batch.pipeline import ASK_BATCH
from components.reasoning.batch.pipeline import REASON_BATCH

from ..retrieval import spread
from ..running import perform
from .bench import Bench
from .pairs import Pair, alternate, not_run, seconds, speedup

PROBLEMS, SAMPLES, SAMPLE_TOKENS = 2, 8, 96
ROWS, ANSWER_TOKENS = 60, 32


def batches(bench: Bench) -> None:
    with _offline(bench) as llm:
        _problems(bench, llm)
        _questions(bench, llm)


def _problems(bench: Bench, llm: Any) -> None:
    """Neither side draws an invalid sample again."""
    from vllm import SamplingParams

    chats = [Request([Message("user", row["problem"])], thinking=True) for row in examples.problems()[-PROBLEMS:]]
    problems = [{"prompt": bench.generator._template.render(chat).text} for chat in chats]
    prompts = [{"prompt_token_ids": bench.prompt(chat)} for chat in chats]

    def ours() -> float:
        bench.reset()
        settings = {"n": SAMPLES, "max_tokens": SAMPLE_TOKENS, "temperature": 0.6, "max_retries": 1}
        return seconds(lambda: perform(bench.runtime, REASON_BATCH, data_path=_file(bench, problems), **settings))

    def in_rounds() -> None:
        assert len(bench.calls) == PROBLEMS * SAMPLES
        llm.reset_prefix_cache()
        for seed in range(SAMPLES):
            sampling = SamplingParams(temperature=0.6, top_p=0.95, max_tokens=SAMPLE_TOKENS, seed=seed)
            llm.generate(prompts, sampling, use_tqdm=False)

    rounds = alternate(ours, lambda: seconds(in_rounds), bench.rounds)
    speedup(f"Long-CoT, {PROBLEMS} problems x {SAMPLES} samples, against rounds", Pair.of(rounds), 2.5)


def _questions(bench: Bench, llm: Any) -> None:
    from vllm import SamplingParams

    work = f"Batch QA, {ROWS} rows, against one LLM.generate"
    if not bench.data:
        return not_run(work, "--data")
    rows = spread(json.loads((bench.data / "qa/batch_normal.json").read_bytes()), ROWS)

    def ours() -> float:
        bench.reset()
        file = _file(bench, rows)
        return seconds(lambda: perform(bench.runtime, ASK_BATCH, input_file=file, max_tokens=ANSWER_TOKENS))

    def at_once() -> float:
        assert len(bench.calls) == ROWS
        prompts = [{"prompt_token_ids": bench.prompt(call.request)} for call in bench.calls]
        stop = list(bench.calls[0].request.sampling.stop)
        llm.reset_prefix_cache()
        sampling = SamplingParams(temperature=0, max_tokens=ANSWER_TOKENS, stop=stop)
        return seconds(lambda: llm.generate(prompts, sampling, use_tqdm=False))

    return speedup(work, Pair.of(alternate(ours, at_once, bench.long_rounds)), 0.95)


@contextmanager
def _offline(bench: Bench) -> Iterator[Any]:
    """A second engine on the same model and memory, with vLLM's own batch size and scheduler."""
    from vllm import LLM

    ours = bench.generator._engine.vllm_config
    processes = EngineProcesses(bench.runtime.store.folder / "offline.log")
    try:
        llm = processes.start(
            lambda: LLM(
                ours.model_config.model,
                dtype=ours.model_config.dtype,
                max_model_len=-1,
                enforce_eager=ours.model_config.enforce_eager,
                gpu_memory_utilization=ours.cache_config.gpu_memory_utilization,
                kv_cache_memory_bytes=ours.cache_config.kv_cache_memory_bytes,
                enable_prefix_caching=True,
            )
        )
        llm.generate("Warm up.", use_tqdm=False)
        yield llm
    finally:
        processes.stop()


def _file(bench: Bench, rows: list[Any]) -> Path:
    """New each time, down to its content: a file that is started again is resumed."""
    mark = secrets.token_hex(4)
    (file := bench.runtime.store.folder / f"{mark}.json").write_text(json.dumps([row | {"run": mark} for row in rows]))
    return file
