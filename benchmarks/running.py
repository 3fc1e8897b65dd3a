"""Running a job to its end, and a server for as long as it is measured."""

import os
import socket
import subprocess
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from typing import Any

import httpx
import psutil

from components.runs import LOCAL_OWNER, Job, Runtime
from components.runs.run import P, R


def perform(runtime: Runtime, job: Job[P, R], **params: Any) -> R:
    return perform_all(runtime, job, [job.params(**params)])[0]


def perform_all(runtime: Runtime, job: Job[P, R], many: Sequence[P]) -> list[R]:
    """All at once, as the engine would get them from several users."""
    ids = [runtime.wait(runtime.runs.start(job, params, LOCAL_OWNER)) for params in many]
    runs = [runtime.wait(runtime.runs.snapshot(run_id, LOCAL_OWNER, after=86_400)) for run_id in ids]
    assert all(run.state == "done" for run in runs), [run.error for run in runs]
    return [job.result(**run.result) for run in runs]


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return int(probe.getsockname()[1])


@contextmanager
def serving(command: Sequence[object], url: str, variables: Mapping[str, str] = {}) -> Iterator[psutil.Process]:
    """The command's process, from the moment that `url` answers."""
    with subprocess.Popen(list(map(str, command)), env=os.environ | variables, stdout=subprocess.DEVNULL) as server:
        try:
            with httpx.Client(verify=False, timeout=60) as client:
                while not _answers(client, url):
                    assert server.poll() is None, f"{command} ended before it served"
                    time.sleep(0.02)
            yield psutil.Process(server.pid)
        finally:
            server.terminate()


def _answers(client: httpx.Client, url: str) -> bool:
    with suppress(httpx.TransportError):
        return client.get(url).is_success
    return False
