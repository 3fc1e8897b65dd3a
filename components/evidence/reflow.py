"""Paragraphs and table rows from the positioned words of a PDF page, which knows of neither.

Words are taken in the order in which the file draws them. Distances are in ems, the size of the type.
"""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

from .blocks import UNSPACED, table_row

# PDFium's code for a hyphen at the end of a line.
BREAK_HYPHEN = "\x02"

# Justified text seldom stretches a space to ROW_GAP; in a line that has one, a smaller gap also parts two cells.
ROW_GAP = 1.5
CELL_GAP = 0.9
WORD_GAP = 0.15
# A line narrower than this is a label, not a column of running text.
MIN_COLUMN = 16
# A step down of this many usual steps is the space between paragraphs.
PARAGRAPH_STEP = 1.25
# Type that differs by this factor is another style, such as a heading.
SIZE_CHANGE = 1.12

_BULLET = re.compile(r"[•◦▪■●‣*–\-\uf0a7\uf0b7]|\(?(?:\d{1,2}|[a-z])[.)]|\[\d{1,3}\]")
_UNSPACED = re.compile(f"[{UNSPACED}]")
_COMPOUND = re.compile(rf"\w+(?:[-{BREAK_HYPHEN}]\w+)*")


@dataclass(frozen=True)
class Word:
    text: str
    left: float
    right: float
    baseline: float
    size: float
    after_space: bool


@dataclass(frozen=True)
class Paragraph:
    text: str
    size: float


@dataclass(frozen=True)
class _Line:
    words: list[Word]

    @cached_property
    def main(self) -> Word:
        """The longest word, which is unlikely to be a superscript or a bullet."""
        return max(self.words, key=lambda word: len(word.text))

    @cached_property
    def is_item(self) -> bool:
        return len(self.words) > 1 and bool(_BULLET.fullmatch(self.words[0].text))

    @cached_property
    def gaps(self) -> list[float]:
        return [(after.left - before.right) / self.main.size for before, after in pairwise(self.words)]

    @cached_property
    def has_columns(self) -> bool:
        return any(gap > ROW_GAP for gap in self.gaps[self.is_item :])

    def cells(self) -> list[str]:
        cells = [[self.words[0].text]]
        for gap, (before, word) in zip(self.gaps, pairwise(self.words), strict=True):
            if gap > CELL_GAP:
                cells.append([])
            if word.after_space or gap > WORD_GAP:
                cells[-1].append(" ")
            elif before.text[-1].isdigit() and word.baseline > before.baseline + WORD_GAP * before.size:
                cells[-1].append("^")  # Or ten cubed would read as 103.
            cells[-1].append(word.text)
        return ["".join(cell).strip() for cell in cells]


def paragraphs(words: Iterable[Word]) -> list[Paragraph]:
    """Each paragraph on one line, and each table as one paragraph with a line for each row."""
    lines = _lines(words)
    steps = [step for above, below in pairwise(lines) if (step := _step(above, below)) > 0]
    usual_step = sorted(steps)[len(steps) // 3] if steps else 0.0
    in_table = [_in_table(lines, index) for index in range(len(lines))]
    groups: list[tuple[list[str], float]] = []
    for index, line in enumerate(lines):
        text = table_row(line.cells()) if in_table[index] else " ".join(line.cells())
        if index and in_table[index - 1] and in_table[index]:
            groups[-1][0].append("\n" + text)
        elif index and not in_table[index - 1] and not in_table[index] and _wraps(lines, index, usual_step):
            groups[-1][0].append(_joint(lines[index - 1].words[-1].text, text) + text)
        else:
            groups.append(([text], line.main.size))
    return [Paragraph("".join(texts), size) for texts, size in groups]


def mend_hyphens(pages: list[str]) -> list[str]:
    """Joins the words broken at line ends. The hyphen stays where the document's other words suggest a compound."""
    known = {word.casefold() for page in pages for word in _COMPOUND.findall(page) if BREAK_HYPHEN not in word}

    def mend(match: re.Match[str]) -> str:
        first, _, second = match[0].partition(BREAK_HYPHEN)
        if not second or (first + second).casefold() in known:
            return first + second
        halves_are_words = all(len(half) > 3 and half.casefold() in known for half in (first, second))
        capitalised = first[-1].islower() != second[0].islower()
        compound = halves_are_words or f"{first}-{second}".casefold() in known or (capitalised and len(first) > 1)
        return first + "-" * compound + second.replace(BREAK_HYPHEN, "")

    return [_COMPOUND.sub(mend, page).replace(BREAK_HYPHEN, "-") for page in pages]


def _lines(words: Iterable[Word]) -> list[_Line]:
    lines: list[list[Word]] = []
    for word in words:
        last = lines[-1][-1] if lines else None
        if last and abs(word.baseline - last.baseline) < 0.7 * max(word.size, last.size):
            lines[-1].append(word)
        else:
            lines.append([word])
    return [_Line(line) for line in lines]


def _step(above: _Line, below: _Line) -> float:
    return (above.main.baseline - below.main.baseline) / above.main.size


def _in_table(lines: list[_Line], index: int) -> bool:
    """One line with a wide gap is a running head or a numbered formula; two together are a table."""
    return lines[index].has_columns and sum(line.has_columns for line in lines[max(index - 1, 0) : index + 2]) > 1


def _wraps(lines: list[_Line], index: int, usual_step: float) -> bool:
    """Whether this line goes on from the one before."""
    above, line = lines[index - 1], lines[index]
    first, size = line.words[0], above.main.size
    if line.is_item or not 1 / SIZE_CHANGE < line.main.size / size < SIZE_CHANGE:
        return False
    if above.words[-1].text.endswith(BREAK_HYPHEN) and first.text[0].isalpha():
        return True
    if _step(above, line) > PARAGRAPH_STEP * usual_step:
        return False
    if first.text[0].islower():
        return True
    left, right = above.words[0].left, above.words[-1].right
    edge = max(
        near.words[-1].right for near in lines[max(index - 3, 0) : index + 2] if near.words[0].left <= max(left, right)
    )
    needed = size if _UNSPACED.match(first.text) else first.right - first.left
    was_full = right + size + needed > edge and right - left > MIN_COLUMN * size
    indented = first.left > left + size / 2 and above.words[-1].text.endswith((".", "。")) and _step(above, line) > 0
    return was_full and not indented and not above.has_columns and not line.has_columns


def _joint(before: str, after: str) -> str:
    closed = len(before) > 1 and before.endswith((BREAK_HYPHEN, "-"))
    return "" if closed or (_UNSPACED.match(before[-1]) and _UNSPACED.match(after)) else " "
