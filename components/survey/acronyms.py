"""Spelling out an acronym where the survey first uses it, as its paper defines it."""

import re
from collections.abc import Iterator

from .draft import Draft

_DEFINED = re.compile(r"\(([A-Z]{2,8})s?\)")


def spell_out(draft: Draft) -> None:
    """Not within a quotation, and not in the abstract."""
    told = set[str]()
    for claim in (claim for part in draft.parts if part.kind != "abstract" for claim in part.claims):
        for acronym, meaning in (pair for place in claim.sources for pair in definitions(draft.papers[place].abstract)):
            if acronym in told or not (use := re.search(rf"(?<![\w-]){acronym}s?(?![\w’'-])", claim.text)):
                continue
            before, after = claim.text[: use.end()], claim.text[use.end() :]
            explained = meaning.casefold() in claim.text.casefold() or after.startswith((")", " ("))
            if not explained and before.count("“") > before.count("”"):
                continue
            claim.text = claim.text if explained else f"{before} ({meaning}){after}"
            told.add(acronym)


def definitions(text: str) -> Iterator[tuple[str, str]]:
    """Only where the words before the bracket have its letters as their initials."""
    for match in _DEFINED.finditer(text):
        before = text[max(match.start() - 200, 0) : match.start()].rstrip()
        words = list(re.finditer(r"[^\W\d_]+", before))[-len(match[1]) :]
        if "".join(word[0][0] for word in words).upper() == match[1]:
            yield match[1], before[words[0].start() : words[-1].end()]
