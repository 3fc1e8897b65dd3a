import asyncio

import pytest
import pytest_asyncio

from components.engine import Request, Sampling
from tests.engine.contract import LocalContract, TextContract, VisionContract
from tests.support import TEXT_MODEL, VISION_MODEL

pytestmark = [pytest.mark.model, pytest.mark.asyncio(loop_scope="module")]


@pytest_asyncio.fixture(scope="module", loop_scope="module")
async def served(open_engine):
    settings = {"backend": "transformers", "model": TEXT_MODEL, "vision_model": VISION_MODEL, "context": 2048}
    async with open_engine(**settings, dtype="float32") as served:
        await served[1].load("chat")
        yield served


@pytest.fixture
def engine(served):
    return served[1]


@pytest_asyncio.fixture(loop_scope="module")
async def scheduler(served):
    return (await served[0].slot("chat")).resident.model._scheduler


@pytest.fixture
def unfinished(scheduler):
    async def count():
        return len(scheduler._running)

    return count


@pytest.fixture
def passes(scheduler):
    """The number of tokens in each forward pass."""
    sizes = []
    model = scheduler._runner._model
    hook = model.register_forward_pre_hook(lambda _, __, kw: sizes.append(kw["input_ids"].numel()), with_kwargs=True)
    yield sizes
    hook.remove()


class TestContract(TextContract, VisionContract, LocalContract):
    pass


async def test_concurrent_requests_share_forward_passes(engine, passes):
    await asyncio.gather(*(engine.complete(Request(f"{n}, {n + 1},", Sampling(max_tokens=20))) for n in range(8)))
    assert len(passes) < 30


async def test_a_shared_prefix_is_read_once(engine, passes):
    shared = "Keepers trim the wick at dusk and wind the clockwork every two hours. " * 20
    replies = await asyncio.gather(
        *(engine.complete(Request(f"{shared}{n}", Sampling(max_tokens=1))) for n in range(4))
    )
    await engine.complete(Request(f"{shared}Later", Sampling(max_tokens=1)))
    assert sum(passes) < replies[0].prompt_tokens + 20
