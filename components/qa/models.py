"""What a question is asked with, and what it gives."""

from typing import Literal

from pydantic import BaseModel, Field, computed_field, field_validator

from ..evidence.citations import Sentence, Source, Support, write_markers
from ..evidence.intake import FileStatus
from ..runs import AbsolutePath, Params, required

Retrieve = Literal["always", "never", "auto"]
Mode = Literal["answer", "summarize", "code", "each", "check"]


class Scope(Params, frozen=True):
    """What to search: files to add, library `documents` by id, and bibliographies. With none, the whole library."""

    docs: list[AbsolutePath] = []
    documents: list[int] | None = None
    papers: list[AbsolutePath] = []


class AskParams(Scope, frozen=True):
    """`after` is the run of the previous question in a conversation. In the check mode, `question` is the draft."""

    question: str = Field(max_length=200_000)
    web: bool = False
    retrieve: Retrieve = "auto"
    mode: Mode | Literal["auto"] = "auto"
    after: str | None = None
    system_prompt: str = Field(default="", max_length=20_000)
    max_tokens: int | None = Field(default=None, ge=1, le=65_536)
    temperature: float = Field(default=0.0, ge=0, le=2)
    top_k: int = Field(default=0, ge=0)
    top_p: float = Field(default=1.0, gt=0, le=1)
    repetition_penalty: float = Field(default=1.0, ge=0.5, le=2)

    _question = field_validator("question")(required("type a question, or pick an example"))

    @property
    def title(self) -> str:
        return self.question


class DocumentAnswer(BaseModel):
    """One row of "ask each document"."""

    document: str
    answer: str = "not found"
    location: str = ""
    support: Support | None = None


class Answer(BaseModel):
    """`answer` has no citation markers and `markdown` has. `reason` says why sources were or were not searched."""

    run: str = ""
    question: str = ""
    answer: str = ""
    mode: Mode = "answer"
    retrieved: bool = False
    reason: str = ""
    queries: list[str] = []
    sentences: list[Sentence] = []
    sources: list[Source] = []
    rows: list[DocumentAnswer] = []
    files: list[FileStatus] = []
    cut_off: bool = False

    @computed_field  # type: ignore[prop-decorator]
    @property
    def markdown(self) -> str:
        return write_markers(self.answer, self.sentences)

    @computed_field  # type: ignore[prop-decorator]
    @property
    def documents_cited(self) -> int:
        return len({source.document or source.location for source in self.cited})

    @property
    def cited(self) -> list[Source]:
        numbers = {n for sentence in self.sentences for n in sentence.sources}
        return [source for source in self.sources if source.n in numbers]

    @property
    def tally(self) -> str:
        supported = sum(sentence.support == "supported" for sentence in self.sentences)
        return f"{supported} of {len(self.sentences)} sentence(s) supported, from {self.documents_cited} document(s)."
