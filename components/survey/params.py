"""What a survey is asked for with."""

from dataclasses import dataclass
from typing import Any, Literal, Self

from pydantic import BaseModel, Field, HttpUrl, field_validator, model_validator

from ..errors import InputError
from ..evidence.blocks import one_line
from ..runs import AbsolutePath, Params, Snapshot, required

Length = Literal["short", "standard", "long"]
Mode = Literal["guided", "agent"]

TEXT_LENGTH = 100_000  # Characters of an outline or a section.


@dataclass(frozen=True)
class Size:
    sections: int
    papers_each: int

    @property
    def papers(self) -> int:
        return self.sections * self.papers_each


SIZES: dict[Length, Size] = {"short": Size(3, 4), "standard": Size(4, 6), "long": Size(6, 8)}


class Revision(BaseModel, frozen=True, extra="forbid", str_strip_whitespace=True):
    """A change to one section, counted from 1: an `instruction` for the model, or the user's own `text`."""

    section: int = Field(ge=1)
    instruction: str = Field(default="", max_length=2000)
    text: str = Field(default="", max_length=TEXT_LENGTH)

    @model_validator(mode="after")
    def _one_change(self) -> Self:
        if bool(self.instruction) == bool(self.text):
            raise ValueError("give either an instruction to rewrite the section on, or its new text")
        return self


class SurveyParams(Params, frozen=True):
    """`related_work` is the abstract of the user's own paper. `after` is the run that is revised, or was outlined."""

    topic: str = Field(max_length=500)
    papers: list[AbsolutePath] = []
    online: bool = False
    retriever_url: str | None = None
    sections: int | None = Field(default=None, ge=1, le=12)
    length: Length | None = None
    from_year: int | None = Field(default=None, ge=1500, le=2100)
    to_year: int | None = Field(default=None, ge=1500, le=2100)
    language: str = Field(default="", max_length=40)
    instructions: str = Field(default="", max_length=2000)
    related_work: str = Field(default="", max_length=10_000)
    mode: Mode = "guided"
    outline_only: bool = False
    outline: str = Field(default="", max_length=TEXT_LENGTH)
    after: str | None = None
    revision: Revision | None = None

    _topic = field_validator("topic")(required("say what the survey is about, or pick an example"))

    @field_validator("topic", "language", mode="before")
    @classmethod
    def _on_one_line(cls, value: object) -> object:
        return one_line(value) if isinstance(value, str) else value

    @field_validator("retriever_url")
    @classmethod
    def _is_a_url(cls, value: str | None) -> str | None:
        return value and str(HttpUrl(value))

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if not (self.papers or self.online or self.retriever_url or self.after):
            raise ValueError("a survey needs papers; give a bibliography (--papers), or search online (--online)")
        if self.from_year and self.to_year and self.from_year > self.to_year:
            raise ValueError(f"no year lies from {self.from_year} to {self.to_year}; swap them")
        if self.mode == "agent" and (self.outline_only or self.outline or self.related_work):
            raise ValueError(
                "the agent plans a whole survey by itself; for an outline or related work, use guided mode"
            )
        if self.revision and not self.after:
            raise ValueError("there is no survey to revise; write one first")
        return self

    @classmethod
    def following(cls, run: Snapshot | None, **changes: Any) -> dict[str, Any]:
        """The arguments of a run that goes on from an earlier one."""
        if not run or run.kind != "survey":
            raise InputError("There is no survey to go on from; write one, or pick one from the earlier runs.")
        return run.params | {"after": run.id, "outline_only": False, "outline": "", "revision": None} | changes

    @property
    def title(self) -> str:
        return f"{self.topic} (section {self.revision.section} revised)" if self.revision else self.topic

    @property
    def translated(self) -> bool:
        return self.language.casefold() not in ("", "en", "english")

    def size(self, default: Length) -> Size:
        size = SIZES[self.length or default]
        return Size(self.sections or size.sections, size.papers_each)
