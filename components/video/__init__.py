"""Video memory: frames and speech become mid-term summaries, and those become long-term blocks."""

from .pipeline import RECALL, VIDEO

JOBS = (VIDEO, RECALL)
