"""Finding the user's files and getting their bytes or text, with a clear error where that fails."""

from collections.abc import Collection, Iterable, Iterator
from pathlib import Path

from ..errors import InputError

MEGABYTE = 1_000_000
# A file is held in memory whole. 100 MB of text is about 100,000 passages; PDF and Word files are mostly pictures.
MAX_TEXT_BYTES = 100 * MEGABYTE
MAX_FILE_BYTES = 500 * MEGABYTE

# Hidden files, Office's lock files, and the resource forks in a zip archive made on a Mac.
_SKIPPED = (".", "~$", "__MACOSX")


def find_files(paths: Iterable[Path], suffixes: Collection[str]) -> list[Path]:
    """Each file named, and each file with one of the suffixes under a folder named, once."""
    found: dict[Path, Path] = {}
    for path in paths:
        try:
            files = [file for file in _walk(path) if file.suffix.lower() in suffixes] if path.is_dir() else [path]
            path.stat()
        except OSError as error:
            raise _unreadable(Path(error.filename), error) from error
        if not files:
            raise InputError(f"{path} holds no readable file: add one that ends in {', '.join(sorted(suffixes))}.")
        for file in files:
            found.setdefault(file.resolve(), file)
    return list(found.values())


def read_bytes(path: Path, limit: int = MAX_FILE_BYTES) -> bytes:
    try:
        if path.stat().st_size > limit:
            raise InputError(f"{path.name} is larger than {limit // MEGABYTE} MB: split it into smaller files.")
        data = path.read_bytes()
    except OSError as error:
        raise _unreadable(path, error) from error
    if not data:
        raise InputError(f"{path.name} is empty: choose a file with something in it.")
    return data


def read_text(path: Path) -> str:
    """The file's UTF-8 text, with every line end as a line feed."""
    not_utf8 = InputError(f"{path.name} is not UTF-8 text: save it as UTF-8 and try again.")
    try:
        text = read_bytes(path, MAX_TEXT_BYTES).decode("utf-8-sig")
    except UnicodeDecodeError as error:
        raise not_utf8 from error
    if "\0" in text:  # UTF-16 without a byte-order mark can be valid UTF-8.
        raise not_utf8
    return text.replace("\r\n", "\n").replace("\r", "\n")


def _walk(folder: Path) -> Iterator[Path]:
    for entry in sorted(folder.iterdir()):
        if entry.name.startswith(_SKIPPED):
            continue
        if entry.is_file():
            yield entry
        elif entry.is_dir() and not entry.is_symlink():  # A link to a folder can form a loop.
            yield from _walk(entry)


def _unreadable(path: Path, error: OSError) -> InputError:
    if isinstance(error, FileNotFoundError):
        return InputError(f"{path} does not exist: check the path.")
    return InputError(f"{path} cannot be opened ({error.strerror}): check the path and its permissions.")
