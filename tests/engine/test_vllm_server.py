"""The endpoint backend against vLLM's own server."""

import importlib.util
import os
import re
import signal
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import httpx
import pytest
import pytest_asyncio

from tests.engine.contract import TextContract, VisionContract
from tests.support import TEXT_MODEL, VISION_MODEL, free_port, require

pytestmark = [pytest.mark.vllm, pytest.mark.asyncio(loop_scope="module")]


@contextmanager
def vllm_server(log, model, *flags):
    require(importlib.util.find_spec("vllm"), "vLLM")
    port = free_port()
    command = [sys.executable, "-m", "vllm.entrypoints.openai.api_server", "--model", model, *flags]
    command += ["--host", "127.0.0.1", "--port", str(port), "--max-model-len", "2048", "--dtype", "float32"]
    command += ["--enforce-eager", "--gpu-memory-utilization", "0.4"]
    environment = os.environ | {
        "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
        "VLLM_CPU_KVCACHE_SPACE": "1",
        "VLLM_CPU_NUM_OF_RESERVED_CPU": "0",
        "VLLM_NO_USAGE_STATS": "1",
    }
    with log.open("w") as output:
        server = subprocess.Popen(command, env=environment, stdout=output, stderr=output, start_new_session=True)
    try:
        while True:
            assert server.poll() is None, log.read_text()[-3000:]
            with suppress(httpx.TransportError):
                if httpx.get(f"http://127.0.0.1:{port}/health").is_success:
                    break
            time.sleep(0.5)
        yield f"http://127.0.0.1:{port}"
    finally:
        with suppress(ProcessLookupError):
            os.killpg(server.pid, signal.SIGKILL)
        server.wait()


@pytest_asyncio.fixture(scope="class", loop_scope="module")
async def engine(open_engine, url):
    async with open_engine(endpoint=f"{url}/v1") as (_, engine):
        yield engine


@pytest.fixture(scope="class")
def url(request, tmp_path_factory):
    with vllm_server(tmp_path_factory.mktemp("server") / "log", *request.cls.server) as url:
        yield url


@pytest.fixture
def unfinished(url):
    async def count():
        return float(re.search(r"^vllm:num_requests_running\S* (\S+)", httpx.get(f"{url}/metrics").text, re.M)[1])

    return count


class TestText(TextContract):
    server = (TEXT_MODEL, "--served-model-name", "not-on-the-hub")


class TestVision(VisionContract):
    server = (VISION_MODEL, "--skip-mm-profiling", "--mm-processor-kwargs", '{"size": {"longest_edge": 1024}}')
