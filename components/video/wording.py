"""What an English question or condition is after. Anything else is an open question, for the model."""

import math
import re
from dataclasses import dataclass
from functools import partial
from typing import Literal

from ..evidence import keywords

_pattern = partial(re.compile, flags=re.IGNORECASE)

_AUXILIARY = r"(?:do|does|did|is|are|was|were|can|will|has|have)"
_STANDING = _pattern(
    r"(?:please )?(?:(?:(?:tell|alert|notify|warn) me|let me know) (?:when|whenever|if|each time)|(?:watch|look)"
    r"(?: out)? for) (.+)"
)
_COUNT = _pattern(rf"how (?:many times|often) (?:{_AUXILIARY} )?(.+)")
_WHEN = _pattern(rf"(?:when|(?:at )?(?:what|which) (?:time|point)) {_AUXILIARY} (.+)")
_SPOKEN = _pattern(
    r"(?:someone|somebody|anyone|s?he|they|(?:the|a) (?:speaker|lecturer|narrator|presenter|teacher|host|person|"
    r"(?:wo)?man)) (?:first |last )?(?:says?|said|mentions?|discuss(?:es)?|explains?|(?:talk|speak)s? (?:about|of)) "
    r"(?:that |the words? )?(.+)|(?:the words? )?(.+?) (?:is |are )?(?:first |last )?(?:said|mentioned|discussed)\b.*"
)
_LEAD = _pattern(r"^(?:the (?:first|last) time |(?:we|you|i) (?:first |last |can )?see |there (?:is |are )?)+")
# One frame cannot show an arrival, only that the thing is there.
_ARRIVAL = _pattern(
    r"(?: (?:is|are))?(?: (?:first|last))? (?:appear(?:s|ed)?|arrives?|enter(?:s|ed)?|pass(?:es)?|shows? up|visible|"
    r"(?:comes?|walks?|drives?) (?:in|into|by|past)|shown|seen|present|on screen|in the (?:video|clip|picture))\b.*"
)
_SOMEONE = _pattern(r"^(?:someone|somebody|anyone|anybody)\b")
_TIME = _pattern(r"\b(?:(\d+):)?(\d+):([0-5]\d)\b|\b(?:at|around|from|to|and) (\d+) ?(s|seconds?|min|minutes?)\b")
_LATEST = _pattern(r"\b(?:now|currently|(?:at|in) the end(?! of (?!the (?:video|clip))))\b")
_EARLIEST = _pattern(r"\b(?:at|in) the (?:start|beginning)\b(?! of (?!the (?:video|clip)))")
_REFERS_BACK = _pattern(r"\b(?:it|its|they|them|s?he|him|his|her|that|then)\b")
_REASON = _pattern(rf"why\b|how {_AUXILIARY}\b")
_NEGATION = _pattern(r"\b(?:no|not|without)\b")

# They say how a question is asked, and not what it is about.
_FILLER = frozenset(
    """video clip recording lecture scene frame image picture camera screen happen happens happened happening going
    doing appear appears appeared show shows shown see seen visible say says said speaker lecturer mention mentions
    mentioned tell describe summarize summarise sum up summary main point points colour color kind first last time
    next now currently end start beginning around second seconds minute minutes please according""".split()  # noqa: SIM905
)
_PEOPLE = ("person", "people", "man", "woman", "boy", "girl", "child", "someone")
MOMENT = 3.0  # Seconds after a time that a question names.


@dataclass(frozen=True)
class Subject:
    """A thing to see, such as "a red car", or words to hear."""

    phrase: str
    spoken: bool = False

    @property
    def words(self) -> list[str]:
        return keywords.query_terms(self.phrase)

    @property
    def wordings(self) -> list[list[str]]:
        """A description seldom calls a person a person."""
        people = _PEOPLE if "person" in self.words else _PEOPLE[:1]
        return [[someone if word == "person" else word for word in self.words] for someone in people]

    def denied_in(self, description: str) -> bool:
        clauses = re.split(r"[,;.]| but ", description.lower())
        return any(_NEGATION.search(clause) and any(word in clause for word in self.words) for clause in clauses)


@dataclass(frozen=True)
class Query:
    """`words` are what the question is about. `stretch` is the time that it names; infinity is the newest moment.

    A picture cannot show why or how, so only a `visible` question is worth a search of the frames.
    """

    kind: Literal["watch", "count", "when", "open"]
    condition: str
    words: list[str]
    stretch: tuple[float, float] | None
    refers_back: bool
    visible: bool


def read_question(question: str) -> Query:
    text = " ".join(question.split()).rstrip("?.! ")
    words = [word for word in keywords.terms(_TIME.sub("", text)) if word not in _FILLER][: keywords.MAX_TERMS]
    rest = (words, _stretch(text), bool(_REFERS_BACK.search(text)), not _REASON.match(text))
    if found := _STANDING.fullmatch(text):
        return Query("watch", found[1], *rest)
    if words and (found := _COUNT.fullmatch(text)):
        return Query("count", found[1], *rest)
    if words and (found := _WHEN.fullmatch(text)):
        return Query("when", found[1], *rest)
    return Query("open", " ".join(words), *rest)


def read_condition(condition: str) -> Subject:
    text = read_question(condition).condition if _STANDING.match(condition) else condition.rstrip("?.! ")
    if found := _SPOKEN.fullmatch(text):
        return Subject((found[1] or found[2]).strip("\"'“”‘’"), spoken=True)
    text = _SOMEONE.sub("a person", _ARRIVAL.sub("", _LEAD.sub("", text)))
    # Asked about "the" thing, a model takes for granted that it is there.
    return Subject(re.sub(r"(?i)^the ", "" if re.search(r"[^s]s$", text) else "a ", text))


def _stretch(text: str) -> tuple[float, float] | None:
    times = [
        int(count) * (60 if unit[0] in "mM" else 1) if count else int(hours or 0) * 3600 + int(minutes) * 60 + int(rest)
        for hours, minutes, rest, count, unit in _TIME.findall(text)
    ]
    if times:
        return (min(times), max(times)) if len(set(times)) > 1 else (times[0], times[0] + MOMENT)
    if _LATEST.search(text):
        return math.inf, math.inf
    return (0, MOMENT) if _EARLIEST.search(text) else None
