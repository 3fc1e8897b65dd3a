"""vLLM's child processes: their environment, their output, and their end."""

import logging
import multiprocessing
import os
import re
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, redirect_stderr, redirect_stdout, suppress
from pathlib import Path
from typing import TypeVar

import psutil

from . import watchdog

T = TypeVar("T")

EXIT_PATIENCE = 3  # Seconds for an orderly shutdown, and again for killed processes to give back their memory.


def prepare_environment() -> None:
    """To be called before vLLM is imported."""
    os.environ.setdefault("VLLM_NO_USAGE_STATS", "1")
    os.environ.setdefault("VLLM_WORKER_MULTIPROC_METHOD", "spawn")  # A fork would inherit our threads' locks.
    os.environ.setdefault("VLLM_USE_FLASHINFER_SAMPLER", "0")  # Its JIT kills start-up where nvcc does not match.
    os.environ.setdefault("VLLM_CPU_NUM_OF_RESERVED_CPU", "0")
    os.environ["PATH"] = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])  # For ninja.
    # vLLM logs to stdout, where our results go. Unconfigured, it logs through our handlers instead.
    os.environ["VLLM_CONFIGURE_LOGGING"] = "0"
    logging.getLogger("vllm").setLevel(logging.WARNING)
    logging.getLogger("torch.utils.cpp_extension").setLevel(logging.ERROR)  # It has a handler of its own, on stderr.


class EngineProcesses:
    """The processes of one engine. Engines start one at a time, so any new child is this one's."""

    def __init__(self, log: Path) -> None:
        self._log = log
        self._log_start = log.stat().st_size if log.exists() else 0
        self._others = {child.pid for child in multiprocessing.active_children()}
        self._started: list[psutil.Process] | None = None
        self._watchdog = watchdog.start()

    def start(self, build: Callable[[], T]) -> T:
        os.environ["VLLM_CONFIGURE_LOGGING"] = "1"  # For the children, whose stdout is the log.
        with _children_write_to(self._log):
            engine = build()
        self._started = self._family()  # Noted now: the workers of a killed engine are no longer our descendants.
        return engine

    def stop(self, shutdown: Callable[[float], None] | None = None) -> None:
        """Workers outlive `shutdown` by seconds, and hold their memory until they are gone."""
        processes = self._started or self._family()
        if shutdown:
            shutdown(EXIT_PATIENCE)
        for process in processes:
            with suppress(psutil.NoSuchProcess):
                process.kill()
        psutil.wait_procs(processes, timeout=EXIT_PATIENCE)
        with self._watchdog:
            self._watchdog.kill()

    def root_cause(self) -> str:
        """A failed start says only "See root cause above": that is the first exception in the log."""
        written = self._log.read_bytes()[self._log_start :].decode(errors="replace")
        found = re.search(r"\b\w+(?:Error|Exception): (.{1,300})", written)
        return found[1].rstrip(". ") if found else ""

    def _family(self) -> list[psutil.Process]:
        family = []
        for child in multiprocessing.active_children():
            if child.pid not in self._others:
                with suppress(psutil.NoSuchProcess):
                    family += [psutil.Process(child.pid), *psutil.Process(child.pid).children(recursive=True)]
        return family


@contextmanager
def _children_write_to(path: Path) -> Iterator[None]:
    """Point the descriptors that children inherit at a file, while our own output goes where it went."""
    path.parent.mkdir(parents=True, exist_ok=True)
    sys.stdout.flush()
    with (
        path.open("a") as log,
        os.fdopen(os.dup(1), "w", buffering=1) as out,
        os.fdopen(os.dup(2), "w", buffering=1) as err,
        redirect_stdout(out),
        redirect_stderr(err),
    ):
        os.dup2(log.fileno(), 1)
        os.dup2(log.fileno(), 2)
        try:
            yield
        finally:
            os.dup2(out.fileno(), 1)
            os.dup2(err.fileno(), 2)
