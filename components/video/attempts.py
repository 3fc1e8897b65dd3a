"""Trying a model again before giving up on it."""

from collections.abc import Awaitable, Callable
from typing import TypeVar

from tenacity import AsyncRetrying, retry_if_exception_type, stop_after_attempt, wait_exponential

from ..errors import ModelError

T = TypeVar("T")

ATTEMPTS = 3
FIRST_WAIT = 0.25  # Seconds. The manager replaces a dead engine, and an endpoint's client has waits of its own.


async def persist(work: Callable[[], Awaitable[T]]) -> T:
    """An empty reply is a failure too. Raises the last `ModelError`."""

    async def attempt() -> T:
        if reply := await work():
            return reply
        raise ModelError("The model gave an empty reply; try another model.")

    retrying = AsyncRetrying(
        retry=retry_if_exception_type(ModelError),
        stop=stop_after_attempt(ATTEMPTS),
        wait=wait_exponential(FIRST_WAIT),
        reraise=True,
    )
    return await retrying(attempt)
