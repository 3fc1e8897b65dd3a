"""A survey as a list of blocks, which every format and the page draw in their own way."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import count

from ..models import Claim, Content, Kind, Section

_CLOSING = re.compile(r"(?<!\bal)[.!?。！？]\Z|\Z")


@dataclass(frozen=True)
class Heading:
    text: str
    level: int
    kind: Kind


@dataclass(frozen=True)
class Paragraph:
    text: str


@dataclass(frozen=True)
class Table:
    head: list[str]
    rows: list[list[str]]


Block = Heading | Paragraph | Table


def markers(_index: int, claim: Claim) -> str:
    pages = (excerpt.page if (excerpt := claim.excerpt(n)) else None for n in claim.sources)
    return "".join(f"[{n}, p. {page}]" if page else f"[{n}]" for n, page in zip(claim.sources, pages, strict=True))


@dataclass(frozen=True)
class Style:
    """`cite` gets a sentence and its index in the survey, which for a line of the table is negative."""

    escape: Callable[[str], str] = str
    cite: Callable[[int, Claim], str] = markers
    space: str = " "
    flags: bool = True


def blocks(survey: Content, style: Style) -> Iterator[Block]:
    indexes = count()
    for section in survey.sections:
        yield Heading(style.escape(section.heading), section.level, section.kind)
        yield from map(Paragraph, _paragraphs(survey, section, style, indexes))
        if section.kind == "comparison" and survey.table:
            yield _table(survey, style)


def editable(survey: Content, section: Section) -> str:
    """The section as the user types it: plain text with `[n]`."""
    style = Style(cite=lambda _, claim: "".join(f"[{n}]" for n in claim.sources), flags=False)
    return "\n\n".join(_paragraphs(survey, section, style, count()))


def _paragraphs(survey: Content, section: Section, style: Style, indexes: Iterator[int]) -> Iterator[str]:
    for paragraph in section.paragraphs:
        yield " ".join(_sentence(survey, claim, style, next(indexes)) for claim in paragraph)


def _sentence(survey: Content, claim: Claim, style: Style, index: int) -> str:
    end = next(_CLOSING.finditer(claim.text)).start()
    marks = style.cite(index, claim)
    closing = "." if marks and claim.text.endswith(" al.") else claim.text[end:]
    flag = f" ({survey.labels.unconfirmed})" * (style.flags and claim.support == "unsupported")
    return f"{style.escape(claim.text[:end])}{style.space * bool(marks)}{marks}{style.escape(flag + closing)}"


def _table(survey: Content, style: Style) -> Table:
    labels = survey.labels
    rows = [
        [
            f"{style.escape(row.paper)}{style.space}{style.cite(-1, Claim(text='', sources=[row.n]))}",
            *(style.escape(str(cell or "–")) for cell in (row.year, row.approach, row.finding)),
        ]
        for row in survey.table
    ]
    return Table([style.escape(name) for name in (labels.paper, labels.year, labels.approach, labels.finding)], rows)
