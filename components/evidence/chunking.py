"""Blocks cut into passages small enough to embed, rank and quote."""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from itertools import pairwise

from .blocks import UNSPACED, Block
from .sentences import split_sentences

# Sizes are in characters of English, about four to a token. Small embedding models read 256 tokens.
PASSAGE_SIZE = 1000
# A paragraph or row a little over the size is worth more whole than as two halves that each lack context.
WHOLE_SIZE = 1500
# A heading or a page number says nothing alone, so it may join a passage that is already full.
SCRAP_SIZE = 80
# The longest header that is repeated above each part of a table.
HEADER_SIZE = 300

_DENSE = re.compile(f"[{UNSPACED}\uac00-\ud7af]")  # About one token for each character, as is Hangul.


def split_passages(blocks: Iterable[Block]) -> list[Block]:
    """Passages in order, each with its block's title, page and row."""
    return [replace(block, text=text) for block in blocks for text in _passages(block)]


def _passages(block: Block) -> Iterable[str]:
    text = block.text.strip()
    if _size(text) <= (PASSAGE_SIZE if block.row is None else WHOLE_SIZE):
        return [text] if text else []
    return _with_headers(_packed(piece for paragraph in _paragraphs(text) for piece in _pieces(paragraph, _CUTS)))


def _size(text: str) -> int:
    return len(text) if text.isascii() else len(text) + 3 * len(_DENSE.findall(text))


def _pieces(text: str, cuts: tuple[Callable[[str], list[str]], ...]) -> Iterator[str]:
    """Pieces that add up to the text, cut no more finely than needed."""
    if _size(text) <= WHOLE_SIZE:
        yield text
    else:
        for part in cuts[0](text):
            yield from _pieces(part, cuts[1:])


def _packed(pieces: Iterable[str]) -> list[str]:
    passages: list[list[str]] = [[]]
    total = 0
    for piece in pieces:
        size = _size(piece)
        is_scrap = total <= SCRAP_SIZE
        if total and total + size > (WHOLE_SIZE if is_scrap else PASSAGE_SIZE):
            passages.append([])
            total = 0
        passages[-1].append(piece)
        total += size
    texts = ["".join(passage) for passage in passages]
    if total <= SCRAP_SIZE and _size(joined := "".join(texts[-2:])) <= WHOLE_SIZE:
        texts[-2:] = [joined]
    return texts


def _with_headers(passages: list[str]) -> Iterator[str]:
    """Repeats a table's first row where a passage starts inside the table: figures mean little without it."""
    header = ""
    for passage in passages:
        lines = passage.removesuffix("\n").split("\n")
        inside = header and _size(header) <= HEADER_SIZE and passage.startswith("|")
        if passage.strip():
            yield f"{header}\n{passage.strip()}" if inside else passage.strip()
        for line in lines:
            header = (header or line) if line.startswith("|") else ""


def _cut_at(text: str, offsets: Iterable[int]) -> list[str]:
    return [text[start:end] for start, end in pairwise([0, *offsets, len(text)]) if start < end]


def _after(pattern: str) -> Callable[[str], list[str]]:
    return lambda text: _cut_at(text, (match.end() for match in re.finditer(pattern, text)))


def _sentences(text: str) -> list[str]:
    """Each sentence with the bullet before it and the space after it."""
    spans = split_sentences(text)
    gaps = (text[before.end : after.start] for before, after in pairwise(spans))
    ends = (span.end + len(gap) - len(gap.lstrip()) for span, gap in zip(spans, gaps, strict=False))
    return _cut_at(text, ends)


_paragraphs = _after(r"\n(?:[^\S\n]*+\n)++")
_CUTS = (_sentences, _after(r"\n"), _after(r"[,;:]\s|[，、；]"), _after(r"\s+"), _after(r"(?s).{50}"))
