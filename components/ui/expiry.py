"""Deleting what visitors have left behind. The local user's runs and documents stay."""

import asyncio
import logging
import tempfile
import time
import zlib
from contextlib import suppress
from pathlib import Path

from ..errors import InputError
from ..evidence.library import Library
from ..runs import LOCAL_OWNER, Runtime
from .visitors import DAY

SWEEP_EVERY = 3600  # Seconds.


def uploads_folder(runtime: Runtime) -> Path:
    """Visitors see its path, so it is not in the data folder. Gradio's own clean-up would empty it at every exit."""
    return Path(tempfile.gettempdir(), f"studiolo-{zlib.crc32(bytes(runtime.store.folder.resolve())):08x}")


async def keep_expiring(runtime: Runtime) -> None:
    while True:
        try:
            await expire(runtime, time.time() - runtime.limits.keep_days * DAY)
        except Exception:
            logging.getLogger(__name__).exception("Old data could not be deleted; the next sweep tries again")
        await asyncio.sleep(SWEEP_EVERY)


async def expire(runtime: Runtime, before: float) -> None:
    query = runtime.store.query
    for run, owner in await query("SELECT id, owner FROM runs WHERE owner != ? AND created < ?", LOCAL_OWNER, before):
        with suppress(InputError):  # Its owner was quicker.
            await runtime.runs.delete(run, owner)
    for id, owner in await query("SELECT id, owner FROM documents WHERE owner != ? AND added < ?", LOCAL_OWNER, before):
        await Library(runtime.store, owner).discard(id)
    await asyncio.to_thread(_delete_files, uploads_folder(runtime), before)


def _delete_files(folder: Path, before: float) -> None:
    """Gradio makes a folder for each file, and leaves empty files beside them. A folder goes after its content."""
    for path in sorted((path for path in folder.rglob("*") if _is_older(path, before)), reverse=True):
        with suppress(OSError):  # A folder that holds a newer file.
            (path.rmdir if path.is_dir() else path.unlink)()


def _is_older(path: Path, before: float) -> bool:
    with suppress(FileNotFoundError):  # An upload that has just been moved to its place.
        return path.stat().st_mtime < before
    return False
