"""Checked notes set out as prose. Code adds the authors' names and the joining words, and claims nothing more."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from .bibliography import within_sentence
from .checking import joined, reworded
from .draft import Draft
from .facets import Facet
from .models import Claim, Paragraphs
from .notes import DESCRIBING, Notes, capitalised, rest

FINDING_VERBS = ("find", "report", "show")
PROBLEM_VERBS = ("note", "point out", "observe")
BONDS = ("Also working on {}", "In other work on {}")
LONGEST_CONTRAST = 40  # Words of two approaches in one sentence.


@dataclass(frozen=True)
class Bond:
    """A subject that two papers share, and the evidence that both deal with it."""

    subject: str
    claim: Claim


@dataclass(frozen=True)
class Wording:
    draft: Draft
    notes: Mapping[int, Notes]

    def paragraphs(self, places: Sequence[int], bonds: Mapping[int, Bond]) -> Paragraphs:
        """Two papers a paragraph. `bonds` holds what a paper shares with the one before it."""
        places = [place for place in places if self.summary(place)]
        paragraphs = Paragraphs()
        for first, second in zip(places[::2], places[1::2], strict=False):
            connected = bonds or any(claim.sources[1:] for paragraph in paragraphs for claim in paragraph)
            paragraphs.append(self._pair(first, second, bonds.get(second), must_connect=not connected))
        if len(places) % 2:
            paragraphs[-1:] = [[*(claim for last in paragraphs[-1:] for claim in last), *self._alone(places[-1])]]
        return paragraphs

    def summary(self, place: int) -> str:
        return " ".join(self.notes[place][facet].text for facet in DESCRIBING if facet in self.notes[place])

    def row(self, place: int) -> tuple[str, str]:
        return self._cell(place, "approach"), self._cell(place, "finding")

    def statement(self, place: int, facet: Facet) -> Claim:
        note = self.notes[place][facet]
        return reworded(note, capitalised(rest(facet, note) or note.text))

    def attributed(self, place: int, facet: Facet, turn: int) -> Claim:
        verb = PROBLEM_VERBS[turn % len(PROBLEM_VERBS)]
        return self._led(place, facet, f"{self._says(place, verb, named=True)} that")

    def _pair(self, first: int, second: int, bond: Bond | None, must_connect: bool) -> list[Claim]:
        one, other = self._does(first), self._does(second)
        names = self.draft.names[first], within_sentence(self.draft.names[second])
        if other and bond and first in bond.claim.sources:
            lead = BONDS[second // 2 % len(BONDS)].format(bond.subject)
            does = joined(f"{lead}, {names[1]} {other}", [self.notes[second]["approach"], bond.claim])
            return [*self._alone(first), does, *self._found(second, False)]
        if one and other and (must_connect or len(f"{one} {other}".split()) <= LONGEST_CONTRAST):
            approaches = [self.notes[place]["approach"] for place in (first, second)]
            contrast = joined(f"{names[0]} {one.removesuffix('.')}, whereas {names[1]} {other}", approaches)
            return [contrast, *self._found(first, True), *self._found(second, True)]
        return [*self._alone(first), *self._alone(second)]

    def _alone(self, place: int) -> list[Claim]:
        if not (note := self.notes[place].get("approach")):
            return self._found(place, True)
        does, subject = self._does(place), self.draft.names[place]
        method, colon, _ = self.draft.papers[place].title.partition(": ")
        if colon and " " not in method and method[1:] != method[1:].lower() and method.lower() not in does.lower():
            subject = f"In {method}, {within_sentence(subject)}"  # Its finding is likely to use the name.
        return [reworded(note, f"{subject} {does}") if does else note, *self._found(place, False)]

    def _does(self, place: int) -> str:
        """The approach, to follow the authors' names. It was written for "the authors", which is plural."""
        does = (note := self.notes[place].get("approach")) and rest("approach", note)
        return f"{'sets out to ' * self._single(place)}{does}" if does else ""

    def _found(self, place: int, named: bool) -> list[Claim]:
        claims = []
        if "finding" in self.notes[place]:
            verb = FINDING_VERBS[place % len(FINDING_VERBS)]
            claims.append(self._led(place, "finding", f"{self._says(place, verb, named)} that"))
        if "detail" in self.notes[place]:
            claims.append(self._led(place, "detail", f"{self._says(place, 'add', named and not claims)} that"))
        return claims

    def _says(self, place: int, verb: str, named: bool) -> str:
        subject = self.draft.names[place] if named else "The study" if self._single(place) else "They"
        word, space, particle = verb.partition(" ")
        return f"{subject} {word}{'s' * self._single(place)}{space}{particle}"

    def _led(self, place: int, facet: Facet, lead: str) -> Claim:
        note = self.notes[place][facet]
        return reworded(note, f"{lead} {words}") if (words := rest(facet, note)) else note

    def _cell(self, place: int, facet: Facet) -> str:
        if facet not in self.notes[place]:
            return ""
        flag = f" ({self.draft.survey.labels.unconfirmed})" * (not self.notes[place][facet].holds)
        return self.statement(place, facet).text.removesuffix(".") + flag

    def _single(self, place: int) -> bool:
        return len(self.draft.papers[place].authors) == 1
