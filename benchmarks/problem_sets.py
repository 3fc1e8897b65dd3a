"""Peak memory and time of reason-batch as the file grows, on a scripted model. Each size gets a fresh process."""

import argparse
import json
import resource
import sys
import tempfile
import time
from collections.abc import AsyncGenerator
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

from components.engine import Delta, ModelInfo, Request
from components.engine.plan import Plan
from components.evidence.tables import write_csv
from components.jobs import JOBS
from components.reasoning.batch.pipeline import REASON_BATCH
from components.runs import Runtime
from components.settings import Settings

from .figures import report
from .running import perform

SIZES = (1_000, 10_000, 100_000)
PROBLEM, THOUGHT = "Count the apples in the basket. " * 8, "One more apple. " * 64


class Scripted:
    """Its own planner, too. It answers at once, with a thought of a kilobyte."""

    alive, budget = True, 0
    info = ModelInfo("scripted", 8192, thinks=True, max_images=0, count_tokens=len)

    async def stream(self, request: Request) -> AsyncGenerator[Delta]:
        answer = f"\\boxed{{{(request.sampling.seed or 0) % 3}}}"
        yield Delta(answer, THOUGHT, f"<think>{THOUGHT}</think>{answer}", 256, finish_reason="stop")

    async def load(self) -> "Scripted":
        return self

    async def close(self) -> None:
        pass

    def first_choice(self, role: str) -> str:
        return self.info.name

    async def plan(self, role: str, name: str | None = None) -> Plan:
        return Plan(self.info.name, self.load, slots=64)


def measure(size: int, suffix: str) -> tuple[float, float]:
    """Megabytes and seconds."""
    with tempfile.TemporaryDirectory() as folder, Runtime(Settings(data_dir=Path(folder)), JOBS, Scripted()) as runtime:
        with (path := Path(folder) / f"problems.{suffix}").open("w", newline="") as file:
            file.write("problem,answer\r\n" * (suffix == "csv"))
            for row in ({"problem": f"{number}. {PROBLEM}", "answer": 1} for number in range(size)):
                file.write(write_csv([list(row.values())]) if suffix == "csv" else json.dumps(row) + "\n")
        started = time.perf_counter()
        assert perform(runtime, REASON_BATCH, data_path=path, n=1).samples == size
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
        return peak / 1e6, time.perf_counter() - started


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--format", choices=["jsonl", "csv"], default="jsonl")
    parser.add_argument("--sizes", type=int, nargs="+", default=SIZES)
    arguments = parser.parse_args()
    for rows in arguments.sizes:
        with ProcessPoolExecutor(1, mp_context=get_context("spawn")) as process:
            megabytes, seconds = process.submit(measure, rows, arguments.format).result()
        report(f"{rows:,} rows of {arguments.format}: peak memory, MB", megabytes)
        report(f"{rows:,} rows of {arguments.format}: milliseconds a row", 1000 * seconds / rows)
