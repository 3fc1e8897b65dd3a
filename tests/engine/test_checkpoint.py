import asyncio

import pytest
from huggingface_hub import constants

from components.engine.checkpoint import locate
from components.errors import ModelError

SMALL = "cross-encoder/ms-marco-MiniLM-L6-v2"


@pytest.fixture(autouse=True)
def _fresh_cache(monkeypatch, tmp_path):
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "hub"))


@pytest.fixture
def go_offline(monkeypatch):
    return lambda: monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)


def fill(folder, files):
    folder.mkdir(parents=True, exist_ok=True)
    for name, text in files.items():
        (folder / name).write_text(text, "utf-8")
    return str(folder)


def test_a_local_folder_counts_one_copy_of_its_weights(tmp_path):
    weights = {"a.safetensors": "123", "b.safetensors": "45", "pytorch_model.bin": "x", "consolidated.safetensors": "x"}
    checkpoint = locate(fill(tmp_path / "my model", {"config.json": '{"vision_config": {}}', **weights}))
    assert (checkpoint.folder, checkpoint.weights, checkpoint.sees) == (tmp_path / "my model", 5, True)
    assert checkpoint.total == 0


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"config.json": "{}"}, "holds no config.json with weights"),
        ({"model.safetensors": "x"}, "holds no config.json with weights"),
        ({"config.json": "{", "model.safetensors": "x"}, "is damaged"),
    ],
)
def test_an_unusable_folder_is_explained(tmp_path, files, message):
    with pytest.raises(ModelError, match=message):
        locate(fill(tmp_path / "model", files))


@pytest.mark.parametrize("name", ["/no/such/folder", "two words", "llama3:8b"])
def test_a_name_that_can_be_neither_folder_nor_id_is_explained(go_offline, name):
    go_offline()
    with pytest.raises(ModelError, match="neither a folder nor a hub id"):
        locate(name)


@pytest.mark.parametrize("weights", ["model.safetensors", "pytorch_model.bin"])
def test_offline_a_cached_model_is_found_and_another_is_explained(go_offline, tmp_path, weights):
    go_offline()
    fill(tmp_path / "hub/models--ada--owl/refs", {"main": "a" * 40})
    folder = fill(tmp_path / "hub/models--ada--owl/snapshots" / ("a" * 40), {"config.json": "{}", weights: "x"})
    assert str(locate("ada/owl").folder) == folder
    with pytest.raises(ModelError, match="not on this machine and the model hub cannot be reached"):
        locate("ada/fox")


@pytest.mark.model
def test_an_unknown_model_is_explained():
    with pytest.raises(ModelError, match="does not offer HuggingFaceTB/no-such-model"):
        locate("HuggingFaceTB/no-such-model")


@pytest.mark.model
async def test_a_download_knows_its_size_reports_progress_and_then_needs_no_network(go_offline):
    checkpoint, seen = locate(SMALL), set()
    assert (checkpoint.folder, checkpoint.received) == (None, 0)
    assert 90e6 < checkpoint.weights < checkpoint.total < 93e6
    fetching = asyncio.create_task(checkpoint.fetch())
    while not fetching.done():
        seen.add(checkpoint.received)
        await asyncio.sleep(0.001)
    await fetching
    assert any(0.1 < received / checkpoint.total < 1 for received in seen)
    assert checkpoint.received == sum(file.stat().st_size for file in checkpoint.folder.rglob("*.*"))
    go_offline()
    assert locate(SMALL).folder == checkpoint.folder
    (checkpoint.folder / "tokenizer.json").unlink()  # As after an interrupted download.
    with pytest.raises(ModelError, match="not on this machine"):
        locate(SMALL)
