"""The text and the picture of a PDF's pages. It does no OCR.

PDFium is not thread-safe, so every call to it, closing included, is made under one lock.
The lock is taken a page at a time, so that a long book does not hold up the picture of a cited page.
"""

from __future__ import annotations

import ctypes
import math
import re
import threading
import unicodedata
from collections.abc import Iterator
from contextlib import closing, contextmanager
from difflib import SequenceMatcher
from functools import partial
from itertools import dropwhile, pairwise, takewhile
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ..errors import InputError
from .blocks import UNSPACED, Block, as_title, tidy
from .files import read_bytes
from .reflow import BREAK_HYPHEN, SIZE_CHANGE, Paragraph, Word, mend_hyphens, paragraphs

if TYPE_CHECKING:
    from PIL.Image import Image

MAX_PAGES = 10_000
# A scan can carry a few words, such as the scanning app's stamp on each page.
MAX_STAMP_CHARS = 30
# A title stands among the first paragraphs, under a running head or a journal's name at most.
TITLE_PARAGRAPHS = 8
# The longer side of a rendered page: about 140 dots an inch for A4.
PAGE_PIXELS = 1600
MARKER_COLOUR = (255, 214, 0, 90)
# Shorter runs of words match by chance, so they are marked only where no longer one is found.
MIN_MARKED_WORDS = 3

_LOCK = threading.Lock()
_DRAWN_WORD = re.compile(rf"[^\s{BREAK_HYPHEN}]+{BREAK_HYPHEN}?")
_INNER_DIGIT = re.compile(r"\d(?=[-−]?\d)")
_LETTER = rf"[^\W{UNSPACED}]"
_TERM = re.compile(rf"{_LETTER}+(?:[-{BREAK_HYPHEN}]{_LETTER}+)*|\w")


def read_pdf(path: Path) -> list[Block]:
    """One block for each page that has text."""
    with _opened(path) as (document, count):
        if count > MAX_PAGES:
            raise InputError(f"{path.name} has more than {MAX_PAGES:,} pages: split it into smaller files.")
        pages = []
        for index in range(count):
            with _page(document, index) as (_, text_page):
                words = list(_words(text_page))
            pages.append(paragraphs(words))
        texts = [tidy(text) for text in mend_hyphens(["\n\n".join(part.text for part in page) for page in pages])]
        length = sum(map(len, set(texts)))
        if not length or (length <= MAX_STAMP_CHARS and _has_picture(document)):
            raise InputError(f"{path.name} has no text layer, so it may be a scan: run OCR on it and add it again.")
        with _LOCK:
            declared = document.get_metadata_value("Title")
    title = _title(declared, next(filter(None, pages)))
    return [Block(text, title, page=number) for number, text in enumerate(texts, 1) if text]


def count_pages(path: Path) -> int:
    with _opened(path) as (_, count):
        return count


def render_page(path: Path, page: int, highlight: str = "") -> Image:
    """The picture of a page, counted from 1, with the words of `highlight` marked where they are found."""
    from PIL import ImageDraw

    with _opened(path) as (document, count):
        if not 1 <= page <= count:
            raise InputError(f"{path.name} has no page {page}: choose one from 1 to {count}.")
        with (
            _page(document, page - 1) as (sheet, text_page),
            closing(sheet.render(scale=PAGE_PIXELS / max(sheet.get_size()))) as bitmap,
        ):
            image: Image = bitmap.to_pil().convert("RGB")
            pen, to_pixels = ImageDraw.Draw(image, "RGBA"), bitmap.get_posconv(sheet).to_bitmap
            for start, end in _matches(_characters(text_page), highlight):
                for index in range(text_page.count_rects(start, end - start)):
                    left, bottom, right, top = text_page.get_rect(index)
                    xs, ys = zip(to_pixels(left, bottom), to_pixels(right, top), strict=True)
                    pen.rectangle((min(xs) - 2, min(ys) - 2, max(xs) + 2, max(ys) + 2), fill=MARKER_COLOUR)
    return image


@contextmanager
def _opened(path: Path) -> Iterator[tuple[Any, int]]:
    import pypdfium2 as pdfium

    data = read_bytes(path)
    try:
        with _LOCK:
            document = pdfium.PdfDocument(data)
            count = len(document)
        try:
            yield document, count
        finally:
            with _LOCK:
                document.close()
    except pdfium.PdfiumError as error:
        if error.err_code in (pdfium.raw.FPDF_ERR_PASSWORD, pdfium.raw.FPDF_ERR_SECURITY):
            raise InputError(f"{path.name} is protected by a password: save a copy without one.") from error
        raise InputError(f"{path.name} is damaged or not a PDF: download or export it again.") from error


