import os
from pathlib import Path

import pytest

from components.jobs import JOBS
from components.runs import LOCAL_OWNER, Runtime
from components.settings import Settings
from tests.fake_endpoint import FakeEndpoint
from tests.scripted import ScriptedPlanner

DATA_VARIABLE = "STUDIOLO_TEST_DATA"


@pytest.fixture(scope="session")
def public_data():
    """The folder of public data sets, which is not part of the repository."""
    folder = os.environ.get(DATA_VARIABLE)
    if not folder:
        pytest.skip(f"{DATA_VARIABLE} is not set")
    return Path(folder)


@pytest.fixture(autouse=True)
def _own_settings(monkeypatch, tmp_path):
    """No test sees the developer's settings or data."""
    for name in [name for name in os.environ if name.startswith("STUDIOLO_") and name != DATA_VARIABLE]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("STUDIOLO_DATA_DIR", str(tmp_path / "data"))


@pytest.fixture
def planner():
    return ScriptedPlanner()


@pytest.fixture
def model(planner):
    return planner.model


@pytest.fixture
def runtime(planner):
    with Runtime(Settings(profile="cpu"), JOBS, planner) as runtime:
        yield runtime


@pytest.fixture
def finish(runtime):
    """Runs a job to its end, however it ends, and gives the last snapshot."""

    def finish(job, owner=LOCAL_OWNER, **params):
        run_id = runtime.wait(runtime.runs.start(job, job.params(**params), owner))
        return runtime.wait(runtime.runs.snapshot(run_id, owner, after=60))

    return finish


@pytest.fixture
def perform(finish):
    """Runs a job that must succeed, and gives its result."""

    def perform(job, **params):
        run = finish(job, **params)
        assert (run.state, run.error) == ("done", "")
        return job.result(**run.result)

    return perform


@pytest.fixture
def endpoint():
    with FakeEndpoint() as endpoint:
        yield endpoint
