"""Starting a run for a visitor. What is past a limit is refused before any of it is worked on."""

import asyncio
import zipfile
from contextlib import suppress
from pathlib import Path
from typing import Any

from ..engine.catalog import Profile
from ..errors import InputError
from ..evidence.files import MAX_TEXT_BYTES
from ..evidence.pdf import count_pages
from ..evidence.tables import read_table
from ..limits import Limits, within
from ..runs import Job, Params, Runtime
from ..video.frames import open_media
from .visitors import MB, visitor

TOKEN_ARGUMENTS = ("max_tokens", "thinking_budget", "min_thinking")
ROW_FILES = ("input_file", "data_path")


async def start(runtime: Runtime, job: Job[Any, Any], params: Params) -> str:
    guest = visitor()
    if not guest.is_local:
        if not all(guest.may_use(path) for _, path in files_of(params)):
            raise InputError("A file is not among your uploads, or has expired; upload it again.")
        await asyncio.to_thread(check, runtime.limits, params)
    return await runtime.call(runtime.runs.start(job, params, guest.owner))


def fitted(profile: Profile, limits: Limits) -> Profile:
    """The defaults, lowered to what a visitor may ask for."""
    most = {"samples": limits.samples, "sample_tokens": limits.tokens, "answer_tokens": limits.tokens}
    return profile.model_copy(update={name: min(getattr(profile, name), limit) for name, limit in most.items()})


def files_of(params: Params) -> list[tuple[str, Path]]:
    """Each with the name of its argument."""
    values = ((name, item) for name, value in params for item in (value if isinstance(value, list) else [value]))
    return [(name, item) for name, item in values if isinstance(item, Path)]


def check(limits: Limits, params: Params) -> None:
    given, files = dict(params), files_of(params)
    within(limits.samples, given.get("n") or 0, "samples")
    within(limits.tokens, max(given.get(name) or 0 for name in TOKEN_ARGUMENTS), "tokens for a reply")
    within(limits.files, len(files), "files at once")
    for name, path in files:
        for limit, amount, what in _sizes(limits, name, path):
            within(limit, amount, f"{what} in a file such as {path.name}")


def _sizes(limits: Limits, argument: str, path: Path) -> list[tuple[float, float, str]]:
    """A file that cannot be read has none: its run names the cause, and goes on with the others."""
    with suppress(InputError, OSError, zipfile.BadZipFile):
        if argument in ROW_FILES:
            if (size := path.stat().st_size) > MAX_TEXT_BYTES:  # Its rows cannot be counted, yet a run may stream them.
                return [(MAX_TEXT_BYTES / MB, size / MB, "MB")]
            return [(limits.rows, len(read_table(path)), "rows")]
        if argument == "file":
            with open_media(path) as container:
                decodable = [stream for stream in container.streams.video if stream.codec_context]
                pixels = max((stream.width * stream.height for stream in decodable), default=0)
                minutes = (container.duration or 0) / 60e6
            return [(limits.video_minutes, minutes, "minutes"), (limits.video_megapixels, pixels / 1e6, "megapixels")]
        if path.suffix.lower() == ".pdf":
            return [(limits.pages, count_pages(path), "pages")]
        if path.suffix.lower() == ".docx":
            with zipfile.ZipFile(path) as archive:
                return [(limits.unpacked_mb, sum(part.file_size for part in archive.infolist()) / MB, "MB unpacked")]
    return []
