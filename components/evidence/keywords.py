"""Keyword search: BM25 in SQLite's FTS5, over stemmed words and, in scripts without spaces, pairs of characters."""

import json
import re
import sqlite3
import unicodedata
from collections.abc import Sequence
from contextlib import closing

_UNSPACED_RUN = re.compile("[\u0e00-\u0e7f\u3041-\u30fa\u30fc-\u30ff\u3400-\u9fff\uac00-\ud7af\U00020000-\U0003ffff]+")
_WORD = re.compile(r"[^\W_]+")
# They match nearly every passage, which costs time and tells nothing.
STOP_WORDS = frozenset(
    """a about after also an and any are as at be been before being between both but by can could did do does for from
    had has have he her him his how i if in into is it its many me much my of on or other our s she should so some such
    t than that the their them then there these they this those to was we were what when where which while who whom
    whose why will with would you your""".split()  # noqa: SIM905
)
MAX_TERMS = 64  # Of a query: each one is a pass over its passages.
TITLE_WEIGHT = 2.0


def indexable(text: str) -> str:
    return _UNSPACED_RUN.sub(lambda run: f" {' '.join(_pairs(run[0]))} ", unicodedata.normalize("NFKC", text))


def terms(text: str) -> list[str]:
    """The distinct words that carry meaning, in order."""
    return [word for word in dict.fromkeys(_WORD.findall(indexable(text).lower())) if word not in STOP_WORDS]


def search(db: sqlite3.Connection, query: str, documents: Sequence[int], limit: int) -> list[int]:
    """Passage ids, best first."""
    rows = db.execute(
        "SELECT passages.id FROM keywords CROSS JOIN passages ON passages.id = keywords.rowid"
        " WHERE keywords MATCH ? AND passages.document IN (SELECT value FROM json_each(?))"
        " ORDER BY bm25(keywords, ?, 1), passages.id LIMIT ?",
        (_any_term(query), json.dumps(list(documents)), TITLE_WEIGHT, limit),
    )
    return [passage for (passage,) in rows]


def rank(query: str, texts: Sequence[str]) -> list[int]:
    """The indexes of the texts that share a term with the query, best first. For texts that are in no library."""
    with closing(sqlite3.connect(":memory:")) as db:
        db.execute("CREATE VIRTUAL TABLE texts USING fts5 (text, tokenize = 'porter unicode61 remove_diacritics 2')")
        # FTS5 gives no weight to a term that half of the rows hold, which among a few texts may be any term.
        padded = [*map(indexable, texts), *[""] * (len(texts) + 1)]
        db.executemany("INSERT INTO texts (rowid, text) VALUES (?, ?)", enumerate(padded))
        rows = db.execute("SELECT rowid FROM texts WHERE texts MATCH ? ORDER BY rank, rowid", (_any_term(query),))
        return [index for (index,) in rows]


def _any_term(query: str) -> str:
    """Each term is quoted, so that nothing the user types is read as query syntax."""
    words = terms(query) or _WORD.findall(query) or [""]
    return " OR ".join(f'"{word}"' for word in words[:MAX_TERMS])


def _pairs(run: str) -> list[str]:
    return [run[index : index + 2] for index in range(max(1, len(run) - 1))]
