"""What kind of request a message is, and whether it needs sources.

The rules read English. A message that matches none is a question that needs sources, which is the safe mistake.
"""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from ..engine import Engine, Message, Priority, Request, Sampling
from ..evidence.library import Document
from .models import Mode, Retrieve
from .prompts import RECALL

OPENING_WORDS = 300  # Characters. A request is made at the start; the rest may be pasted text.
PASTED = 300  # Characters after a colon or a line break. Fewer may be instructions, not material.
KNOWS = 0.7  # The least probability of any token in a short answer for the model to count as knowing it.


def _pattern(expression: str) -> re.Pattern[str]:
    return re.compile(expression, re.IGNORECASE | re.VERBOSE)


_POLITE = r"^(?:(?:please|now|can\ you|could\ you|would\ you),?\ )*"
_LANGUAGE = r"(?:python|javascript|typescript|java|sql|bash|rust|numpy|pandas)"
_CODE = _pattern(
    rf"""```|\btraceback\b
    |\b(?:write|implement|fix|debug|refactor|generate|(?:give|show)\ me)\b[^.?\n]{{0,60}}\b
        (?:(?<!zip\ )(?<!postal\ )(?<!area\ )(?<!dress\ )code(?!\ of\b)|function(?!\ of\b)|script|regex|{_LANGUAGE})\b
    |\bhow\ (?:do|can|to)\b[^.?\n]{{0,80}}\b(?:in|with|using)\ (?!java\b){_LANGUAGE}\b"""
)
_SUMMARY = _pattern(
    rf"""{_POLITE}(?:summari[sz]e|sum\ up|tl;?dr)\b
    |{_POLITE}(?:(?:give|write)(?:\ me)?\ )?(?:an?\ (?:\w+\ )?)?(?:summary|overview)\b
    |\bwhat\ (?:is|are)\ (?:this|these|the)\ (?:document|paper|file|book|report|text|pdf)s?\ about\b
    |\b(?:main|key)\ points\ of\ (?:this|these|the)\b|总结|概括|要約"""
)
_ASKS_FOR_SEARCH = _pattern(
    rf"""{_POLITE}(?:search|google|look\ up|find)\b|\blook\ (?:it|this|that)\ up\b
    |\b(?:search|check)\ (?:the\ web|online)|\b(?:cite|with)\ (?:your\ )?(?:sources|references)\b
    |\b(?:my|these|this)\ (?:document|file|paper|pdf)"""
)
_SMALL_TALK = _pattern(
    r"""^(?:(?:hi|hello|hey|good\ (?:morning|afternoon|evening|night)|thanks?|thank\ you|ok(?:ay)?|great|cool|nice|bye
    |goodbye|there|again|a\ lot|(?:so|very)\ much|how\ are\ you(?:\ doing|\ today)?|who\ are\ you|what\ can\ you\ do
    |that\ (?:helps|helped|was\ helpful)|你好|谢谢|こんにちは|ありがとう)[\s,.!?！。]*+)+$"""
)
# A verb of reworking, and then its material: after a colon, in quotation marks, or the last answer.
_TRANSFORMATION = _pattern(
    rf"""{_POLITE}(?:
        (?:translate|rewrite|rephrase|reword|paraphrase|proofread|shorten|simplify|correct|fix|format|summari[sz]e)\b
            (?:[^:\n]*[:\n]\s*\S|[^"“]*["“]|\ (?:that|it)\b)
        |(?:make|say|put)\ (?:that|it)\b
        |\w+\ your\ (?:last\ )?(?:answer|reply)\b)"""
)
_LAST_ANSWER = _pattern(r"\b(?:it|that|your\ (?:last\ )?(?:answer|reply))\W*$|\b(?:it|that)\ (?:in|as|for)\b")
_NO_FACTS = _pattern(
    rf"""{_POLITE}(?:(?:write|compose|tell|invent|draft)\b[^.?\n]{{0,30}}\b(?:poem|haiku|story|joke|song|e-?mail)
    |brainstorm|imagine|pretend|(?:what\ is|what's|calculate|compute)\ [-+*/^×÷%().\d\s]+\??$)"""
)
_CHANGES = _pattern(
    r"""\b(?:today|tonight|yesterday|tomorrow|now|current(?:ly)?|latest|newest|recent(?:ly)?|upcoming|still|news|weather
    |price|(?:this|last|next)\ (?:week|month|year|season)|20[2-9]\d)\b"""
)
# An instruction that stands as a sentence or clause of its own.
_BREVITY = _pattern(
    r"""(?:^|(?<=[.?!\n])|,)\ ?\(?(?:please\ )?(?:
        (?:answer|reply|respond)\ (?:briefly|concisely|(?:in|with|using)\b[^.?!\n]{0,30}?\b(?:words?|phrase|answer)\b)
        |(?:(?:give|provide|output)\ (?:me\ )?)?(?:an?\ |the\ )?(?:very\ )?(?:short|brief)\ answer(?!\ question)
        |(?:give|output)\ (?:only|just)\ the\ answer
        |in\ (?:one|a\ single|a\ few)\ words?\b
    )(?:[^.?!:,\n]{0,40})[.:,]?\)?"""
)
_MATERIAL = r"(?:passages?|text|context|documents?|sources?)"
_DECLINES = _pattern(
    rf"""\b{_MATERIAL}\b[^.]{{0,30}}\bdo(?:es)?(?:\ not|n't)\ (?:\w+\ )?
        (?:say|state|mention|specify|contain|hold|provide|give|include|answer)\b
    |\bnot\ (?:\w+\ )?(?:mentioned|stated|specified|provided|found|given)\ in\ (?:the|these|this)\ (?:\w+\ )?{_MATERIAL}
    |^not\ found|^I\ (?:cannot|can't|don't|do\ not)\ (?:find|answer|know)"""
)


