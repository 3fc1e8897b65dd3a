"""What a reasoning run is given, and what it gives."""

from statistics import mode
from typing import Literal, Self

from pydantic import BaseModel, Field, computed_field, field_validator, model_validator

from ..runs import Params, required

MOST_TOKENS = 1_048_576
THINKING_TEMPERATURE = 0.6  # What the makers of DeepSeek-R1, Qwen3 and SmolLM3 advise.
CLEAR_LEAD = 0.8  # Below this confidence a majority is called split: 2 to 1 and 9 to 7 are, 3 to 1 is not.

State = Literal["unfinished", "valid", "retried", "truncated", "invalid"]


class SampleParams(Params, frozen=True):
    """`max_tokens` bounds an attempt. `thinking_budget` and `min_thinking` bound its thought, and 0 sets no bound."""

    max_tokens: int | None = Field(default=None, ge=1, le=MOST_TOKENS)
    thinking_budget: int = Field(default=0, ge=0, le=MOST_TOKENS)
    min_thinking: int = Field(default=0, ge=0, le=MOST_TOKENS)
    top_p: float = Field(default=0.95, gt=0, le=1)
    repetition_penalty: float = Field(default=1.0, gt=0)
    seed: int = 0

    @model_validator(mode="after")
    def _check_bounds(self) -> Self:
        if self.min_thinking > self.thinking_budget > 0:
            raise ValueError("the least thinking is above the thinking budget; lower it, or raise the budget")
        if self.max_tokens and (thought := max(self.thinking_budget, self.min_thinking)) >= self.max_tokens:
            raise ValueError(
                f"{thought:,} tokens of thinking leave none of a sample's {self.max_tokens:,} for its answer; "
                "ask for less thinking, or allow a sample more tokens"
            )
        return self


class ReasonParams(SampleParams, frozen=True):
    """`n` and `max_tokens` default to the hardware profile's."""

    problem: str = Field(max_length=200_000)
    n: int | None = Field(default=None, ge=1, le=64)
    early_stop: bool = True
    open_ended: bool = False
    temperature: float = Field(default=THINKING_TEMPERATURE, ge=0, le=2)
    max_attempts: int = Field(default=3, ge=1, le=8)

    _problem = field_validator("problem")(required("type a problem, or pick an example"))

    @property
    def title(self) -> str:
        return self.problem


class Sample(BaseModel):
    """The last attempt at one trace. `tokens` counts every attempt; `fault` says why an invalid one is invalid.

    Its thought was `cut_short` by the budget, or extended `waits` times; a `led` one is plain working, without tags.
    """

    thinking: str = ""
    response: str = ""
    answer: str | None = None
    valid: bool = False
    finish_reason: Literal["stop", "length"] | None = None
    tokens: int = 0
    attempts: int = 0
    cut_short: bool = False
    waits: int = 0
    led: bool = False
    fault: str = ""

    @computed_field  # type: ignore[prop-decorator]
    @property
    def state(self) -> State:
        if self.finish_reason != "stop":
            return "truncated" if self.finish_reason else "unfinished"
        if not self.valid:
            return "invalid"
        return "retried" if self.attempts > 1 else "valid"


class Reasoning(BaseModel):
    """`confidence` is the probability that the leading answer is more likely than the runner-up.

    `skipped` samples were stopped before they began. Where there is no vote, `chosen` is the index of the sample
    whose response is the answer, and `agreement` its mean word overlap with the others.
    """

    answer: str | None = None
    votes: dict[str, int] = {}
    confidence: float = 0.0
    samples: list[Sample] = []
    skipped: int = 0
    chosen: int | None = None
    agreement: float = 0.0
    model: str = ""

    @computed_field  # type: ignore[prop-decorator]
    @property
    def tokens(self) -> int:
        return sum(sample.tokens for sample in self.samples)

    @computed_field  # type: ignore[prop-decorator]
    @property
    def tokens_saved(self) -> int:
        """An estimate: the skipped samples, at the mean length of the others."""
        return self.tokens * self.skipped // max(len(self.samples), 1)

    @computed_field  # type: ignore[prop-decorator]
    @property
    def doubtful(self) -> bool:
        """Whether the answer lacks a majority of the samples, or a clear lead."""
        return max(self.votes.values(), default=0) * 2 <= len(self.samples) or self.confidence < CLEAR_LEAD

    @computed_field  # type: ignore[prop-decorator]
    @property
    def verdict(self) -> str:
        """How far the vote can be trusted, in a sentence."""
        counts, drawn = list(self.votes.values()), len(self.samples)
        if self.answer and drawn == 1:
            return "This is no vote: only one sample was drawn."
        if self.chosen is not None:
            return (
                f"This is no vote: the responses are open-ended, and sample {self.chosen + 1} agrees most with the "
                f"others, sharing {self.agreement:.0%} of its words."
            )
        if not counts:
            return f"No sample has given a short answer{_obstacle(self.samples)}."
        if counts[1:] and counts[0] == counts[1]:
            return f"A tie at {counts[0]} of {drawn} samples each: do not rely on this answer."
        share = f"{counts[0]} of {drawn} samples ({counts[0] / drawn:.0%})"
        lead = f"it leads with {min(self.confidence, 0.99):.0%} confidence"
        if self.doubtful:
            return f"A split vote: this answer has only {share}; {lead}."
        return f"{share} give this answer; {lead}."

    @property
    def saving(self) -> str:
        if not self.skipped:
            return ""
        cap = len(self.samples) + self.skipped
        return (
            f"Stopped early after {len(self.samples)} of {cap} samples, "
            f"which saved about {self.tokens_saved:,} tokens ({self.skipped / cap:.0%})."
        )


def _obstacle(samples: list[Sample]) -> str:
    if truncated := sum(sample.state == "truncated" for sample in samples):
        return f": {truncated} of {len(samples)} met the token limit; allow a sample more tokens"
    if faults := [sample.fault for sample in samples if sample.fault]:
        return f": {len(faults)} of {len(samples)} had a wrong format ({mode(faults)}); try another model"
    return ""
