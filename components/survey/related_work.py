"""The end of a related-work section: the user's own paper, placed among the others."""

import re
from functools import partial

from ..engine import Priority
from ..evidence.citations import Sentence, Source
from ..evidence.papers import Paper
from ..evidence.support import check
from ..runs import gather
from . import prompts
from .bibliography import listing, within_sentence
from .body import Body
from .checking import reworded
from .desk import SENTENCE, Desk
from .facets import facets
from .marked_text import plain
from .models import Claim
from .phrases import shared
from .selection import closeness_to

CLOSEST = 2
_OURS = {"the authors": "we", "their": "our"}


async def place_own_work(body: Body, reviewed: list[int]) -> list[Claim]:
    own = body.desk.run.step("own work", Claim, partial(_own_approach, body.desk))
    return await gather([_nearest(body, reviewed), own])


async def _nearest(body: Body, reviewed: list[int]) -> Claim:
    desk, papers = body.desk, body.desk.draft.papers
    closeness = await closeness_to(desk.run, desk.params.related_work, [papers[place] for place in reviewed])
    closest = sorted(reviewed, key=lambda place: -closeness[papers[place]])[:CLOSEST]
    names = listing([f"of {within_sentence(desk.draft.names[place])}" for place in closest])
    own = Paper(key="", title="", abstract=desk.params.related_work)
    subjects = shared([own, *(papers[place] for place in closest)])
    subject = next((phrase for phrase, users in subjects.items() if len(users) > len(closest)), None)
    if subject and (bond := await body.confirm(subject, closest)):
        return reworded(bond.claim, f"The work {names}, which also deals with {subject}, is closest to ours.")
    return Claim(text=f"The work {names} is closest to ours.", sources=closest, quotes=[[] for _ in closest])


async def _own_approach(desk: Desk) -> Claim:
    """The model's words, if the abstract bears them out; otherwise the abstract's own."""
    task, abstract = prompts.NOTES["approach"], desk.params.related_work
    excerpt = facets(abstract).get("approach", abstract)
    sentence = Sentence(text=plain(await desk.sentence(task, [desk.params.topic, excerpt], SENTENCE)), sources=[0])
    if sentence.text.startswith(task.opening):
        await check(desk.run.engine, sentence, [Source(n=0, title="", location="", text=abstract)], Priority.BULK)
        if sentence.support != "unsupported":
            ours = re.sub(r"(?i)\b(?:the authors|their(?= (?:method|model|approach|framework)))\b", _our, sentence.text)
            return Claim(text=f"In this paper, {ours}", support=sentence.support)
    return Claim(text=excerpt)


def _our(word: re.Match[str]) -> str:
    return _OURS[word[0].lower()]
