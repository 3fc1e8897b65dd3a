import asyncio
import subprocess
import sys
import time
from contextlib import ExitStack, aclosing
from dataclasses import replace
from pathlib import Path

import pytest

from components.errors import InputError
from components.runs import LOCAL_OWNER as ME
from components.runs import gather
from tests.runs.counting import COUNT, CountParams, echo, open_runtime
from tests.support import until

pytestmark = pytest.mark.timeout(60)

ALL = {"said": ["0", "1", "2", "3"]}


class Desk:
    """A runtime with its model. The supervisor's methods can be awaited on it from the test's loop."""

    def __init__(self, runtime, model):
        self.runtime, self.model = runtime, model

    def __getattr__(self, name):
        return lambda *args: self.runtime.call(getattr(self.runtime.runs, name)(*args))

    async def begin(self, owner=ME, **params):
        return await self.start(COUNT, CountParams(**params), owner)

    async def stall(self):
        run_id = await self.begin()
        await until(lambda: not self.model.go.on)
        return run_id

    async def ended(self, run_id):
        return [run async for run in self.runtime.follow(run_id, ME)][-1]

    @property
    def asked(self):
        return "".join(request.prompt for request in self.model.requests)


@pytest.fixture
def open_desk(monkeypatch):
    """All the desks of a test share one data folder."""
    monkeypatch.setattr("components.runs.supervisor.HEARTBEAT", 0.02)
    with ExitStack() as stack:

        def open_desk(stall_at=None, pipeline=COUNT.pipeline):
            model = echo(stall_at)
            return Desk(stack.enter_context(open_runtime(model, replace(COUNT, pipeline=pipeline))), model)

        yield open_desk


async def test_a_finished_run_is_kept_with_its_arguments_and_result(open_desk):
    desk = open_desk()
    run = await desk.ended(await desk.begin())
    assert (run.state, run.title, run.params["upto"], run.result) == ("done", "Count to 4", 4, ALL)
    assert await open_desk().snapshot(run.id, ME) == run


async def test_stop_ends_the_stream_and_resume_repeats_no_saved_step(open_desk):
    desk = open_desk(stall_at="2")
    run_id = await desk.stall()
    assert (await desk.snapshot(run_id, ME)).activity == "Saying 2"
    await desk.stop(run_id, ME)
    run = await desk.snapshot(run_id, ME)
    assert (run.state, run.result, desk.model.streams) == ("stopped", {"said": ["0", "1"]}, 0)
    later = open_desk()
    await later.resume(run_id, ME)
    assert ((await later.ended(run_id)).result, later.asked) == (ALL, "23")


@pytest.mark.parametrize(("kind", "value"), [(str | None, None), (list[int], []), (tuple[int, bool], (0, False))])
async def test_an_empty_value_is_a_saved_step_too(open_desk, kind, value):
    done, got = [], []

    async def work():
        done.append(1)
        return value

    async def pipeline(run, params, result):
        got.extend([await run.step("key", kind, work), await run.step("key", kind, work)])

    desk = open_desk(pipeline=pipeline)
    await desk.ended(await desk.begin())
    assert (done, got) == ([1], [value, value])


async def test_deleting_a_run_stops_it_and_leaves_nothing(open_desk):
    desk = open_desk(stall_at="2")
    run_id, store = await desk.stall(), desk.runtime.store
    await desk.delete(run_id, ME)
    assert (await desk.recent(ME), await store.query("SELECT * FROM steps"), desk.model.streams) == ([], [], 0)
    assert list((store.folder / "runs").iterdir()) == []


@pytest.mark.parametrize(
    ("error", "message", "logged"),
    [
        (InputError("Too long; shorten it."), "Too long; shorten it.", False),
        (KeyError("x"), "Something went wrong (KeyError); studiolo.log in the data folder has the details.", True),
    ],
)
async def test_a_failure_is_one_line_and_only_a_bug_is_logged(open_desk, caplog, error, message, logged):
    async def pipeline(run, params, result):
        result.said.append("so far")
        run.notify("Take note.")
        raise error

    desk = open_desk(pipeline=pipeline)
    run = await desk.ended(await desk.begin())
    assert (run.state, run.error, run.notices, run.result) == ("failed", message, ["Take note."], {"said": ["so far"]})
    assert ("Traceback" in caplog.text) == logged


async def test_the_first_failure_in_a_gather_stops_the_rest():
    async def fail():
        raise InputError("No.")

    forever = asyncio.Future()
    with pytest.raises(InputError):
        await gather([asyncio.wait_for(forever, 30), fail()])
    assert forever.cancelled()


async def test_another_owner_can_neither_see_nor_touch_a_run(open_desk):
    desk = open_desk(stall_at="2")
    run_id = await desk.stall()
    for action in (desk.snapshot, desk.stop, desk.resume, desk.delete, desk.thread):
        with pytest.raises(InputError, match="There is no run"):
            await action(run_id, "bob")
    assert await desk.recent("bob") == []
    assert [run.state for run in await desk.recent(ME)] == ["running"]


