"""What identifies a paper, in one spelling: its DOI, its arXiv id and its title."""

import re
import unicodedata
from urllib.parse import unquote

ARXIV_DOI_PREFIX = "10.48550/"
# As in 2004.04906 or, before April 2007, astro-ph/0601001. Both start with the year and the month.
ARXIV_ID = r"\d\d(?:0[1-9]|1[0-2])\.\d{4,5}(?!\d)|[a-z][a-z-]{1,9}(?:\.[A-Z]{2})?/\d{7}(?!\d)"
# Shorter titles, such as "Introduction" or "Deep Learning", are shared by many works. In bytes, so that an
# ideograph counts for three letters.
DISTINCTIVE_TITLE_BYTES = 20

_DOI = re.compile(r"10\.\d{4,9}/[^\s\"{}]{1,200}")
_ARXIV = re.compile(rf"(?:^|^abs/|arxiv(?:\.org/(?:abs|pdf|html)/|id|[.: ] ?))({ARXIV_ID})", re.IGNORECASE)
# Everything but white space, ASCII punctuation, and the dashes and quotation marks of typeset text.
_LETTERS = r"[^\s!-/:-@\[-`{-~\u2010-\u205e\u3001-\u3003\uff0c\uff1a\uff1f]+"
_WORD = re.compile(rf"{_LETTERS}(?:['.]{_LETTERS})*")


def find_doi(text: str) -> str:
    """The first DOI in a field, a link or a sentence."""
    match = _DOI.search(unquote(text))
    doi = match[0].rstrip(".,;") if match else ""
    return doi[:-1].rstrip(".") if doi.endswith((")", "]")) and not {"(", "["} & set(doi) else doi


def find_arxiv(*texts: str) -> str:
    """The first id, without its version, that opens one of the texts or follows arXiv's name in it."""
    match = next(filter(None, map(_ARXIV.search, texts)), None)
    return re.sub(r"\.[A-Z]{2}/", "/", match[1]) if match else ""


def folded(text: str) -> str:
    """What stays the same however a title or a name is capitalised, accented and punctuated."""
    letters = (char for char in unicodedata.normalize("NFKD", text).casefold() if char.isalnum())
    return unicodedata.normalize("NFC", "".join(letters))


def is_distinctive(title: str) -> bool:
    return len(folded(title).encode()) >= DISTINCTIVE_TITLE_BYTES


def plain_words(text: str) -> list[str]:
    """Words that no query syntax takes for an operator: those are punctuation or in capitals."""
    return _WORD.findall(text.lower().replace("’", "'"))
