"""A paper, and the one place where any source's fields are cleaned to make one."""

import html
import re
from collections import Counter
from collections.abc import Sequence

from pydantic import BaseModel, ConfigDict

from ..blocks import one_line
from .identifiers import find_arxiv, find_doi, folded
from .names import OTHERS, family_name

_YEAR = re.compile(r"(?<!\d)(1[5-9]\d\d|20\d\d)(?:[01]\d[0-3]\d)?(?!\d)")
_PLACEHOLDER = re.compile(r"\[no [a-z ]+ (?:available|found)\]|n/a|nan|null", re.IGNORECASE)
# Publishers and Zotero leave these in titles and abstracts. Any other text in angle brackets is kept.
_TAG = re.compile(r"</?(?:i|b|em|strong|su[bp]|inf|scp?|span|(?:jats|mml):[a-z]+)(?: [a-z:]+=[^<>]{1,100})?>")
_ENTITY = re.compile(r"&#?\w{2,8};")
_MINOR_WORDS = frozenset({"a", "an", "the", "on", "of", "in", "to", "for", "and", "is", "are", "do", "does"})
# What RIS, CSL, Zotero, Scopus and OpenAlex call each BibTeX entry type.
_KIND_NAMES = {
    "article": "jour ejour jfull mgzn news articlejournal articlemagazine articlenewspaper journalarticle review",
    "inproceedings": "conf cpaper paperconference conferencepaper proceedingspaper",
    "incollection": "chap echap chapter booksection bookchapter",
    "book": "ebook edbook",
    "phdthesis": "thes thesis dissertation",
    "techreport": "rprt report",
    "unpublished": "unpb manscpt manuscript",
    "misc": "elec webpage preprint data dataset comp software",
}
_KINDS = {name: kind for kind, names in _KIND_NAMES.items() for name in (kind, *names.split())}


class Paper(BaseModel):
    """Every field is plain text. `kind` is a BibTeX or BibLaTeX entry type; `file` is the path of a full-text PDF."""

    model_config = ConfigDict(frozen=True)

    key: str
    title: str
    abstract: str = ""
    authors: tuple[str, ...] = ()
    year: int | None = None
    venue: str = ""
    volume: str = ""
    issue: str = ""
    pages: str = ""
    doi: str = ""
    url: str = ""
    arxiv: str = ""
    kind: str = "misc"
    file: str = ""

    @property
    def surname(self) -> str:
        """The first author's, or nothing."""
        return _first_surname(self.authors)


def make_paper(
    *,
    title: str,
    key: str = "",
    abstract: str = "",
    authors: Sequence[str] = (),
    date: str = "",
    venue: str = "",
    publisher: str = "",
    volume: str = "",
    issue: str = "",
    pages: str = "",
    doi: str = "",
    url: str = "",
    arxiv: str = "",
    kind: str = "",
    file: str = "",
) -> Paper:
    """Identifiers are also taken from the link and the venue. A missing key or kind is made up from the rest."""
    title, venue, url, year = clean(title), clean(venue), one_line(url), find_year(date)
    names = tuple(filter(None, map(clean, authors)))
    doi = find_doi(doi) or (find_doi(url.partition("?")[0]) if "doi.org/" in url else "")
    return Paper(
        key=key or _made_key(names, year, title),
        title=title,
        abstract=clean(abstract),
        authors=names,
        year=year,
        venue=venue or clean(publisher),
        volume=clean(volume),
        issue=clean(issue),
        pages=re.sub(r" ?[-–—]+ ?", "–", clean(pages)).strip("–"),
        doi=doi,
        url=url,
        arxiv=find_arxiv(arxiv, doi, url, venue),
        kind=kind or ("article" if venue else "misc"),
        file=file,
    )


def clean(text: str) -> str:
    text = one_line(_TAG.sub("", _ENTITY.sub(lambda match: html.unescape(match[0]), text)))
    return "" if _PLACEHOLDER.fullmatch(text) else text


def find_year(text: str) -> int | None:
    match = _YEAR.search(text)
    return int(match[1]) if match else None


def bibtex_kind(name: str) -> str:
    """The entry type for another format's name of it, or nothing."""
    return _KINDS.get(folded(name), "")


def with_unique_keys(papers: Sequence[Paper]) -> list[Paper]:
    """The first paper with a key keeps it; the next ones get `-2`, `-3` and so on."""
    taken = {paper.key for paper in papers}
    uses: Counter[str] = Counter()
    unique = []
    for paper in papers:
        uses[paper.key] += 1
        if uses[paper.key] == 1:
            unique.append(paper)
            continue
        while (key := f"{paper.key}-{uses[paper.key]}") in taken:
            uses[paper.key] += 1
        unique.append(paper.model_copy(update={"key": key}))
    return unique


def _first_surname(authors: Sequence[str]) -> str:
    return family_name(authors[0]) if authors and authors[0] != OTHERS else ""


def _made_key(authors: Sequence[str], year: int | None, title: str) -> str:
    """Such as `vaswani2017attention`."""
    word = next((word for word in re.findall(r"\w{1,20}", title.casefold()) if word not in _MINOR_WORDS), "")
    return folded(f"{_first_surname(authors)}{year or ''}{word}") or "paper"
