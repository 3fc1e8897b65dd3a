"""What goes wrong around a running app."""

import json
import random
import sqlite3
import subprocess
import sys
import time
from collections import Counter
from contextlib import closing, contextmanager
from pathlib import Path

from gradio_client import Client, handle_file

import examples
from components import cli
from components.qa.pipeline import ASK
from components.runs import LOCAL_OWNER
from tests.scripted_app import reply
from tests.support import free_port
from tests.survey.birds import write_papers

ROOT = Path(__file__).parents[2]


@contextmanager
def scripted_app(*arguments):
    command = [sys.executable, "-m", "tests.scripted_app", str(free_port()), *map(str, arguments)]
    with subprocess.Popen(command, cwd=ROOT, stdout=subprocess.PIPE, text=True) as app:
        try:
            yield app, app.stdout.readline().strip()
        finally:
            app.kill()


def test_after_a_kill_each_kind_of_run_is_listed_and_resumes_with_its_steps(runtime, model, tmp_path):
    def steps():
        with closing(sqlite3.connect(runtime.store.folder / "studiolo.db")) as db:
            return set(db.execute("SELECT kind, steps.rowid, key, value FROM steps JOIN runs ON run = id"))

    with scripted_app(0.1) as (app, url):
        client = Client(url, verbose=False, analytics_enabled=False, ssl_verify=False)
        client.submit("birds", [handle_file(write_papers(tmp_path / "papers.json"))], api_name="/survey")
        client.submit("7 + 5?", 64, early_stop=False, api_name="/reason")
        client.submit(
            handle_file(examples.video(tmp_path)), ask=[f"What is at {n}?" for n in range(30)], api_name="/video"
        )
        client.submit("Hello " * 600, retrieve="never", api_name="/ask")
        deadline = time.monotonic() + 120
        while not (
            {"survey", "reason"} <= {kind for kind, *_ in steps()}
            and len(runtime.wait(runtime.runs.recent(LOCAL_OWNER))) == 4
        ):
            assert time.monotonic() < deadline
            time.sleep(0.1)
        app.kill()
        app.wait()
        client.close()

    saved, runs = steps(), runtime.wait(runtime.runs.recent(LOCAL_OWNER))
    assert Counter(run.state for run in runs)["interrupted"] >= 2
    model.thinks, model.reply = True, reply
    for run in runs:
        runtime.wait(runtime.runs.resume(run.id, LOCAL_OWNER))
        assert runtime.wait(runtime.runs.snapshot(run.id, LOCAL_OWNER, after=60)).state == "done"
    assert saved <= steps()  # A step that was done again would have a new row.


def test_the_cli_and_the_app_write_to_one_data_folder_at_once(endpoint, capsys):
    endpoint.reply = lambda call: "<think>Add.</think>\\boxed{12}"
    with scripted_app(0.005) as (_, url):
        client = Client(url, verbose=False, analytics_enabled=False, ssl_verify=False)
        jobs = [client.submit("7 + 5?", 64, early_stop=False, api_name="/reason") for _ in range(4)]
        for _ in range(3):
            assert cli.run(["reason", "7 + 5?", "-n", "32", "--no-early-stop", "--endpoint", endpoint.url]) == 0
        assert [job.result()["votes"] for job in jobs] == [{"12": 64}] * 4
        client.close()
    capsys.readouterr()
    cli.run(["runs", "--json"])
    assert [run["state"] for run in json.loads(capsys.readouterr().out)] == ["done"] * 7


def test_a_full_disk_is_named_and_the_store_stays_whole(runtime, finish, model):
    def allow(pages):
        runtime.wait(runtime.store.query(f"PRAGMA max_page_count = {pages}"))

    model.reply = lambda request: " ".join(random.Random(n).randbytes(150).hex() for n in range(100))
    allow(1)  # It cannot be set below the present size.
    run = finish(ASK, question="Hi")
    assert (run.state, run.error) == ("failed", "The disk is full; free some space, then resume the run.")
    allow(1_000_000)
    runtime.wait(runtime.runs.resume(run.id, LOCAL_OWNER))
    assert runtime.wait(runtime.runs.snapshot(run.id, LOCAL_OWNER, after=30)).state == "done"
    assert runtime.wait(runtime.store.query("PRAGMA integrity_check"))[0][0] == "ok"


def test_each_client_script_works(url, model, tmp_path):
    model.thinks, model.reply = True, reply
    calls = {
        "survey": (["birds", write_papers(tmp_path / "papers.json")], "## References"),
        "ask": ([examples.QUESTIONS[0], examples.DOCUMENTS / "handbook.md"], "[1] handbook.md"),
        "reason": (["7 + 5?"], "12\n"),
        "video": ([examples.video(tmp_path), "What is shown?"], "["),
    }
    scripts = sorted((ROOT / "examples/clients").glob("*.py"))
    assert [script.stem for script in scripts] == sorted(calls)
    for script in scripts:
        arguments, expected = calls[script.stem]
        done = subprocess.run([sys.executable, script, url, *arguments], check=True, stdout=subprocess.PIPE, text=True)
        assert expected in done.stdout
