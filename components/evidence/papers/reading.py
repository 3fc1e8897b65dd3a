"""The papers in any supported file."""

from collections.abc import Callable, Iterable
from pathlib import Path

from ...errors import InputError
from ..tables import TABLE_SUFFIXES
from .bibtex import read_bibtex
from .front_page import read_front_page
from .paper import Paper, with_unique_keys
from .ris import read_ris
from .table import read_rows

_READERS: dict[str, Callable[[Path], Iterable[Paper]]] = {
    ".bib": read_bibtex,
    ".bibtex": read_bibtex,
    ".ris": read_ris,
    ".txt": read_ris,
    ".pdf": read_front_page,
    **dict.fromkeys(TABLE_SUFFIXES, read_rows),
}
PAPER_SUFFIXES = frozenset(_READERS)


def read_papers(path: Path) -> list[Paper]:
    """Every entry in order, duplicates included, each with a key of its own."""
    reader = _READERS.get(path.suffix.lower())
    if reader is None:
        raise InputError(
            f"{path.name} is not a kind of file that papers are read from: "
            "give BibTeX (.bib), RIS, CSL-JSON, a CSV, TSV, JSON or JSONL table, or a PDF."
        )
    return with_unique_keys(list(reader(path)))
