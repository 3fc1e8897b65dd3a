"""One paper from its several records: a bibliography's entry, a PDF, a search result."""

from collections.abc import Iterable, Sequence

from .identifiers import ARXIV_DOI_PREFIX, folded, is_distinctive
from .paper import Paper, with_unique_keys


def merge(papers: Iterable[Paper]) -> list[Paper]:
    """Each paper once, in order. Its first record wins, except that an entry wins over what was read off a PDF."""
    papers = list(papers)
    groups = ([papers[index] for index in group] for group in duplicates(papers))
    return with_unique_keys([filled(*sorted(group, key=_is_bare_pdf)) for group in groups])


def duplicates(papers: Sequence[Paper]) -> list[list[int]]:
    """The places of each paper's records: a union-find in which no group gets two DOIs or two arXiv ids."""
    parents = list(range(len(papers)))
    facts = [_facts(paper) for paper in papers]

    def root(index: int) -> int:
        while parents[index] != index:
            parents[index] = parents[parents[index]]
            index = parents[index]
        return index

    titles = [folded(paper.title) for paper in papers]
    signed = [title and f"{title} {known.get('surname')}" for title, known in zip(titles, facts, strict=True)]
    # The surest marks go first, so that a shared title cannot draw a record away from its DOI.
    for marks, must_agree in (
        ([known.get("doi") for known in facts], ()),
        ([known.get("arxiv") for known in facts], ("doi",)),
        (signed, ("doi", "arxiv")),
        (titles, ("doi", "arxiv", "surname")),
    ):
        seen: dict[str, int] = {}
        for index, mark in enumerate(marks):
            if not mark:
                continue
            first, second = sorted((root(seen.setdefault(mark, index)), root(index)))
            joint = facts[second] | facts[first]
            if all(facts[second][name] == joint[name] for name in must_agree if name in facts[second]):
                parents[second], facts[first] = first, joint

    groups: dict[int, list[int]] = {}
    for index in range(len(papers)):
        groups.setdefault(root(index), []).append(index)
    return list(groups.values())


def filled(paper: Paper, *others: Paper) -> Paper:
    """The paper with its empty fields taken from the others. A publisher's DOI replaces arXiv's."""
    records = (paper, *others)
    update = {name: next(filter(None, (getattr(one, name) for one in records)), own) for name, own in paper}
    update["doi"] = next(filter(None, map(_publisher_doi, records)), update["doi"])
    if paper.kind == "misc" and not paper.venue:
        update["kind"] = next((other.kind for other in others if other.venue), paper.kind)
    return paper.model_copy(update=update)


def _facts(paper: Paper) -> dict[str, str]:
    """What tells two papers of one title apart. Names are spelled in many ways, so they count only for short titles."""
    surname = "" if is_distinctive(paper.title) else folded(paper.surname.rpartition(" ")[2])
    arxiv = paper.arxiv or ("" if _publisher_doi(paper) else paper.doi.lower().partition("/arxiv.")[2])
    facts = {"doi": _publisher_doi(paper).lower(), "arxiv": arxiv, "surname": surname}
    return {name: value for name, value in facts.items() if value}


def _publisher_doi(paper: Paper) -> str:
    return "" if paper.doi.startswith(ARXIV_DOI_PREFIX) else paper.doi


def _is_bare_pdf(paper: Paper) -> bool:
    return bool(paper.file) and not paper.authors
