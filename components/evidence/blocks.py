"""The unit that every reader gives: a stretch of text and where in its document it stands.

Whatever the format, a blank line separates paragraphs and a table row is one line between bars.
"""

import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass

# A title is indexed and shown with each passage, so it must stay much shorter than one.
MAX_TITLE_CHARS = 200
# Kana, ideographs and their punctuation, for a character class: scripts that put no space between words.
UNSPACED = "\u3001-\u30ff\u3400-\u9fff\uf900-\ufaff\uff01-\uff9f\U00020000-\U0003ffff"

# Terminal colours, control codes, soft hyphens, zero-width spaces, and lone surrogates, which UTF-8 cannot hold.
_INVISIBLE = re.compile(r"\x1b\[[\d;]*m|[\x00-\x08\x0e-\x1f\x7f\xad\u200b\ud800-\udfff\ufeff\ufffe\uffff]")
_LINE_END = re.compile("\r\n?|[\x0b\x0c\x85\u2028\u2029]")
_LIGATURE = re.compile("[\ufb00-\ufb06]")


@dataclass(frozen=True)
class Block:
    text: str
    title: str = ""
    page: int | None = None
    row: int | None = None


@dataclass(frozen=True)
class Heading:
    level: int
    text: str


def tidy(text: str) -> str:
    """One spelling for text that looks the same, so that a search finds it."""
    text = _LINE_END.sub("\n", _INVISIBLE.sub("", text)).replace("\xa0", " ")
    text = _LIGATURE.sub(lambda match: unicodedata.normalize("NFKC", match[0]), text)
    return "\n".join(line.rstrip() for line in unicodedata.normalize("NFC", text).strip().split("\n"))


def one_line(text: str) -> str:
    return " ".join(tidy(text).split())


def as_title(text: str) -> str:
    text = one_line(text)
    return text if len(text) <= MAX_TITLE_CHARS else text[: MAX_TITLE_CHARS - 1].rstrip() + "…"


def table_row(cells: Iterable[str]) -> str:
    texts = [one_line(cell) for cell in cells]
    return f"| {' | '.join(texts)} |" if any(texts) else ""


def sections(parts: Iterable[Heading | str], title: str = "") -> list[Block]:
    """One block for the paragraphs under each heading, titled with the document's title and the headings above."""
    groups: list[tuple[list[Heading], list[str]]] = [([], [])]
    for part in parts:
        path, paragraphs = groups[-1]
        if isinstance(part, str):
            paragraphs += filter(None, [tidy(part)])
        elif text := one_line(part.text):
            if path and not paragraphs and part.level > path[-1].level and len(path[-1].text) <= MAX_TITLE_CHARS:
                groups.pop()  # This heading lives on in the title of its subsection.
            groups.append(([*(above for above in path if above.level < part.level), Heading(part.level, text)], []))

    blocks = []
    for path, paragraphs in groups:
        if path and (not paragraphs or len(path[-1].text) > MAX_TITLE_CHARS):
            paragraphs.insert(0, path[-1].text)
        if paragraphs:
            names = dict.fromkeys(as_title(name) for name in [title, *(heading.text for heading in path)])
            blocks.append(Block("\n\n".join(paragraphs), " › ".join(filter(None, names))))
    return blocks
