"""Finding the short answer in a response. The cues are English, but for a box, a number and "答案是"."""

import re

# A longer phrase after "the answer is" is an explanation, which no other sample would repeat.
MAX_ANSWER_WORDS = 6
# An unboxed answer is looked for in this much of the end, which bounds the work of every pattern below.
CLOSING_CHARACTERS = 4000
# A worked solution ends on its result, perhaps with one more remark. An earlier number is a step or an aside.
CLOSING_SENTENCES = 2

_BRACE = re.compile(r"(?P<box>\\(?:boxed|fbox)\s*\{)|\\.|[{}]")
_BARE_BOX = re.compile(r"\\boxed ?(-?\d+(?:\.\d+)?)")
_NUMERAL = r"(?:\d{1,3}(?:,\d{3})+(?!\d)|\d+)(?:\.\d+)?|\.\d+"
_NUMBER = (
    r"(?<![A-Za-z\d_.^])(?<![A-Za-z]-)[-−–]?\$?(?:\d+ (?=\d+/\d))?"  # Not the 2 of H2O, nor the 19 of COVID-19.
    rf"(?:{_NUMERAL})(?:[/:]\d+|e[-+]?\d+)?(?:%| (?:thousand|[mb]illion)\b)?"
)
# A dollar sign opens mathematics only when its partner follows a non-space and precedes no digit: "$5 or $6" is money.
_MATH = r"\$\$(?s:.+?)\$\$|\\\[(?s:.+?)\\\]|\\\(.+?\\\)|(?<!\\)\$(?:\\.|[^$\\\n])+(?<!\s)\$(?!\d)"
_VALUE = re.compile(rf"(?P<math>{_MATH})|-?\\[dt]?frac\{{\d+\}}\{{\d+\}}|{_NUMBER}")
_CUE = re.compile(
    r"(?<!this )\banswer(?: to (?:the|this|your) \w+)?(?: is\b| (?:would|should|must) be\b| ?:):?"
    r"|\bfinal answer(?=\n)|<answer>|答案(?:[是为][:：]?|[:：])"
    rf"|####(?= *(?:{_NUMBER})\.? *\n|.*\Z)",  # Anywhere else, four hashes are a Markdown heading.
    re.IGNORECASE,
)
_SENTENCE_END = re.compile(r"(?<!\b[A-Z])(?<!\b[DM]r)(?<!\bSt)[.!?](?:\s+|$)|[。！？\n]|</answer>")
_ASIDE = re.compile(r",? (?:because|since|which|as|so|but)\b| \([a-z]{2}")
_HEDGE = re.compile(
    r"^(?:(?:therefore|thus|then|indeed|simply|just|exactly|clearly|probably|(?:most )?likely|still|equal to"
    r"|about|approximately|roughly|≈|option|choice),? )+",
    re.IGNORECASE,
)
# A check of the answer, which was given earlier.
_VERDICT = re.compile(r"(?:(?:in)?correct|wrong|consistent|reasonable|verified|confirmed|unique|helpful|based on)\b")
# A count, and then its circumstances: "72 clips in April and May".
_COUNT = re.compile(rf"({_NUMBER}(?: [a-z]{{3,}})+?) (?:in|for|after|at|on|from|with|over)\b")
# What follows the cue goes on as prose: "that nobody knows", "as follows:", "Janet makes $18 a day".
_PROSE = re.compile(r"(?:that|not|as|in the)\b|.*:$|(?:[A-Za-z'’]{2,} ){2,}\$?\d")
_LETTER = re.compile(r"\(([A-J])\)(?= *$| +(?!(?:and|or)\b)\w|[.:])|([A-J])(?:[.):](?= |$)|$)", re.MULTILINE)
_CHOSEN = re.compile(
    r"(?i:\b(?:option|choice|correct \w+) is|\bI (?:would )?(?:choose|pick)(?: option)?):? \\?[($]?([A-J])\b"
    r"|\b([A-J])\)? is (?:the )?(?:correct|right|best)\b"
)
# Bold at the start of a line is a heading.
_STRESSED = re.compile(rf"\w:? \*\*({_NUMBER})(?: [A-Za-z]+)*\.?\*\*")
_LIST_MARKER = re.compile(r"^[ #]*(?:\d+[.)] |Step \d+)|\[\d+\]", re.MULTILINE)


def extract_answer(response: str) -> str | None:
    """The last box, else a stated answer, else a choice letter, else a final number; None for open-ended text."""
    text = response.rpartition("</think>")[2].partition("<think>")[0]
    if boxed := last_box(text):
        return boxed
    closing = _closing(text)
    return _stated(closing) or _choice(closing) or _stressed(text) or _final_value(closing)


def states_answer(text: str) -> bool:
    """Whether it fills a box or, without one, names a short answer, so that nothing has to be guessed."""
    return bool(last_box(text) if "\\boxed" in text else _stated(_closing(text)))


