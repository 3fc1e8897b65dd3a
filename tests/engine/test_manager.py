import asyncio
from contextlib import aclosing
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

from components.engine import Engine, Message, Priority, Request, client
from components.engine.manager import Manager
from components.engine.types import SAMPLE_RATE
from components.errors import ModelError
from tests.scripted import ScriptedModel, ScriptedPlanner, Switch
from tests.support import until

pytestmark = pytest.mark.timeout(30)


class Download:
    def __init__(self):
        self.total, self.received, self.go = 4_000_000, 0, Switch()
        self.go.on = False

    async def fetch(self):
        self.received = 1_000_000
        await self.go.wait()
        self.received = self.total


@pytest.fixture
def planner():
    """Any two of a, b and c fit the budget of 100; big fits only alone."""
    sizes = {"chat": ("a", 40), "code": ("b", 40), "reasoning": ("c", 40), "vision": ("big", 90)}
    roles = {role: ScriptedModel(name, memory=memory, slots=4) for role, (name, memory) in sizes.items()}
    return ScriptedPlanner(roles["chat"], **roles)


@pytest.fixture
async def manager(planner):
    manager = Manager(planner)
    yield manager
    await manager.close()


@pytest.fixture
def engine(manager):
    return Engine(manager, "ada")


@pytest.fixture
def ask(engine):
    return lambda role="chat", **options: asyncio.create_task(engine.complete(Request("Hi", role=role, **options)))


async def settle():
    for _ in range(50):
        await asyncio.sleep(0)


async def status(manager, name):
    return next(row for row in await manager.status() if row.name == name)


async def test_nothing_loads_until_it_is_needed(manager, planner):
    assert {row.state for row in await manager.status()} == {"not loaded"}
    assert planner.events == []


async def test_requests_and_roles_that_name_one_model_share_one_load(manager, planner, ask):
    await manager.assign("code", "a")
    replies = await asyncio.gather(*(ask(role) for role in ["chat", "code"] * 5))
    assert {reply.text for reply in replies} == {"Scripted reply."}
    assert planner.events == ["load a"]
    assert (await status(manager, "a")).roles == ("chat", "code")


async def test_a_role_keeps_its_model_if_another_is_refused(manager, engine):
    with pytest.raises(ModelError, match="typo"):
        await manager.assign("chat", "typo")
    assert (await engine.describe("chat")).name == "a"


async def test_a_role_that_has_no_model_shows_why(manager, planner, ask, monkeypatch):
    async def refuse(role):
        raise ModelError("The hub is out of reach.")

    monkeypatch.setattr(planner, "plan", refuse)
    with pytest.raises(ModelError):
        await ask()
    row = await status(manager, "a")
    assert (row.state, row.detail) == ("failed", "The hub is out of reach.")


async def test_a_notice_is_given_once_and_only_to_who_uses_the_model(manager, engine, planner, monkeypatch):
    async def plan(role, plain=planner.plan):
        return replace(await plain(role), notice="Using a stand-in.")

    monkeypatch.setattr(planner, "plan", plan)
    await engine.load("chat")
    await engine.load("code")
    assert (engine.notices, Engine(manager, "bob").notices) == (["Using a stand-in."], [])


async def test_too_many_images_never_reach_the_model(engine, model):
    image = Image.new("RGB", (8, 8))
    with pytest.raises(ModelError, match="takes 1 image"):
        await engine.complete(Request([Message("user", [image, image, "Compare them."])]))
    assert model.requests == []


async def test_models_load_one_at_a_time(planner, ask):
    planner.loading.on = False
    both = asyncio.gather(ask("chat"), ask("code"))
    await settle()
    assert planner.events == ["load a"]
    planner.loading.on = True
    await both
    assert planner.events == ["load a", "load b"]


async def test_a_cancelled_waiter_leaves_the_load_to_the_others(planner, ask):
    planner.loading.on = False
    first, second = ask(), ask()
    await settle()
    first.cancel()
    await settle()
    planner.loading.on = True
    assert (await second).text == "Scripted reply."
    assert planner.events == ["load a"]


