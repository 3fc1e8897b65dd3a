"""Every kind of run that the page, the API and the CLI can start and resume."""

from typing import Any

from . import qa, reasoning, survey, video
from .runs import Job

JOBS: dict[str, Job[Any, Any]] = {job.kind: job for job in (*survey.JOBS, *qa.JOBS, *reasoning.JOBS, *video.JOBS)}
