"""Using and watching a running app without a browser."""

import re
import subprocess
import sys
import time
from contextlib import closing, contextmanager
from pathlib import Path

from gradio_client import Client

ROOT = Path(__file__).parents[2]


@contextmanager
def serving(*arguments):
    command = [sys.executable, *map(str, arguments)]
    with subprocess.Popen(command, cwd=ROOT, stdout=subprocess.PIPE, text=True) as app:
        try:
            yield app, re.search(r"http\S+", app.stdout.readline())[0]
        finally:
            app.kill()


def connect(url, **options):
    return closing(Client(url, verbose=False, analytics_enabled=False, ssl_verify=False, **options))


def eventually(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline, "the condition never came true"
        time.sleep(0.05)


def leases(runtime):
    return sum(row.running + row.waiting for row in runtime.wait(runtime.manager.status()))
