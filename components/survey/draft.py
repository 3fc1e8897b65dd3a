"""The survey as it is being written, and how it becomes a numbered document.

In a draft, a sentence's sources are places in the survey's list of papers.
"""

import time
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any, Self

from .bibliography import entry, link, names
from .models import Claim, Content, Kind, Paragraphs, Reference, Row, Section, State, Work

GLIMPSE_EVERY = 0.1  # Seconds. Followers look no more often, and tokens come far faster.


@dataclass
class Part:
    """A section. `places` are the papers planned for it."""

    heading: str
    kind: Kind = "body"
    level: int = 1
    places: list[int] = field(default_factory=list)
    paragraphs: Paragraphs = field(default_factory=list)
    state: State = "planned"

    @property
    def claims(self) -> list[Claim]:
        return [claim for paragraph in self.paragraphs for claim in paragraph if claim.text]

    @property
    def cited(self) -> list[int]:
        return list(dict.fromkeys(place for claim in self.claims for place in claim.sources))


@dataclass
class Draft:
    """`rows` holds a paper's approach and finding, for the comparison table."""

    survey: Content
    parts: list[Part] = field(default_factory=list)
    rows: dict[int, tuple[str, str]] = field(default_factory=dict)
    names: list[str] = field(default_factory=list)
    _published: float = 0.0

    @classmethod
    def of(cls, survey: Content) -> Self:
        """The draft that was published as this survey."""
        draft = cls(survey, names=names(survey.papers))
        by_key, places = draft.by_key, draft.by_number
        draft.rows = {places[row.n]: (row.approach, row.finding) for row in survey.table}
        for section in survey.sections:
            paragraphs = [
                [claim.model_copy(update={"sources": [places[n] for n in claim.sources]}) for claim in paragraph]
                for paragraph in section.paragraphs
            ]
            planned = [by_key[key] for key in section.papers]
            draft.parts.append(Part(section.heading, section.kind, section.level, planned, paragraphs, section.state))
        return draft

    @property
    def papers(self) -> list[Work]:
        return self.survey.papers

    @property
    def by_key(self) -> dict[str, int]:
        return {paper.key: place for place, paper in enumerate(self.papers)}

    @property
    def by_number(self) -> dict[int, int]:
        """Each reference's place, as last published."""
        by_key = self.by_key
        return {reference.n: by_key[reference.key] for reference in self.survey.references}

    def add(self, papers: Iterable[Work]) -> None:
        known = {paper.key for paper in self.papers}
        self.papers.extend({paper.key: paper for paper in papers if paper.key not in known}.values())
        self.names = names(self.papers)

    def of_kind(self, kind: Kind) -> list[Part]:
        return [part for part in self.parts if part.kind == kind]

    def prune(self) -> None:
        """No heading stands empty, unless text follows under its subsections."""
        kept: list[Part] = []
        for part in reversed(self.parts):
            if part.claims or (kept and kept[-1].level > part.level):
                kept.append(part)
                part.state = "done"
        self.parts = kept[::-1]

    def glimpse(self) -> None:
        if time.monotonic() - self._published > GLIMPSE_EVERY:
            self.publish()

    def publish(self) -> None:
        """Number the papers by first use. One that no sentence cites is no reference."""
        numbers, passages = dict[int, int](), defaultdict[int, list[str]](list)
        self.survey.sections = [self._section(part, numbers) for part in self.parts]
        for claim in (claim for part in self.parts for claim in part.claims):
            for place in claim.sources:
                passages[place] += [excerpt.text] if (excerpt := claim.excerpt(place)) else []
        self.survey.references = [self._reference(place, n, passages[place]) for place, n in numbers.items()]
        self.survey.table = [
            Row(n=numbers[at], paper=self.names[at], year=self.papers[at].year, approach=approach, finding=finding)
            for at, (approach, finding) in self.rows.items()
            if at in numbers
        ]
        self._published = time.monotonic()

    def _section(self, part: Part, numbers: dict[int, int]) -> Section:
        keys = [self.papers[place].key for place in part.places]
        section = Section(heading=part.heading, kind=part.kind, level=part.level, state=part.state, papers=keys)
        for paragraph in part.paragraphs:
            for index, claim in enumerate(claim for claim in paragraph if claim.text):
                if section.text:
                    section.text += " " if index else "\n\n"
                sources = [numbers.setdefault(place, len(numbers) + 1) for place in claim.sources]
                section.sentences.append(_numbered(claim, sources, len(section.text)))
                section.text += claim.text
        return section

    def _reference(self, place: int, n: int, passages: list[str]) -> Reference:
        paper = self.papers[place]
        text = "\n\n".join(dict.fromkeys([paper.abstract, *passages]))
        return Reference(
            n=n,
            key=paper.key,
            title=paper.title,
            location=link(paper),
            text=text,
            document=paper.document,
            entry=entry(paper),
        )


def _numbered(claim: Claim, sources: list[int], start: int) -> Claim:
    order = sorted(range(len(sources)), key=sources.__getitem__)
    lists: dict[str, list[Any]] = {"sources": sources, "quotes": claim.quotes, "excerpts": claim.excerpts}
    ascending = {name: [items[at] for at in order] for name, items in lists.items() if len(items) == len(order)}
    return claim.model_copy(update={**ascending, "start": start})
