"""Papers from a table, as reference managers, databases and scripts export it."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ConfigDict

from ..errors import InputError
from .blocks import one_line
from .delimited import column_key
from .tables import Row, is_empty, read_table

# Each field's columns, best first, as Zotero, Scopus, Web of Science, IEEE Xplore, arXiv and CSL-JSON call them.
TITLE = ("title", "article title", "document title", "paper title", "item title", "primary title", "TI")
ABSTRACT = ("abstract", "abstract note", "abstract text", "summary", "AB")
AUTHORS = ("authors", "author", "author names", "author(s)", "creators", "AU")
YEAR = ("year", "publication year", "PY", "date", "publication date", "published", "issued")
VENUE = ("venue", "journal", "booktitle", "publication title", "source title", "container title", "journal/book", "SO")
DOI = ("doi", "DI")
URL = ("url", "link", "pdf link")
KEY = ("bibkey", "citation key", "citekey", "key", "id", "paper id")

_YEAR = re.compile(r"(?<!\d)(1[5-9]\d\d|20\d\d)(?:[01]\d[0-3]\d)?(?!\d)")
_DOI = re.compile(r"10\.\d{4,9}/\S+")
_PLACEHOLDER = re.compile(r"\[no [a-z ]+ (?:available|found)\]|n/a|nan|null", re.IGNORECASE)
_INITIALS = re.compile(r"(?:[A-ZÀ-Þ]\.?[ -]?){1,3}|[JS]r\.?")
_QUOTED_NAME = re.compile(r"""'([^']*)'|"([^"]*)\"""")
_MINOR_WORDS = frozenset({"a", "an", "the", "on", "of", "in", "to", "for", "and", "is", "are", "do", "does"})


class Paper(BaseModel):
    model_config = ConfigDict(frozen=True)

    key: str
    title: str
    abstract: str = ""
    authors: tuple[str, ...] = ()
    year: int | None = None
    venue: str = ""
    doi: str = ""
    url: str = ""


def read_papers(path: Path) -> list[Paper]:
    """The table's papers in order, each with a key of its own."""
    rows = read_table(path, (*TITLE, *ABSTRACT))
    columns = list(dict.fromkeys(column for row in rows for column in row.cells))
    for names in (TITLE, ABSTRACT):
        if set(map(column_key, names)).isdisjoint(map(column_key, columns)):
            raise InputError(f"{path.name} has no “{names[0]}” column, only {', '.join(columns)}: add or rename one.")
    papers = []
    for row in rows:
        paper = _paper(row)
        if not paper.title:
            raise InputError(f"{path.name}, row {row.number}: the paper has no title; add one or delete the row.")
        papers.append(paper)
    return list(_with_unique_keys(papers))


def _paper(row: Row) -> Paper:
    title, authors, year = _text(row.get(*TITLE)), _authors(row.get(*AUTHORS)), _year(row)
    doi = _DOI.search(_text(row.get(*DOI)))
    return Paper(
        key=_text(row.get(*KEY)) or _made_key(authors, year, title),
        title=title,
        abstract=_text(row.get(*ABSTRACT)),
        authors=authors,
        year=year,
        venue=_text(row.get(*VENUE)),
        doi=doi[0] if doi else "",
        url=_text(row.get(*URL)),
    )


def _text(value: Any) -> str:
    if isinstance(value, list):
        return " ".join(filter(None, map(_text, value)))
    if isinstance(value, dict):
        whole = value.get("name") or value.get("literal")
        return _text(whole or [value.get(part) for part in ("given", "non-dropping-particle", "family")])
    text = "" if is_empty(value) else one_line(str(value))
    return "" if _PLACEHOLDER.fullmatch(text) else text


def _year(row: Row) -> int | None:
    return next((int(match[1]) for name in YEAR if (match := _YEAR.search(str(row.get(name))))), None)


def _authors(value: Any) -> tuple[str, ...]:
    """The names as they are written, one for each author."""
    if isinstance(value, list):
        return tuple(filter(None, map(_text, value)))
    text = _text(value.strip().replace("\n", ";") if isinstance(value, str) else value)
    if text.startswith(("['", '["', "[]")):  # A list that a script wrote into a CSV cell.
        names = [single or double for single, double in _QUOTED_NAME.findall(text)]
    elif len(names := re.split("[;|；、，]", text)) == 1:
        names = [name for part in re.split(" and | & ", text) for name in _split_at_commas(part)]
    return tuple(filter(None, (name.strip() for name in names)))


def _split_at_commas(text: str) -> list[str]:
    """`Ada Byron, Alan Turing` and `Byron, A., Turing, A.` are two names each, but `Byron, Ada` is one."""
    names: list[str] = []
    for part in filter(None, map(str.strip, text.split(","))):
        if names and _INITIALS.fullmatch(part):
            names[-1] += f", {part}"
        else:
            names.append(part)
    surname_first = len(names) == 2 and (names[0][0].islower() or any(" " not in name for name in names))
    return [", ".join(names)] if surname_first else names


def _made_key(authors: tuple[str, ...], year: int | None, title: str) -> str:
    """Such as `vaswani2017attention`."""
    name = authors[0].partition(",")[0].split() if authors else []
    surname = next((word for word in reversed(name) if not _INITIALS.fullmatch(word)), "")
    word = next((word for word in re.findall(r"\w{1,20}", title.casefold()) if word not in _MINOR_WORDS), "")
    plain = unicodedata.normalize("NFKD", f"{surname}{year or ''}{word}".casefold())
    return unicodedata.normalize("NFC", "".join(filter(str.isalnum, plain))) or "paper"


def _with_unique_keys(papers: list[Paper]) -> Iterator[Paper]:
    taken = {paper.key for paper in papers}
    uses: Counter[str] = Counter()
    for paper in papers:
        uses[paper.key] += 1
        if uses[paper.key] == 1:
            yield paper
            continue
        while (key := f"{paper.key}-{uses[paper.key]}") in taken:
            uses[paper.key] += 1
        yield paper.model_copy(update={"key": key})
