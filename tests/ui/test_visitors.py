"""A public page, as several visitors use it."""

import os
import time
import zipfile
from contextlib import ExitStack
from pathlib import Path

import httpx
import pytest
from gradio_client import handle_file
from gradio_client.exceptions import AppError, ValidationError
from playwright.sync_api import expect

import examples
from components.errors import InputError, ModelError
from components.jobs import JOBS
from components.limits import Limits
from components.qa.pipeline import ASK
from components.reasoning.batch.pipeline import REASON_BATCH
from components.runs import LOCAL_OWNER, Runtime
from components.settings import Settings
from components.ui import admission
from components.ui.app import launch
from components.ui.expiry import expire, uploads_folder
from tests.evidence.pdfs import lines, write_pdf
from tests.support import free_port
from tests.ui.clients import connect, eventually, leases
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
def auth():
    return None


@pytest.fixture
def url(runtime, monkeypatch, tmp_path, auth):
    (tmp_path / "temporary").symlink_to(tmp_path)  # As on macOS.
    monkeypatch.setenv("SPACE_ID", "someone/studiolo")
    monkeypatch.setenv("GRADIO_TEMP_DIR", str(tmp_path / "temporary" / "uploads"))
    with launch(runtime, "127.0.0.1", free_port(), auth=auth) as (url,):
        yield url


@pytest.fixture
def visit(url):
    with ExitStack() as clients:
        yield lambda **options: clients.enter_context(connect(url, **options))


def upload(url, cookies, content):
    return httpx.post(f"{url}gradio_api/upload", files={"files": ("notes.txt", content)}, cookies=cookies)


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
        for route in ("file=", "file/"):
            assert httpx.get(f"{url}gradio_api/{route}{path}", cookies=cookies).status_code == 404

    (own,) = upload(url, bob.cookies, b"Nothing.").json()
    roundabout = f"{own}/../../{Path(path).parent.name}/notes.txt"
    for docs in ([own, path], [roundabout]):
        with pytest.raises(AppError, match="not among your uploads"):
            bob.predict("What is the vault code?", [{"path": doc} for doc in docs], api_name="/ask")
    escaped = roundabout.replace("..", "%2E%2E")  # Or the client would shorten it.
    assert httpx.get(f"{url}gradio_api/file={escaped}", cookies=bob.cookies).status_code == 404


def test_a_session_is_its_first_visitors_own(visit, url):
    ann, bob = visit(), visit()
    ann.predict("Hi", api_name="/ask")
    session = ann.session_hash
    with httpx.Client(base_url=f"{url}gradio_api/", cookies=bob.cookies) as http:
        for route in (f"queue/data?session_hash={session}", f"heartbeat/{session}", f"call/ask/{session}"):
            with http.stream("GET", route) as reply:
                assert reply.status_code == 404
        for route in ("queue/join", "call/ask", "cancel"):
            reply = http.post(route, json={"session_hash": session, "data": [{}], "fn_index": 0, "event_id": ""})
            assert (reply.status_code, reply.text) == (404, "There is no such session; reload the page.")
    assert ann.predict("Hi", api_name="/ask")["answer"] == "Scripted reply."


def test_a_client_without_cookies_can_still_ask(visit):
    client = visit()
    client.cookies = {}
    assert client.predict("Hi", api_name="/ask")["answer"] == "Scripted reply."


def test_a_visitor_cannot_make_the_server_fetch_a_file_or_use_gradios_other_routes(visit, url, monkeypatch):
    fetched = []

    async def download(address, **_):
        fetched.append(address)
        raise OSError

    monkeypatch.setattr("gradio.processing_utils.async_ssrf_protected_download", download)
    with pytest.raises(ValidationError, match="fetches no file from a URL"):
        visit().predict("Why?", [handle_file(f"{url}robots.txt")], api_name="/ask")
    assert fetched == []
    assert httpx.get(f"{url}gradio_api/app_id").status_code == 404


@pytest.mark.parametrize("auth", [("user", "secret")])
def test_those_who_share_a_log_in_are_still_separate_visitors(visit, url, auth):
    assert httpx.get(f"{url}config").status_code == upload(url, {}, b"Hello.").status_code == 401
    first = visit(auth=auth).predict("Hi", api_name="/ask")
    with pytest.raises(AppError, match="There is no run"):
        visit(auth=auth).predict("And again?", after=first["run"], api_name="/ask")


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
    headers = {"Content-Type": "multipart/form-data; boundary=b"}
    unmeasured = httpx.post(
        f"{url}gradio_api/upload", content=iter([b"--b--"]), headers=headers, cookies=client.cookies
    )
    assert unmeasured.status_code == 411


@pytest.mark.parametrize("limits", [{"SAMPLES": 2, "TOKENS": 100}])
def test_a_default_is_lowered_to_its_limit(visit, model):
    model.thinks, model.reply = True, lambda request: "<think>Add.</think>\\boxed{2}"
    client = visit()
    assert client.predict("1 + 1", early_stop=False, api_name="/reason")["votes"] == {"2": 2}
    client.predict("Hi", api_name="/ask")
    assert max(request.sampling.max_tokens for request in model.requests) == 100


