"""Which papers a survey rests on, and why each of the others is left out."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

from ..engine import Priority, Request, Sampling
from ..errors import InputError
from ..evidence import keywords
from ..evidence.papers import Paper
from ..evidence.papers.paper import with_unique_keys
from ..runs import Run, gather
from . import prompts
from .corpus import Corpus
from .models import LeftOut
from .outline import LEAST_PAPERS, Outline, read_outline
from .params import Size, SurveyParams
from .relevance import judge, ranked

QUERIES = 3  # Beside the topic.
QUERY_WORDS = 6  # Anything longer is a sentence.
# Themes come out tighter when they are picked from more papers than they will hold.
POOL, RERANKED = 2, 4
OWN_PAPER = 0.95  # A paper this like the user's abstract is the user's own.
LISTED = 1000  # Of the papers left out; the rest are counted.

BEYOND_LENGTH = "It is on the topic, but the survey is too short for it"
NOT_IN_OUTLINE = "It is not in the outline"


@dataclass
class Selection:
    """`papers` are the best on the topic, in order. `left_out` starts with the nearest misses."""

    keywords: list[str]
    papers: list[Paper]
    left_out: list[LeftOut]
    counts: dict[str, int]
    outline: Outline | None = None  # The user's, if there is one.


async def queries(corpus: Corpus, size: Size) -> list[str]:
    """The model is asked for other words only where they can change which papers are found."""
    run, params = corpus.run, corpus.params
    must_choose = not params.outline and corpus.exceeds(RERANKED * size.papers)
    if not (must_choose or corpus.is_online):
        return [params.topic]
    run.progress, found = "Choosing keywords", list[str]()

    async def ask() -> None:
        found.extend(await _other_words(run, params))

    await gather([ask(), corpus.index()] if must_choose else [ask()])
    return found


async def _other_words(run: Run, params: SurveyParams) -> list[str]:
    """The topic, and the model's other words for it. A query that strays from the topic gets it as its start."""
    messages = prompts.QUERIES.messages(params.instructions, params.topic)
    reply = await run.engine.complete(Request(messages, Sampling(max_tokens=40, stop=("\n",)), priority=Priority.BULK))
    parts = reply.text.split(";")[: None if reply.finish_reason == "stop" else -1]
    proposed = [query for part in parts if 0 < len((query := part.strip(' ."')).split()) <= QUERY_WORDS][:QUERIES]
    anchored = (query if keywords.rank(params.topic, [query]) else f"{params.topic} {query}" for query in proposed)
    return list({query.casefold(): query for query in [params.topic, *anchored]}.values())


async def select(corpus: Corpus, searched: Sequence[str], size: Size) -> Selection:
    params = corpus.params
    candidates = await corpus.search(searched, RERANKED * size.papers)
    corpus.run.progress = f"Ranking {len(candidates):,} papers"
    verdicts = await judge(corpus.run.engine, params.topic, candidates, POOL * size.papers)
    on_topic = [paper for paper, verdict in verdicts.items() if verdict]
    reasons = dict.fromkeys(on_topic, BEYOND_LENGTH)
    if params.related_work and on_topic:
        closeness = await closeness_to(corpus.run, params.related_work, on_topic)
        reasons |= {paper: "It is your own paper" for paper in on_topic if closeness[paper] > OWN_PAPER}
        on_topic = sorted((p for p in on_topic if closeness[p] <= OWN_PAPER), key=lambda paper: -closeness[paper])
    if len(on_topic) < LEAST_PAPERS:
        raise corpus.nothing_on(params.topic, len(on_topic))
    reasons |= {paper: "It is not on the topic" for paper, verdict in verdicts.items() if not verdict} | corpus.refused
    for paper in corpus.papers:
        reasons.setdefault(paper, "Other papers match the topic better")
    return _selection(searched, on_topic[: size.papers * (1 if params.related_work else RERANKED)], reasons)


async def closeness_to(run: Run, abstract: str, papers: Sequence[Paper]) -> dict[Paper, float]:
    own, *others = await run.engine.embed([abstract, *(p.abstract for p in papers)], "document", Priority.BULK)
    return {paper: float(own @ vector) for paper, vector in zip(papers, others, strict=True)}


async def follow_outline(corpus: Corpus, searched: Sequence[str], earlier: Sequence[Paper], size: Size) -> Selection:
    """The user's outline. A section with too few papers is filled with those that fit its heading and the topic."""
    params = corpus.params
    await corpus.search_online(searched)  # So that the papers which the outline was first made from are known again.
    listed = {(paper.key, paper.title) for paper in corpus.papers}
    known = with_unique_keys([*corpus.papers, *(p for p in earlier if (p.key, p.title) not in listed)])
    outline = read_outline(params.outline, params.topic, known)
    for theme in outline.leaves:
        if len(theme.papers) < LEAST_PAPERS:
            wanted = (LEAST_PAPERS if theme.papers else size.papers_each) - len(theme.papers)
            found = await corpus.search([f"{theme.heading} {params.topic}"], RERANKED * size.papers_each)
            unused = [paper for paper in found if paper.key not in {used.key for used in outline.papers}]
            near = list(await ranked(corpus.run.engine, f"{theme.heading} {params.topic}", unused))
            verdicts = await judge(corpus.run.engine, theme.heading, near, wanted)
            theme.papers += [paper for paper, verdict in verdicts.items() if verdict][:wanted]
            if len(theme.papers) < LEAST_PAPERS:
                raise InputError(f"“{theme.heading}” needs two papers, and no more fit it; list some, or drop it.")
            corpus.run.notify(f"Papers were added to “{theme.heading}”, which had fewer than two.")
    reasons = dict.fromkeys(corpus.papers, NOT_IN_OUTLINE) | corpus.refused
    return replace(_selection(searched, outline.papers, reasons), outline=outline)


def _selection(searched: Sequence[str], papers: list[Paper], reasons: dict[Paper, str]) -> Selection:
    chosen = {paper.key for paper in papers}
    others = {paper: reason for paper, reason in reasons.items() if paper.key not in chosen}
    listed = [LeftOut(key=paper.key, title=paper.title, reason=others[paper]) for paper in list(others)[:LISTED]]
    return Selection(list(searched), papers, listed, Counter(others.values()))