async def test_a_thread_goes_back_as_far_as_its_runs_exist(open_desk):
    desk, ids = open_desk(), [None]
    for _ in range(3):
        ids.append(await desk.begin(after=ids[-1]))
    await desk.delete(ids[1], ME)
    assert [run.id for run in await desk.thread(ids[3], ME)] == ids[2:]


async def test_a_follower_gets_coalesced_snapshots_and_the_last(open_desk):
    desk = open_desk()
    desk.model.delay, start = 0.003, time.monotonic()
    lengths = [len(run.result["said"]) async for run in desk.runtime.follow(await desk.begin(upto=100), ME)]
    assert 2 < len(lengths) <= 2 + 10 * (time.monotonic() - start)
    assert (lengths, lengths[-1]) == (sorted(lengths), 100)


async def test_a_quiet_run_still_updates_its_follower_and_goes_on_without_it(open_desk):
    desk = open_desk(stall_at="2")
    run_id = await desk.stall()
    async with aclosing(desk.runtime.follow(run_id, ME)) as snapshots:
        assert await anext(snapshots) == await anext(snapshots)
        with pytest.raises(TimeoutError):
            await asyncio.wait_for(anext(snapshots), 0.05)
    desk.model.go.on = True
    assert (await desk.ended(run_id)).result == ALL


async def test_closing_leaves_runs_resumable_and_nobody_waiting(open_desk):
    desk = open_desk(stall_at="2")
    run_id = await desk.stall()
    follower, other = asyncio.create_task(desk.ended(run_id)), asyncio.create_task(desk.runtime.call(asyncio.sleep(99)))
    await asyncio.sleep(0.02)
    await asyncio.to_thread(desk.runtime.close)
    await asyncio.wait([follower, other])
    assert ((await follower).state, other.cancelled()) == ("interrupted", True)
    later = open_desk()
    await later.resume(run_id, ME)
    assert ((await later.ended(run_id)).result, later.asked) == (ALL, "23")


async def test_of_two_runtimes_only_one_resumes_a_run(open_desk):
    first, *rivals = [open_desk(stall_at="2") for _ in range(3)]
    run_id = await first.stall()
    for desk in (first, rivals[0]):
        with pytest.raises(InputError, match="still running"):
            await desk.resume(run_id, ME)
    await first.stop(run_id, ME)
    outcomes = await asyncio.gather(*(desk.resume(run_id, ME) for desk in rivals), return_exceptions=True)
    assert {type(outcome) for outcome in outcomes} == {type(None), InputError}


async def test_a_runtime_stops_the_run_of_another_and_takes_it_over(open_desk):
    first, second = open_desk(stall_at="2"), open_desk(stall_at="3")
    run_id = await first.stall()
    await second.stop(run_id, ME)
    await second.resume(run_id, ME)
    await until(lambda: not first.model.streams and second.asked == "23")
    second.model.go.on = True
    run = await first.ended(run_id)
    assert (run.state, run.result) == ("done", ALL)


async def test_a_run_stopped_elsewhere_and_at_once_resumed_here_runs_once(open_desk, monkeypatch):
    monkeypatch.setattr("components.runs.supervisor.HEARTBEAT", 30)
    first, second = open_desk(stall_at="2"), open_desk()
    run_id = await first.stall()
    await second.stop(run_id, ME)
    await first.resume(run_id, ME)
    await until(lambda: first.asked == "0122")
    first.model.go.on = True
    assert ((await first.ended(run_id)).result, first.asked) == (ALL, "01223")


async def test_busy_runtimes_on_one_folder_never_find_it_locked(open_desk):
    async def work(desk):
        return (await desk.ended(await desk.begin(upto=20))).state

    assert await asyncio.gather(*map(work, [open_desk(), open_desk(), open_desk()] * 5)) == ["done"] * 15


async def test_a_run_whose_heartbeat_has_ceased_is_interrupted(open_desk, monkeypatch):
    run_id = await open_desk(stall_at="2").stall()
    monkeypatch.setattr("components.runs.records.STALE_AFTER", -1)
    assert (await open_desk().snapshot(run_id, ME)).state == "interrupted"


async def test_a_killed_process_leaves_an_interrupted_run_that_resumes(open_desk):
    desk, command = open_desk(), [sys.executable, "-m", "tests.runs.counting"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, cwd=Path(__file__).parents[2]) as process:
        try:
            run_id = process.stdout.readline().strip()
            assert (await desk.snapshot(run_id, ME)).state == "running"
        finally:
            process.kill()
    assert (await desk.snapshot(run_id, ME)).state == "interrupted"
    await desk.resume(run_id, ME)
    assert ((await desk.ended(run_id)).result, desk.asked) == (ALL, "23")