async def test_a_failed_load_tells_all_its_waiters_frees_its_memory_and_is_tried_again(manager, planner, ask):
    planner.failures["big"] = OSError("disk on fire\nand more")
    errors = await asyncio.gather(ask("vision"), ask("vision"), return_exceptions=True)
    message = "big could not be loaded (disk on fire); try another model."
    assert [str(error) for error in errors] == [message, message]
    row = await status(manager, "big")
    assert (row.state, row.detail, row.memory) == ("failed", message, 0)
    await ask("chat")
    planner.failures.clear()
    await ask("vision")
    assert planner.events == ["load big", "load a", "unload a", "load big"]
    assert (await status(manager, "big")).detail == ""


async def test_a_load_error_that_was_written_for_the_user_keeps_its_words(planner, ask):
    planner.failures["a"] = ModelError("a runs its own code.")
    with pytest.raises(ModelError, match=r"^a runs its own code\.$"):
        await ask()


async def test_models_that_fill_the_budget_exactly_stay_together(planner, ask):
    planner.budget = 80
    await ask("chat")
    await ask("code")
    assert planner.events == ["load a", "load b"]


async def test_a_model_beyond_the_budget_is_tried_alone(planner, ask):
    planner.budget = 80
    await ask("chat")
    await ask("vision")
    assert planner.events == ["load a", "unload a", "load big"]


async def test_memory_that_is_being_freed_spares_the_other_models(engine, planner, model, ask):
    await engine.load("chat")
    await engine.load("code")
    freed = Switch()
    freed.on, model.close = False, freed.wait
    swap = ask("reasoning")
    await settle()
    await ask("code")  # Its end makes the swap look for room again.
    await settle()
    freed.on = True
    await swap
    await ask("code")
    assert planner.events == ["load a", "load b", "load c"]


async def test_no_model_loads_while_another_is_being_freed(manager, engine, planner, model, ask):
    await engine.load("chat")
    freed = Switch()
    freed.on, model.close = False, freed.wait
    unloading = asyncio.create_task(manager.unload("chat"))
    await settle()
    reply = ask("code")
    await settle()
    freed.on = True
    assert planner.events == ["load a"]
    await asyncio.gather(unloading, reply)
    assert planner.events == ["load a", "load b"]


async def test_a_model_that_fails_to_close_gives_up_its_memory(manager, engine, planner, model, ask):
    async def fail():
        raise OSError("stuck")

    await engine.load("chat")
    model.close = fail
    with pytest.raises(OSError, match="stuck"):
        await manager.unload("chat")
    assert (await ask("vision")).text == "Scripted reply."


async def test_the_least_recently_used_model_is_evicted(planner, ask):
    for role in ("chat", "code", "chat", "reasoning"):
        await ask(role)
    assert planner.events == ["load a", "load b", "unload b", "load c"]


async def test_an_idle_model_goes_before_an_older_one_that_is_leased(engine, planner, ask):
    async with aclosing(engine.stream(Request("Hi"))) as deltas:
        await anext(deltas)
        await ask("code")
        await ask("reasoning")
    assert planner.events == ["load a", "load b", "unload b", "load c"]


async def test_a_swap_waits_for_a_lease(manager, engine, planner, ask):
    async with aclosing(engine.stream(Request("Hi"))) as deltas:
        await anext(deltas)
        swap = ask("vision")
        await settle()
        assert planner.events == ["load a"]
        assert (await status(manager, "big")).state == "waiting for memory"
    await swap
    assert planner.events == ["load a", "unload a", "load big"]


async def test_steady_traffic_does_not_starve_a_swap(planner, model, ask):
    async def traffic():
        while not swap.done():
            await ask()

    model.reply = lambda request: "word " * (len(model.requests) % 7 + 5)
    first = ask()
    await settle()
    swap = ask("vision")
    await asyncio.gather(first, traffic(), traffic(), traffic())
    assert planner.events[:3] == ["load a", "unload a", "load big"]
    assert len(model.requests) < 10


