"""The survey's themes: notes on each paper, and from those the sections, all side by side."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial

from ..runs import gather
from . import prompts
from .checking import check, joined
from .composing import compose
from .desk import Desk
from .draft import Part
from .facets import Facet
from .models import Claim
from .notes import DESCRIBING, Notes, take_notes
from .phrases import shared, within_text
from .wording import Bond, Wording

WORDS_PER_PAPER = 55
DEALS_WITH = "This paper deals with {}."


@dataclass
class Body:
    """`fluent` says whether the model has shown that it can write a whole paragraph with its citations."""

    desk: Desk
    notes: defaultdict[int, Notes] = field(default_factory=lambda: defaultdict(dict))
    fluent: bool = False

    @property
    def wording(self) -> Wording:
        return Wording(self.desk.draft, self.notes)

    async def note(self, places: Sequence[int], facets: Sequence[Facet]) -> None:
        await gather(take_notes(self.desk, place, facets, self.notes[place], lambda: None) for place in places)

    async def read(self, part: Part) -> None:
        """Take notes on the section's papers. Meanwhile they stand in for its text."""

        def show() -> None:
            part.paragraphs = self.wording.paragraphs(part.places, {})
            self.desk.draft.glimpse()

        part.state = "writing"
        await gather(take_notes(self.desk, place, DESCRIBING, self.notes[place], show) for place in part.places)
        self.desk.draft.publish()

    async def write(self, part: Part) -> None:
        held = {place: text for place in part.places if (text := self.wording.summary(place))}
        task = prompts.SECTION.format(heading=part.heading, words=WORDS_PER_PAPER * len(held))
        composed = await compose(self.desk, f"section {part.places}", task, held) if len(held) > 1 else []
        self.fluent |= bool(composed)
        cited = {place for paragraph in composed for claim in paragraph for place in claim.sources}
        others = [place for place in held if place not in cited]
        part.paragraphs = [*composed, *self.wording.paragraphs(others, await self._bonds(part.heading, others))]
        part.state = "done"
        self.desk.draft.publish()

    async def _bond(self, places: Sequence[int], beside: Sequence[str]) -> Bond | None:
        """The best subject that all of the papers name and that is not one of `beside`, if the checker agrees."""
        phrases = shared([self.desk.draft.papers[place] for place in places], beside)
        subject = next((phrase for phrase, users in phrases.items() if len(users) == len(places)), None)
        return await self.confirm(subject, places) if subject else None

    async def confirm(self, subject: str, places: Sequence[int]) -> Bond | None:
        async def work() -> Claim:
            claims = (Claim(text=DEALS_WITH.format(subject), sources=[place]) for place in places)
            return joined(subject, await gather(map(partial(check, self.desk), claims)))

        claim = await self.desk.run.step(f"bond {subject} {places}", Claim, work)
        return Bond(subject, claim) if claim.support == "supported" else None

    async def _bonds(self, heading: str, places: Sequence[int]) -> dict[int, Bond]:
        bonds: dict[int, Bond] = {}
        for pair in zip(places[::2], places[1::2], strict=False):
            if bond := await self._bond(pair, [self.desk.params.topic, *(bond.subject for bond in bonds.values())]):
                bonds[pair[1]] = bond
        if not bonds and places[1:] and (bond := await self.confirm(within_text(heading), places[:2])):
            bonds[places[1]] = bond
        return bonds
