import pytest

from components.runs import LOCAL_OWNER
from tests.video import watcher
from tests.video.clips import scenes


@pytest.fixture
def planner():
    return watcher.planner()


@pytest.fixture
def clip(tmp_path):
    return lambda *colours, **options: scenes(tmp_path / "clip.mp4", *colours, **options)


@pytest.fixture
def resume(runtime):
    def resume(run_id):
        runtime.wait(runtime.runs.resume(run_id, LOCAL_OWNER))
        return runtime.wait(runtime.runs.snapshot(run_id, LOCAL_OWNER, after=60))

    return resume
