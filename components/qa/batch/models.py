"""What a batch of questions is started with, and what it reports."""

from pathlib import Path
from typing import Literal

from pydantic import BaseModel, Field

from ...runs import AbsolutePath
from ...runs.batch import Progress
from ..models import Retrieve, Scope

DataType = Literal["normal", "gsm8k", "drop"]


class BatchParams(Scope, frozen=True):
    """`retrieve` is for rows without a flag. Without an `output_file`, the answers go to the run's own folder."""

    input_file: AbsolutePath
    output_file: AbsolutePath | None = None
    data_type: DataType = "normal"
    doc_num: int = Field(default=5, ge=0)
    max_tokens: int = Field(default=2048, ge=1)
    retrieve: Retrieve = "auto"

    @property
    def title(self) -> str:
        return self.input_file.name


class Outcome(BaseModel):
    """What is saved for a row. `retrieved` says that passages were in its prompt."""

    answer: str = ""
    retrieved: bool = False
    cut_off: bool = False
    scores: dict[str, float] = {}


class AnsweredRow(BaseModel):
    """For display, with long texts shortened. `number` is the row's place among the rows, from 1."""

    number: int
    question: str
    answer: str
    retrieved: bool
    error: str = ""


class BatchReport(Progress):
    """Rates and metrics run from 0 to 1. `metrics` are means over the `scored` rows: those done that have a gold."""

    retrieval_rate: float = 0.0
    scored: int = 0
    metrics: dict[str, float] = {}
    latest: list[AnsweredRow] = []
    output_file: Path | None = None
