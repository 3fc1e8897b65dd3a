"""The survey as it is being written, and how it becomes a numbered document."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from ..evidence.citations import Sentence, Source
from ..evidence.papers import Paper
from .models import Reference, Section, Survey

LISTED_AUTHORS = 6


@dataclass
class Part:
    """A section's paragraphs. Its sentences cite papers by their place in the draft's list, from 1."""

    heading: str
    paragraphs: list[list[Sentence]] = field(default_factory=list)


@dataclass
class Draft:
    survey: Survey
    papers: Sequence[Paper]
    parts: list[Part] = field(default_factory=list)

    def source(self, place: int) -> Source:
        paper = self.papers[place]
        return Source(n=place + 1, title=paper.title, location=link(paper), text=paper.abstract)

    def publish(self) -> None:
        """Number the papers by first use. One that no sentence cites is no reference."""
        numbers: dict[int, int] = {}
        self.survey.sections = [_section(part, numbers) for part in self.parts]
        self.survey.references = [self._reference(cited - 1, n) for cited, n in numbers.items()]

    def _reference(self, place: int, n: int) -> Reference:
        paper = self.papers[place]
        return Reference(**{**self.source(place).model_dump(), "n": n}, key=paper.key, entry=entry(paper))


def _section(part: Part, numbers: dict[int, int]) -> Section:
    section = Section(heading=part.heading)
    for paragraph in part.paragraphs:
        for place, sentence in enumerate(sentence for sentence in paragraph if sentence.text):
            if section.text:
                section.text += " " if place else "\n\n"
            sources = [numbers.setdefault(cited, len(numbers) + 1) for cited in sentence.sources]
            section.sentences.append(sentence.model_copy(update={"sources": sources, "start": len(section.text)}))
            section.text += sentence.text
    return section


def link(paper: Paper) -> str:
    return f"https://doi.org/{paper.doi}" if paper.doi else paper.url


def entry(paper: Paper) -> str:
    names = [name for name in paper.authors if name != "others"][:LISTED_AUTHORS]
    authors = ", ".join(names) + (" et al" if len(names) < len(paper.authors) else "")
    parts = [authors, paper.title, ", ".join(str(part) for part in (paper.venue, paper.year) if part)]
    return " ".join(
        [*(part if part.endswith((".", "?", "!")) else f"{part}." for part in parts if part), link(paper)]
    ).strip()


def named(paper: Paper) -> str:
    """A plural subject, as "the authors" is."""
    if len(paper.authors) > 1:
        return f"{paper.surname} et al."
    return f"The authors of “{paper.title}”"
