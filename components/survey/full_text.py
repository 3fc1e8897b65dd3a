"""Papers whose PDF is at hand. They go into the library, which finds their passages and shows their pages."""

from collections.abc import Sequence
from pathlib import Path

from ..errors import InputError
from ..evidence import keywords
from ..evidence.blocks import Block, as_title
from ..evidence.intake import library_of
from ..evidence.library import Document, Library
from ..evidence.papers import Paper
from ..evidence.search import Search
from ..runs import Run
from .facets import Facet, facets, telling
from .models import Content, Excerpt, Work

PASSAGES_SCANNED = 8
LIMIT_WORDS = ("limitation", "future", "remain", "further")


async def as_work(run: Run, paper: Paper) -> Work:
    work = Work.model_validate(paper.model_dump() | {"file": ""})
    if paper.file:
        try:
            document, _ = await library_of(run).add_file(Path(paper.file))
            return work.model_copy(update={"document": document.id})
        except InputError as error:
            run.notify(f"Only the abstract of “{paper.title}” was read: {error}")
    return work


async def shelve_cited(library: Library, survey: Content) -> list[int]:
    """The survey's references as documents to ask about: its full texts, and one more with all the abstracts."""
    if not survey.references:
        return []
    blocks = [Block(reference.text, reference.title, row=reference.n) for reference in survey.references]
    abstracts, _ = await library.add_passages(as_title(f"Papers of “{survey.title}”"), blocks)
    return [abstracts.id, *(reference.document for reference in survey.references if reference.document)]


async def passages(run: Run, paper: Work, words: Sequence[str], limit: int) -> list[Excerpt]:
    """Those that hold most of the words. A document that has since been removed has none."""
    if paper.document is None:
        return []
    search = Search(library_of(run), run.engine, [Document(paper.document, paper.title, 0)])
    return [Excerpt(text=passage.text, page=passage.page) for passage in await search.holding(words, limit)]


async def excerpts(run: Run, paper: Work) -> dict[Facet, str]:
    """What a paper says of each facet. Its full text adds a detail of the results, and its own word on its limits."""
    found = facets(paper.abstract)
    words = keywords.query_terms(f"results {found.get('finding', paper.title)}")
    details = (telling("finding", part.text) for part in await passages(run, paper, words, PASSAGES_SCANNED))
    limits = (telling("limit", part.text) for part in await passages(run, paper, LIMIT_WORDS, PASSAGES_SCANNED))
    in_abstract = set(keywords.terms(paper.abstract))
    found["detail"] = next((text for text in details if set(keywords.terms(text)) - in_abstract), "")
    found["limit"] = next(filter(None, limits), found.get("limit", ""))
    return {facet: text for facet, text in found.items() if text}
