"""One owner's documents, cut into passages and indexed by keyword as they are added.

A document's cover is what says which one it is: its file name, its title, and the names on its first page.
"""

import asyncio
import hashlib
import json
import re
import shutil
import sqlite3
import time
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from ..errors import InputError
from ..store import Store
from . import keywords
from .blocks import UNSPACED, Block
from .chunking import split_passages
from .files import read_bytes
from .readers import read_document

Kind = Literal["document", "papers"]

_SPACED_WORD = re.compile(rf"[^\W_{UNSPACED}]+")
_GLUED = re.compile(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Za-z]{2})(?=\d)|(?<=\d{4})(?=[A-Za-z])")  # As in AcmeNorth2024Q1.


@dataclass(frozen=True)
class Document:
    id: int
    name: str
    passages: int


@dataclass(frozen=True)
class Passage:
    """From the library it has a `document`; from the web, its `location` is the URL."""

    title: str
    location: str
    text: str
    id: int | None = None
    document: int | None = None
    page: int | None = None
    row: int | None = None
    score: float = field(default=0.0, compare=False)  # From 0 to 1, for the query that found it.

    @property
    def titled(self) -> str:
        """What the models read: a passage often names its subject only in its title."""
        return f"{self.title}: {self.text}"


class Library:
    def __init__(self, store: Store, owner: str) -> None:
        self.store = store
        self._owner = owner

    async def add_file(self, path: Path) -> tuple[Document, bool]:
        """The document, and whether it is new. A file whose bytes are known is not read again."""
        digest = await asyncio.to_thread(lambda: hashlib.sha256(read_bytes(path)).hexdigest())
        if known := await self.store.read(lambda db: self._find(db, "document", digest)):
            return known, False
        blocks = await asyncio.to_thread(lambda: split_passages(read_document(path)))
        document, new = await self._insert("document", digest, path.name, blocks)
        if blocks[0].page:  # Kept, so that a citation can show its page.
            self._pdf(document.id).parent.mkdir(exist_ok=True)
            await asyncio.to_thread(shutil.copyfile, path, self._pdf(document.id))
        return document, new

    async def add_passages(self, name: str, blocks: list[Block], kind: Kind = "document") -> tuple[Document, bool]:
        digest = await asyncio.to_thread(lambda: hashlib.sha256(repr(blocks).encode()).hexdigest())
        return await self._insert(kind, digest, name, blocks)

    async def documents(self, ids: Sequence[int] | None = None) -> list[Document]:
        """Those asked for, or else all, oldest first."""
        sql = "SELECT id, name, passages FROM documents WHERE owner = ? AND kind = 'document' ORDER BY id"
        owned = await self.store.read(lambda db: {row["id"]: Document(*row) for row in db.execute(sql, (self._owner,))})
        if missing := set(ids or ()) - owned.keys():
            raise InputError(f"The library has no document {min(missing)}; `studiolo library` lists them.")
        return list(owned.values()) if ids is None else [owned[id] for id in dict.fromkeys(ids)]

    async def rename(self, document: Document, name: str) -> Document:
        def rename(db: sqlite3.Connection) -> None:
            if db.execute("UPDATE documents SET name = ? WHERE id = ?", (name, document.id)).rowcount:
                _unindex(db, document.id)
                _index(db, document.id, name)

        await self.store.write(rename)
        return Document(document.id, name, document.passages)

    async def remove(self, ids: Sequence[int]) -> None:
        for document in await self.documents(ids):
            await self.discard(document.id)

    async def discard(self, id: int) -> None:
        """A document or a bibliography that is known to be the owner's."""

        def delete(db: sqlite3.Connection) -> None:
            _unindex(db, id)
            db.execute("DELETE FROM documents WHERE id = ?", (id,))

        await self.store.write(delete)
        self._pdf(id).unlink(missing_ok=True)

    async def pdf(self, id: int) -> Path | None:
        """The stored copy of one of the owner's PDFs, unless it has been removed."""
        owned = await self.store.query("SELECT 1 FROM documents WHERE id = ? AND owner = ?", id, self._owner)
        return self._pdf(id) if owned and self._pdf(id).exists() else None

    async def passages(self, ids: Sequence[int]) -> list[Passage]:
        found = {passage.id: passage for passage in await self._select("passages.id", ids)}
        return [found[id] for id in ids if id in found]

    async def read(self, document: Document) -> list[Passage]:
        """All of it, in order."""
        return await self._select("document", [document.id])

    async def covers(self, words: Sequence[str], documents: Iterable[int]) -> dict[str, set[int]]:
        """For each word, those of the documents that have it on their cover."""
        sql, among = "SELECT -rowid FROM keywords(?) WHERE rowid < 0", set(documents)
        return await self.store.read(
            lambda db: {word: among & {id for (id,) in db.execute(sql, (keywords.any_of([word]),))} for word in words}
        )

    async def _select(self, column: str, values: Sequence[int]) -> list[Passage]:
        rows = await self.store.query(
            "SELECT passages.*, name FROM passages JOIN documents ON documents.id = document"
            f" WHERE {column} IN (SELECT value FROM json_each(?)) AND +owner = ? ORDER BY passages.id",
            *(json.dumps(list(values)), self._owner),
        )
        return [_passage(row) for row in rows]

    async def _insert(self, kind: Kind, digest: str, name: str, blocks: list[Block]) -> tuple[Document, bool]:
        def insert(db: sqlite3.Connection) -> tuple[Document, bool]:
            if known := self._find(db, kind, digest):
                return known, False
            (id,) = db.execute(
                "INSERT INTO documents (owner, kind, digest, name, passages, added)"
                " VALUES (?, ?, ?, ?, ?, ?) RETURNING id",
                (self._owner, kind, digest, name, len(blocks), time.time()),
            ).fetchone()
            db.executemany(
                "INSERT INTO passages (document, title, page, row, text) VALUES (?, ?, ?, ?, ?)",
                ((id, block.title, block.page, block.row, block.text) for block in blocks),
            )
            _index(db, id, name)
            return Document(id, name, len(blocks)), True

        return await self.store.write(insert)

    def _find(self, db: sqlite3.Connection, kind: Kind, digest: str) -> Document | None:
        row = db.execute(
            "SELECT id, name, passages FROM documents WHERE owner = ? AND kind = ? AND digest = ?",
            (self._owner, kind, digest),
        ).fetchone()
        return Document(*row) if row else None

    def _pdf(self, id: int) -> Path:
        return self.store.folder / "documents" / f"{id}.pdf"