async def test_a_fresh_model_serves_its_waiters_before_it_is_evicted(planner, ask):
    await asyncio.gather(ask("vision"), ask("chat"), ask("vision"), ask("chat"))
    assert planner.events == ["load big", "unload big", "load a"]


async def test_a_dead_engine_fails_its_stream_and_is_loaded_again(manager, planner, model, ask):
    model.go.on = False
    doomed = ask()
    await until(lambda: model.streams)
    model.alive, model.go.on = False, True
    with pytest.raises(ModelError, match="mid-reply"):
        await doomed
    assert "stopped unexpectedly" in (await status(manager, "a")).detail
    assert (await ask()).text == "Scripted reply."
    assert planner.events == ["load a", "unload a", "load a"]


async def test_an_engine_that_died_while_idle_is_freed_before_it_is_loaded_again(planner, model, ask):
    await ask()
    model.alive = False
    assert (await ask()).text == "Scripted reply."
    assert planner.events == ["load a", "unload a", "load a"]


async def test_unloading_lets_an_open_stream_finish(manager, planner, model, ask):
    model.go.on = False
    reply = ask()
    await until(lambda: model.streams)
    unloading = asyncio.create_task(manager.unload("chat"))
    await settle()
    assert planner.events == ["load a"]
    model.go.on = True
    await unloading
    assert (await reply).text == "Scripted reply."
    assert planner.events == ["load a", "unload a"]
    assert (await status(manager, "a")).state == "not loaded"


async def test_unloading_during_a_load_frees_the_model_once_it_has_served(manager, planner, ask):
    planner.loading.on = False
    reply = ask()
    await settle()
    unloading = asyncio.create_task(manager.unload("chat"))
    await settle()
    planner.loading.on = True
    await unloading
    assert ((await reply).text, planner.events) == ("Scripted reply.", ["load a", "unload a"])


async def test_closing_twice_frees_a_model_once(manager, planner, ask):
    await ask()
    await manager.close()
    await manager.close()
    assert planner.events == ["load a", "unload a"]


async def test_closing_during_a_load_frees_the_others_and_ends_every_waiter(manager, planner, ask):
    await ask("code")
    planner.loading.on = False
    waiters = [ask() for _ in range(6)]
    await settle()
    await manager.close()
    outcomes = await asyncio.gather(*waiters, return_exceptions=True)
    assert all(isinstance(outcome, asyncio.CancelledError | ModelError) for outcome in outcomes)
    assert planner.events == ["load b", "load a", "unload b"]


async def test_closing_mid_stream_ends_it_plainly_and_loads_nothing_more(manager, planner, model, ask):
    model.go.on = False
    replies = [ask() for _ in range(6)]
    await until(lambda: model.streams == 4)
    await manager.close()
    model.alive, model.go.on = False, True
    outcomes = await asyncio.gather(*replies, ask("code"), return_exceptions=True)
    assert {type(outcome) for outcome in outcomes} == {ModelError}
    assert planner.events == ["load a", "unload a"]


async def test_a_download_shows_its_progress_and_holds_up_no_other_model(engine, planner, ask):
    download = planner.downloads["big"] = Download()
    waiting = ask("vision")
    await until(lambda: download.received)
    await ask("chat")
    (row,) = engine.pending
    assert (row.name, row.state, row.detail, row.progress) == ("big", "downloading", "1.0 MB of 4.0 MB", 0.25)
    download.go.on = True
    await waiting
    assert engine.pending == []


async def test_the_status_counts_requests_and_tokens(manager, model, ask):
    model.go.on = False
    replies = asyncio.gather(*(ask(priority=Priority.BULK) for _ in range(5)))
    await until(lambda: model.streams == 3)
    row = await status(manager, "a")
    assert (row.state, row.memory, row.running, row.waiting) == ("ready", 40, 3, 2)
    model.go.on = True
    await replies
    assert (await status(manager, "a")).tokens_per_second == 5 * 2 / 5


