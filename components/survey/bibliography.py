"""How a paper is named in the text and listed at its end. Both come from metadata alone."""

from collections import Counter
from collections.abc import Sequence
from string import ascii_lowercase

from ..evidence.papers import Paper
from ..evidence.papers.names import OTHERS, family_name

LISTED_AUTHORS = 6
TITLE_WORDS = 8  # Of a title that stands for a paper without authors.


def link(paper: Paper) -> str:
    return f"https://doi.org/{paper.doi}" if paper.doi else paper.url


def entry(paper: Paper) -> str:
    listed = [name for name in paper.authors if name != OTHERS][:LISTED_AUTHORS]
    authors = ", ".join(listed) + (" et al" if listed and len(listed) < len(paper.authors) else "")
    volume = f"{paper.volume}({paper.issue})" if paper.volume and paper.issue else paper.volume
    place = [f"{paper.venue} {volume}".strip(), paper.pages and f"pp. {paper.pages}", str(paper.year or "")]
    parts = filter(None, [authors, paper.title, ", ".join(filter(None, place))])
    return " ".join([*(part if part.endswith((".", "?", "!")) else f"{part}." for part in parts), link(paper)]).strip()


def names(papers: Sequence[Paper]) -> list[str]:
    """The subject of a sentence about each paper. Namesakes are told apart by year, and then by a letter."""
    plain = [_name(paper) for paper in papers]
    dated = [(name, paper.year or "n.d.") for name, paper in zip(plain, papers, strict=True)]
    namesakes, contemporaries, seen = Counter(plain), Counter(dated), Counter[tuple[str, int | str]]()
    distinct = []
    for name, year in dated:
        letter = ascii_lowercase[seen[name, year] % len(ascii_lowercase)] * (contemporaries[name, year] > 1)
        seen[name, year] += 1
        distinct.append(f"{name} ({year}{letter})" if namesakes[name] > 1 else name)
    return distinct


def _name(paper: Paper) -> str:
    if not paper.surname:
        words = paper.title.partition(": ")[0].split()
        return f"The authors of “{' '.join(words[:TITLE_WORDS])}{'…' * (len(words) > TITLE_WORDS)}”"
    if len(paper.authors) > 2 or OTHERS in paper.authors:
        return f"{paper.surname} et al."
    return " and ".join(map(family_name, paper.authors))


def within_sentence(name: str) -> str:
    return name.replace("The authors of “", "the authors of “")


def listing(items: Sequence[str]) -> str:
    return f"{', '.join(items[:-1])} and {items[-1]}" if items[1:] else "".join(items)
