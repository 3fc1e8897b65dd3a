"""What a reasoning run is given, and what it gives."""

from typing import Literal

from pydantic import BaseModel, Field, computed_field, field_validator

from ..runs import Params, required


class ReasonParams(Params, frozen=True):
    """`n` and `max_tokens`, which bounds one sample, default to the hardware profile's."""

    problem: str = Field(max_length=200_000)
    n: int | None = Field(default=None, ge=1, le=64)
    max_tokens: int | None = Field(default=None, ge=16, le=262_144)
    early_stop: bool = True
    temperature: float = Field(default=0.6, ge=0, le=2)
    top_p: float = Field(default=0.95, gt=0, le=1)
    max_attempts: int = Field(default=3, ge=1, le=8)
    seed: int = 0

    _problem = field_validator("problem")(required("type a problem, or pick an example"))

    @property
    def title(self) -> str:
        return self.problem


class Sample(BaseModel):
    """The last attempt at one trace. `tokens` counts every attempt; `fault` says why an invalid one is invalid."""

    thinking: str = ""
    response: str = ""
    answer: str | None = None
    valid: bool = False
    finish_reason: Literal["stop", "length"] | None = None
    tokens: int = 0
    attempts: int = 0
    cut_short: bool = False
    fault: str = ""


class Reasoning(BaseModel):
    """`confidence` is the probability that the leading answer is more likely than the runner-up."""

    answer: str | None = None
    votes: dict[str, int] = {}
    confidence: float = 0.0
    samples: list[Sample] = []
    skipped: int = 0
    model: str = ""

    @computed_field  # type: ignore[prop-decorator]
    @property
    def verdict(self) -> str:
        """How far the vote can be trusted, in a sentence."""
        counts = list(self.votes.values())
        if not counts:
            return "No sample has given a short answer."
        if counts[1:] and counts[0] == counts[1]:
            return f"A tie at {counts[0]} of {len(self.samples)} samples each: do not rely on this answer."
        share = f"{counts[0]} of {len(self.samples)} samples"
        if counts[0] * 2 <= len(self.samples):
            return f"A split vote: only {share} give this answer."
        return f"{share} give this answer; it leads with {self.confidence:.0%} confidence."
