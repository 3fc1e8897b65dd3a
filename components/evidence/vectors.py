"""Passage embeddings: computed a few at a time, stored with their model's name, and searched exactly."""

import asyncio
import json
import sqlite3
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

import numpy as np
from cachetools import LRUCache
from numpy.typing import NDArray

from ..engine import Engine, Priority
from .library import Document, Library

Matrix = tuple[NDArray[np.int64], NDArray[np.float32]]  # Passage ids, and a row for each.

SAVE_EVERY = 128  # Passages: a few seconds of work on a CPU.
CACHE_BYTES = 500_000_000  # About 300,000 passages.

# Only fully embedded documents are kept. They never change, and their ids are never used again.
_matrices = LRUCache[tuple[Path, str, int], Matrix](CACHE_BYTES, lambda matrix: matrix[1].nbytes)


class Vectors:
    def __init__(self, library: Library, engine: Engine, model: str) -> None:
        self._library = library
        self._engine = engine
        self._model = model

    @classmethod
    async def open(cls, library: Library, engine: Engine) -> "Vectors":
        return cls(library, engine, (await engine.plan("embed")).name)

    async def missing(self, documents: Sequence[Document]) -> list[int]:
        """The passages that have no vector yet."""
        rows = await self._library.store.query(
            "SELECT id FROM passages WHERE document IN (SELECT value FROM json_each(?))"
            " AND NOT EXISTS (SELECT 1 FROM vectors WHERE passage = passages.id AND model = ?)",
            json.dumps([document.id for document in documents if self._key(document) not in _matrices]),
            self._model,
        )
        return [row["id"] for row in rows]

    async def add(self, ids: Sequence[int], priority: Priority, report: Callable[[str], None] | None = None) -> None:
        for start in range(0, len(ids), SAVE_EVERY):
            if report:
                report(f"Embedding passages: {start:,} of {len(ids):,}")
            passages = await self._library.passages(ids[start : start + SAVE_EVERY])
            vectors = await self._engine.embed([passage.titled for passage in passages], "document", priority)
            rows = [(self._model, v.tobytes(), passage.id) for passage, v in zip(passages, vectors, strict=True)]
            await self._library.store.write(partial(_save, rows=rows))

    async def nearest(self, query: str, documents: Sequence[Document], limit: int, priority: Priority) -> list[int]:
        """Passage ids, closest first, among those that are embedded."""
        (vector,) = await self._engine.embed([query], "query", priority)
        matrices = [matrix for document in documents if len((matrix := await self.matrix(document))[0])]
        return await asyncio.to_thread(_closest, matrices, vector, limit) if matrices else []

    async def matrix(self, document: Document) -> Matrix:
        if (matrix := _matrices.get(self._key(document))) is None:
            matrix = await self._library.store.read(partial(_load, document=document.id, model=self._model))
            if len(matrix[0]) == document.passages and matrix[1].nbytes < CACHE_BYTES:
                _matrices[self._key(document)] = matrix
        return matrix

    def _key(self, document: Document) -> tuple[Path, str, int]:
        return self._library.store.folder, self._model, document.id


def _save(db: sqlite3.Connection, rows: list[tuple[str, bytes, int | None]]) -> None:
    """A passage that was removed meanwhile, or embedded by another run, is passed over."""
    db.executemany("INSERT OR IGNORE INTO vectors SELECT id, ?, ? FROM passages WHERE id = ?", rows)


def _load(db: sqlite3.Connection, document: int, model: str) -> Matrix:
    ids, data = [], bytearray()
    for id, vector in db.execute(
        "SELECT id, vector FROM passages JOIN vectors ON passage = id WHERE document = ? AND model = ? ORDER BY id",
        (document, model),
    ):
        ids.append(id)
        data += vector
    return np.array(ids, np.int64), np.frombuffer(data, np.float32).reshape(len(ids), -1 if ids else 0)


def _closest(matrices: list[Matrix], vector: NDArray[np.float32], limit: int) -> list[int]:
    ids = np.concatenate([ids for ids, _ in matrices])
    # Not `@`: the threads that BLAS starts would then spin, and slow torch down.
    scores = np.concatenate([np.einsum("ij,j->i", vectors, vector) for _, vectors in matrices])
    best = np.argpartition(-scores, min(limit, len(scores) - 1))[:limit]
    return [int(id) for id in ids[best[np.argsort(-scores[best])]]]
