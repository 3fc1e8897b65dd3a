"""Time and peak memory of search without reranking, as the library grows.

The text is random words whose frequencies follow Zipf's law, and the stored vectors are random.
The queries are embedded by the real model. Each library is searched by a fresh process.
"""

import argparse
import resource
import sqlite3
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from itertools import islice, product
from multiprocessing import get_context
from pathlib import Path

import numpy as np

from components.evidence.blocks import Block
from components.evidence.keywords import STOP_WORDS
from components.evidence.library import Library
from components.evidence.search import CANDIDATES, Search
from components.runs import LOCAL_OWNER, Runtime
from components.settings import Settings

from .figures import report

SIZES = (10_000, 100_000)
PER_DOCUMENT = (1_000, 20)  # Books, and notes.
PASSAGE_WORDS, QUERY_WORDS, QUERIES = 120, 12, 100
WIDTH = 384  # Of the default model's vectors.
TARGET_MS = 200

_SYLLABLES = ["".join(letters) for letters in product("bdfgklmnprtv", "aiou")]
# The 40 commonest words are stop words. The next is in a fifth of the passages.
WORDS = np.array(
    [*sorted(STOP_WORDS)[:40], *map("".join, islice(product(_SYLLABLES, repeat=3), 100_000))], dtype=object
)
_CUMULATIVE = np.cumsum(1 / np.arange(1, len(WORDS) + 1))


def text(chance: np.random.Generator, length: int) -> str:
    words = WORDS[np.searchsorted(_CUMULATIVE, chance.random(length) * _CUMULATIVE[-1])]
    return " ".join(word if place % 10 else word.capitalize() for place, word in enumerate(words))


async def grow(runtime: Runtime, size: int, per_document: int) -> None:
    library, engine, chance = (
        Library(runtime.store, LOCAL_OWNER),
        runtime.engine(LOCAL_OWNER),
        np.random.default_rng(size),
    )
    model = (await engine.plan("embed")).name

    def add_vectors(db: sqlite3.Connection, document: int) -> None:
        ids = db.execute("SELECT id FROM passages WHERE document = ?", (document,)).fetchall()
        vectors = chance.standard_normal((len(ids), WIDTH), np.float32) / np.float32(np.sqrt(WIDTH))
        rows = [(id, model, vector.tobytes()) for (id,), vector in zip(ids, vectors, strict=True)]
        db.executemany("INSERT INTO vectors VALUES (?, ?, ?)", rows)

    for number in range(len(await library.documents()), size // per_document):
        blocks = [Block(text(chance, PASSAGE_WORDS)) for _ in range(per_document)]
        document, _ = await library.add_passages(f"notes {number}.txt", blocks)
        await runtime.store.write(partial(add_vectors, document=document.id))


async def time_queries(runtime: Runtime) -> list[float]:
    """Milliseconds for each. The first also reads the vectors from the disk."""
    library, engine, chance = Library(runtime.store, LOCAL_OWNER), runtime.engine(LOCAL_OWNER), np.random.default_rng(0)
    await engine.embed(["a"], "query")
    times = []
    for _ in range(1 + QUERIES):
        query, started = f"What {text(chance, QUERY_WORDS)}?", time.perf_counter()
        found = await Search(library, engine, await library.documents()).candidates(query, CANDIDATES)
        times.append(1000 * (time.perf_counter() - started))
        assert len(found) == CANDIDATES
    return times


def measure(folder: Path) -> tuple[list[float], float]:
    """The times, and the peak memory in megabytes."""
    with Runtime(Settings(data_dir=folder), {}) as runtime:
        times = runtime.wait(time_queries(runtime))
    return times, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)


def build(folder: Path, size: int, per_document: int) -> None:
    with Runtime(Settings(data_dir=folder), {}) as runtime:
        runtime.wait(grow(runtime, size, per_document))


def main() -> None:
    with ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as fresh:
        for per_document in PER_DOCUMENT:
            peaks = []
            with tempfile.TemporaryDirectory() as folder:
                for size in SIZES:
                    fresh.submit(build, Path(folder), size, per_document).result()
                    (first, *times), peak = fresh.submit(measure, Path(folder)).result()
                    peaks.append(peak)
                    name = f"{size:,} passages in {size // per_document:,} documents"
                    report(f"{name}: p95, ms", float(np.percentile(times, 95)), TARGET_MS, at_most=True)
                    report(f"{name}: first query, ms", first)
                    report(f"{name}: peak memory with the model, MB", peak)
            report("growth of peak memory", peaks[1] / peaks[0], SIZES[1] / SIZES[0], at_most=True)


if __name__ == "__main__":
    argparse.ArgumentParser(description=__doc__).parse_args()
    main()
