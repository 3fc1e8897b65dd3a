"""The one thread that runs torch. Two would fight over the same cores, and both would lose."""

import asyncio
import gc
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

import torch
import transformers

from .hardware import Hardware

T = TypeVar("T")

transformers.logging.set_verbosity_error()  # type: ignore[no-untyped-call]
transformers.logging.disable_progress_bar()  # type: ignore[no-untyped-call]

_thread = ThreadPoolExecutor(1, thread_name_prefix="torch")


async def compute(work: Callable[[], T]) -> T:
    return await asyncio.wrap_future(_thread.submit(torch.inference_mode()(work)))


async def aside(work: Callable[[], T]) -> T:
    """Torch work that should not hold up the models, such as a load, on a thread that ends with it.

    A thread that has used torch keeps a team of OpenMP workers. With more of those than cores, every team sleeps
    between operations instead of spinning, and decoding slows down.
    """
    pool = ThreadPoolExecutor(1, thread_name_prefix="aside")
    done = pool.submit(work)
    pool.shutdown(wait=False)
    return await asyncio.wrap_future(done)


async def free_memory() -> None:
    def collect() -> None:
        gc.collect()
        if torch.accelerator.is_available():
            torch.accelerator.empty_cache()

    await compute(collect)


def fastest_dtype(hardware: Hardware) -> str:
    """Half precision pays only where the processor has arithmetic for it; emulated, it is several times slower."""
    match hardware.device:
        case "cuda":
            return "bfloat16" if hardware.capability >= (8, 0) else "float16"
        case "mps":
            return "float16"
        case _:
            return "bfloat16" if torch.cpu.get_capabilities().get("avx512_bf16") else "float32"
