"""Which papers a survey rests on."""

from collections.abc import Sequence

from ..engine import Priority
from ..errors import InputError
from ..evidence.intake import library_of, read_bibliographies, shelve
from ..evidence.papers import ARXIV_URL, OPENALEX_URL, Paper, Scholar, merge
from ..evidence.search import Search
from ..runs import Run
from .models import SurveyParams

PAPERS_PER_SECTION = 4
ON_TOPIC = 0.02  # The least score from the reranker. A paper must be about the topic, not merely mention it.


async def select(run: Run, params: SurveyParams) -> list[Paper]:
    """The papers on the topic, best first: fewer than were asked for, rather than any that is off it."""
    papers = await read_bibliographies(run, params.papers)
    await run.require("chat")
    if params.online:
        papers = await _add_online(run, params.topic, papers)
    readable = [paper for paper in papers if paper.abstract]
    if missing := len(papers) - len(readable):
        run.notify(f"{missing} of {len(papers)} papers have no abstract, and were left out.")
    chosen = await _on_topic(run, params.topic, readable, PAPERS_PER_SECTION * params.sections) if readable else []
    if not chosen:
        remedy = "try other words" if params.online else "try other words, add papers, or search online"
        raise InputError(f"None of the {len(readable)} papers with an abstract is about “{params.topic}”; {remedy}.")
    return chosen


async def _add_online(run: Run, topic: str, own: Sequence[Paper]) -> list[Paper]:
    run.progress = "Searching arXiv and OpenAlex"
    key = run.settings.openalex_key
    scholar = Scholar(
        run.store.folder / "scholar", ARXIV_URL, OPENALEX_URL, openalex_key=key.get_secret_value() if key else None
    )
    completed, found = await scholar.complete(own), await scholar.search([topic])
    for failure in [*completed.failures, *found.failures]:
        run.notify(failure)
    if found.failures and not own and not found.papers:
        raise InputError(f"No paper could be fetched. {found.failures[0]}")
    return merge([*completed.papers, *found.papers])


async def _on_topic(run: Run, topic: str, papers: Sequence[Paper], limit: int) -> list[Paper]:
    run.progress = f"Ranking {len(papers):,} papers"
    search = Search(library_of(run), run.engine, [await shelve(run, "papers", papers)], priority=Priority.BULK)
    return [papers[hit.row - 1] for hit in await search.find(topic, limit) if hit.row and hit.score >= ON_TOPIC]
