"""Long chain of thought: many traces of a problem or of a problem set, and a vote."""

from .batch.pipeline import REASON_BATCH
from .pipeline import REASON

JOBS = (REASON, REASON_BATCH)
