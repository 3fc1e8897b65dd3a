"""RAG QA: answers from documents and the web, with every sentence tied to its passage and checked."""

from .batch.pipeline import ASK_BATCH
from .library_jobs import ADD, SEARCH
from .pipeline import ASK

JOBS = (ASK, ASK_BATCH, ADD, SEARCH)
