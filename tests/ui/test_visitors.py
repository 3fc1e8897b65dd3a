"""A public page, as several visitors use it."""

import json
import os
import time

import httpx
import pytest
from gradio_client import Client, handle_file
from gradio_client.exceptions import AppError
from playwright.sync_api import expect

import examples
from components.errors import ModelError
from components.jobs import JOBS
from components.qa.pipeline import ASK
from components.runs import LOCAL_OWNER, Runtime
from components.settings import Settings
from components.ui.app import launch
from components.ui.expiry import expire, uploads_folder
from tests.evidence.pdfs import lines, write_pdf
from tests.support import free_port
from tests.ui.driver import click, open_tab

LIMITS = {"PAGES": 2, "SAMPLES": 8, "TOKENS": 500, "UPLOAD_MB": 1, "DISK_MB": 3, "VIDEO_MINUTES": 0.1, "RUNS": 2}


@pytest.fixture
def limits():
    return LIMITS


@pytest.fixture
def runtime(planner, monkeypatch, limits):
    for name, value in limits.items():
        monkeypatch.setenv(f"STUDIOLO_LIMIT_{name}", str(value))
    with Runtime(Settings(profile="cpu"), JOBS, planner) as runtime:
        yield runtime


@pytest.fixture
def url(runtime, monkeypatch, tmp_path):
    monkeypatch.setenv("SPACE_ID", "someone/studiolo")
    monkeypatch.setenv("GRADIO_TEMP_DIR", str(tmp_path / "uploads"))
    with launch(runtime, "127.0.0.1", free_port()) as (url,):
        yield url


@pytest.fixture
def visit(url):
    clients = []

    def visit():
        clients.append(Client(url, verbose=False, analytics_enabled=False, ssl_verify=False))
        return clients[-1]

    yield visit
    for client in clients:
        client.close()


def upload(url, cookies, content):
    return httpx.post(f"{url}gradio_api/upload", files={"files": ("notes.txt", content)}, cookies=cookies)


def eventually(condition):
    deadline = time.monotonic() + 20
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def test_documents_runs_and_uploads_are_each_visitors_own(visit, url, perform):
    perform(ASK, question="Who is the cat?", docs=[examples.DOCUMENTS / "handbook.md"])  # The local user's.
    ann, bob = visit(), visit()
    (path,) = upload(url, ann.cookies, b"The vault code is 4711.").json()
    first = ann.predict("What is the vault code?", [{"path": path}], api_name="/ask")
    assert "4711" in ann.predict("What is the vault code?", api_name="/ask")["sources"][0]["text"]
    assert httpx.get(f"{url}gradio_api/file={path}", cookies=ann.cookies).text == "The vault code is 4711."

    assert bob.predict("What is the vault code, and who is the cat?", api_name="/ask")["sources"] == []
    with pytest.raises(AppError, match="There is no run"):
        bob.predict("And again?", after=first["run"], api_name="/ask")
    with pytest.raises(AppError, match="not among your uploads"):
        bob.predict("What is the vault code?", [{"path": path}], api_name="/ask")
    for cookies in (bob.cookies, {}):
        assert httpx.get(f"{url}gradio_api/file={path}", cookies=cookies).status_code == 404


def test_in_the_browser_a_visitor_keeps_their_own_and_sees_no_one_elses(page, browser, url, model):
    model.reply = lambda request: "The name of the cat is Parsnip."
    page.get_by_role("button", name=examples.QUESTIONS[0]).click()
    with page.expect_download() as download:
        click(page, "Download the conversation")
    assert "Parsnip" in download.value.path().read_text()
    page.reload()
    expect(page.get_by_role("checkbox", name="handbook.md")).to_be_checked()
    open_tab(page, "Survey")
    page.get_by_label("Let me edit the outline first").check()
    page.get_by_role("button", name=examples.TOPICS[0]).click()
    expect(page.locator("#survey-outline textarea")).to_be_visible()

    other = browser.new_page()
    other.goto(url)
    other.get_by_label("Question", exact=True).fill("Hi")
    click(other, "Ask")
    expect(other.get_by_role("button", name="Download the conversation")).to_be_visible()
    expect(other.get_by_role("checkbox", name="handbook.md")).to_have_count(0)
    other.get_by_role("button", name="History").locator("visible=true").first.click()
    other.get_by_label("Earlier runs").locator("visible=true").first.click()
    expect(other.get_by_role("option")).to_have_count(1)
    assert other.request.get(download.value.url).status == 404
    open_tab(other, "Engine")
    expect(other.locator("#engine-report")).to_contain_text("scripted")
    expect(other.get_by_role("button", name="Unload")).to_have_count(0)
    other.close()


@pytest.mark.parametrize("limits", [{}])
def test_a_videos_frames_are_its_visitors_own_and_name_no_folder(page, url, runtime):
    open_tab(page, "Video memory")
    page.get_by_role("button", name="Shapes and a sign").click()
    expect(page.get_by_role("button", name="Download chapters")).to_be_visible(timeout=30_000)
    address = url + page.locator("#video-result figure img").first.get_attribute("src")
    assert page.request.get(address).headers["content-type"] == "image/jpeg"
    assert httpx.get(address).status_code == 404
    assert str(runtime.store.folder) not in page.locator("#video-tab").inner_html()


