"""What a pipeline is, and what it is given."""

import asyncio
from collections.abc import Awaitable, Callable, Coroutine, Iterable
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Annotated, Any, Generic, TypeVar

from pydantic import AfterValidator, BaseModel, TypeAdapter, ValidationInfo

from ..engine import Engine
from ..engine.catalog import Profile
from ..settings import Settings
from ..store import Store
from .records import Records, Snapshot

T = TypeVar("T")
P = TypeVar("P", bound="Params")
R = TypeVar("R", bound=BaseModel)

AbsolutePath = Annotated[Path, AfterValidator(Path.absolute)]  # A run may be resumed from another folder.


class Params(BaseModel, frozen=True, extra="forbid", str_strip_whitespace=True, allow_inf_nan=False):
    """A job's arguments, checked once for the page, the API and the CLI alike."""

    @property
    def title(self) -> str:
        """The run's name in a list."""
        raise NotImplementedError


def required(remedy: str) -> Callable[[str, ValidationInfo], str]:
    """A validator for a text field that must not be empty."""

    def check(value: str, info: ValidationInfo) -> str:
        if not value:
            raise ValueError(f"the {info.field_name} is empty; {remedy}")
        return value

    return check


@dataclass(frozen=True)
class Job(Generic[P, R]):
    """A pipeline fills in a blank result, which followers watch as it grows."""

    kind: str
    params: type[P]
    result: type[R]
    pipeline: Callable[["Run", P, R], Awaitable[None]]


@dataclass
class Run:
    """`progress` names the current step for the user. `folder` is for files that go when the run is deleted."""

    id: str
    folder: Path
    settings: Settings
    profile: Profile
    engine: Engine
    store: Store
    progress: str = ""
    notices: list[str] = field(default_factory=list)

    def report(self, progress: str) -> None:
        self.progress = progress

    async def require(self, *roles: str) -> None:
        """Fail now, and not after minutes of other work, if one of these roles has no model."""
        self.progress = "Choosing the model"
        for role in roles:
            await self.engine.plan(role)
        self.progress = ""

    def notify(self, notice: str) -> None:
        if notice not in self.notices:
            self.notices.append(notice)

    async def thread(self, run_id: str | None) -> list[Snapshot]:
        """One of the owner's earlier runs, after those that led up to it."""
        return await Records(self.store).thread(run_id, self.engine.owner)

    async def step(self, key: str, kind: type[T], work: Callable[[], Awaitable[T]]) -> T:
        """Do `work` once: a resumed run gets the saved value instead."""
        adapter: TypeAdapter[T] = _adapter(kind)  # type: ignore[arg-type]
        for (saved,) in await self.store.query("SELECT value FROM steps WHERE run = ? AND key = ?", self.id, key):
            return adapter.validate_json(saved)
        value = await work()
        text = adapter.dump_json(value).decode()
        await self.store.execute("INSERT OR REPLACE INTO steps VALUES (?, ?, ?)", self.id, key, text)
        return value


async def gather(work: Iterable[Coroutine[Any, Any, T]]) -> list[T]:
    """Like `asyncio.gather`, but the first failure stops the rest, so that no stream is left generating."""
    try:
        async with asyncio.TaskGroup() as group:
            tasks = [group.create_task(coroutine) for coroutine in work]
    except ExceptionGroup as failures:
        raise failures.exceptions[0] from None
    return [task.result() for task in tasks]


@cache
def _adapter(kind: type[T]) -> TypeAdapter[T]:
    return TypeAdapter(kind)
