"""Keyword search: BM25 in SQLite's FTS5, over stemmed words and, in scripts without spaces, pairs of characters."""

import json
import math
import re
import sqlite3
import unicodedata
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from itertools import accumulate

_UNSPACED_RUN = re.compile(
    "[\u0e00-\u0e7f\u3005\u3041-\u30fa\u30fc-\u30ff\u3400-\u9fff\uac00-\ud7af\U00020000-\U0003ffff]+"
)
_WORD = re.compile(r"[^\W_]+")
# They match nearly every passage, which costs time and tells nothing.
STOP_WORDS = frozenset(
    """a about after also an and any are as at be been before being between both but by can could did do does for from
    had has have he her him his how i if in into is it its many me much my of on or other our s she should so some such
    t than that the their them then there these they this those to was we were what when where which while who whom
    whose why will with would you your""".split()  # noqa: SIM905
)
# The same in Chinese and Japanese: question words and particles, which also show where a word ends.
_UNSPACED_STOP = re.compile(
    "为?什么(?:时候)?|[為]?什麼|怎[么麼][样樣办辦]?|如何|多[少久]|哪[里裡个個些一]?|请问|是否|[的是了吗嗎呢谁誰]"
    "|について|教えて|ください|(?:です|でした|し?ます|し?ました)か?|いくら|いつ|どこ|どの|なぜ|とは|[のはがをにで]"
)
MAX_TERMS = 64  # Of a query: each one is a pass over its passages.
MAX_MATCHES = 20_000  # Scored for one query, at a few microseconds each. Past it, the commonest terms are left out.
TITLE_WEIGHT = 2.0


def indexable(text: str) -> str:
    """Each character of a run begins a token, so that a word of one character is found as a prefix."""
    return _UNSPACED_RUN.sub(lambda run: f" {' '.join(_pairs(run[0] + ' '))}", unicodedata.normalize("NFKC", text))


def terms(text: str) -> list[str]:
    """The distinct words that carry meaning, in order."""
    return [word for word in _words(_UNSPACED_STOP.sub(" ", text)) if word not in STOP_WORDS]


def query_terms(query: str) -> list[str]:
    """What is searched for: in a query that has nothing else, such as "The Who", its stop words."""
    return (terms(query) or _words(query))[:MAX_TERMS]


def is_unspaced(term: str) -> bool:
    return bool(_UNSPACED_RUN.match(term))


def search(db: sqlite3.Connection, words: Sequence[str], documents: Sequence[int], limit: int) -> list[int]:
    """The ids of passages that hold any of the words or phrases, best first."""
    span = _span(db, documents)
    counts = {word: count for word in words if (count := _count(db, word, span))}
    rarest = sorted(counts, key=lambda word: counts[word])
    affordable = sum(total <= MAX_MATCHES for total in accumulate(counts[word] for word in rarest))
    rows = db.execute(
        "SELECT passages.id FROM keywords CROSS JOIN passages ON passages.id = keywords.rowid"
        " WHERE keywords MATCH ? AND keywords.rowid BETWEEN ? AND ?"
        " AND +passages.document IN (SELECT value FROM json_each(?))"
        " ORDER BY bm25(keywords, ?, 1), passages.id LIMIT ?",
        (any_of(rarest[: affordable or 1]), *span, json.dumps(list(documents)), TITLE_WEIGHT, limit),
    )
    return [passage for (passage,) in rows]


def rarity(db: sqlite3.Connection, words: Sequence[str], documents: Sequence[int]) -> dict[str, float]:
    """The inverse frequency of each word or phrase in the documents, from near 0 to 1 for one that is unseen."""
    first, last = span = _span(db, documents)
    unseen = math.log(2 * (last - first + 2))
    return {word: 1 - math.log(2 * _count(db, word, span) + 1) / unseen for word in words}


def rank(query: str, texts: Sequence[str]) -> list[int]:
    """The indexes of the texts that share a term with the query, best first. For texts that are in no library."""
    # FTS5 gives no weight to a term that half of the rows hold, which among a few texts may be any term.
    with _indexed([*texts, *[""] * (len(texts) + 1)]) as db:
        rows = db.execute("SELECT rowid FROM texts(?) ORDER BY rank, rowid", (any_of(query_terms(query)),))
        return [index for (index,) in rows]


def held(words: Sequence[str], texts: Sequence[str]) -> list[set[str]]:
    """For each text, the words and phrases that it holds in any inflection."""
    found = [set[str]() for _ in texts]
    with _indexed(texts) as db:
        for word in words:
            for (index,) in db.execute("SELECT rowid FROM texts(?)", (any_of([word]),)):
                found[index].add(word)
    return found


def any_of(words: Sequence[str]) -> str:
    """An FTS5 query. Each word is quoted, so that nothing the user types is read as query syntax."""
    quoted = ('"' + word.replace('"', " ") + '"' + "*" * (len(word) == 1 and is_unspaced(word)) for word in words)
    return " OR ".join(quoted) or '""'


@contextmanager
def _indexed(texts: Sequence[str]) -> Iterator[sqlite3.Connection]:
    with closing(sqlite3.connect(":memory:")) as db:
        db.execute("CREATE VIRTUAL TABLE texts USING fts5 (text, tokenize = 'porter unicode61 remove_diacritics 2')")
        db.executemany("INSERT INTO texts (rowid, text) VALUES (?, ?)", enumerate(map(indexable, texts)))
        yield db


def _span(db: sqlite3.Connection, documents: Sequence[int]) -> tuple[int, int]:
    """The first and last id that their passages can have: ids only rise, and a document is stored in one go."""
    first, last = db.execute(
        "SELECT (SELECT min(id) FROM passages WHERE document = ?), (SELECT max(id) FROM passages WHERE document = ?)",
        (min(documents, default=0), max(documents, default=0)),
    ).fetchone()
    if first is None or last is None:  # One has been removed meanwhile.
        return 1, db.execute("SELECT coalesce(max(id), 0) FROM passages").fetchone()[0]
    return first, last


def _count(db: sqlite3.Connection, word: str, span: tuple[int, int]) -> int:
    rows = db.execute("SELECT count(*) FROM keywords(?) WHERE rowid BETWEEN ? AND ?", (any_of([word]), *span))
    return int(rows.fetchone()[0])


def _words(text: str) -> list[str]:
    paired = _UNSPACED_RUN.sub(lambda run: f" {' '.join(_pairs(run[0]))} ", unicodedata.normalize("NFKC", text))
    return list(dict.fromkeys(_WORD.findall(paired.lower())))


def _pairs(run: str) -> list[str]:
    return [run[index : index + 2] for index in range(max(1, len(run) - 1))]
