"""Everything that a run has seen, heard and concluded, in a searchable file in its folder.

The run writes it as it goes, so that neither the run nor its followers hold a long video's notes, and a question can
be asked at any time.
"""

import asyncio
import math
import sqlite3
from collections.abc import Callable, Iterable, Sequence
from contextlib import closing
from pathlib import Path
from typing import Any, TypeVar

from ..errors import InputError
from ..evidence import keywords
from ..store import LOCK_PATIENCE
from .budget import spread
from .models import Alert, Answer, Kind, Memory, Note

T = TypeVar("T")

SCHEMA = """
CREATE TABLE IF NOT EXISTS notes (
    id INTEGER PRIMARY KEY, kind TEXT, start REAL, end REAL, text TEXT, UNIQUE (kind, start)
);
CREATE VIRTUAL TABLE IF NOT EXISTS words USING fts5 (text, tokenize = 'porter unicode61 remove_diacritics 2');
CREATE TABLE IF NOT EXISTS conditions (condition TEXT PRIMARY KEY);
CREATE TABLE IF NOT EXISTS alerts (condition TEXT, start REAL, end REAL, PRIMARY KEY (condition, start));
CREATE TABLE IF NOT EXISTS answers (run TEXT, place INTEGER, answer TEXT, PRIMARY KEY (run, place));
"""
_NOTES = "SELECT kind, start, end, notes.text FROM"
_MATCHING = f"{_NOTES} words(?) CROSS JOIN notes ON id = words.rowid WHERE kind = ?"


class Archive:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._path = folder.absolute() / "memory.db"
        self._in_order = asyncio.Lock()

    async def create(self) -> None:
        """A resumed run writes its summaries afresh, as it may now fill a gap."""
        await asyncio.to_thread(self.folder.mkdir, parents=True, exist_ok=True)
        await asyncio.to_thread(self._path.touch)
        await self._use(lambda db: db.executescript(SCHEMA))
        await self.replace("summary", [])
        await self.replace("block", [])

    async def save(self, notes: Sequence[Note] = (), alerts: Sequence[Alert] = (), watched: Sequence[str] = ()) -> None:
        """A note or an alert takes the place of one with the same start. What is `watched` loses its earlier alerts."""

        def write(db: sqlite3.Connection) -> None:
            _insert(db, notes)
            db.executemany("DELETE FROM alerts WHERE condition = ?", zip(watched))
            db.executemany("REPLACE INTO alerts VALUES (:condition, :start, :end)", map(dict, alerts))
            db.executemany("INSERT OR IGNORE INTO conditions VALUES (?)", zip(watched))

        await self._use(write)

    async def replace(self, kind: Kind, notes: Sequence[Note]) -> None:
        def write(db: sqlite3.Connection) -> None:
            db.execute("DELETE FROM words WHERE rowid IN (SELECT id FROM notes WHERE kind = ?)", (kind,))
            db.execute("DELETE FROM notes WHERE kind = ?", (kind,))
            _insert(db, notes)

        await self._use(write)

    async def notes(self, kind: Kind, start: float = 0, end: float = math.inf, limit: int = -1) -> list[Note]:
        """The first of those that overlap a stretch."""
        overlap = "(end > :start OR start >= :start) AND start < :end"
        query = f"{_NOTES} notes WHERE kind = :kind AND {overlap} ORDER BY start LIMIT :limit"
        return await self._notes(query, {"kind": kind, "start": start, "end": end, "limit": limit})

    async def sample(self, kind: Kind, count: int, start: float = 0, end: float = math.inf) -> list[Note]:
        return spread(await self.notes(kind, start, end), count)

    async def latest(self, kind: Kind, count: int, before: float = math.inf) -> list[Note]:
        query = f"{_NOTES} notes WHERE kind = ? AND start < ? ORDER BY start DESC LIMIT ?"
        return (await self._notes(query, (kind, before, count)))[::-1]

    async def search(self, kind: Kind, words: Sequence[str], limit: int) -> list[Note]:
        """Those that hold any of the words, best first."""
        return await self._notes(f"{_MATCHING} ORDER BY rank, start LIMIT ?", (keywords.any_of(words), kind, limit))

    async def naming(self, kind: Kind, wordings: Sequence[Sequence[str]], apart: int) -> list[Note]:
        """Those that hold all the words of some wording, with at most that many others among them. In order."""
        groups = [
            f"NEAR({' '.join(keywords.any_of([word]) for word in words)}, {len(words) + apart - 2})"
            if len(words) > 1
            else keywords.any_of(words)
            for words in wordings
        ]
        return await self._notes(f"{_MATCHING} ORDER BY start", (" OR ".join(groups), kind))

    async def watched(self) -> list[str]:
        """The conditions that were checked from the first frame on."""
        return [condition for (condition,) in await self._rows("SELECT * FROM conditions ORDER BY rowid")]

    async def alerts(self) -> dict[str, list[Alert]]:
        """The episodes of each condition. Those that were `watched` throughout come first."""
        found: dict[str, list[Alert]] = {condition: [] for condition in await self.watched()}
        for row in await self._rows("SELECT * FROM alerts ORDER BY start"):
            found.setdefault(row["condition"], []).append(Alert(**row))
        return found

    async def add_answer(self, run_id: str, place: int, answer: Answer) -> None:
        await self._rows("INSERT OR IGNORE INTO answers VALUES (?, ?, ?)", (run_id, place, answer.model_dump_json()))

    async def answers(self, but: Sequence[str] = ()) -> list[Answer]:
        """The conversation so far, but for what those runs asked."""
        rows = await self._rows("SELECT * FROM answers ORDER BY rowid")
        return [Answer.model_validate_json(row["answer"]) for row in rows if row["run"] not in but]

    async def fill(self, memory: Memory) -> None:
        """Give the memory every entry, all at once so that no follower sees it half filled."""
        alerts = await self.alerts()
        frames, speech, summaries = await self.notes("frame"), await self.notes("speech"), await self.notes("summary")
        memory.timeline, memory.transcript, memory.mid_term = [*frames], [*speech], [*summaries]
        memory.alerts = sorted((alert for found in alerts.values() for alert in found), key=lambda alert: alert.start)
        memory.episodes |= {condition: len(found) for condition, found in alerts.items()}

    async def _notes(self, query: str, values: Any) -> list[Note]:
        return await self._use(lambda db: [Note(**row) for row in db.execute(query, values)])

    async def _rows(self, query: str, values: Any = ()) -> list[sqlite3.Row]:
        return await self._use(lambda db: db.execute(query, values).fetchall())

    async def _use(self, work: Callable[[sqlite3.Connection], T]) -> T:
        def transaction() -> T:
            if not self._path.exists():
                raise InputError("That video's memory is not on disk; resume its run, or watch the video again.")
            with closing(sqlite3.connect(self._path, timeout=LOCK_PATIENCE)) as db, db:
                db.row_factory = sqlite3.Row
                return work(db)

        async with self._in_order:
            return await asyncio.to_thread(transaction)


def _insert(db: sqlite3.Connection, notes: Iterable[Note]) -> None:
    for note in notes:
        ((row,),) = db.execute(
            "INSERT INTO notes (kind, start, end, text) VALUES (:kind, :start, :end, :text)"
            " ON CONFLICT (kind, start) DO UPDATE SET end = :end, text = :text RETURNING id",
            dict(note),
        ).fetchall()
        db.execute("REPLACE INTO words (rowid, text) VALUES (?, ?)", (row, keywords.indexable(note.content)))
