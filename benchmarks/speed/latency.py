"""How soon the first token comes: on a cached prefix, and beside a batch."""

import time
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from statistics import median
from typing import Any

import examples
from components.engine import Message, Request, Sampling
from components.qa.pipeline import ASK
from components.reasoning.pipeline import REASON
from components.runs import LOCAL_OWNER
from components.video.pipeline import RECALL, VIDEO

from ..running import perform
from .bench import SUBJECTS, Bench
from .pairs import Pair, delay, row

# Each pair finds the same passages: five abstracts, or one short paragraph.
ON_PAPERS = [
    "How are passages retrieved for question answering?",
    "And how are the passages retrieved for question answering?",
]
ON_DOCUMENTS = ["At what wind speed must the domes be closed?", "Above which wind speed are the domes closed?"]
ON_MEMORY = ["What is the shape on the left?", "What color is the square?"]
PREFILL_STEP = 256  # Tokens.


def follow_up(bench: Bench) -> None:
    """The time from the request to its first token, without the search that comes before it."""

    def converse(questions: list[str], **scope: Any) -> None:
        first = perform(bench.runtime, ASK, question=questions[0], max_tokens=12, **scope)
        second = perform(bench.runtime, ASK, question=questions[1], max_tokens=12, after=first.run, **scope)
        assert first.sources == second.sources

    _against_cold(bench, "five passages", partial(converse, ON_PAPERS, papers=[examples.PAPERS]))
    _against_cold(bench, "one passage", partial(converse, ON_DOCUMENTS, docs=[examples.DOCUMENTS]))


def follow_up_on_memory(bench: Bench) -> None:
    run = perform(bench.runtime, VIDEO, file=examples.video(bench.runtime.store.folder)).run
    _against_cold(bench, "a memory", lambda: perform(bench.runtime, RECALL, after=run, ask=ON_MEMORY))


def beside_a_batch(bench: Bench) -> None:
    runtime, questions = bench.runtime, [f"What is {subject}?" for subject in SUBJECTS[:5]]

    def short_questions() -> float:
        return median(_first_token(bench, Request([Message("user", question)])) for question in questions)

    def busy() -> float:
        bench.reset()
        problem = examples.problems()[-1]["problem"]
        batch = runtime.wait(
            runtime.runs.start(REASON, REASON.params(problem=problem, n=64, early_stop=False), LOCAL_OWNER)
        )
        while not any(call.tokens for call in bench.calls):
            time.sleep(0.05)
        waited = short_questions()
        assert runtime.wait(runtime.runs.snapshot(batch, LOCAL_OWNER)).state == "running"
        runtime.wait(runtime.runs.stop(batch, LOCAL_OWNER))
        time.sleep(1)  # For the step that was under way.
        return waited

    def idle() -> float:
        bench.reset()
        return short_questions()

    pair = Pair.of([(busy(), idle()) for _ in range(bench.rounds)])
    step = _first_token(bench, Request(" word" * PREFILL_STEP))
    met = pair.ours <= max(3 * pair.theirs, pair.theirs + step)
    work = "A short question beside 64 samples, against idle"
    row(work, pair, "s", pair.ours / pair.theirs, f"3x at most, or one prefill step ({step:.2f} s) later", met)


def _against_cold(bench: Bench, what: str, converse: Callable[[], object]) -> None:
    rounds = []
    for _ in range(bench.rounds):
        bench.reset()
        converse()
        *_, warm = (call for call in bench.calls if call.request.role == "chat" and not call.request.opening)
        bench.reset()
        _first_token(bench, warm.request)
        rounds.append((warm.first_token, bench.calls[-1].first_token))
    delay(f"A follow-up on {what} ({len(bench.prompt(warm.request))} tokens), against cold", Pair.of(rounds), 0.25)


def _first_token(bench: Bench, request: Request) -> float:
    """With any wait at the gate."""
    began = time.perf_counter()
    bench.runtime.wait(bench.engine.complete(replace(request, sampling=Sampling(1))))
    return time.perf_counter() - began
