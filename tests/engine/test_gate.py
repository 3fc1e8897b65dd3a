import asyncio
from contextlib import AsyncExitStack

import pytest

from components.engine import Priority
from components.engine.gate import Gate, slots_for

INTERACTIVE, BULK, BACKGROUND = Priority


async def order_of(*requests):
    """The order in which one slot admits these (priority, name) requests. A name's first letter is its owner."""
    gate, order = Gate(1), []

    async def enter(priority, name):
        async with gate.admit(priority, name[0]):
            order.append(name)

    async with gate.admit(INTERACTIVE, "holder"):
        tasks = [asyncio.create_task(enter(*request)) for request in requests]
        await asyncio.sleep(0)
    await asyncio.gather(*tasks)
    return order


async def hold(gate, priority):
    async with gate.admit(priority, "ada"):
        await asyncio.Future()


async def test_a_higher_priority_goes_first():
    assert await order_of((BACKGROUND, "a1"), (BULK, "a2"), (INTERACTIVE, "a3")) == ["a3", "a2", "a1"]


async def test_owners_take_turns():
    names = ["a1", "a2", "a3", "b1", "b2", "c1"]
    assert await order_of(*((BULK, name) for name in names)) == ["a1", "b1", "c1", "a2", "b2", "a3"]


async def test_a_quarter_of_the_slots_is_kept_for_interactive_work():
    gate = Gate(8)
    tasks = [asyncio.create_task(hold(gate, BULK)) for _ in range(10)]
    await asyncio.sleep(0)
    assert (gate.running, gate.waiting) == (6, 4)
    tasks += [asyncio.create_task(hold(gate, INTERACTIVE)) for _ in range(3)]
    await asyncio.sleep(0)
    assert (gate.running, gate.waiting) == (8, 5)
    for task in tasks:
        task.cancel()
    await asyncio.wait(tasks)
    assert (gate.running, gate.waiting) == (0, 0)


async def test_a_request_cancelled_just_as_it_is_admitted_gives_its_slot_back():
    gate = Gate(1)
    async with gate.admit(BULK, "ada"):
        waiter = asyncio.create_task(hold(gate, BULK))
        await asyncio.sleep(0)
    waiter.cancel()
    await asyncio.wait([waiter])
    assert (gate.running, gate.waiting) == (0, 0)


async def test_background_work_stays_out_of_the_interactive_slots_too():
    gate = Gate(4)
    tasks = [asyncio.create_task(hold(gate, BACKGROUND)) for _ in range(4)]
    await asyncio.sleep(0)
    assert (gate.running, gate.waiting) == (3, 1)
    for task in tasks:
        task.cancel()
    await asyncio.wait(tasks)


async def test_a_request_cancelled_in_the_queue_no_longer_counts_as_waiting():
    gate = Gate(1)
    async with gate.admit(BULK, "ada"):
        waiter = asyncio.create_task(hold(gate, BULK))
        await asyncio.sleep(0)
        waiter.cancel()
        await asyncio.wait([waiter])
        assert (gate.running, gate.waiting) == (1, 0)


@pytest.mark.parametrize("bulk", [1, 2, 16, 64, 128])
async def test_a_profiles_batch_runs_at_once_and_leaves_room_for_a_question(bulk):
    gate = Gate(slots_for(bulk))
    async with asyncio.timeout(5), AsyncExitStack() as stack:
        for priority in [Priority.BULK] * bulk + [Priority.INTERACTIVE]:
            await stack.enter_async_context(gate.admit(priority, "someone"))
        assert (gate.running, gate.waiting) == (bulk + 1, 0)
