"""What an English question or condition is after. Anything else is an open question, for the model."""

import math
import re
from dataclasses import dataclass
from typing import Literal

from ..evidence import keywords


def _pattern(source: str) -> re.Pattern[str]:
    return re.compile(source, re.IGNORECASE)


_AUXILIARY = r"(?:do|does|did|is|are|was|were|can|will|has|have)"
_OPENING = _pattern(r"^(?:(?:ok|okay|so|and|hey|please|(?:can|could|would) you|do you know)[, ]+)+|,? please$")
_STANDING = _pattern(
    r"(?:(?:tell|alert|notify|warn|ping|let)(?: me| us)?(?: know)? (?:when|whenever|if|as soon as|(?:each|every) time)"
    r"|(?:watch|look)(?: out)? for) (.+)"
)
_TURNS_UP = r".+ (?:appear(?:ed)?|enter(?:ed)?|(?:come|came|walk|drive|drove|go|went|pass)(?:ed)? (?:in|by|past))"
_COUNT = _pattern(rf"(?:count |tell me )?how (?:many times|often) (?:{_AUXILIARY} )?(.+)|how many ({_TURNS_UP})")
_LENGTH = _pattern(r"how long is (?:the|this) (?:video|clip|recording)")
# "When the door opens, who enters?" asks who, and "When does it leave?" has its subject in the last answer.
_WHEN = _pattern(
    r"(?:(?:show me |find )?when(?:['’]s)?|(?:at )?(?:what|which) (?:time|timestamp|point|moment|second|minute))"
    rf"(?: {_AUXILIARY} | (?!{_AUXILIARY} |.*(?:,|\b(?:what|who|why|how|where|which)\b)))(?!it\b)(.+)"
    rf"|(?:did|does|has) (?!it\b)({_TURNS_UP})"
)
_SPOKEN = _pattern(
    r"(?:someone|somebody|anyone|anybody|s?he|they|I|we|(?:the|a) (?:speaker|lecturer|narrator|presenter|teacher|"
    r"professor|host|person|(?:wo)?man)) (?:(?:first|last|is|are|starts?|to) )*(?:say(?:s|ing)?|said|"
    r"(?:mention|discuss|explain)(?:e?s|ed|ing)?|(?:talk|speak|spoke)(?:s|ed|ing)? (?:about|of)) "
    r"(?:that |the words? )?(.+)"
    r"|(?:the words? )?(.+?) (?:is |are )?(?:first |last )?(?:said|mentioned|discussed|explained|talked about)\b.*"
    r"|the words? (\S+)"
)
_LEAD = _pattern(
    r"^(?:(?:when|whenever|if) |the (?:first|last) time |(?:we|you|i) (?:first |last |can )?see |there (?:is |are )?)+"
)
_IN_VIEW = r"(?:on|in) (?:the |this )?(?:video|clip|picture|frame|view|screen|camera)"
# One frame cannot show an arrival, only that the thing is there. What follows tells the verb from "a visible crack".
_ARRIVAL = _pattern(
    r"(?: (?:is|are))?(?: (?:first|last))? (?:(?:appear|enter|pass)(?:e?s|ed|ing)?|arriv(?:es?|ed|ing)|show(?:s|ed)? up"
    r"|(?:comes?|came|coming|(?:walk|drive)(?:s|ed)?|drove|go(?:es)?|went) (?:in|into|by|past)|(?:comes?|came|coming)$"
    rf"|visible|shown|seen|(?:is|are) present|{_IN_VIEW})(?: {_IN_VIEW})?"
    r"(?:(?P<place> (?:on|at|under|near|behind|with) .+)| (?:in|into|by|from|for|the|an?|again|first|last|view)\b.*)?$"
)
_SOMEONE = _pattern(r"^(?:someone|somebody|anyone|anybody)\b")
_PLURAL = _pattern(r"[^su]s$|\b(?:are|people|(?:wo)?men|children)\b")

_NUMBER, _UNIT = r"\d+(?:\.\d+)?", r"(?:h(?:ours?)?|m(?:in(?:ute)?s?)?|s(?:ec(?:ond)?s?)?)(?![a-z])"
_CLOCK = r"(?:\d+:)?\d+:[0-5]\d\b"
_TIME = rf"(?:{_CLOCK}|{_NUMBER} ?{_UNIT}(?: ?{_NUMBER} ?{_UNIT})*|(?:minute|second) \d+)"
# A length alone, as in "Why does it take 40 minutes?", names no time.
_STRETCH = _pattern(
    rf" ?\b(?:(?:(?:between|from) |(?={_CLOCK}))(?P<since>{_TIME}|{_NUMBER}) ?(?:and|to|-|–) ?(?P<until>{_TIME})"
    rf"|(?:(?P<side>after|before|since|until) |(?:at|around|from) |(?={_CLOCK}))(?P<time>{_TIME})"
    rf"|(?:in |during )?the (?P<edge>first|last|past) (?P<length>{_TIME}|minute|hour))"
)
_LATEST = _pattern(r"\b(?:now|currently|just happened|(?:at|in) the end(?! of (?!the (?:video|clip))))\b")
_EARLIEST = _pattern(r"\b(?:at|in) the (?:start|beginning)\b(?! of (?!the (?:video|clip)))")
_GIST = _pattern(r"\b(?:give (?:me|us)|key (?:points|takeaways|events|moments)|tl;?dr)\b")
_REFERS_BACK = _pattern(r"\b(?:it|its|they|them|s?he|him|his|her|that|then)\b")
_REASON = _pattern(rf"why\b|how {_AUXILIARY}\b")
_NEGATION = _pattern(r"\b(?:no|not|without)\b")

