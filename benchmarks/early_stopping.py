"""What early stopping saves and loses under a cap of 64, by replay through the endpoint backend on loopback.

Each problem's recorded solutions are drawn with replacement into one seeded sequence of 64, which the server hands
out in order, whatever the request's seed or limit. Every run sees the same sequences. A word counts as a token.
"""

import argparse
import json
import random
import tempfile
import threading
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

from components.jobs import JOBS
from components.reasoning.batch.pipeline import REASON_BATCH
from components.reasoning.pipeline import REASON
from components.runs import Runtime
from components.scoring.equivalence import equivalent
from components.scoring.extraction import gold_answer
from components.settings import Settings

from .figures import report
from .running import perform

CAP = 64
LEAST_SAVED, MOST_LOST = 57, 0.5


class Replay(ThreadingHTTPServer):
    """The thought goes in tags, or if `apart` in `reasoning_content`."""

    request_queue_size = 128

    def __init__(self, traces: dict[str, list[str]], apart: bool) -> None:
        super().__init__(("127.0.0.1", 0), Handler)
        self.traces, self.apart = traces, apart
        self.turns, self.tokens, self.lock = Counter[str](), 0, threading.Lock()

    def next_trace(self, prompt: str) -> str:
        if (problem := next((problem for problem in self.traces if problem in prompt), None)) is None:
            return "Hm.\n\nready"
        with self.lock:
            trace = self.traces[problem][self.turns[problem] % CAP]
            self.turns[problem] += 1
            self.tokens += len(trace.split())
        return trace


class Handler(BaseHTTPRequestHandler):
    server: Replay

    def do_GET(self) -> None:
        self._send("application/json", json.dumps({"data": [{"id": "replay"}]}))

    def do_POST(self) -> None:
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        trace = self.server.next_trace(body["messages"][0]["content"])
        # The recorded models did not think in tags, so a whole solution stands for both thought and answer.
        tagged = {"content": f"<think>{trace}</think>{trace}"}
        delta = {"reasoning_content": trace, "content": trace} if self.server.apart else tagged
        chunk = {
            "choices": [{"delta": delta, "finish_reason": "stop"}],
            "usage": {"completion_tokens": len(trace.split())},
        }
        self._send("text/event-stream", f"data: {json.dumps(chunk)}\n\ndata: [DONE]\n\n")

    def _send(self, kind: str, body: str) -> None:
        self.send_response(200)
        self.send_header("Content-Type", kind)
        self.end_headers()
        self.wfile.write(body.encode())

    def log_message(self, *_: Any) -> None:
        pass


@contextmanager
def replaying(traces: dict[str, list[str]], apart: bool) -> Iterator[tuple[Runtime, Replay]]:
    with Replay(traces, apart) as server, tempfile.TemporaryDirectory() as folder:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        settings = Settings(endpoint=f"http://127.0.0.1:{server.server_port}/v1", data_dir=Path(folder))
        with Runtime(settings, JOBS) as runtime:
            yield runtime, server
        server.shutdown()


def as_set(traces: dict[str, list[str]], golds: dict[str, str], early_stop: bool) -> tuple[float, int]:
    """The vote's accuracy, and the tokens that the server sent."""
    with replaying(traces, apart=False) as (runtime, server):
        path = runtime.store.folder / "problems.json"
        path.write_text(json.dumps([{"problem": problem, "answer": gold} for problem, gold in golds.items()]))
        metrics = perform(runtime, REASON_BATCH, data_path=path, n=CAP, early_stop=early_stop).metrics
        assert metrics
        return metrics.vote.value, server.tokens


def one_by_one(traces: dict[str, list[str]], golds: dict[str, str]) -> tuple[float, int]:
    with replaying(traces, apart=True) as (runtime, server):
        answers = {problem: perform(runtime, REASON, problem=problem, n=CAP).answer or "" for problem in golds}
        right = sum(runtime.wait(equivalent(answers[problem], gold)) for problem, gold in golds.items())
        return right / len(golds), server.tokens


def read_recorded(path: Path) -> tuple[dict[str, list[str]], dict[str, str]]:
    """Qwen2.5-Math's rows hold a list of solutions, and those of reason-batch one each."""
    solutions, golds = defaultdict[str, list[str]](list), {}
    for row in map(json.loads, path.read_text("utf-8").splitlines()):
        problem = (row.get("problem") or row["question"]).strip()
        solutions[problem] += row.get("code") or [row["completion"].replace("<think>", "").replace("</think>", "")]
        golds[problem] = gold_answer(row.get("gold") or row["answer"])
    return solutions, golds


def main(path: Path, seed: int) -> None:
    solutions, golds = read_recorded(path)
    chance = random.Random(seed)
    traces = {problem: chance.choices(recorded, k=CAP) for problem, recorded in solutions.items()}
    full, all_tokens = as_set(traces, golds, early_stop=False)
    report(f"{len(golds)} problems, all {CAP} samples: vote accuracy, %", 100 * full)
    for name, (accuracy, tokens) in {
        "reason-batch --early-stop, thinking in tags": as_set(traces, golds, early_stop=True),
        f"reason -n {CAP}, thinking in reasoning_content": one_by_one(traces, golds),
    }.items():
        report(f"{name}: tokens saved, %", 100 * (1 - tokens / all_tokens), LEAST_SAVED)
        report(f"{name}: points lost", 100 * (full - accuracy), MOST_LOST, at_most=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("recorded", type=Path, help="qwen_math_100x8.jsonl, or the output of reason-batch")
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    main(arguments.recorded, arguments.seed)
