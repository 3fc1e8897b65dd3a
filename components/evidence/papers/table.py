"""Papers from a table or from CSL-JSON, as reference managers, databases and scripts export them."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ...errors import InputError
from ..delimited import column_key
from ..tables import Row, is_empty, read_table
from .names import Verbatim, given_first, split_names
from .paper import Paper, bibtex_kind, clean, find_year, make_paper

# Each field's columns, best first, as Zotero, Scopus, Web of Science, IEEE Xplore, arXiv and CSL-JSON call them.
TITLE = ("title", "article title", "document title", "paper title", "item title", "primary title", "TI")
ABSTRACT = ("abstract", "abstract note", "abstract text", "summary", "AB")
AUTHORS = ("authors", "author", "author names", "author(s)", "creators", "AU", "editor")
YEAR = ("year", "publication year", "PY", "date", "publication date", "published", "issued")
VENUE = ("venue", "journal", "booktitle", "publication title", "source title", "container title", "journal/book", "SO")
DOI = ("doi", "DI")
URL = ("url", "link", "pdf link")
ARXIV = ("arxiv", "arxiv id", "eprint")
KIND = ("kind", "type", "item type", "document type", "entry type")
KEY = ("bibkey", "citation key", "citekey", "key", "id", "paper id")

_NAME_PARTS = ("given", "dropping-particle", "non-dropping-particle", "family", "suffix")


def read_rows(path: Path) -> Iterator[Paper]:
    rows = read_table(path, (*TITLE, *ABSTRACT))
    columns = list(dict.fromkeys(column for row in rows for column in row.cells))
    # CSL-JSON leaves out an empty field. In a table, a missing column is more likely one under another name.
    is_csl = path.suffix.lower() == ".json" and "type" in columns
    for names in [TITLE] if is_csl else [TITLE, ABSTRACT]:
        if set(map(column_key, names)).isdisjoint(map(column_key, columns)):
            raise InputError(f"{path.name} has no “{names[0]}” column, only {', '.join(columns)}: add or rename one.")
    for row in rows:
        paper = _paper(row)
        if not paper.title:
            raise InputError(f"{path.name}, row {row.number}: the paper has no title; add one or delete the row.")
        yield paper


def _paper(row: Row) -> Paper:
    return make_paper(
        key=_text(row.get(*KEY)),
        title=_text(row.get(*TITLE)),
        abstract=_text(row.get(*ABSTRACT)),
        authors=given_first(_names(row.get(*AUTHORS))),
        date=next(filter(find_year, (str(row.get(name)) for name in YEAR)), ""),
        venue=_text(row.get(*VENUE)),
        publisher=_text(row.get("publisher")),
        volume=_text(row.get("volume")),
        issue=_text(row.get("issue")),
        pages=_text(row.get("pages", "page")),
        doi=_text(row.get(*DOI)),
        url=_text(row.get(*URL)),
        arxiv=_text(row.get(*ARXIV)),
        kind=bibtex_kind(_text(row.get(*KIND))),
    )


def _text(value: Any) -> str:
    if isinstance(value, list):
        return " ".join(filter(None, map(_text, value)))
    if isinstance(value, dict):
        return _text(value.get("name") or value.get("literal") or [value.get(part) for part in _NAME_PARTS])
    return "" if is_empty(value) else clean(str(value))


def _names(value: Any) -> list[str]:
    if isinstance(value, list):
        return [Verbatim(_text(name)) if isinstance(name, dict) else _text(name) for name in value]
    return split_names(_text(value.strip().replace("\n", ";") if isinstance(value, str) else value))
