"""What the manager needs to know of a model, before it is loaded and after."""

from collections.abc import AsyncGenerator, Awaitable, Callable, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

from ..settings import Settings
from .catalog import Family
from .checkpoint import Checkpoint
from .types import Delta, ModelInfo, Request


class Model(Protocol):
    @property
    def alive(self) -> bool: ...

    async def close(self) -> None:
        """Return once the memory is free."""


class Generator(Model, Protocol):
    @property
    def info(self) -> ModelInfo: ...

    def stream(self, request: Request) -> AsyncGenerator[Delta]:
        """Closing the stream stops its tokens."""


class Encoder(Model, Protocol):
    async def run(self, batch: Sequence[Any]) -> list[Any]:
        """One output for each input."""


class Download(Protocol):
    """Sizes are bytes. A model that is already on disk has received all of its total."""

    total: int
    received: int

    async def fetch(self) -> None: ...


@dataclass(frozen=True)
class Plan:
    """`memory` is the model's share of the budget: 0 for a remote one, and for the small ones, which are set aside."""

    name: str
    load: Callable[[], Awaitable[Model]]
    slots: int = 1
    memory: int = 0
    download: Download | None = None
    english_only: bool = False
    notice: str = ""


@dataclass(frozen=True)
class LoadOptions:
    """What a local backend is told. `memory_fraction` is of each device; `cache_memory` is for keys and values."""

    checkpoint: Checkpoint
    role: str
    settings: Settings
    family: Family
    device: str
    dtype: str
    halved: bool  # Its linear layers keep 16-bit weights.
    slots: int
    context: int
    cache_memory: int
    memory_fraction: float

    @property
    def folder(self) -> str:
        return str(self.checkpoint.folder)

    @property
    def trusted(self) -> bool:
        """Whether the user has allowed this model to run its own code."""
        return self.checkpoint.name in self.settings.trust_remote_code

    @property
    def max_images(self) -> int:
        return self.family.max_images if self.checkpoint.sees else 0

    @property
    def usable_context(self) -> int:
        config = self.checkpoint.text_config
        return min(self.context, config.get("max_position_embeddings") or config.get("n_positions") or self.context)


class Planner(Protocol):
    @property
    def budget(self) -> int:
        """The bytes that loaded models may hold together."""

    def first_choice(self, role: str) -> str: ...

    async def plan(self, role: str, name: str | None = None) -> Plan:
        """Choose the model for a role, or check the named one, without fetching its weights."""