@pytest.mark.parametrize("limits", [{"FILES": 2, "UNPACKED_MB": 1, "VIDEO_MEGAPIXELS": 0.01}])
def test_so_are_too_many_files_a_swollen_document_and_a_large_picture(visit, model, tmp_path):
    with zipfile.ZipFile(swollen := tmp_path / "swollen.docx", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("word/document.xml", " " * 1_100_000)
    client = visit()
    for endpoint, arguments, message in [
        ("/ask", ["Why?", [handle_file(examples.PAPERS)] * 3], "at most 2 files"),
        ("/ask", ["Why?", [handle_file(swollen)]], "at most 1 MB unpacked"),
        ("/video", [handle_file(examples.video(tmp_path))], "at most 0.01 megapixels"),
    ]:
        with pytest.raises(AppError, match=message):
            client.predict(*arguments, api_name=endpoint)
    assert model.requests == []


@pytest.mark.parametrize(("size", "message"), [(None, "at most 2 rows"), (101_000_000, "at most 100 MB")])
def test_a_file_of_too_many_rows_is_refused_however_large(tmp_path, size, message):
    (rows := tmp_path / "rows.jsonl").write_text('{"problem": "1 + 1"}\n' * 3)
    os.truncate(rows, size or rows.stat().st_size)
    with pytest.raises(InputError, match=message):
        admission.check(Limits(rows=2), REASON_BATCH.params(data_path=rows))


@pytest.mark.parametrize("limits", [{}])
def test_a_video_in_an_unknown_codec_is_left_for_its_run_to_explain(visit, tmp_path):
    data = examples.video(tmp_path).read_bytes()
    (odd := tmp_path / "odd.mp4").write_bytes(data.replace(b"avc1", b"zzzz").replace(b"avcC", b"zzzC"))
    with pytest.raises(AppError, match="codec that cannot be decoded"):
        visit().predict(handle_file(odd), api_name="/video")


def test_one_visitors_batch_leaves_room_for_anothers_question(visit, runtime, model, tmp_path):
    (rows := tmp_path / "rows.jsonl").write_text('{"problem": "1 + 1"}\n' * 50)
    model.go.on = False
    runtime.wait(runtime.runs.start(REASON_BATCH, REASON_BATCH.params(data_path=rows, max_tokens=100), "ann"))
    eventually(lambda: model.streams == 12)
    question = visit().submit("Hi", api_name="/ask")
    eventually(lambda: model.streams == 13)  # Although no request of the batch has ended.
    model.go.on = True
    assert question.result()["answer"] == "Scripted reply."


def test_stop_ends_generation_without_another_token_and_frees_the_model(page, runtime, model):
    model.go.on = False
    page.get_by_label("Question", exact=True).fill("Hi")
    click(page, "Ask")
    eventually(lambda: model.streams)
    click(page, "Stop")
    expect(page.locator("#ask-status")).to_contain_text("Stopped")
    assert (model.streams, model.tokens, leases(runtime)) == (0, 0, 0)


@pytest.mark.parametrize("limits", [{"GRACE_SECONDS": 1}])
def test_a_run_whose_visitor_has_closed_the_page_is_stopped_and_frees_the_model(page, runtime, model):
    model.go.on = False
    page.get_by_label("Question", exact=True).fill("Hi")
    click(page, "Ask")
    eventually(lambda: model.streams)
    page.close()
    eventually(lambda: runtime.wait(runtime.store.query("SELECT 1 FROM runs WHERE state = 'stopped'")))
    assert (model.streams, leases(runtime)) == (0, 0)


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


def test_a_result_names_no_models_folder(visit, model):
    model.name = "/srv/models/big"
    assert visit().predict("7 + 5?", 1, api_name="/reason")["model"] == "big"


def test_the_page_forbids_other_origins_and_its_cookie_survives_in_a_frame(url):
    reply = httpx.get(url, headers={"X-Forwarded-Proto": "https"})
    assert reply.headers["Content-Security-Policy"].startswith("default-src 'self'")
    assert reply.headers["Set-Cookie"].endswith("HttpOnly; SameSite=None; Secure; Partitioned")


def test_visitors_data_expires_and_the_local_users_stays(runtime, finish, tmp_path, monkeypatch):
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    (old := uploads_folder(runtime) / "a" / "notes.txt").parent.mkdir(parents=True)
    old.write_text("Owls hear well.")
    (stray := uploads_folder(runtime) / "tmp1234").touch()
    (new := uploads_folder(runtime) / "b" / "notes.txt").parent.mkdir()
    new.touch()
    for path in (old, old.parent, stray, new.parent):
        os.utime(path, (0, 0))
    for owner in ("ann", LOCAL_OWNER):
        finish(ASK, owner, question="Owls?", docs=[old], papers=[examples.PAPERS])

    def owners():
        queries = (f"SELECT DISTINCT owner FROM {table} ORDER BY owner" for table in ("runs", "documents"))
        return [[owner for (owner,) in runtime.wait(runtime.store.query(query))] for query in queries]

    runtime.wait(expire(runtime, time.time() - 60))
    assert owners() == [["ann", "local"]] * 2
    assert sorted(uploads_folder(runtime).rglob("*")) == [new.parent, new]
    runtime.wait(expire(runtime, time.time() + 1))
    assert owners() == [["local"]] * 2
