"""A small process that ends its parent's descendants if the parent is killed.

vLLM's engine process does not notice that, and would go on holding the GPU.
"""

import select
import subprocess
import sys
from contextlib import suppress

import psutil

LOOK_EVERY = 0.5  # Seconds. Once the parent is gone, its descendants can no longer be found.


def start() -> "subprocess.Popen[bytes]":
    """Kill it to call it off. In a session of its own, it does not get the terminal's Ctrl-C."""
    return subprocess.Popen([sys.executable, "-P", __file__], stdin=subprocess.PIPE, start_new_session=True)


def _watch() -> None:
    own, family = psutil.Process(), set[psutil.Process]()
    parent = psutil.Process(own.ppid())
    while not select.select([sys.stdin], [], [], LOOK_EVERY)[0]:  # The pipe closes when the parent dies.
        with suppress(psutil.NoSuchProcess):
            family = {process for process in family if process.is_running()} | set(parent.children(recursive=True))
    for process in family - {own}:
        with suppress(psutil.NoSuchProcess):
            process.kill()


if __name__ == "__main__":
    _watch()
