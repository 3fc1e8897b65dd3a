"""A conclusion for a model that cannot compose one: a lesson from each theme, and a subject that crosses them."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

from ..evidence.papers import Paper
from ..runs import gather
from . import prompts
from .bibliography import within_sentence
from .body import Body
from .checking import check, in_quotes, reworded
from .copying import repeats
from .desk import REWORDED, SENTENCE
from .draft import Part
from .facets import facets
from .grounding import new_share
from .marked_text import plain
from .models import Claim
from .notes import POINTS_BACK
from .phrases import adds_to, shared, within_text

NOTES_PER_LESSON = 4
# The share of a conclusion's words that its paper may lack. If none is that close, the checker alone decides.
LESSON_NEW = 1 / 3
RECURRING = 1 / 3  # A subject that more of the papers name is the field itself.
LESSONS_ON = ("The work on {} suggests that", "On {}, the evidence is that", "Research into {} indicates that")
LESSONS_ALONE = ("The papers reviewed here suggest that", "There is also evidence that", "Other results indicate that")

# A small model goes on to string its notes together, and the checker passes that on the strength of one paper.
_AFTERTHOUGHT = re.compile(r"\A([^,]{40,}), (?:and|such as|which|including|as well as)\b.*")


@dataclass(frozen=True)
class Lesson:
    theme: Part
    claim: Claim

    @property
    def is_repeat(self) -> bool:
        return repeats(self.claim.text, [claim.text for claim in self.theme.claims])


async def draw_lessons(body: Body, themes: Sequence[Part]) -> list[Lesson]:
    async def drawn(most_new: float) -> list[Lesson]:
        step, draw = body.desk.run.step, partial(_lesson, body, most_new)
        claims = await gather(step(f"lesson {t.cited} {most_new:.2f}", Claim, partial(draw, t)) for t in themes)
        return [Lesson(theme, claim) for theme, claim in zip(themes, claims, strict=True) if claim.text]

    return await drawn(LESSON_NEW) or await drawn(1)


def concluded(lessons: Sequence[Lesson]) -> list[Claim]:
    """Those that repeat their section stand only if there are no others."""
    fresh = [lesson for lesson in lessons if not lesson.is_repeat]
    return [_led(turn, lesson) for turn, lesson in enumerate(fresh or lessons)]


async def recurring(body: Body, themes: Sequence[Part]) -> list[Claim]:
    """A subject that papers of different sections share."""
    draft, places = body.desk.draft, list(dict.fromkeys(place for theme in themes for place in theme.cited))
    papers = [draft.papers[place] for place in places]
    for subject, naming in shared(papers, [body.desk.params.topic, *(theme.heading for theme in themes)]).items():
        users = [places[user] for user in naming if not new_share(subject, _own_words(papers[user]))]
        met = [[place for place in users if place in theme.cited] for theme in themes]
        pair = list(dict.fromkeys(found[0] for found in met if found))[:2]
        if pair[1:] and len(naming) <= max(len(places) * RECURRING, 2):
            names = " and ".join(within_sentence(draft.names[place]) for place in pair)
            bond = await body.confirm(subject, pair)
            text = f"Some subjects cross these sections: both {names} work on {subject}."
            return [reworded(bond.claim, text)] if bond else []
    return []


async def _lesson(body: Body, most_new: float, theme: Part) -> Claim:
    """One that no paper of its section bears out is not drawn. One that repeats the section is written once more."""
    desk, task, best = body.desk, prompts.LESSON, Claim(text="")
    notes = [f"- {text}" for place in theme.cited if (text := body.wording.summary(place))]
    for turn, sampling in enumerate((SENTENCE, REWORDED) if notes else ()):
        write = partial(desk.sentence, task, [theme.heading, "\n".join(notes[:NOTES_PER_LESSON])], sampling)
        text = plain(await desk.run.step(f"lesson text {theme.cited} {turn}", str, write))
        lesson = Claim(text=_AFTERTHOUGHT.sub(r"\1.", text.removeprefix(f"{task.opening} ")))
        usable = text.startswith(task.opening) and not POINTS_BACK.search(lesson.text)
        is_repeat = Lesson(theme, lesson).is_repeat
        if not usable or (is_repeat and best.text):
            continue
        near = [at for at in theme.cited if new_share(lesson.text, _own_words(desk.draft.papers[at])) <= most_new]
        if near and (claim := await check(desk, lesson, near, together=False)).holds:
            best = in_quotes(desk, claim)
            if not is_repeat:
                break
    return best


def _own_words(paper: Paper) -> str:
    """What a paper says of its own work, and not of the field."""
    return " ".join([paper.title, *(facets(paper.abstract).get(facet, "") for facet in ("approach", "finding"))])


def _led(turn: int, lesson: Lesson) -> Claim:
    heading, text = lesson.theme.heading, lesson.claim.text
    leads = LESSONS_ON if adds_to(heading, [text]) else LESSONS_ALONE
    return reworded(lesson.claim, f"{leads[turn % len(leads)].format(within_text(heading))} {text}")
