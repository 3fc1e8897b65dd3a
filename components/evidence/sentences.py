"""Where the sentences, headings and code blocks of plain text or Markdown begin and end.

The abbreviations that it knows are English, with a few German ones.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from .blocks import UNSPACED

Kind = Literal["prose", "heading", "code"]

_LINE = re.compile(
    r"""^(?P<quote>(?:[^\S\n]*+>(?=[\s>]|$))*+)[^\S\n]*+
    (?P<bullet>(?:[-*+•◦▪]|\(?\d{1,3}[.)])(?:[^\S\n]++(?:\[[ xX]\][^\S\n]++)?|$))?
    (?P<hashes>\#{1,6}(?:[^\S\n]++|$))?
    (?P<body>.*)""",
    re.MULTILINE | re.VERBOSE,
)
_FENCE = re.compile(r"`{3,}+(?!.*`)|~{3,}")
_UNDERLINE = re.compile(r"={3,}|-{3,}")
_RULE = re.compile(r"[-*_=|:\s]+")
_BOLD_LINE = re.compile(r"\*\*[^*.!?。！？]+\*\*:?")

_CLOSERS = r"""["'”’»)\]*_」』）】》]*+"""
_MARKERS = r"(?:\s*+(?:\[\^?\d[\d,;\s–-]*+\](?![(:])|【\d[\d,，\s]*+】))"
# The unnamed alternatives are matched only to be stepped over. None can pass its own opening mark, so time is linear.
_STOP = re.compile(
    rf"""(?=[`$\\\[.!?…。！？｡।؟])(?:
      ``(?:[^`]|`(?!`))++`` | `[^`]++`
    | \$\$[^$]++\$\$ | \$(?!\s)[^$\n]++(?<!\s)\$(?!\d)
    | \\\((?:[^\\]|\\[^()])*+\\\) | \\\[(?:[^\\]|\\[^\[\]])*+\\\]
    | \[[^\[\]\n]++\]\([^\s()]*+\)
    | (?P<stop>[.!?…。！？｡।؟]++)(?P<closers>{_CLOSERS})(?P<markers>{_MARKERS}++[.。]?)?
    )""",
    re.VERBOSE,
)
_FULL_WIDTH_STOP = re.compile("[。！？｡]")
_UNSPACED = re.compile(f"[{UNSPACED}]")
_NEXT_WORD = re.compile(r"""\s++["'“‘(*_]*+(\S{0,20})""")
_DOTTED = re.compile(r"(?:[^\W\d]{1,2}\.)+[^\W\d]|[A-ZÀ-Þ]")
# No abbreviation is longer than this, and few that are missing from the lists below are longer than four letters.
_LONGEST_ABBREVIATION = 12
_LAST_WORD = re.compile(r"[\w.]*\Z")
_SHORT_WORD = 4

_NEVER_LAST = re.compile(r"Mrs?|Ms|Dr|Prof|Mt|Rev|Gen|Sen|Gov|Capt|Col|Lt|Sgt|(?i:e\.g|i\.e|cf|viz)|vs?|z\.B|bzw|vgl")
_BEFORE_NUMBER = re.compile(
    r"figs?|eqs?|eqn|tab|sec|sect|ch|chap|app|vols?|nos?|nr|pp?|refs?|art|ca?|approx|est|ed|abb"
    r"|jan|feb|mar|apr|jun|jul|aug|sept?|oct|nov|dec",
    re.IGNORECASE,
)
_SOMETIMES_LAST = re.compile(r"al|etc|Inc|Ltd|Co|Corp|Jr|Sr|St|Dept|Univ|Ave|approx|resp|incl|z|Fig|Eq")
_NUMBER = re.compile(r"[A-Z]?\d|[IVX]+\b")
_OPENER = re.compile(
    r"(?:A|An|The|This|That|These|Those|There|It|Its|He|She|We|They|I|You|Our|Their|His|Her|In|On|At|For|As|If|When"
    r"|While|But|However|Then|Thus|Most|Many|Some|Both|Each|What|Why|How),?"
)


@dataclass(frozen=True)
class Span:
    start: int
    end: int
    kind: Kind


def split_sentences(text: str) -> list[Span]:
    """Trimmed spans of `text`, in order. Bullets, heading marks and rules lie outside them; code keeps its fences."""
    spans = []
    for start, end, kind in _blocks(text):
        if kind == "paragraph":
            cuts = [start, *_sentence_ends(text, start, end), end]
            spans += [_trimmed(text, cuts[index], cut, "prose") for index, cut in enumerate(cuts[1:])]
        else:
            spans.append(_trimmed(text, start, end, kind))
    return [span for span in spans if span.start < span.end]


def _blocks(text: str) -> list[tuple[int, int, Kind | Literal["paragraph"]]]:
    """The text's layout, line by line. A table row is "prose" already; a "paragraph" is still to be cut."""
    blocks: list[tuple[int, int, Kind | Literal["paragraph"]]] = []
    lines = _LINE.finditer(text)
    in_paragraph = in_table = False
    for line in lines:
        body, (start, end) = line["body"].rstrip(), line.span("body")
        goes_on = in_paragraph and not line["bullet"]
        in_paragraph, in_table = False, in_table and "|" in body
        if fence := _FENCE.match(body):
            blocks.append((start, next((last.end() for last in lines if _closes(last, fence[0])), len(text)), "code"))
        elif not body or _RULE.fullmatch(body):
            in_table = "|" in body
            if goes_on and (in_table or _UNDERLINE.fullmatch(body)):
                _lift_last_line(text, blocks, "prose" if in_table else "heading")
        elif line["hashes"]:
            unclosed = body.rstrip("#")
            blocks.append((start, start + len(unclosed) if unclosed.endswith(" ") else end, "heading"))
        elif in_table or body.startswith("|"):
            blocks.append((start, end, "prose"))
        elif not goes_on and not line["bullet"] and _BOLD_LINE.fullmatch(body):
            blocks.append((start + 2, start + body.rindex("**"), "heading"))
        else:
            blocks.append((blocks.pop()[0] if goes_on else start, end, "paragraph"))
            in_paragraph = True
    return blocks


def _closes(line: re.Match[str], fence: str) -> bool:
    body = line["body"].rstrip()
    return body.startswith(fence) and not body.strip(fence[0])


def _lift_last_line(text: str, blocks: list[tuple[int, int, Kind | Literal["paragraph"]]], kind: Kind) -> None:
    """A rule shows the line above it to be a heading or a table's header, unless that line ends a sentence."""
    start, end, _ = blocks[-1]
    cut = max(start, text.rfind("\n", start, end))
    if not text[cut:end].rstrip().endswith((".", "。", "]")):
        blocks[-1:] = [(start, cut, "paragraph"), (cut, end, kind)]


def _sentence_ends(text: str, start: int, end: int) -> Iterator[int]:
    for match in _STOP.finditer(text, start, end):
        if match["stop"] and _ends_sentence(text, match, end):
            yield match.end()


def _ends_sentence(text: str, match: re.Match[str], end: int) -> bool:
    if _FULL_WIDTH_STOP.search(match["stop"]) or (match["stop"] != "." and _UNSPACED.match(text, match.end())):
        return not (match["closers"] and text.startswith(("と", "って", "，", "、", "的"), match.end()))
    following = _NEXT_WORD.match(text, match.end(), end)
    if not following:
        return False
    after = following[1]
    lower_case = after.islower() and after[0].islower() and not any(map(str.isdigit, after))
    if match["stop"] != "." or match["closers"].strip("*_"):
        return not lower_case or (match["stop"] in ("?", "!") and not match["closers"])
    last = _LAST_WORD.search(text, max(match.start() - _LONGEST_ABBREVIATION, 0), match.start())
    word = last[0] if last else ""
    if _NEVER_LAST.fullmatch(word) or (_BEFORE_NUMBER.fullmatch(word) and _NUMBER.match(after)):
        return False
    if _SOMETIMES_LAST.fullmatch(word) or _DOTTED.fullmatch(word):
        return bool(_OPENER.fullmatch(after) or (match["markers"] and after[:1].isupper()))
    if after.startswith("."):  # An ellipsis typed with spaces.
        return False
    return not lower_case or bool(match["markers"]) or len(word) > _SHORT_WORD


def _trimmed(text: str, start: int, end: int, kind: Kind) -> Span:
    piece = text[start:end].lstrip()
    if piece.startswith("> ") and "\n" in text[start : end - len(piece)]:  # The next line of a quotation.
        piece = piece.lstrip("> ").lstrip()
    start = end - len(piece)
    return Span(start, start + len(piece.rstrip()), kind)
