"""The transformers backend, against `generate` in plain float32 and against llama.cpp."""

import json
import math
import shutil
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from time import perf_counter
from typing import Any

import httpx
import torch
from transformers import AutoModelForCausalLM

from components.engine.half import can_halve, halve

from ..running import free_port, serving
from .bench import Bench, stories
from .pairs import Pair, alternate, not_run, row, throughput

TOKENS = 64
PARAGRAPHS = 24  # For perplexity: some 4,000 tokens.


def against_generate(bench: Bench) -> None:
    requests, model = stories(8, TOKENS // 2), _plain(bench)

    def one_at_a_time() -> float:
        began, tokens = perf_counter(), 0
        for prompt in map(bench.prompt, requests):
            inputs = torch.tensor([prompt], device=model.device)
            tokens += model.generate(inputs, max_new_tokens=TOKENS // 2, do_sample=False).shape[1] - len(prompt)
        return tokens / (perf_counter() - began)

    rounds = alternate(partial(bench.tokens_a_second, requests), one_at_a_time, bench.rounds)
    throughput("transformers, 8 streams, against generate one at a time", Pair.of(rounds), 3.5)


def against_llama_cpp(bench: Bench) -> None:
    """Both sides keep their prompts cached from round to round, so this measures decoding."""
    if not (bench.gguf and shutil.which("llama-server")):
        return not_run("CPU default, against llama.cpp Q8_0", "--gguf, and llama-server on the PATH")
    url = f"http://127.0.0.1:{(port := free_port())}"
    command = ["llama-server", "-m", bench.gguf, "--port", port, "-np", 8, "-c", 8192, "-t", torch.get_num_threads()]

    def complete(prompt: list[int]) -> int:
        request = {"prompt": prompt, "n_predict": TOKENS, "temperature": 0, "cache_prompt": True}
        return int(client.post("/completion", json=request).raise_for_status().json()["tokens_predicted"])

    def theirs(prompts: list[list[int]]) -> float:
        with ThreadPoolExecutor(len(prompts)) as pool:
            began = perf_counter()
            return sum(pool.map(complete, prompts)) / (perf_counter() - began)

    with serving([*command, "--log-disable"], f"{url}/health"), httpx.Client(base_url=url, timeout=600) as client:
        for streams, least in ((1, 0.75), (8, 1.5)):
            requests = stories(streams, TOKENS)
            ours = partial(bench.tokens_a_second, requests, cold=False)
            sides = ours, partial(theirs, list(map(bench.prompt, requests)))
            work = f"CPU default, {streams} stream{'s' * (streams > 1)}, against llama.cpp Q8_0"
            throughput(work, Pair.of(alternate(*sides, bench.rounds)), least)
    return None


def perplexity(bench: Bench) -> None:
    work = "Perplexity with 16-bit weights, against float32"
    if not (bench.data and can_halve() and bench.runtime.hardware.device == "cpu"):
        return not_run(work, "--data, and an x86 CPU")
    articles = json.loads((bench.data / "qa/xquad_en.json").read_bytes())["data"][:PARAGRAPHS]
    texts = [bench.generator._template.tokenizer.encode(article["paragraphs"][0]["context"]) for article in articles]
    model = _plain(bench).float()

    @torch.inference_mode()
    def measure() -> float:
        losses = [float(model(ids, labels=ids).loss) * (ids.numel() - 1) for ids in (torch.tensor([t]) for t in texts)]
        return math.exp(sum(losses) / sum(len(text) - 1 for text in texts))

    plain = measure()
    halve(model)
    ratio = (halved := measure()) / plain
    return row(work, Pair(halved, plain), "", ratio, "1.03x at most", ratio <= 1.03)


def _plain(bench: Bench) -> Any:
    """In the precision that the backend computes in."""
    loaded = bench.generator._scheduler._runner._model
    return AutoModelForCausalLM.from_pretrained(loaded.name_or_path, dtype=loaded.dtype, device_map=loaded.device)
