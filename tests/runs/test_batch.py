import asyncio
import os
from dataclasses import replace
from types import SimpleNamespace
from unittest.mock import AsyncMock

import pytest
from pydantic import BaseModel

from components.engine.checkpoint import Checkpoint
from components.errors import InputError, ModelError
from components.runs import LOCAL_OWNER, Job, Params, Runtime
from components.runs.batch import (
    ITEMS_PER_SLOT,
    PAGE,
    Batch,
    Progress,
    model_revision,
    saved_steps,
)
from components.runs.outputs import check_output, replacing
from components.settings import Settings
from tests.scripted import ScriptedModel, ScriptedPlanner
from tests.support import until


class PowerParams(Params, frozen=True):
    count: int = 10
    power: int = 2

    @property
    def title(self):
        return "Powers"


class Power(BaseModel):
    value: int


class Powers(Progress):
    recorded: list[int] = []
    values: list[int] = []


def ended(runtime, run_id, owner=LOCAL_OWNER):
    while (run := runtime.wait(runtime.runs.snapshot(run_id, owner, after=0.01))).state == "running":
        pass
    return run


class Desk:
    """A job that raises numbers to a power. Items from `held_from` on wait, and those in `errors` raise."""

    def __init__(self):
        self.job = Job("powers", PowerParams, Powers, self.pipeline)
        self.finished, self.errors, self.held_from = [], {}, None
        self.source = "first"
        self.open = 0

    async def pipeline(self, run, params, result):
        async def work(index):
            self.open += 1
            try:
                await until(lambda: self.held_from is None or index < self.held_from)
                await asyncio.sleep(0.002 * (index % 3))
            finally:
                self.open -= 1
            if index in self.errors:
                raise self.errors[index]
            self.finished.append(index)
            return Power(value=index**params.power)

        result.total = params.count
        batch = await Batch.open(run, "chat", Power, {"options": params.model_dump(), "input": self.source})
        await batch.complete(result, work, lambda index, _: result.recorded.append(index))
        result.values = [power.value async for _, power in batch.saved()]

    def runtime(self, planner=None, **settings):
        return Runtime(Settings(profile="cpu", **settings), {"powers": self.job}, planner or ScriptedPlanner())

    def start(self, runtime, owner=LOCAL_OWNER, **params):
        return runtime.wait(runtime.runs.start(self.job, PowerParams(**params), owner))

    def finish(self, planner=None, owner=LOCAL_OWNER, settings=None, **params):
        with self.runtime(planner, **settings or {}) as runtime:
            return ended(runtime, self.start(runtime, owner, **params), owner)

    def resume(self, run_id, planner=None):
        with self.runtime(planner) as runtime:
            runtime.wait(runtime.runs.resume(run_id, LOCAL_OWNER))
            return ended(runtime, run_id)

    def interrupt_at(self, done):
        self.held_from = done
        with self.runtime() as runtime:
            run_id = self.start(runtime)
            while runtime.wait(runtime.runs.snapshot(run_id, LOCAL_OWNER, after=0.01)).result["done"] < done:
                pass
        self.held_from = None
        return run_id


@pytest.fixture
def desk():
    return Desk()


def test_saved_items_come_back_in_order_across_pages(desk):
    count = 2 * PAGE + 1
    result = desk.finish(count=count).result
    assert result["values"] == [n * n for n in range(count)]
    assert (result["done"], result["reused"], result["seconds_left"]) == (count, 0, 0)


async def test_the_window_is_full_and_no_larger(desk):
    desk.held_from = 0
    with desk.runtime(ScriptedPlanner(ScriptedModel(slots=3))) as runtime:
        desk.start(runtime, count=100_000)
        await until(lambda: desk.open == 3 * ITEMS_PER_SLOT)
        await asyncio.sleep(0.05)
        assert desk.open == 3 * ITEMS_PER_SLOT


@pytest.mark.parametrize(("done", "estimated"), [(1, False), (10, True)])
def test_the_time_left_is_not_guessed_from_the_first_item(desk, done, estimated):
    desk.held_from = done
    with desk.runtime() as runtime:
        run_id = desk.start(runtime, count=80)
        while (run := runtime.wait(runtime.runs.snapshot(run_id, LOCAL_OWNER, after=0.01))).result["done"] < done:
            pass
    assert ("left" in run.progress) == estimated


@pytest.mark.parametrize(
    ("seconds", "shown"), [(0.2, "10 seconds"), (89, "90 seconds"), (207, "3 minutes"), (100_000, "28 hours")]
)
def test_the_time_left_is_given_in_round_figures(seconds, shown):
    assert Progress(total=9, done=1, seconds_left=seconds).describe() == f"1 of 9 done, about {shown} left"


def test_reused_items_do_not_count_towards_the_pace(desk, monkeypatch):
    monkeypatch.setattr("components.runs.batch.time", SimpleNamespace(monotonic=lambda: len(desk.finished)))
    desk.interrupt_at(3)
    desk.held_from = 6
    with desk.runtime() as runtime:
        run_id = desk.start(runtime)
        while (run := runtime.wait(runtime.runs.snapshot(run_id, LOCAL_OWNER, after=0.01))).result["done"] < 6:
            pass
    assert run.result["seconds_left"] == 4  # The clock ticks once an item.


