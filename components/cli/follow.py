"""Following a run from the terminal: progress on stderr, the result on stdout."""

import asyncio
import json
import re
import sys
import time
from collections.abc import Callable, Sequence
from contextlib import aclosing
from pathlib import Path
from typing import Any

from rich.console import Console
from rich.live import Live
from rich.spinner import Spinner
from rich.text import Text

from ..errors import InputError, UserError
from ..runs import LOCAL_OWNER, Job, Runtime, Snapshot
from ..runs.outputs import check_output
from ..runs.run import P, R

LINE_EVERY = 10  # Seconds between lines of a log that differ only in their numbers.
QUIET_START = 1  # Seconds before a log gets any progress, so that a mistake is its only line.
PREVIEW_LINES = 8

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def perform(runtime: Runtime, job: Job[P, R], params: P, preview: Callable[[R], str] | None = None) -> R:
    """Start a run and wait for it. `preview` gives the text that a terminal shows growing meanwhile."""
    run_id = runtime.wait(runtime.runs.start(job, params, LOCAL_OWNER))
    return follow(runtime, job, run_id, preview)


def follow(runtime: Runtime, job: Job[Any, R], run_id: str, preview: Callable[[R], str] | None = None) -> R:
    try:
        last = asyncio.run(_watch(runtime, run_id, lambda run: preview(job.result(**run.result)) if preview else ""))
    except KeyboardInterrupt:
        print(f"Interrupted. To go on: studiolo runs --resume {run_id}", file=sys.stderr)
        raise
    if last.state != "done":
        raise UserError(last.error or f"The run was {last.state}. To go on: studiolo runs --resume {run_id}")
    for notice in last.notices:
        print(printable(notice), file=sys.stderr)
    return job.result(**last.result)


def prepare_output(path: Path | None, inputs: Sequence[Path], suffixes: Sequence[str] = (".md",)) -> None:
    """Find out before the work, not after it, whether its result can be saved."""
    if path and path.suffix.lower() not in suffixes:
        raise InputError(f"{path} cannot hold this result; name a file that ends in {' or '.join(suffixes)}.")
    if path:
        check_output(path, inputs)


def show(as_json: bool, data: Any, text: str) -> None:
    print(json.dumps(data, indent=2, ensure_ascii=False) if as_json else printable(text))


def printable(text: str) -> str:
    """A document or a model must not be able to drive the terminal."""
    return _CONTROL.sub("", text)


async def _watch(runtime: Runtime, run_id: str, preview: Callable[[Snapshot], str]) -> Snapshot:
    console = Console(stderr=True)
    spinner, said, said_at = Spinner("dots"), "", 0.0
    quiet_until = time.monotonic() + QUIET_START
    with Live(spinner, console=console, transient=True, redirect_stdout=False, redirect_stderr=False):
        async with aclosing(runtime.follow(run_id, LOCAL_OWNER)) as snapshots:
            async for run in snapshots:
                step = re.sub(r"[\d.,]+", "", run.activity)
                if console.is_terminal:
                    lines = Text(printable(preview(run)), "dim").wrap(console, console.width)[-PREVIEW_LINES:]
                    spinner.update(text=Text("\n").join([Text(printable(run.activity)), *lines]))
                elif step and (now := time.monotonic()) > quiet_until and (step != said or now > said_at + LINE_EVERY):
                    print(printable(run.activity), file=sys.stderr)
                    said, said_at = step, now
    return run
