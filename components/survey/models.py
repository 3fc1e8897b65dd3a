"""What a survey is asked for with, and what it gives."""

from typing import Self

from pydantic import BaseModel, Field, computed_field, field_validator, model_validator

from ..evidence.citations import Sentence, Source, write_markers
from ..evidence.prose import escape_markdown
from ..runs import AbsolutePath, Params, required


class SurveyParams(Params, frozen=True):
    topic: str = Field(max_length=500)
    papers: list[AbsolutePath] = []
    online: bool = False
    sections: int = Field(default=3, ge=1, le=12)

    _topic = field_validator("topic")(required("say what the survey is about, or pick an example"))

    @model_validator(mode="after")
    def _has_papers(self) -> Self:
        if not self.papers and not self.online:
            raise ValueError("a survey needs papers; give a bibliography (--papers), or search online (--online)")
        return self

    @property
    def title(self) -> str:
        return self.topic


class Section(BaseModel):
    """`text` has no citation markers; each sentence knows its place in it."""

    heading: str
    text: str = ""
    sentences: list[Sentence] = []


class Reference(Source):
    """`text` is the abstract that was read, and `entry` the line in the reference list, made from metadata alone."""

    key: str
    entry: str


class Survey(BaseModel):
    title: str = ""
    sections: list[Section] = []
    references: list[Reference] = []

    @computed_field  # type: ignore[prop-decorator]
    @property
    def markdown(self) -> str:
        if not self.title:
            return ""
        parts = [f"# {escape_markdown(self.title)}"]
        for section in self.sections:
            parts += [f"## {escape_markdown(section.heading)}", write_markers(section.text, section.sentences)]
        parts += ["## References", "\n".join(f"{ref.n}. {escape_markdown(ref.entry)}" for ref in self.references)]
        return "\n\n".join([*parts, f"*{self.tally}*"]) + "\n"

    @property
    def tally(self) -> str:
        sentences = [sentence for section in self.sections for sentence in section.sentences]
        cited = sum(bool(sentence.sources) for sentence in sentences)
        supported = sum(sentence.support == "supported" for sentence in sentences)
        return f"Written from abstracts: {cited} of {len(sentences)} sentences cite a paper; {supported} are supported."