# They say how a question is asked, and not what it is about.
_FILLER = frozenset(
    """video clip recording lecture scene frame image picture camera screen happen happens happened happening going
    doing appear appears appeared show shows shown see seen visible say says said speaker lecturer mention mentions
    mentioned tell describe summarize summarise sum up summary main point points colour color kind first last time
    next now currently end start beginning around second seconds minute minutes please according
    just overview gist recap takeaways""".split()  # noqa: SIM905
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
class Stretch:
    """A time that a question names. A negative start counts from the end, and infinity is the newest moment."""

    start: float
    end: float = math.inf
    wording: str = ""

    @property
    def is_moment(self) -> bool:
        return self.end == self.start + MOMENT


@dataclass(frozen=True)
class Query:
    """`words` are what the question is about.

    A picture cannot show why or how, so only a `visible` question is worth a search of the frames.
    """

    kind: Literal["watch", "count", "when", "length", "open"]
    condition: str
    words: list[str]
    stretch: Stretch | None
    refers_back: bool
    visible: bool


def read_question(question: str) -> Query:
    text = _bare(question)
    stretch, timeless = _stretch(text), _STRETCH.sub("", text)
    words = [word for word in keywords.terms(_GIST.sub("", timeless)) if word not in _FILLER][: keywords.MAX_TERMS]
    rest = (words, stretch, bool(_REFERS_BACK.search(text)), not _REASON.match(text))
    text = timeless if stretch and not stretch.is_moment else text
    if found := _STANDING.fullmatch(text):
        return Query("watch", found[1], *rest)
    if words and (found := _COUNT.fullmatch(text)):
        return Query("count", found[1] or found[2], *rest)
    if words and (found := _WHEN.fullmatch(text)):
        return Query("when", found[1] or found[2], *rest)
    return Query("length" if _LENGTH.fullmatch(text) else "open", " ".join(words), *rest)


def read_condition(condition: str) -> Subject:
    text = _bare(condition) or condition
    text = _LEAD.sub("", found[1] if (found := _STANDING.fullmatch(text)) else text)
    if found := _SPOKEN.fullmatch(text):
        return Subject((found[1] or found[2] or found[3]).strip("\"'“”‘’"), spoken=True)
    text = _SOMEONE.sub("a person", _ARRIVAL.sub(r"\g<place>", text))
    # Asked about "the" thing, a model takes for granted that it is there.
    article = "" if _PLURAL.search(text) else "an " if re.match(r"(?i)the [aeio]", text) else "a "
    return Subject(re.sub(r"(?i)^the ", article, text))


def _bare(text: str) -> str:
    return _OPENING.sub("", " ".join(text.split()).rstrip("?.! "))


def _stretch(text: str) -> Stretch | None:
    if not (found := _STRETCH.search(text)):
        return Stretch(math.inf) if _LATEST.search(text) else Stretch(0, MOMENT) if _EARLIEST.search(text) else None
    if found["edge"]:
        length = _seconds(found["length"])
        return Stretch(0, length, found["length"]) if found["edge"].lower() == "first" else Stretch(-length)
    if found["until"]:
        # In "between 10 and 20 seconds" one unit serves both.
        since, until = sorted([_seconds(found["since"], found["until"]), _seconds(found["until"])])
        return Stretch(since, max(until, since + MOMENT), found["until"])
    time, side = _seconds(found["time"]), (found["side"] or "").lower()
    if side in ("before", "until"):
        return Stretch(0, time, found["time"])
    return Stretch(time, math.inf if side else time + MOMENT, found["time"])


def _seconds(time: str, unit_from: str = "") -> float:
    if ":" in time:
        return sum(float(part) * 60.0**place for place, part in enumerate(reversed(time.split(":"))))
    units = [word[0] for word in re.findall("[a-z]+", f"{time} {unit_from} s".lower())]
    counts = re.findall(_NUMBER, time) or ["1"]
    return sum(float(count) * {"h": 3600, "m": 60}.get(unit, 1) for count, unit in zip(counts, units, strict=False))
