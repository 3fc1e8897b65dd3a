"""A paper from its PDF: the title, identifiers and abstract that its first pages show. Authors are not read."""

import re
from pathlib import Path

from ..pdf import read_pdf
from .identifiers import ARXIV_ID, find_doi
from .paper import Paper, make_paper

# A publisher's cover sheet can come before the page with the abstract.
FRONT_PAGES = 2
# About 450 words, more than journals allow. It bounds an abstract whose end is not marked.
MAX_ABSTRACT_CHARS = 3000

# The stamp in arXiv's margin. A bare id on the page may be that of a cited paper.
_STAMP = re.compile(rf"arXiv:(?P<id>{ARXIV_ID})v\d+ +(?:\[[\w.-]+\] +)?\d+ \w+ (?P<year>\d{{4}})")
_ABSTRACT = re.compile(r"^(?:A ?B ?S ?T ?R ?A ?C ?T|a b s t r a c t|Abstract|Summary(?=\n)|摘 ?要)\b[\s.:：—–-]*", re.M)
_AFTER_ABSTRACT = re.compile(
    r"\b(?:Key ?words|KEY ?WORDS|Index Terms|CCS Concepts|CCS CONCEPTS)|关键词|©"
    r"|^(?:(?:1|I)\.? )?I ?(?i:ntroduction)$|^(?:1|I)\.? [A-Z]|^[*∗†]|^.{1,40}[^\n.!?。:]\n\n(?=[A-Z\d])",
    re.MULTILINE,
)
_REFERENCES = re.compile(r"^(?:References|REFERENCES|Bibliography)\b", re.MULTILINE)
_SECTION = re.compile(r"(?:(?:1|I)\.? )?(?:introduction|abstract)", re.IGNORECASE)
# What the ACM template prints until a DOI is assigned. Many preprints share it.
_TEMPLATE_DOI = re.compile(r"nnnn|xxxx|1122445\.1122456", re.IGNORECASE)


def read_front_page(path: Path) -> list[Paper]:
    pages = read_pdf(path)[:FRONT_PAGES]
    first = _REFERENCES.split(pages[0].text)[0]
    stamp, doi = _STAMP.search(pages[0].text), find_doi(first)
    paper = make_paper(
        title=_title(pages[0].title, first) or path.stem,
        abstract=next(filter(None, (_abstract(_STAMP.sub("", page.text)) for page in pages)), ""),
        date=stamp["year"] if stamp else "",
        doi="" if _TEMPLATE_DOI.search(doi) else doi,
        arxiv=stamp["id"] if stamp else "",
        file=str(path.resolve()),
    )
    return [paper]


def _title(heading: str, page: str) -> str:
    """Of a declared title and the largest type, the longer: the other is often the journal's name."""
    title = max(_STAMP.sub("", heading).split(" › "), key=len).strip()
    title = title or _STAMP.sub("", page).strip().partition("\n")[0]
    return "" if _SECTION.fullmatch(title) else title.rstrip("*∗†")


def _abstract(page: str) -> str:
    if not (start := _ABSTRACT.search(page)):
        return ""
    text = page[start.end() :]
    if len(text := _AFTER_ABSTRACT.split(text, maxsplit=1)[0]) > MAX_ABSTRACT_CHARS:
        text = text.partition("\n\n")[0]
    return text[:MAX_ABSTRACT_CHARS]
