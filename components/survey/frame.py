"""What stands around the themes, written from what the themes say. Code tells what the survey covers."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial

from ..runs import gather
from . import prompts
from .bibliography import listing, within_sentence
from .body import Body
from .checking import check, in_quotes, reworded
from .composing import compose
from .desk import REWORDED, SENTENCE
from .draft import Draft, Part
from .facets import Facet, background, facets
from .grounding import new_share
from .marked_text import plain
from .models import Claim, Kind, Paragraphs
from .notes import POINTS_BACK
from .phrases import adds_to, shared, within_text

HEADINGS: dict[Kind, str] = {
    "abstract": "Abstract",
    "introduction": "Introduction",
    "comparison": "Comparison",
    "problems": "Open problems",
    "conclusion": "Conclusion",
}
OPENING_PROBLEMS = 2  # In the introduction.
PROBLEMS_PER_THEME = 2
NOTES_PER_LESSON = 4
LESSONS_IN_ABSTRACT = 2
# The share of a conclusion's words that its paper may lack. If none is that close, the checker alone decides.
LESSON_NEW = 1 / 3
RECURRING = 1 / 3  # A subject that more of the papers name is the field itself.
LESSONS_ON = ("The work on {} suggests that", "On {}, the evidence is that", "Research into {} indicates that")
LESSONS_ALONE = ("The papers reviewed here suggest that", "There is also evidence that", "Other results indicate that")

# A small model goes on to string its notes together, and the checker passes that on the strength of one paper.
_AFTERTHOUGHT = re.compile(r"\A([^,]{40,}), (?:and|such as|which|including|as well as)\b.*")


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
        headings = [within_text(theme.heading) for theme in self.themes]
        return [[Claim(text=f"Our work builds on research into {_listed(headings)}.")]]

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
        self._put("introduction", [*opening, [Claim(text=self._scope()), Claim(text=self._roadmap())]])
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
        findings = [Claim(text=claim.text, support=claim.support) for paragraph in abstract for claim in paragraph]
        if not conclusion and not any(part.claims for part in self.draft.of_kind("conclusion")):
            lessons = await self._lessons(LESSON_NEW) or await self._lessons(1)
            conclusion = [[*(_concluded(turn, *pair) for turn, pair in enumerate(lessons)), *await self._recurring()]]
            if not findings and (
                main := [lesson.text.removesuffix(".") for _, lesson in lessons[:LESSONS_IN_ABSTRACT]]
            ):
                findings = [Claim(text=f"Their results suggest that {', and that '.join(main)}.")]
        self._put("conclusion", conclusion if any(conclusion) else [self._covered()])
        self._put("abstract", [[*self._covered(), *findings]])

    async def _lessons(self, most_new: float) -> list[tuple[Part, Claim]]:
        step, draw = self.body.desk.run.step, partial(self._lesson, most_new)
        drawn = await gather(step(f"lesson {t.cited} {most_new:.2f}", Claim, partial(draw, t)) for t in self.themes)
        return [(theme, lesson) for theme, lesson in zip(self.themes, drawn, strict=True) if lesson.text]

    async def _lesson(self, most_new: float, theme: Part) -> Claim:
        """A conclusion that no paper of its section bears out has nothing to cite, and is not drawn."""
        desk, task = self.body.desk, prompts.LESSON
        notes = [f"- {text}" for place in theme.cited if (text := self.body.wording.summary(place))]
        for sampling in (SENTENCE, REWORDED) if notes else ():
            text = plain(await desk.sentence(task, [theme.heading, "\n".join(notes[:NOTES_PER_LESSON])], sampling))
            lesson = Claim(text=_AFTERTHOUGHT.sub(r"\1.", text.removeprefix(f"{task.opening} ")))
            usable = text.startswith(task.opening) and not POINTS_BACK.search(lesson.text)
            near = [at for at in theme.cited if new_share(lesson.text, self._own_words(at)) <= most_new]
            if usable and near and (claim := await check(desk, lesson, near, together=False)).holds:
                return in_quotes(desk, claim)
        return Claim(text="")

    async def _recurring(self) -> list[Claim]:
        """A subject that papers of different sections share."""
        places, beside = self.reviewed, [self.body.desk.params.topic, *(theme.heading for theme in self.themes)]
        for subject, naming in shared([self.draft.papers[place] for place in places], beside).items():
            users = [user for user in naming if not new_share(subject, self._own_words(places[user]))]
            met = [[places[user] for user in users if places[user] in theme.cited] for theme in self.themes]
            pair = list(dict.fromkeys(found[0] for found in met if found))[:2]
            if pair[1:] and len(naming) <= max(len(places) * RECURRING, 2):
                names = " and ".join(within_sentence(self.draft.names[place]) for place in pair)
                bond = await self.body.confirm(subject, pair)
                text = f"Some subjects cross these sections: both {names} work on {subject}."
                return [reworded(bond.claim, text)] if bond else []
        return []

    def _own_words(self, place: int) -> str:
        """What a paper says of its own work, and not of the field."""
        paper = self.draft.papers[place]
        return " ".join([paper.title, *(facets(paper.abstract).get(facet, "") for facet in ("approach", "finding"))])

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
            under = [within_text(sub.heading) for sub in parts[index + 1 : end] if sub.claims]
            if under and not part.claims:
                part.paragraphs = [[Claim(text=f"This section covers {_listed(under)}.")]]
            part.state = "done"

    def _headings(self) -> str:
        return _listed(
            [within_text(part.heading) for part in self.draft.of_kind("body") if part.level == 1 and part.claims]
        )

    def _scope(self) -> str:
        years = sorted({year for place in self.reviewed if (year := self.draft.papers[place].year)})
        span = f" from {years[0]}{f' to {years[-1]}' * bool(years[1:])}" if years else ""
        topic = self.body.desk.params.topic
        about = f"the question “{topic}”" if topic.endswith("?") else f"{within_text(topic.removesuffix('.'))}."
        return f"This survey reviews {len(self.reviewed)} papers{span} on {about}"

    def _roadmap(self) -> str:
        return f"It takes up {self._headings()}, and then compares the papers and draws conclusions."

    def _covered(self) -> list[Claim]:
        return [Claim(text=self._scope()), Claim(text=f"They deal with {self._headings()}.")]


def _concluded(turn: int, theme: Part, lesson: Claim) -> Claim:
    names_theme = not adds_to(theme.heading, [lesson.text])
    lead = LESSONS_ALONE[turn % len(LESSONS_ALONE)] if names_theme else LESSONS_ON[turn % len(LESSONS_ON)]
    return reworded(lesson, f"{lead.format(within_text(theme.heading))} {lesson.text}")


def _listed(headings: list[str]) -> str:
    compound = headings[1:] and any(" and " in heading or "," in heading for heading in headings)
    return f"{'; '.join(headings[:-1])}; and {headings[-1]}" if compound else listing(headings)
