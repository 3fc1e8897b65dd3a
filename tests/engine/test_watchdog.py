import subprocess
import sys
from pathlib import Path

import psutil

# Stands for the app: it starts a process that never ends by itself, and says when the watchdog has seen it.
APP = """
import subprocess, sys, time, psutil
from components.engine.backends import watchdog
engine = subprocess.Popen([sys.executable, "-c", "import time; time.sleep(120)"])
dog = psutil.Process((kept := watchdog.start()).pid)
while dog.status() != psutil.STATUS_SLEEPING:
    time.sleep(0.1)
time.sleep(6 * watchdog.LOOK_EVERY)
print(flush=True)
time.sleep(120)
"""


def test_no_process_outlives_a_killed_app():
    with subprocess.Popen([sys.executable, "-c", APP], cwd=Path(__file__).parents[2], stdout=subprocess.PIPE) as app:
        app.stdout.readline()
        children = psutil.Process(app.pid).children()
        app.kill()
    assert len(children) == 2
    _, left = psutil.wait_procs(children, timeout=10)
    assert [process for process in left if process.status() != psutil.STATUS_ZOMBIE] == []
