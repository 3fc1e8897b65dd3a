"""Survey: a topic and some papers become a literature review whose citations are real and checked."""

from .pipeline import SURVEY

JOBS = (SURVEY,)
