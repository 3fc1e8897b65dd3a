"""What stands around the themes, written from what the themes say."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial

from ..runs import gather
from . import prompts
from .bibliography import within_sentence
from .body import Body
from .checking import check, reworded
from .composing import compose
from .copying import repeats
from .coverage import headings, scope
from .draft import Draft, Part
from .facets import Facet, background, facets
from .lessons import concluded, draw_lessons, recurring
from .models import Claim, Kind, Paragraphs

HEADINGS: dict[Kind, str] = {
    "abstract": "Abstract",
    "introduction": "Introduction",
    "comparison": "Comparison",
    "problems": "Open problems",
    "conclusion": "Conclusion",
}
OPENING_PROBLEMS = 2  # In the introduction.
PROBLEMS_PER_THEME = 2
LESSONS_IN_ABSTRACT = 2


def around(themes: Sequence[Part]) -> list[Part]:
    abstract, introduction, *closing = (Part(heading, kind) for kind, heading in HEADINGS.items())
    return [abstract, introduction, *themes, *closing]


@dataclass(frozen=True)
class Frame:
    """A part that has text already is left as it is."""

    body: Body

    @property
    def draft(self) -> Draft:
        return self.body.desk.draft

    @property
    def themes(self) -> list[Part]:
        return [part for part in self.draft.of_kind("body") if part.cited]

    @property
    def reviewed(self) -> list[int]:
        return list(dict.fromkeys(place for theme in self.themes for place in theme.cited))

    async def write(self) -> None:
        self._signposts()
        self.draft.rows = {place: row for place in self.reviewed if any(row := self.body.wording.row(place))}
        if self.draft.rows:
            self._put("comparison", [[Claim(text="The table sets the papers’ approaches and findings side by side.")]])
        await gather([self._problems(), self._conclusions()])

    def strands(self) -> Paragraphs:
        """The opening of a related-work section."""
        return [[Claim(text=f"Our work builds on research into {headings(self.themes)}.")]]

    async def _problems(self) -> None:
        """The introduction states some, and the others are left for the end, where a paper's own limits come first."""
        papers, notes, wording = self.draft.papers, self.body.notes, self.body.wording
        stating = [[at for at in theme.cited if "problem" in facets(papers[at].abstract)] for theme in self.themes]
        asked = [places[turn] for turn in range(PROBLEMS_PER_THEME) for places in stating if places[turn:]]
        await gather(
            [self.body.note(list(dict.fromkeys(asked)), ["problem"]), self.body.note(self.reviewed, ["limit"])]
        )
        stated = [at for at in dict.fromkeys(asked) if "problem" in notes[at]]
        statements = {at: wording.statement(at, "problem") for at in stated}
        general = await self._closest_to_topic({at: claim.text for at, claim in statements.items() if claim.holds})
        first = general[: min(OPENING_PROBLEMS, len(stated) // 2)]
        left: dict[int, Facet] = {place: "limit" for place in self.reviewed if "limit" in notes[place]}
        left |= {place: "problem" for place in stated if place not in first and place not in left}
        opening, closing = await gather(
            [
                self._composed("introduction", {place: notes[place]["problem"].text for place in stated}),
                self._composed("problems", {place: notes[place][facet].text for place, facet in left.items()}),
            ]
        )
        opening = opening or [[*await self._background(first), *(statements[place] for place in first)]]
        self._put("introduction", [*opening, [self._scope(), self._roadmap()]])
        open_ones = [wording.attributed(place, facet, turn) for turn, (place, facet) in enumerate(left.items())]
        self._put("problems", closing or [open_ones])

    async def _background(self, besides: Sequence[int]) -> list[Claim]:
        """The opening sentence of an abstract that says most about the topic itself, quoted."""
        openings = {at: text for at in self.reviewed if (text := background(self.draft.papers[at].abstract))}
        for place in (await self._closest_to_topic({at: openings[at] for at in openings if at not in besides}))[:1]:
            quote = Claim(text=openings[place], sources=[place])
            claim = await self.body.desk.run.step(f"background {place}", Claim, partial(check, self.body.desk, quote))
            text = f"In the words of {within_sentence(self.draft.names[place])}, “{quote.text.removesuffix('.')}”."
            return [reworded(claim, text)] * claim.holds
        return []

    async def _closest_to_topic(self, texts: Mapping[int, str]) -> list[int]:
        topic, *vectors = await self.body.desk.run.engine.embed([self.body.desk.params.topic, *texts.values()], "query")
        return [place for _, place in sorted(zip([-float(topic @ v) for v in vectors], texts, strict=True))]

    async def _conclusions(self) -> None:
        said = {place: text for place in self.reviewed if (text := self.body.wording.summary(place))}
        conclusion, abstract = await gather(self._composed(kind, said) for kind in ("conclusion", "abstract"))
        written = [claim.text for theme in self.themes for claim in theme.claims]
        conclusion = [kept for claims in conclusion if (kept := [c for c in claims if not repeats(c.text, written)])]
        findings = [Claim(text=claim.text, support=claim.support) for paragraph in abstract for claim in paragraph]
        if not conclusion and not any(part.claims for part in self.draft.of_kind("conclusion")):
            lessons = await draw_lessons(self.body, self.themes)
            conclusion = [[*concluded(lessons), *await recurring(self.body, self.themes)]]
            main = [lesson.claim.text.removesuffix(".") for lesson in lessons[:LESSONS_IN_ABSTRACT]]
            if main and not findings:
                findings = [Claim(text=f"Their results suggest that {', and that '.join(main)}.")]
        self._put("conclusion", conclusion if any(conclusion) else [self._covered()])
        self._put("abstract", [[*self._covered(), *findings]])

    async def _composed(self, kind: Kind, notes: Mapping[int, str]) -> Paragraphs:
        wanted = self.body.fluent and notes and not any(part.claims for part in self.draft.of_kind(kind))
        return await compose(self.body.desk, kind, prompts.FRAMES[kind], notes) if wanted else []

    def _put(self, kind: Kind, paragraphs: Paragraphs) -> None:
        for part in self.draft.of_kind(kind):
            part.paragraphs, part.state = part.paragraphs if part.claims else paragraphs, "done"
        self.draft.publish()

    def _signposts(self) -> None:
        parts = self.draft.of_kind("body")
        for index, part in enumerate(parts):
            end = next((at for at in range(index + 1, len(parts)) if parts[at].level <= part.level), len(parts))
            if not part.claims and (under := headings(parts[index + 1 : end])):
                part.paragraphs = [[Claim(text=f"This section covers {under}.")]]
            part.state = "done"

    def _headings(self) -> str:
        return headings(part for part in self.draft.of_kind("body") if part.level == 1)

    def _scope(self) -> Claim:
        return Claim(text=scope(self.draft, self.body.desk.params.topic))

    def _roadmap(self) -> Claim:
        return Claim(text=f"It takes up {self._headings()}, and then compares the papers and draws conclusions.")

    def _covered(self) -> list[Claim]:
        return [self._scope(), Claim(text=f"They deal with {self._headings()}.")]
