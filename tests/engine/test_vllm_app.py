"""The running app over vLLM, when one of the two is killed."""

import importlib.util

import psutil
import pytest
from gradio_client.exceptions import AppError

from tests.engine.test_vllm import survivors
from tests.support import TEXT_MODEL, free_port, require
from tests.ui.clients import connect, eventually, serving

pytestmark = pytest.mark.vllm


def engine_processes(app):
    family = survivors(psutil.Process(app.pid).children(recursive=True))
    return [process for process in family if process.name().startswith("VLLM::")]


def long_stream(client):
    job = client.submit("Count from 1 to 1000.", n=2, max_tokens=1900, min_thinking=1800, api_name="/reason")
    next(update for update in job if any(sample["tokens"] for sample in update["samples"]))
    return job


def test_a_killed_engine_is_loaded_again_and_a_killed_app_leaves_none(monkeypatch):
    require(importlib.util.find_spec("vllm"), "vLLM")
    monkeypatch.setenv("STUDIOLO_CONTEXT", "2048")
    options = ["--backend", "vllm", "--model", TEXT_MODEL]
    with serving("app.py", "--port", free_port(), *options) as (app, url), connect(url) as client:
        job, first = long_stream(client), engine_processes(app)
        first[0].kill()
        with pytest.raises(AppError, match="stopped mid-reply"):
            job.result(60)
        assert "Paris" in client.predict("What is the capital of France?", api_name="/ask")["answer"]
        assert survivors(first) == []

        long_stream(client)
        second = engine_processes(app)
        assert second
        app.kill()
        eventually(lambda: not survivors(second))
