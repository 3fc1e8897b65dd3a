"""The SQLite file in the data folder. All access goes through one thread, so no event loop waits on the disk."""

import asyncio
import sqlite3
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar

from .errors import UserError

T = TypeVar("T")

LOCK_PATIENCE = 60  # Seconds to wait for another process's write: the CLI and the app may share a folder.

# A released migration never changes. `PRAGMA user_version` counts how many a file has had.
MIGRATIONS = [
    """
    CREATE TABLE runs (
        id TEXT PRIMARY KEY, owner TEXT NOT NULL, kind TEXT NOT NULL, title TEXT NOT NULL, params TEXT NOT NULL,
        state TEXT NOT NULL, error TEXT NOT NULL DEFAULT '', notices TEXT NOT NULL DEFAULT '[]', result TEXT,
        created REAL NOT NULL, holder TEXT NOT NULL, heartbeat REAL NOT NULL
    );
    CREATE INDEX runs_by_owner ON runs (owner, created);
    CREATE TABLE steps (
        run TEXT NOT NULL REFERENCES runs ON DELETE CASCADE, key TEXT NOT NULL, value TEXT NOT NULL,
        PRIMARY KEY (run, key)
    );
    CREATE TABLE documents (
        id INTEGER PRIMARY KEY AUTOINCREMENT, owner TEXT NOT NULL, kind TEXT NOT NULL, digest TEXT NOT NULL,
        name TEXT NOT NULL, passages INTEGER NOT NULL, added REAL NOT NULL, UNIQUE (owner, kind, digest)
    );
    CREATE TABLE passages (
        id INTEGER PRIMARY KEY AUTOINCREMENT, document INTEGER NOT NULL REFERENCES documents ON DELETE CASCADE,
        title TEXT NOT NULL, page INTEGER, row INTEGER, text TEXT NOT NULL
    );
    CREATE INDEX passages_by_document ON passages (document);
    CREATE VIRTUAL TABLE keywords USING fts5 (title, text, tokenize = 'porter unicode61 remove_diacritics 2');
    CREATE TABLE vectors (
        passage INTEGER NOT NULL REFERENCES passages ON DELETE CASCADE, model TEXT NOT NULL, vector BLOB NOT NULL,
        UNIQUE (passage, model)
    )
    """,
]


class Store:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._thread = ThreadPoolExecutor(1, thread_name_prefix="store")
        try:
            folder.mkdir(parents=True, exist_ok=True, mode=0o700)
            self._db = self._thread.submit(_connect, folder / "studiolo.db").result()
        except (OSError, sqlite3.Error) as error:
            raise UserError(
                f"The data folder {folder} cannot be used ({error}); choose another with --data-dir."
            ) from error

    async def read(self, work: Callable[[sqlite3.Connection], T]) -> T:
        return await asyncio.wrap_future(self._thread.submit(work, self._db))

    async def write(self, work: Callable[[sqlite3.Connection], T]) -> T:
        """All of `work` is saved, or none of it."""
        return await self.read(lambda db: _transaction(db, work))

    async def query(self, sql: str, *values: Any) -> Sequence[sqlite3.Row]:
        return await self.read(lambda db: db.execute(sql, values).fetchall())

    async def execute(self, sql: str, *values: Any) -> int:
        """Returns how many rows it changed."""
        return await self.write(lambda db: db.execute(sql, values).rowcount)

    def close(self) -> None:
        self._thread.submit(self._db.close)
        self._thread.shutdown()


def _connect(path: Path) -> sqlite3.Connection:
    db = sqlite3.connect(path, timeout=LOCK_PATIENCE, isolation_level=None)
    db.row_factory = sqlite3.Row
    # This does not wait for a lock. It fails if another process is making the same change, which then holds for all.
    with suppress(sqlite3.OperationalError):
        db.execute("PRAGMA journal_mode = WAL")
    db.executescript("PRAGMA synchronous = NORMAL; PRAGMA foreign_keys = ON")
    _transaction(db, _migrate)
    return db


def _migrate(db: sqlite3.Connection) -> None:
    (version,) = db.execute("PRAGMA user_version").fetchone()
    if version > len(MIGRATIONS):
        raise UserError("This data folder was written by a newer Studiolo; upgrade, or choose another with --data-dir.")
    for migration in MIGRATIONS[version:]:
        for statement in migration.split(";"):  # `executescript` would commit, and let another process in half-way.
            db.execute(statement)
    db.execute(f"PRAGMA user_version = {len(MIGRATIONS)}")


def _transaction(db: sqlite3.Connection, work: Callable[[sqlite3.Connection], T]) -> T:
    # Take the write lock first: a transaction that starts by reading fails at once if another process then writes.
    db.execute("BEGIN IMMEDIATE")
    with db:
        return work(db)
