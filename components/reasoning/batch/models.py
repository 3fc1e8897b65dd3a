"""What a problem set is started with, what is saved as it goes, and what it reports."""

from pathlib import Path
from typing import Any

from pydantic import BaseModel, Field

from ...runs import AbsolutePath
from ...runs.batch import Progress
from ..models import MOST_TOKENS, Sample, SampleParams


class BatchParams(SampleParams, frozen=True):
    """The file decides `temperature` and `use_chat_template` unless they are given. `max_retries` counts attempts.

    Without an `output_path`, the samples and the export go to the run's own folder.
    """

    data_path: AbsolutePath
    output_path: AbsolutePath | None = None
    export_path: AbsolutePath | None = None
    n: int = Field(default=8, ge=1, le=1024)
    max_tokens: int = Field(default=32_768, ge=1, le=MOST_TOKENS)
    max_retries: int = Field(default=8, ge=0)
    temperature: float | None = Field(default=None, ge=0, le=2)
    use_chat_template: bool | None = None
    early_stop: bool = False

    @property
    def title(self) -> str:
        return self.data_path.name


class Graded(Sample):
    """`completion` is the reply with its tags. `correct` is None without a gold answer."""

    completion: str = ""
    correct: bool | None = None

    def without_text(self) -> "Graded":
        return self.model_copy(update={"thinking": "", "response": "", "completion": ""})


class Outcome(BaseModel):
    """A problem whose samples are all drawn. They are saved one by one; the copies here have no text."""

    samples: list[Graded]
    votes: dict[str, int]
    vote_correct: bool | None = None
    majority: dict[int, float] = {}


class Listed(BaseModel):
    """A line of the table of problems, which count from 1. `correct` counts samples; `votes` are the winner's."""

    number: int
    problem: str
    gold: str | None = None
    answer: str | None = None
    votes: int = 0
    tie: bool = False
    vote_correct: bool | None = None
    samples: int = 0
    correct: int | None = None
    tokens: int = 0
    error: str = ""


class Estimate(BaseModel):
    """With its 95% confidence interval."""

    value: float
    low: float
    high: float

    def __str__(self) -> str:
        return f"{self.value:.1%}\n95% CI {self.low:.1%} to {self.high:.1%}"


class Metrics(BaseModel):
    """Over the problems that have a gold answer. With early stopping there is only the vote."""

    problems: int
    vote: Estimate
    pass_at_1: Estimate | None = None
    first_attempt_pass_at_1: Estimate | None = None
    round_deviation: float | None = None
    pass_at_k: dict[int, float] = {}
    maj_at_k: dict[int, float] = {}


class BatchReport(Progress):
    """Progress counts problems. `generated` counts the samples that this run did not find saved.

    `rates` are shares of the samples, and `tokens` includes every attempt. `table` lists the first problems.
    """

    model: str = ""
    revision: str | None = None
    settings: dict[str, Any] = {}
    samples: int = 0
    generated: int = 0
    skipped: int = 0
    tokens: int = 0
    tokens_saved: int = 0
    rates: dict[str, float] = {}
    metrics: Metrics | None = None
    table: list[Listed] = []
    exported: int = 0
    files: dict[str, Path] = {}

    def describe(self) -> str:
        return f"Problems: {super().describe()}. New samples: {self.generated:,}"

    @property
    def figures(self) -> dict[str, str]:
        """The headline figures, as they are shown. A second line is a detail."""
        figures = {}
        if (metrics := self.metrics) and metrics.pass_at_1:
            figures["pass@1"] = str(metrics.pass_at_1)
            figures["pass@1, first attempts"] = str(metrics.first_attempt_pass_at_1)
            if (n := max(metrics.pass_at_k)) > 1:
                figures[f"pass@{n}"] = f"{metrics.pass_at_k[n]:.1%}"
                figures[f"maj@{n}"] = f"{metrics.maj_at_k[n]:.1%}"
        elif metrics:
            figures["Vote accuracy"] = str(metrics.vote)
        if self.samples:
            figures["No answer"] = f"{self.rates['no_answer']:.1%}"
            figures["Truncated"] = f"{self.rates['truncated']:.1%}"
            figures["Retried"] = f"{self.rates['retried']:.1%}"
            if self.rates["cut_short"]:
                figures["Cut at the budget"] = f"{self.rates['cut_short']:.1%}"
            figures["Tokens"] = f"{self.tokens:,}\n{self.tokens // self.samples:,} a sample"
        if self.skipped:
            share = self.tokens_saved / max(self.tokens + self.tokens_saved, 1)
            figures["Saved by stopping"] = f"{self.skipped:,} samples\nabout {share:.0%} of the tokens"
        return figures
