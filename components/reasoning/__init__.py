"""Long chain of thought: many traces of one problem, and a vote."""

from .pipeline import REASON

JOBS = (REASON,)