@pytest.mark.parametrize("stage", ["downloading", "loading", "ready"])
async def test_cancelling_at_any_stage_leaves_nothing_counted(manager, engine, planner, model, ask, stage):
    download = planner.downloads["a"] = Download()
    download.go.on, planner.loading.on, model.go.on = stage != "downloading", stage != "loading", False
    requests = [ask() for _ in range(6)]
    await settle()
    assert (await status(manager, "a")).state == stage
    for request in requests:
        request.cancel()
    await asyncio.wait(requests)
    row = await status(manager, "a")
    assert (row.running, row.waiting, model.streams, model.tokens, engine.pending) == (0, 0, 0, 0, [])
    download.go.on = planner.loading.on = True
    await ask("vision")  # It fits only if no lease is left.


async def test_cancelling_after_any_number_of_steps_leaves_nothing_counted(manager, model, ask):
    for steps in range(40):
        requests = [ask() for _ in range(6)]
        for _ in range(steps):
            await asyncio.sleep(0)
        for request in requests:
            request.cancel()
        await asyncio.wait(requests)
        row = await status(manager, "a")
        assert (row.running, row.waiting, model.streams) == (0, 0, 0)
        await ask("vision")


async def test_a_stream_that_is_closed_has_stopped_before_its_lease_ends(engine, model):
    async with aclosing(engine.stream(Request("Hi"))) as deltas:
        await anext(deltas)
    assert (model.streams, model.tokens) == (0, 1)


async def test_a_model_can_be_described_while_its_slots_are_full(engine, model, ask):
    model.go.on = False
    replies = asyncio.gather(*(ask() for _ in range(5)))
    await until(lambda: model.streams == 4)
    assert (await engine.describe("chat")).name == "a"
    model.go.on = True
    await replies


async def test_clients_of_different_owners_take_turns(manager, engine, model):
    model.slots = 1
    asking = [(engine, "ada")] * 4 + [(Engine(manager, "bob"), "bob")]
    await asyncio.gather(*(asker.complete(Request(name)) for asker, name in asking))
    assert [request.prompt for request in model.requests] == ["ada", "ada", "bob", "ada", "ada"]


async def test_a_small_model_takes_batches_and_answers_in_the_order_asked(engine, planner):
    texts = [f"{'word ' * (n % 5)}{'owl' if n % 2 else 'fox'}" for n in range(20)]
    assert await engine.rerank("owl", texts) == [n % 2 for n in range(20)]
    assert [len(text) for _, text in planner.roles["rerank"].inputs] == sorted(map(len, texts))


async def test_an_interactive_batch_waits_for_one_bulk_batch_at_most(engine, planner):
    encoder = planner.roles["embed"]
    await engine.load("embed")
    encoder.go.on = False
    bulk = [asyncio.create_task(engine.embed(["page"] * 40, "document", Priority.BULK)) for _ in range(3)]
    await settle()
    query = asyncio.create_task(engine.embed(["owl"], "query"))
    await settle()
    encoder.go.on = True
    await asyncio.gather(query, *bulk)
    assert encoder.inputs.index(("query", "owl")) == 16


async def test_background_work_gives_way_to_a_stream(engine, planner):
    async with aclosing(engine.stream(Request("Hi"))) as deltas:
        await anext(deltas)
        background = asyncio.create_task(engine.embed(["page"], "document", Priority.BACKGROUND))
        await settle()
        assert planner.roles["embed"].inputs == []
    assert (await background).shape == (1, 64)


async def test_background_work_ends_though_a_stream_never_does(engine, monkeypatch):
    monkeypatch.setattr(client, "BACKGROUND_PATIENCE", 0.01)
    async with aclosing(engine.stream(Request("Hi"))) as deltas:
        await anext(deltas)
        assert (await engine.embed(["page"], "document", Priority.BACKGROUND)).shape == (1, 64)


async def test_speech_is_heard_in_windows_that_know_their_start(engine, planner):
    planner.roles["transcribe"].transcribe = lambda start, audio: [(start, len(audio) / SAMPLE_RATE)]
    assert await engine.transcribe(np.zeros(70 * SAMPLE_RATE, np.float32)) == [(0, 30), (30, 30), (60, 10)]
