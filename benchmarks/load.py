"""Many API clients on a public page, across all tabs: errors, mixed-up streams, memory, and the page's delay."""

import argparse
import random
import re
import sys
import tempfile
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import httpx
import psutil
from gradio_client import Client, handle_file

import examples

from .figures import report
from .running import free_port, serving

ARRIVAL_SECONDS = 10
THINKING_SECONDS = 5  # The longest that a client waits between requests.
TOKEN_SECONDS = 0.02
REFUSAL = re.compile("This page allows|The queue is full|runs going")


def visit(url: str, number: int, clients: int, video: Path, until: float) -> Counter[str]:
    time.sleep(ARRIVAL_SECONDS * number / clients)
    client = Client(url, verbose=False, analytics_enabled=False, ssl_verify=False)
    chance, own, outcomes = random.Random(number), f"visitor{number:03}", Counter[str]()
    calls: dict[str, list[Any]] = {
        "/ask": [f"Does {own} know the name of the cat?", [handle_file(examples.DOCUMENTS / "handbook.md")]],
        "/reason": [f"{own} has 7 apples and gets 5. How many has {own}?"],
        "/video": [handle_file(video), [f"Is {own} shown?"]],
        "/survey": ["dense retrieval", [handle_file(examples.PAPERS)], False, 1],
    }
    while time.monotonic() < until:
        route = chance.choice(list(calls))
        job = client.submit(*calls[route], api_name=route)
        outcomes["foreign"] += any(set(re.findall(r"visitor\d{3}", str(update))) - {own} for update in job)
        error = job.exception()
        outcomes["done" if not error else "refused" if REFUSAL.search(str(error)) else f"error: {error}"] += 1
        time.sleep(chance.uniform(0, THINKING_SECONDS))
    client.close()
    return outcomes


def measure(url: str, app: psutil.Process, clients: int, seconds: float, folder: Path) -> None:
    video, until, delays, memory = examples.video(folder), time.monotonic() + seconds, [], []
    with ThreadPoolExecutor(clients) as pool, httpx.Client(verify=False, timeout=60) as browser:
        visits = [pool.submit(visit, url, number, clients, video, until) for number in range(clients)]
        while not all(one.done() for one in visits):
            delays.append(browser.get(url).raise_for_status().elapsed.total_seconds())
            memory.append(app.memory_info().rss / 1e6)
            time.sleep(1)
    outcomes = sum((one.result() for one in visits), Counter[str]())
    errors = {name: count for name, count in outcomes.items() if name.startswith("error")}
    report("requests answered", outcomes["done"])
    report("requests refused with a stated limit", outcomes["refused"])
    report(f"other errors {errors or ''}", sum(errors.values()), 0, at_most=True)
    report("streams with another visitor's text", outcomes["foreign"], 0, at_most=True)
    report("peak memory in the second third, MB", warm := max(memory[len(memory) // 3 : 2 * len(memory) // 3]))
    report(
        "peak memory in the last third, against that", max(memory[2 * len(memory) // 3 :]) / warm, 1.05, at_most=True
    )
    report("the page's slowest answer, seconds", max(delays), 1, at_most=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--real", action="store_true", help="8 clients and the default models, not 50 and scripted ones"
    )
    parser.add_argument("--seconds", type=float, default=300)
    arguments = parser.parse_args()
    port = free_port()
    command = ["app.py", "--port", port] if arguments.real else ["-m", "tests.scripted_app", port, TOKEN_SECONDS]
    with tempfile.TemporaryDirectory() as folder:
        public = {"SPACE_ID": "load/test", "STUDIOLO_HOST": "127.0.0.1", "STUDIOLO_DATA_DIR": folder, "TMPDIR": folder}
        with serving([sys.executable, *command], url := f"http://127.0.0.1:{port}/", public) as app:
            measure(url, app, 8 if arguments.real else 50, arguments.seconds, Path(folder))


if __name__ == "__main__":
    main()
