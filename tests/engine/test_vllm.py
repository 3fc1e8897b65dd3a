import importlib.util
import multiprocessing

import psutil
import pytest
import pytest_asyncio

from components.errors import ModelError
from tests.engine.contract import LocalContract, TextContract, VisionContract, text_of
from tests.support import TEXT_MODEL, VISION_MODEL, require

pytestmark = [pytest.mark.vllm, pytest.mark.asyncio(loop_scope="module")]

SETTINGS = {"backend": "vllm", "model": TEXT_MODEL, "vision_model": VISION_MODEL, "context": 2048}


def engine_processes():
    cores = [psutil.Process(child.pid) for child in multiprocessing.active_children()]
    return [process for core in cores for process in [core, *core.children(recursive=True)]]


def survivors(processes):
    return [process for process in processes if process.is_running() and process.status() != psutil.STATUS_ZOMBIE]


@pytest_asyncio.fixture(scope="module", loop_scope="module")
async def served(open_engine):
    require(importlib.util.find_spec("vllm"), "vLLM")
    async with open_engine(**SETTINGS, dtype="float32", engine_args={"max_num_seqs": 12}) as served:
        await served[1].load("chat")
        yield served
        processes = engine_processes()
    assert processes
    assert survivors(processes) == []


@pytest.fixture
def engine(served):
    return served[1]


@pytest_asyncio.fixture(loop_scope="module")
async def llm(served):
    return (await served[0].slot("chat")).resident.model._engine


@pytest.fixture
def unfinished(llm):
    async def count():
        return llm.get_num_unfinished_requests()

    return count


async def test_engine_arguments_pass_through(llm):
    assert llm.vllm_config.scheduler_config.max_num_seqs == 12


async def test_a_repeated_prefix_comes_from_the_cache(engine, llm, monkeypatch):
    cached, generate = [], llm.generate

    async def recording(*args, **kwargs):
        async for output in generate(*args, **kwargs):
            cached.append(output.num_cached_tokens)
            yield output

    monkeypatch.setattr(llm, "generate", recording)
    for ending in ("One", "Two"):
        await text_of(engine, "Keepers trim the wick at dusk. " * 40 + ending, max_tokens=1)
    assert cached[0] == 0
    assert cached[1] >= 256


class TestContract(TextContract, VisionContract, LocalContract):
    pass


async def test_an_unknown_engine_argument_is_named(open_engine):
    async with open_engine(**SETTINGS, engine_args={"max_seqs": 1}) as (_, engine):
        with pytest.raises(ModelError, match="no engine argument called max_seqs"):
            await engine.load("chat")