def gold_answer(reference: str) -> str:
    """The line after `####` in a reference solution, else its last box, else the answer it states, else all of it."""
    _, hashes, rest = reference.rpartition("####")
    line, _, below = rest.strip().partition("\n")
    if hashes and (not below or re.fullmatch(_NUMBER, line.strip())):  # Above more text, words are a heading.
        return last_box(line) or line.strip()
    return last_box(reference) or _stated(_closing(reference)) or reference.strip()


def is_short(answer: str) -> bool:
    """Whether another sample could be expected to repeat it. LaTeX commands, variables and numbers are no words."""
    return len(re.findall(r"(?<![\\\w])[^\W\d]{2,}", answer)) <= MAX_ANSWER_WORDS


def last_box(text: str) -> str | None:
    """An empty box echoes the instruction and an unclosed one was cut off, so neither counts."""
    opened: list[re.Match[str]] = []
    start = end = 0
    text = _BARE_BOX.sub(r"\\boxed{\1}", text)
    for token in _BRACE.finditer(text):
        if token["box"] or token[0] == "{":
            opened.append(token)
        elif token[0] == "}" and opened:
            opening = opened.pop()
            if opening["box"] and token.start() > opening.end() > start:  # Of nested boxes, the inner one.
                start, end = opening.end(), token.start()
    return text[start:end].strip() or None


def _closing(text: str) -> str:
    closing = "\n".join(text.strip()[-CLOSING_CHARACTERS:].splitlines())
    closing = re.sub(r"(?<!\S)([*_])([^\s*_]+)\1(?![\w(])", r"\2", closing)  # Italics.
    return re.sub(r"(?<![\w)])\*\*|\*\*(?![\w(])", "", closing)  # Bold, but not the power in 2**3.


def _stated(text: str) -> str | None:
    for cue in reversed(list(_CUE.finditer(text))):
        if answer := _leading_answer(_HEDGE.sub("", text[cue.end() :].lstrip())):
            return answer
    return None


def _leading_answer(text: str) -> str | None:
    """The short answer that the text opens with, if it opens with one."""
    if letter := _LETTER.match(text):
        return letter[1] or letter[2]
    if (math := re.match(_MATH, text)) and not re.match(r",? (?:and |or )?(?:\$|\\\()", text[math.end() :]):
        return _result(math[0])
    phrase = _ASIDE.split(_SENTENCE_END.split(text, maxsplit=1)[0], maxsplit=1)[0].strip(' ,."“”`')
    if not phrase or _PROSE.match(phrase) or _VERDICT.match(phrase):
        return None
    if is_short(phrase):
        return count[1] if (count := _COUNT.match(phrase)) else _result(phrase)
    number = re.match(_NUMBER, phrase)
    return number[0] if number else None


def _choice(text: str) -> str | None:
    if chosen := _CHOSEN.findall(text):
        return "".join(chosen[-1])
    lines = text.split("\n")
    lettered = {line: match[1] or match[2] for line in lines if (match := _LETTER.match(line))}
    if len(lettered) != 1:  # Several lettered lines list the options, and choose none.
        return None
    return lettered.get(lines[-1]) or lettered.get(lines[0])


def _stressed(text: str) -> str | None:
    """The number that the last line puts in bold, wherever in the line it is."""
    numbers: list[str] = _STRESSED.findall(text.strip()[-CLOSING_CHARACTERS:].rpartition("\n")[2])
    return numbers[-1] if numbers else None


def _final_value(text: str) -> str | None:
    prose = _LIST_MARKER.sub("", text.rpartition("```")[2])
    ends = [end.end() for end in _SENTENCE_END.finditer(prose) if _closes_words(prose, end.start())]
    starts = [0, *(end for end in ends if end < len(prose))]
    closing = starts[-CLOSING_SENTENCES:][0]
    values = [value[0] for value in _VALUE.finditer(prose) if value.end() > closing and re.search(r"\d", value[0])]
    return _result(values[-1]) if values else None


def _closes_words(text: str, position: int) -> bool:
    """False for a blank line, which is no sentence."""
    return position > 0 and not text[position - 1].isspace()


def _result(expression: str) -> str | None:
    """The expression without its delimiters, and of a calculation such as `3 + 4 = 7` only the outcome."""
    bare = re.sub(_MATH, lambda math: re.sub(r"^(?:\$+|\\[\[(])|(?:\$+|\\[\])])$", "", math[0]), expression)
    left, equals, right = bare.rpartition("=")
    if equals and not re.search(r"[A-Za-z<>]", re.sub(r"\\[a-z]+|\{[A-Za-z ]{3,}\}", "", left.rpartition("=")[2])):
        bare = right
    return bare.strip().removesuffix(".") or None