@contextmanager
def _page(document: Any, index: int) -> Iterator[tuple[Any, Any]]:
    with _LOCK, closing(document[index]) as page, closing(page.get_textpage()) as text_page:
        yield page, text_page


def _has_picture(document: Any) -> bool:
    from pypdfium2 import raw

    with _page(document, 0) as (page, _):
        return bool(list(page.get_objects(filter=[raw.FPDF_PAGEOBJ_IMAGE])))


def _characters(text_page: Any) -> str:
    """The page's text, indexed as its character boxes are, which `get_text_range` does not promise."""
    from pypdfium2 import raw

    codes = (raw.FPDFText_GetUnicode(text_page.raw, index) for index in range(text_page.count_chars()))
    return "".join(chr(code) if code <= 0x10FFFF else " " for code in codes)


def _words(text_page: Any) -> Iterator[Word]:
    """Each word, measured along its own direction of writing, so that a table turned sideways reads like any other."""
    from pypdfium2 import raw

    characters, matrix = _characters(text_page), raw.FS_MATRIX()
    x, y = ctypes.c_double(), ctypes.c_double()
    for start, end in _word_ranges(text_page, characters):
        raw.FPDFText_GetMatrix(text_page.raw, start, matrix)
        raw.FPDFText_GetCharOrigin(text_page.raw, start, x, y)
        angle = math.atan2(matrix.b, matrix.a)
        cos, sin = math.cos(angle), math.sin(angle)
        boxes = (text_page.get_charbox(index, loose=True) for index in (start, end - 1))
        edges = [box[side] * cos + box[side + 1] * sin for box in boxes for side in (0, 2)]
        size = abs(raw.FPDFText_GetFontSize(text_page.raw, start)) * math.hypot(matrix.c, matrix.d)
        # A character beyond U+FFFF comes as two surrogates.
        if text := characters[start:end].encode("utf-16", "surrogatepass").decode("utf-16", "ignore"):
            baseline = y.value * cos - x.value * sin
            yield Word(text, min(edges), max(edges), baseline, max(size, 1.0), characters[start - 1] == " ")


def _word_ranges(text_page: Any, characters: str) -> Iterator[tuple[int, int]]:
    """A change of size inside a number also ends a word, as it starts an exponent or a footnote mark."""
    from pypdfium2 import raw

    size = partial(raw.FPDFText_GetFontSize, text_page.raw)
    for word in _DRAWN_WORD.finditer(characters):
        places = (digit.end() for digit in _INNER_DIGIT.finditer(characters, *word.span()))
        yield from pairwise([word.start(), *(at for at in places if size(at) != size(at - 1)), word.end()])


def _title(declared: str, first_page: list[Paragraph]) -> str:
    """The declared title where the first page bears it out, since it is often a file name or a template's."""
    opening = [part for part in first_page[:TITLE_PARAGRAPHS] if any(map(str.isalpha, part.text))] or first_page
    largest = max(part.size for part in opening)
    large = dropwhile(lambda part: part.size * SIZE_CHANGE < largest, opening)
    # Large type wraps at will. In a page set all in one size, only the first line can be a title.
    stands_out = largest > SIZE_CHANGE * max(first_page, key=lambda part: len(part.text)).size
    lines = takewhile(lambda part: part.size * SIZE_CHANGE > largest, large) if stands_out else [next(large)]
    heading = " ".join(part.text.partition("\n")[0] for part in lines)
    terms = set(_terms(declared))
    borne_out = terms <= set(_terms(" ".join(part.text for part in first_page)))
    adds_to_heading = not terms <= set(_terms(heading))
    if not (borne_out and adds_to_heading):
        return as_title(heading)
    return as_title(declared if terms >= set(_terms(heading)) else f"{declared} › {heading}")


def _terms(text: str) -> list[str]:
    folded = (unicodedata.normalize("NFKC", term).casefold() for term in _TERM.findall(text))
    return [term.replace("-", "").replace(BREAK_HYPHEN, "") for term in folded]


def _matches(characters: str, highlight: str) -> list[tuple[int, int]]:
    """The ranges of the page's characters that hold runs of the highlight's words."""
    places = [match.span() for match in _TERM.finditer(characters)]
    matcher = SequenceMatcher(None, _terms(characters), _terms(highlight), autojunk=False)
    runs = [run for run in matcher.get_matching_blocks() if run.size]
    runs = [run for run in runs if run.size >= MIN_MARKED_WORDS] or runs
    return [(places[run.a][0], places[run.a + run.size - 1][1]) for run in runs]