@dataclass(frozen=True)
class Decision:
    retrieve: bool
    reason: str


NOTHING_TO_SEARCH = Decision(True, "There is nothing to search.")


def choose_mode(message: str) -> Mode:
    start = message[:OPENING_WORDS]
    return "summarize" if _SUMMARY.search(start) else "code" if _CODE.search(start) else "answer"


def pasted_text(message: str) -> str:
    """What follows the request in "Summarize this: ...", if it is announced or too long to be an instruction."""
    request, *rest = re.split(r"[:\n：]", message, maxsplit=1)
    announced = re.search(r"\b(?:this|following)(?: text| paragraph| passage)?$", request.strip(), re.IGNORECASE)
    return rest[0].strip() if rest and (announced or len(rest[0]) > PASTED) else ""


def means_last_answer(message: str) -> bool:
    return bool(_LAST_ANSWER.search(message[:OPENING_WORDS]))


def named(message: str, documents: Sequence[Document]) -> list[Document]:
    """The documents that a message names, with their suffix or else without."""

    def mentioned(name: str) -> bool:
        return bool(re.search(rf"(?<!\w){re.escape(name.lower())}(?!\w)", message.lower()))

    in_full = [document for document in documents if mentioned(document.name)]
    if in_full or re.search(r"\b(?:all|every|each|both)\b", message.lower()):
        return in_full
    return [document for document in documents if len(stem := Path(document.name).stem) > 2 and mentioned(stem)]


def wants_brevity(text: str) -> bool:
    return bool(_BREVITY.search(text))


def without_instructions(message: str) -> str:
    """How long an answer should be is no part of what to search for."""
    return _BREVITY.sub("", message).strip() or message


def by_rule(message: str, retrieve: Retrieve, own_documents: bool) -> Decision | None:
    """The first three questions of Unified Active Retrieval (Cheng et al., 2024). None leaves it to the fourth."""
    if retrieve != "auto":
        return Decision(retrieve == "always", f"Retrieval is set to {retrieve}.")
    start = message[:OPENING_WORDS]
    if _ASKS_FOR_SEARCH.search(start):
        return Decision(True, "You asked for a search.")
    if _SMALL_TALK.match(start):
        return Decision(False, "Small talk needs no sources.")
    if _TRANSFORMATION.match(start):
        return Decision(False, "Reworking a text needs no sources.")
    if own_documents:
        return Decision(True, "Your documents may hold the answer.")
    if _NO_FACTS.match(start) or _CODE.search(start):
        return Decision(False, "This needs no facts.")
    if _CHANGES.search(start):
        return Decision(True, "The answer may change over time.")
    return None


async def by_trial(engine: Engine, message: str, priority: Priority = Priority.INTERACTIVE) -> Decision:
    """Asked whether it knows, a model says yes. The probabilities of its own answer tell more."""
    prompt = [Message("user", RECALL.format(question=without_instructions(message)))]
    reply = await engine.complete(Request(prompt, Sampling(max_tokens=24, logprobs=True), priority=priority))
    declined = re.search(r"\b(?:sorry|not|no|cannot|unable|unknown)\b|n't", reply.text, re.IGNORECASE)
    if not declined and min(reply.logprobs, default=-math.inf) >= math.log(KNOWS):
        return Decision(False, "The model is sure of the answer.")
    return Decision(True, "The model is not sure of the answer.")


def declines(sentence: str) -> bool:
    """Whether a model is saying that its passages do not hold the answer."""
    return bool(_DECLINES.search(sentence)) and not re.search(r"\b(?:but|however|although)\b", sentence)
