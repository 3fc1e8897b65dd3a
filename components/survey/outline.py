"""The outline: planned from the papers, written out for the user, and read back after editing."""

import asyncio
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import chain

from ..engine import Engine, Priority
from ..errors import InputError
from ..evidence.blocks import one_line
from ..evidence.papers import Paper
from ..evidence.papers.identifiers import find_doi, folded
from ..runs import gather
from .grouping import Vectors, groups, halves, paired
from .headings import name_themes
from .params import Size, SurveyParams
from .phrases import subjects

LEAST_PAPERS = 2  # A section connects papers.
MOST_PAPERS = 300

_HEADING = re.compile(r"\A(#+) ?(.*?)(?: #+)?\Z")
_BULLET = re.compile(r"\A(?:[-*+•–]|\d+[.)]) ")
_YEAR = re.compile(r" \(\d{4}\)\Z")


@dataclass
class Theme:
    """A section, or at `level` 2 a subsection of the section before it."""

    heading: str
    papers: list[Paper] = field(default_factory=list)
    level: int = 1


@dataclass
class Outline:
    title: str
    themes: list[Theme]

    def __str__(self) -> str:
        lines = [f"# {self.title}"]
        for theme in self.themes:
            lines += ["", f"{'#' * (theme.level + 1)} {theme.heading}", *map(line_of, theme.papers)]
        return "\n".join(lines) + "\n"

    @property
    def papers(self) -> list[Paper]:
        return [paper for theme in self.themes for paper in theme.papers]

    @property
    def leaves(self) -> list[Theme]:
        """The themes that have no subsections."""
        following = [theme.level for theme in self.themes[1:]] + [1]
        return [theme for theme, level in zip(self.themes, following, strict=True) if level <= theme.level]


def title_of(topic: str) -> str:
    return f"{topic[0].upper()}{topic[1:]}" + (" A survey" if topic.endswith("?") else ": a survey")


def line_of(paper: Paper) -> str:
    return f"- {paper.title}{f' ({paper.year})' * bool(paper.year)} [{paper.key}]"


async def plan(engine: Engine, params: SurveyParams, papers: Sequence[Paper], size: Size) -> Outline:
    vectors = await engine.embed([f"{paper.title}: {paper.abstract}" for paper in papers], "document", Priority.BULK)

    async def themes(parts: list[list[int]], above: list[str]) -> list[Theme]:
        members = [[papers[place] for place in part] for part in parts]
        headings = await name_themes(engine, above, params.instructions, members, [vectors[part] for part in parts])
        sections = await gather(section(heading, part, above) for heading, part in zip(headings, parts, strict=True))
        return list(chain(*sections))

    async def section(heading: str, part: list[int], above: list[str]) -> list[Theme]:
        if len(above) == 1 and not params.related_work and (split := halves(vectors[part])):
            return [Theme(heading), *await themes([[part[i] for i in half] for half in split], [*above, heading])]
        return [Theme(heading, _in_order(papers, part, vectors), len(above))]

    count = min(size.sections, len(papers) // LEAST_PAPERS)
    parts = await asyncio.to_thread(groups, vectors, count, size.papers_each, subjects(papers, [params.topic]))
    return Outline(title_of(params.topic), await themes(parts, [params.topic]))


def read_outline(text: str, topic: str, known: Sequence[Paper]) -> Outline:
    """A paper is given by its key, in brackets or alone, or by its DOI or title."""
    outline, seen = Outline(title_of(topic), []), set[str]()
    index = {name: paper for paper in reversed(known) for name in (folded(paper.title), paper.doi.lower()) if name}
    index |= {paper.key.casefold(): paper for paper in reversed(known)} | {paper.key: paper for paper in known}
    lines = [(number, line) for number, raw in enumerate(text.splitlines(), 1) if (line := one_line(raw))]
    levels = [len(heading[1]) for _, line in lines if (heading := _HEADING.fullmatch(line))]
    # A first heading that stands above all the others, with no paper under it, is the title.
    if levels[1:] and levels[0] < min(levels[1:]) and all(line.startswith("#") for _, line in lines[:2]):
        outline.title = _HEADING.sub(r"\2", lines.pop(0)[1]) or outline.title
        del levels[0]
    for number, line in lines:
        if heading := _HEADING.fullmatch(line):
            if not heading[2]:
                raise _mistake(number, "the heading is empty; name the section")
            outline.themes.append(Theme(heading[2], level=1 + (len(heading[1]) > levels[0])))
        elif not (paper := _find(line := _BULLET.sub("", line), index)):
            raise _mistake(
                number, f"no paper with an abstract matches “{line[:80]}”; correct it, or make it a heading with ##"
            )
        elif (other := _find(line.rpartition(" [")[0], index)) and other.title != paper.title:
            raise _mistake(number, f"[{paper.key}] is the key of “{paper.title}”; delete the key, or the title")
        elif not outline.themes:
            raise _mistake(number, "this paper is in no section; put a line like “## Heading” above it")
        elif paper.key in seen:
            raise _mistake(number, f"“{paper.title}” is listed twice; keep it in one section")
        else:
            seen.add(paper.key)
            outline.themes[-1].papers.append(paper)
    if not outline.themes or len(seen) + len(outline.themes) > MOST_PAPERS:
        raise InputError(f"An outline needs a section, and can have {MOST_PAPERS} headings and papers at most.")
    return outline


def _in_order(papers: Sequence[Paper], part: list[int], vectors: Vectors) -> list[Paper]:
    part = sorted(part, key=lambda place: papers[place].year or 0)
    return [papers[part[index]] for index in paired(vectors[part])]


def _find(line: str, index: dict[str, Paper]) -> Paper | None:
    key = line[:-1].rpartition("[")[2] if line.endswith("]") else line
    names = (key, key.casefold(), find_doi(line).lower(), folded(line), folded(_YEAR.sub("", line)))
    return next((index[name] for name in names if name in index), None)


def _mistake(line: int, cause: str) -> InputError:
    return InputError(f"Line {line} of the outline: {cause}.")
