"""Every kind of run that the page, the API and the CLI can start and resume."""

from typing import Any

from .qa.batch.pipeline import ASK_BATCH
from .qa.library_jobs import ADD, SEARCH
from .qa.pipeline import ASK
from .reasoning.pipeline import REASON
from .runs import Job
from .survey.pipeline import SURVEY
from .video.pipeline import VIDEO

_ALL: list[Job[Any, Any]] = [SURVEY, ASK, ASK_BATCH, ADD, SEARCH, REASON, VIDEO]
JOBS = {job.kind: job for job in _ALL}
