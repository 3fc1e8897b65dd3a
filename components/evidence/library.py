"""One owner's documents, cut into passages and indexed by keyword as they are added."""

import asyncio
import hashlib
import json
import shutil
import sqlite3
import time
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Literal

from ..errors import InputError
from ..store import Store
from . import keywords
from .blocks import Block
from .chunking import split_passages
from .files import read_bytes
from .readers import read_document

Kind = Literal["document", "papers"]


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
    score: float = 0.0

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
        rows = await self.store.query(
            "SELECT id, name, passages FROM documents WHERE owner = ? AND kind = 'document' ORDER BY id", self._owner
        )
        owned = {row["id"]: Document(*row) for row in rows}
        if missing := set(ids or ()) - owned.keys():
            raise InputError(f"The library has no document {min(missing)}; `studiolo library` lists them.")
        return list(owned.values()) if ids is None else [owned[id] for id in dict.fromkeys(ids)]

    async def rename(self, document: Document, name: str) -> Document:
        await self.store.execute("UPDATE documents SET name = ? WHERE id = ?", name, document.id)
        return Document(document.id, name, document.passages)

    async def remove(self, ids: Sequence[int]) -> None:
        def delete(db: sqlite3.Connection, id: int) -> None:
            db.execute("DELETE FROM keywords WHERE rowid IN (SELECT id FROM passages WHERE document = ?)", (id,))
            db.execute("DELETE FROM documents WHERE id = ?", (id,))

        for document in await self.documents(ids):
            await self.store.write(partial(delete, id=document.id))
            self._pdf(document.id).unlink(missing_ok=True)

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
                "INSERT INTO documents (owner, kind, digest, name, passages, added) VALUES (?, ?, ?, ?, ?, ?) RETURNING id",
                (self._owner, kind, digest, name, len(blocks), time.time()),
            ).fetchone()
            for block in blocks:
                passage = db.execute(
                    "INSERT INTO passages (document, title, page, row, text) VALUES (?, ?, ?, ?, ?)",
                    (id, block.title, block.page, block.row, block.text),
                ).lastrowid
                # People ask for "the March report", which may be in the file's name alone. A row is its own subject.
                title = block.title if block.row else f"{block.title} {Path(name).stem}"
                db.execute(
                    "INSERT INTO keywords (rowid, title, text) VALUES (?, ?, ?)",
                    (passage, keywords.indexable(title), keywords.indexable(block.text)),
                )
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


def _passage(row: sqlite3.Row) -> Passage:
    place = f", page {row['page']}" if row["page"] else f", row {row['row']}" if row["row"] else ""
    title = row["title"] or row["name"]
    return Passage(title, row["name"] + place, row["text"], row["id"], row["document"], row["page"], row["row"])
