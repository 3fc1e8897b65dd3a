"""Sentences that only say what the survey covers. They come from code, and cite nothing."""

from collections.abc import Iterable

from .bibliography import listing
from .draft import Draft, Part
from .phrases import within_text


def scope(draft: Draft, topic: str) -> str:
    cited = {place for part in draft.parts for place in part.cited}
    years = sorted({year for place in cited if (year := draft.papers[place].year)})
    span = f" from {years[0]}{f' to {years[-1]}' * bool(years[1:])}" if years else ""
    about = f"the question “{topic}”" if topic.endswith("?") else f"{within_text(topic.removesuffix('.'))}."
    return f"This survey reviews {len(cited)} paper{'s' * (len(cited) != 1)}{span} on {about}"


def headings(parts: Iterable[Part]) -> str:
    """Of those that have text, as a list within a sentence."""
    names = [within_text(part.heading) for part in parts if part.claims]
    compound = names[1:] and any(" and " in name or "," in name for name in names)
    return f"{'; '.join(names[:-1])}; and {names[-1]}" if compound else listing(names)
