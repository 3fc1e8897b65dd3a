"""Video memory: frames become mid-term summaries, and those become long-term blocks."""

from .pipeline import VIDEO

JOBS = (VIDEO,)
