"""A model's files: in a local folder, in the hub's cache, or still on the hub."""

import asyncio
import json
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import httpx2
from huggingface_hub import HfApi, hf_hub_download, snapshot_download
from huggingface_hub.errors import HfHubHTTPError, HFValidationError, LocalEntryNotFoundError
from huggingface_hub.hf_api import RepoFile
from huggingface_hub.utils import filter_repo_objects  # type: ignore[attr-defined]
from tqdm import tqdm

from ..errors import ModelError, first_line

# Repositories often hold the same weights several times over; the first of these formats that is present is used.
WEIGHTS = ("*.safetensors", "*pytorch_model*.bin")
SMALL_FILES = ["*.json", "*.txt", "*.model", "*.jinja", "*.tiktoken", "*.py"]
OTHER_COPIES = ["onnx/*", "openvino/*", "original/*", "consolidated*", "checkpoint*/*"]
HUB_TIMEOUT = 15  # Seconds; a hub that does not answer should not hold up a model that is cached.


@dataclass
class Checkpoint:
    """`weights` is their size on disk. `folder` is None until the files are fetched."""

    name: str
    config: dict[str, Any]
    weights: int
    folder: Path | None = None
    pattern: str = WEIGHTS[0]
    total: int = 0
    received: int = 0

    @property
    def sees(self) -> bool:
        return "vision_config" in self.config

    @property
    def text_config(self) -> dict[str, Any]:
        return {**self.config, **self.config.get("text_config", {})}

    async def fetch(self) -> None:
        checkpoint = self

        class Progress(tqdm):  # type: ignore[type-arg]
            """The hub client draws one bar for files, one for bytes received and one for bytes written."""

            def __init__(self, *args: Any, **kwargs: Any) -> None:
                super().__init__(*args, **{**kwargs, "disable": True})
                self.counts_bytes = kwargs.get("unit") == "B"

            def update(self, n: float | None = 1) -> None:
                self.n += int(n or 0)
                if self.counts_bytes:
                    checkpoint.received = min(max(checkpoint.received, int(self.n)), checkpoint.total - 1)

        try:
            self.folder = await asyncio.to_thread(_snapshot, self.name, self.pattern, tqdm_class=Progress)
        except (OSError, httpx2.HTTPError) as error:
            self.received = 0
            raise ModelError(
                f"Downloading {self.name} failed ({first_line(error)}); check the network and the free disk space."
            ) from error
        self.received = self.total


def locate(name: str) -> Checkpoint:
    """Find a model without fetching its weights. One that is on disk needs no network."""
    if (folder := Path(name).expanduser()).is_dir():
        if checkpoint := _on_disk(name, folder):
            return checkpoint
        raise ModelError(f"{name} holds no config.json with weights; name the folder that does.")
    try:
        return _cached(name) or _on_hub(name)
    except HFValidationError:
        raise ModelError(f"{name} is neither a folder nor a hub id such as HuggingFaceTB/SmolLM3-3B.") from None
    except HfHubHTTPError as error:
        raise ModelError(
            f"The model hub does not offer {name} (HTTP {error.response.status_code}); "
            "check the name, and set HF_TOKEN if the model is private or gated."
        ) from error
    except (OSError, httpx2.HTTPError) as error:
        raise ModelError(
            f"{name} is not on this machine and the model hub cannot be reached; connect, or name a local folder."
        ) from error


def _cached(name: str) -> Checkpoint | None:
    for pattern in WEIGHTS:
        with suppress(LocalEntryNotFoundError):
            if checkpoint := _on_disk(name, _snapshot(name, pattern, local_files_only=True), (pattern,)):
                return checkpoint
    return None


def _on_disk(name: str, folder: Path, patterns: tuple[str, ...] = WEIGHTS) -> Checkpoint | None:
    sizes = {file.name: file.stat().st_size for file in folder.iterdir()}
    weights = next(filter(None, (_size(sizes, [pattern]) for pattern in patterns)), 0)
    if not weights or "config.json" not in sizes:
        return None
    return Checkpoint(name, _read_config(name, folder / "config.json"), weights, folder)


def _on_hub(name: str) -> Checkpoint:
    api = HfApi()
    revision = api.model_info(name, timeout=HUB_TIMEOUT).sha
    tree = api.list_repo_tree(name, recursive=True, revision=revision)
    sizes = {file.path: file.size for file in tree if isinstance(file, RepoFile)}
    pattern = next((pattern for pattern in WEIGHTS if _size(sizes, [pattern])), None)
    if not pattern or "config.json" not in sizes:
        raise ModelError(f"{name} is not in the transformers format; serve a GGUF model with --endpoint instead.")
    config = _read_config(name, Path(hf_hub_download(name, "config.json", revision=revision)))
    total = _size(sizes, [pattern, *SMALL_FILES])
    return Checkpoint(name, config, _size(sizes, [pattern]), pattern=pattern, total=total)


def _read_config(name: str, path: Path) -> dict[str, Any]:
    try:
        return dict(json.loads(path.read_bytes()))
    except ValueError as error:
        raise ModelError(f"The config.json of {name} is damaged ({first_line(error)}); fetch it again.") from error


def _snapshot(name: str, pattern: str, **options: Any) -> Path:
    return Path(
        snapshot_download(name, allow_patterns=[pattern, *SMALL_FILES], ignore_patterns=OTHER_COPIES, **options)
    )


def _size(sizes: dict[str, int], patterns: list[str]) -> int:
    return sum(
        sizes[file] for file in filter_repo_objects(sizes, allow_patterns=patterns, ignore_patterns=OTHER_COPIES)
    )
