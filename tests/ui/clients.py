"""Using and watching a running app without a browser."""

import time
from contextlib import closing

from gradio_client import Client


def connect(url, **options):
    return closing(Client(url, verbose=False, analytics_enabled=False, ssl_verify=False, **options))


def eventually(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline, "the condition never came true"
        time.sleep(0.05)


def leases(runtime):
    return sum(row.running + row.waiting for row in runtime.wait(runtime.manager.status()))