def _index(db: sqlite3.Connection, document: int, name: str) -> None:
    """A row for each passage, and one under the document's negated id for its cover."""
    passages = db.execute("SELECT * FROM passages WHERE document = ? ORDER BY id", (document,)).fetchall()
    label = _GLUED.sub(" ", Path(name).stem)
    # People ask for "the March report", which may be in the file's name alone. A row is its own subject.
    rows = [(row["id"], row["title"] if row["row"] else f"{row['title']} {label}", row["text"]) for row in passages]
    db.executemany(
        "INSERT INTO keywords (rowid, title, text) VALUES (?, ?, ?)",
        (
            (id, keywords.indexable(title), keywords.indexable(text))
            for id, title, text in [(-document, label, _cover(passages)), *rows]
        ),
    )


def _unindex(db: sqlite3.Connection, document: int) -> None:
    db.execute(
        "DELETE FROM keywords WHERE rowid IN (SELECT id FROM passages WHERE document = ?1 UNION ALL SELECT -?1)",
        (document,),
    )


def _cover(passages: Sequence[sqlite3.Row]) -> str:
    """The title, and the names and numbers on the first page. Where there are no pages, in the first passage."""
    if not passages or passages[0]["row"]:
        return ""
    front = " ".join(row["text"] for row in [row for row in passages if row["page"] == 1] or passages[:1])
    names = [word for word in _SPACED_WORD.findall(front) if not word.islower()]
    return " ".join([passages[0]["title"].partition(" › ")[0], *names])


def _passage(row: sqlite3.Row) -> Passage:
    place = f", page {row['page']}" if row["page"] else f", row {row['row']}" if row["row"] else ""
    title = row["title"] or row["name"]
    return Passage(title, row["name"] + place, row["text"], row["id"], row["document"], row["page"], row["row"])
