"""Which sentences of an abstract or a passage tell the problem, the approach and the finding.

Shown a whole abstract, a small model answers every question with its first sentences. The cues are English;
without them, the usual order of an abstract decides.
"""

import re
from typing import Literal

from ..evidence.sentences import split_sentences

Facet = Literal["problem", "approach", "finding", "detail", "limit"]

_APPROACH = re.compile(
    r"\b(?:we|the authors|this (?:paper|work|study|article|review|thesis))\b|^(?:methods?|aims?|objectives?):", re.I
)
_OPENING_LABEL = re.compile(r"^(?:background|introduction|context|importance|rationale)[ a-z]{0,20}: ", re.I)
_CONTRIBUTION = re.compile(r"\b(?:propos|present|introduc|develop|design|describ|construct|buil[dt])\w{0,3}\b", re.I)
_FINDING = re.compile(
    r"\b(?:show|demonstrat|f(?:i|ou)nd|reveal|indicat|suggest|outperform|achiev|surpass|conclu|results\b|experiment)",
    re.I,
)
_PROBLEM = re.compile(
    r"\b(?:however|but|yet|despite|although|lack|remain|challeng|difficult|limited|suffer|fail|struggl|cannot|miss"
    r"|scarc|unclear|ignor|neglect|overlook|expensive|costly|slow|hard\b|little|rarely|poor)",
    re.I,
)
_LIMIT = re.compile(
    r"\b(?:limitations?|room for|open (?:problem|question|challenge)|le(?:ave|ft)\b.{0,80} future"
    r"|(?:future|further) (?:work|research|stud\w+) (?:should|could|must|needs?|is|are)\b"
    r"|remains? (?:an? )?(?:challeng|open|unclear|unknown|difficult)"
    r"|still (?:\w+ )?(?:far|lag|fail|struggl|fall|suffer))",
    re.I,
)
_NOT_CONTENT = re.compile(
    r"https?:|github|©|copyright|rights reserved|we (?:will )?release"
    r"|\b(?:code|data(?:set)?)\b.{0,60}\b(?:available|released?)\b",
    re.I,
)
MOST_SENTENCES = 2
QUOTED_WORDS = 30


def facets(abstract: str) -> dict[Facet, str]:
    """A facet that the abstract does not have is left out. No sentence serves two."""
    sentences = _sentences(abstract)
    if not sentences:
        return {}
    own = [place for place, sentence in enumerate(sentences) if _APPROACH.search(sentence)]
    first = own[0] if own else len(sentences) // 3
    start = next((place for place in own[:2] if _CONTRIBUTION.search(sentences[place])), first)
    before, approach, after = sentences[:first], sentences[start], sentences[start + 1 :]
    limits = [sentence for sentence in after[1:] if _LIMIT.search(sentence)][-1:]
    rest = [sentence for sentence in after if sentence not in limits]
    finding = ([sentence for sentence in rest if _FINDING.search(sentence)] or rest[-1:])[:MOST_SENTENCES]
    problems = [place for place, sentence in enumerate(before) if _PROBLEM.search(sentence)]
    found: dict[Facet, list[str]] = {
        "problem": before[max(problems[0] - 1, 0) : problems[0] + 1] if problems else [],
        "approach": [approach, *(sentence for sentence in after[:1] if sentence not in finding)],
        "finding": finding,
        "limit": limits,
    }
    return {facet: " ".join(parts) for facet, parts in found.items() if parts}


def background(abstract: str) -> str:
    """Its first sentence, if that is short, and tells of the field and not of the paper."""
    first = _OPENING_LABEL.sub("", "".join(_sentences(abstract)[:1]))
    return first if first.endswith(".") and len(first.split()) <= QUOTED_WORDS and not _APPROACH.search(first) else ""


def telling(facet: Literal["finding", "limit"], passage: str) -> str:
    """The sentences of a passage in which its authors tell of that facet."""
    cue = _FINDING if facet == "finding" else _LIMIT
    own = [sentence for sentence in _sentences(passage) if re.search(r"\b(?:we|our)\b", sentence, re.I)]
    return " ".join([sentence for sentence in own if cue.search(sentence)][:MOST_SENTENCES])


def _sentences(text: str) -> list[str]:
    sentences = (text[span.start : span.end] for span in split_sentences(text))
    return [sentence for sentence in sentences if not _NOT_CONTENT.search(sentence)]
