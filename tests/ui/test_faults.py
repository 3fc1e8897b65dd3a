"""What goes wrong around a running app."""

import errno
import json
import random
import signal
import sqlite3
import subprocess
import sys
from contextlib import closing

import psutil
import pytest
from gradio_client import handle_file
from gradio_client.exceptions import AppError

import examples
from components import cli
from components.qa.pipeline import ASK
from components.runs import LOCAL_OWNER
from tests.scripted import ScriptedModel
from tests.scripted_app import reply
from tests.support import free_port
from tests.survey.birds import write_papers
from tests.ui.clients import ROOT, connect, eventually, leases, serving


def scripted_app(*arguments):
    return serving("-m", "tests.scripted_app", free_port(), *arguments)


def test_after_a_kill_each_kind_of_run_is_listed_and_resumes_with_its_steps(runtime, model, tmp_path):
    def steps():
        with closing(sqlite3.connect(runtime.store.folder / "studiolo.db")) as db:
            return set(db.execute("SELECT kind, steps.rowid, key, value FROM steps JOIN runs ON run = id"))

    kinds = ["ask", "reason", "survey", "video"]
    with scripted_app(0, "stall") as (app, url), connect(url) as client:
        client.submit("birds", [handle_file(write_papers(tmp_path / "papers.json"))], api_name="/survey")
        client.submit("7 + 5?", api_name="/reason")
        client.submit(handle_file(examples.video(tmp_path)), api_name="/video")
        handbook = handle_file(examples.DOCUMENTS / "handbook.md")
        client.submit(examples.QUESTIONS[0], [handbook], mode="each", api_name="/ask")
        eventually(lambda: {kind for kind, *_ in steps()} == set(kinds))
        app.kill()
        app.wait()

    saved, runs = steps(), runtime.wait(runtime.runs.recent(LOCAL_OWNER))
    assert sorted((run.kind, run.state) for run in runs) == [(kind, "interrupted") for kind in kinds]
    model.thinks, model.reply = True, reply
    for run in runs:
        runtime.wait(runtime.runs.resume(run.id, LOCAL_OWNER))
        assert runtime.wait(runtime.runs.snapshot(run.id, LOCAL_OWNER, after=60)).state == "done"
    assert saved <= steps()  # A step that was done again would have a new row.


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_ends_the_app_mid_stream_and_leaves_no_child_and_a_resumable_run(runtime, endpoint, ending):
    endpoint.delay, endpoint.reply = 1, lambda call: "<think>" + " ".join(map(str, range(200)))
    with serving("app.py", "--port", free_port(), "--endpoint", endpoint.url) as (app, url), connect(url) as client:
        client.submit("7 + 5?", api_name="/reason")
        eventually(lambda: endpoint.calls)
        children = psutil.Process(app.pid).children(recursive=True)
        app.send_signal(ending)
        assert app.wait(30) == 0
    _, left = psutil.wait_procs(children, timeout=10)
    assert [process for process in left if process.status() != psutil.STATUS_ZOMBIE] == []
    assert [state for (state,) in runtime.wait(runtime.store.query("SELECT state FROM runs"))] == ["interrupted"]


@pytest.mark.parametrize(
    ("stage", "error", "cause"),
    [
        ("download", ConnectionResetError(errno.ECONNRESET, "Connection reset by peer"), "Connection reset by peer"),
        ("download", OSError(errno.ENOSPC, "No space left on device"), "No space left on device"),
        ("load", MemoryError(), "(?i)memory"),
        ("reply", MemoryError(), "ran out of memory"),
    ],
)
def test_a_models_failure_is_named_and_the_other_tabs_work(url, runtime, planner, stage, error, cause):
    errors = [error]

    def fail_once(request=None):
        if errors:
            raise errors.pop()
        return request and reply(request)

    class Download:
        total, received = 100, 0

        async def fetch(self):
            fail_once()

    planner.roles["reasoning"] = ScriptedModel("thinker", fail_once if stage == "reply" else reply, thinks=True)
    planner.downloads = {"thinker": Download()} if stage == "download" else {}
    planner.failures = {"thinker": error} if stage == "load" else {}
    with connect(url) as client:
        with pytest.raises(AppError, match=cause):
            client.predict("7 + 5?", api_name="/reason")
        assert client.predict("Hi", api_name="/ask")["answer"] == "Scripted reply."
        assert leases(runtime) == 0
        planner.failures.clear()
        assert client.predict("7 + 5?", api_name="/reason")["answer"] == "12"


def test_the_cli_and_the_app_write_to_one_data_folder_at_once(endpoint, capsys):
    endpoint.reply = lambda call: "<think>Add.</think>\\boxed{12}"
    with scripted_app(0.005) as (_, url), connect(url) as client:
        jobs = [client.submit("7 + 5?", 64, early_stop=False, api_name="/reason") for _ in range(4)]
        for _ in range(3):
            assert cli.run(["reason", "7 + 5?", "-n", "32", "--no-early-stop", "--endpoint", endpoint.url]) == 0
        assert [job.result()["votes"] for job in jobs] == [{"12": 64}] * 4
    capsys.readouterr()
    cli.run(["runs", "--json"])
    assert [run["state"] for run in json.loads(capsys.readouterr().out)] == ["done"] * 7


def test_a_full_disk_is_named_and_the_store_stays_whole(url, runtime, finish, model):
    def allow(pages):
        runtime.wait(runtime.store.query(f"PRAGMA max_page_count = {pages}"))

    model.reply = lambda request: " ".join(random.Random(n).randbytes(150).hex() for n in range(100))
    allow(1)  # It cannot be set below the present size.
    run = finish(ASK, question="Hi")
    assert (run.state, run.error) == ("failed", "The disk is full; free some space, then resume the run.")
    with connect(url) as client, pytest.raises(AppError, match="The disk is full"):  # No room to record the run.
        client.predict("Hello " * 20_000, api_name="/ask")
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