def test_what_is_past_a_limit_is_refused_before_a_model_is_asked(visit, url, model, tmp_path):
    client, book = visit(), write_pdf(tmp_path / "book.pdf", *[lines("A page.")] * 3)
    for endpoint, arguments, message in [
        ("/reason", ["1 + 1", 9], "at most 8 samples"),
        ("/reason", ["1 + 1", 2, 501], "at most 500 tokens"),
        ("/ask", ["Why?", [handle_file(book)]], "at most 2 pages"),
        ("/video", [handle_file(examples.video(tmp_path))], "at most 0.1 minutes"),
    ]:
        with pytest.raises(AppError, match=message):
            client.predict(*arguments, api_name=endpoint)
    assert model.requests == []
    sizes = [1_100_000, 900_000, 900_000, 900_000, 900_000]
    assert [upload(url, client.cookies, b"x" * size).status_code for size in sizes] == [413, 200, 200, 200, 413]


@pytest.mark.parametrize("limits", [{"RUNS": 2, "RUNNING": 1, "QUEUE": 2, "RUNS_A_MINUTE": 3}])
def test_runs_wait_their_turn_up_to_the_limits(runtime, model):
    def start(owner):
        return runtime.wait(runtime.runs.start(ASK, ASK.params(question="Hi"), owner))

    def progress(run_id, owner):
        return runtime.wait(runtime.runs.snapshot(run_id, owner)).progress

    model.go.on = False
    first, _, waiting = start("ann"), start("ann"), start("bob")
    eventually(lambda: progress(waiting, "bob") == "Waiting: you are number 2 in the queue")
    for owner, message in [("ann", "2 runs going"), ("cy", "queue is full")]:
        with pytest.raises(Exception, match=message):
            start(owner)
    start(LOCAL_OWNER)
    runtime.wait(runtime.runs.stop(first, "ann"))
    eventually(lambda: "number 1" in progress(waiting, "bob"))
    model.go.on = True
    assert runtime.wait(runtime.runs.snapshot(start("ann"), "ann", after=20)).state == "done"
    with pytest.raises(Exception, match="3 requests a minute"):
        start("ann")


@pytest.mark.parametrize(
    ("limits", "reason"), [({"GRACE_SECONDS": 0.1}, "nobody had followed"), ({"RUN_MINUTES": 0.001}, "limit of")]
)
def test_a_run_that_is_left_or_overstays_is_stopped_and_can_be_resumed(runtime, model, reason):
    model.go.on = False
    ids = {
        owner: runtime.wait(runtime.runs.start(ASK, ASK.params(question="Hi"), owner)) for owner in ("ann", LOCAL_OWNER)
    }
    eventually(lambda: runtime.wait(runtime.runs.recent("ann"))[0].state == "stopped")
    assert reason in runtime.wait(runtime.runs.snapshot(ids["ann"], "ann")).notices[0]
    assert (runtime.wait(runtime.runs.recent(LOCAL_OWNER))[0].state, model.streams) == ("running", 1)
    model.go.on = True
    runtime.wait(runtime.runs.resume(ids["ann"], "ann"))
    assert runtime.wait(runtime.runs.snapshot(ids["ann"], "ann", after=20)).state == "done"


def test_a_visitor_is_told_no_path_and_no_address(visit, planner):
    planner.failures["scripted"] = ModelError("/srv/models/big failed at http://models.test:8000/v1; try later.")
    with pytest.raises(AppError) as raised:
        visit().predict("Hi", api_name="/ask")
    assert str(raised.value) == "big failed at its address; try later."


def test_the_page_forbids_other_origins_and_its_cookie_survives_in_a_frame(url):
    reply = httpx.get(url, headers={"X-Forwarded-Proto": "https"})
    assert reply.headers["Content-Security-Policy"].startswith("default-src 'self'")
    assert reply.headers["Set-Cookie"].endswith("HttpOnly; SameSite=None; Secure; Partitioned")


def test_visitors_data_expires_and_the_local_users_stays(runtime, finish, tmp_path, monkeypatch):
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    (old := uploads_folder(runtime) / "a" / "notes.txt").parent.mkdir(parents=True)
    old.write_text("Owls hear well.")
    os.utime(old, (0, 0))
    for owner in ("ann", LOCAL_OWNER):
        finish(ASK, owner, question="Owls?", docs=[old], papers=[examples.PAPERS])

    def owners():
        rows = runtime.wait(runtime.store.query("SELECT owner FROM runs UNION SELECT owner FROM documents"))
        return json.dumps([owner for (owner,) in rows])

    runtime.wait(expire(runtime, time.time() - 60))
    assert (owners(), old.exists()) == ('["ann", "local"]', False)
    runtime.wait(expire(runtime, time.time() + 1))
    assert owners() == '["local"]'
