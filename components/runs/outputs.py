"""Files that a user asks for: checked before the work, and replaced only by a whole one."""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryFile
from typing import TextIO

from ..errors import InputError


def check_output(path: Path, inputs: Iterable[Path]) -> None:
    """Find out before the work whether its result can be saved. Makes the folder if there is none."""
    if path.exists() and not path.is_file():
        raise InputError(f"{path} is not a file; name a file for the output.")
    if path.exists() and any(source.exists() and _holds(source, path) for source in inputs):
        raise InputError(f"The output would overwrite the input {path.name}; give it another name.")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        TemporaryFile(dir=path.parent).close()
    except OSError as error:
        raise InputError(f"{path.parent} cannot hold the output ({error.strerror}); choose another folder.") from error


@contextmanager
def replacing(path: Path) -> Iterator[TextIO]:
    """A text file that takes the place of `path` once it is whole."""
    path = path.resolve()
    draft = path.with_name(f".{path.name}.{os.urandom(4).hex()}")
    try:
        # Half a surrogate pair has no UTF-8 form, and so becomes the JSON escape that it was read from.
        with draft.open("x", encoding="utf-8", errors="backslashreplace", newline="") as file:
            yield file
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def _holds(source: Path, path: Path) -> bool:
    """Whether `path` is that file, or lies in that folder."""
    return path.samefile(source) or path.resolve().is_relative_to(source.resolve())