def test_a_run_does_not_find_the_steps_of_another_owners_same_batch(desk):
    mine = desk.interrupt_at(3)
    desk.finish(owner="someone else")
    with desk.runtime() as runtime:
        found = runtime.wait(saved_steps(runtime.store, mine, ["item 0000000002", "item 0000000005"]))
    assert list(found) == ["item 0000000002"]


def test_runs_of_one_batch_share_their_work_in_whatever_order_they_go_on(desk):
    first = desk.interrupt_at(3)
    desk.interrupt_at(6)
    assert desk.resume(first).result["reused"] == 6
    result = desk.finish().result
    assert (result["reused"], result["values"]) == (10, [n * n for n in range(10)])
    assert sorted(desk.finished) == sorted(result["recorded"]) == list(range(10))


def test_a_run_still_finds_its_steps_after_a_later_one_took_them_over(desk):
    first, other, keys = desk.finish().id, desk.finish(power=3).id, ["item 0000000003", "item 0000000099"]
    desk.finish()
    with desk.runtime() as runtime:
        found = [runtime.wait(saved_steps(runtime.store, run_id, keys)) for run_id in (first, other, "none")]
    assert found == [{keys[0]: '{"value":9}'}, {keys[0]: '{"value":27}'}, {}]


@pytest.mark.parametrize(("place", "revision"), [("snapshots/abc123", "abc123"), ("mine", "1970-01-01T00:01:00+00:00")])
async def test_a_revision_is_the_commit_or_else_the_time_of_the_weights(tmp_path, place, revision):
    (folder := tmp_path / place).mkdir(parents=True)
    (folder / "model.safetensors").touch()
    os.utime(folder / "model.safetensors", (60, 60))
    engine = SimpleNamespace(plan=AsyncMock(return_value=SimpleNamespace(download=Checkpoint("name", {}, 1, folder))))
    assert await model_revision(SimpleNamespace(engine=engine), "chat") == revision


def test_a_finished_batch_loads_no_model(desk):
    desk.finish()
    assert desk.finish(planner := ScriptedPlanner()).state == "done"
    assert planner.events == []


@pytest.mark.parametrize(
    ("change", "reused"),
    [
        ({"power": 3}, 0),
        ({"owner": "someone else"}, 0),
        ({"planner": ScriptedPlanner(ScriptedModel("another"))}, 0),
        ({"settings": {"context": 512}}, 0),
        ({"settings": {"dtype": "float16"}}, 0),
        ({"settings": {"engine_args": {"quantization": "fp8"}}}, 0),
        ({"settings": {"engine_args": {"tensor_parallel_size": 2}}}, 10),
    ],
)
def test_items_are_reused_only_where_they_would_come_out_the_same(desk, change, reused):
    desk.finish()
    assert desk.finish(**change).result["reused"] == reused


def test_a_model_trained_again_in_the_same_folder_is_another_model(desk, tmp_path):
    class LocalPlanner(ScriptedPlanner):
        async def plan(self, role, name=None):
            return replace(await super().plan(role, name), download=Checkpoint("scripted", {}, 1, tmp_path))

    (tmp_path / "model.safetensors").touch()
    desk.finish(LocalPlanner())
    (tmp_path / "answers.json").touch()
    assert desk.finish(LocalPlanner()).result["reused"] == 10
    os.utime(tmp_path / "model.safetensors", (1, 1))
    assert desk.finish(LocalPlanner()).result["reused"] == 0


def test_a_run_is_not_resumed_with_another_model_or_input(desk):
    run_id = desk.interrupt_at(3)
    assert "--model scripted" in desk.resume(run_id, ScriptedPlanner(ScriptedModel("another"))).error
    desk.source = "second"
    assert desk.resume(run_id).error.startswith("The input changed")
    desk.source = "first"
    assert desk.resume(run_id).result["reused"] == 3


async def test_one_batch_does_not_run_twice_at_once(desk):
    desk.held_from = 0
    with desk.runtime() as runtime:
        first = desk.start(runtime)
        await until(lambda: desk.open)
        assert f"under way as run {first}" in desk.finish().error
        desk.held_from = None
        assert ended(runtime, first).result["done"] == 10


def test_a_refused_item_loses_no_other_and_is_tried_again(desk):
    desk.errors = {4: InputError("Too long.")}
    run = desk.finish()
    assert (run.state, run.result["done"], run.result["failed"]) == ("done", 10, 1)
    desk.errors = {}
    result = desk.finish().result
    assert (result["reused"], result["failed"], result["values"][4]) == (9, 0, 16)


def test_a_broken_engine_stops_the_batch(desk):
    desk.errors = {4: ModelError("The engine stopped.")}
    assert desk.finish(count=10_000).error == "The engine stopped."
    assert len(desk.finished) < 1000


def test_the_output_is_never_the_input_under_another_name_nor_a_folder(tmp_path):
    (source := tmp_path / "in.json").touch()
    (link := tmp_path / "link.json").symlink_to(source)
    for output, cause in [(link, "overwrite"), (tmp_path, "not a file"), (source / "out.json", "cannot hold")]:
        with pytest.raises(InputError, match=cause):
            check_output(output, [source])


def test_a_write_that_fails_leaves_the_old_file_and_nothing_else(tmp_path):
    (path := tmp_path / "out.json").write_text("old")
    with pytest.raises(OSError, match="full"), replacing(path) as file:  # noqa: PT012
        file.write("new")
        raise OSError("full")
    assert [(file.name, file.read_text()) for file in tmp_path.iterdir()] == [("out.json", "old")]
