"""The parts of a survey. All of their text is plain: each export escapes it in its own way."""

from typing import Literal

from pydantic import BaseModel

from ..evidence.citations import Sentence, Source
from ..evidence.papers import Paper

Kind = Literal["abstract", "introduction", "body", "comparison", "problems", "conclusion"]
State = Literal["planned", "writing", "done"]


class Work(Paper):
    """A paper of the survey. `document` is its full text in the library."""

    document: int | None = None


class Excerpt(BaseModel):
    """A passage of a paper's full text."""

    text: str
    page: int | None


class Claim(Sentence):
    """`excerpts` holds, for each source, the passage that the sentence rests on; None stands for the abstract."""

    excerpts: list[Excerpt | None] = []

    def excerpt(self, source: int) -> Excerpt | None:
        return dict(zip(self.sources, self.excerpts, strict=False)).get(source)

    @property
    def holds(self) -> bool:
        return bool(self.text) and self.support != "unsupported"


Paragraphs = list[list[Claim]]


class Section(BaseModel):
    """`text` has no citation markers; each sentence knows its place in it. `papers` are the keys planned for it."""

    heading: str
    kind: Kind = "body"
    level: int = 1
    state: State = "done"
    papers: list[str] = []
    text: str = ""
    sentences: list[Claim] = []

    @property
    def paragraphs(self) -> Paragraphs:
        paragraphs: Paragraphs = []
        for sentence in self.sentences:
            if not paragraphs or self.text[sentence.start - 1] == "\n":
                paragraphs.append([])
            paragraphs[-1].append(sentence)
        return paragraphs


class Row(BaseModel):
    """A line of the comparison table. `n` is the reference's number."""

    n: int
    paper: str
    year: int | None
    approach: str
    finding: str


class Reference(Source):
    """`text` is the abstract and the passages that were used; `entry` is made from metadata alone."""

    key: str
    entry: str


class LeftOut(BaseModel):
    key: str
    title: str
    reason: str


class Labels(BaseModel):
    """The words that code puts around the text."""

    references: str = "References"
    paper: str = "Paper"
    year: str = "Year"
    approach: str = "Approach"
    finding: str = "Finding"
    unconfirmed: str = "not confirmed"


class Tally(BaseModel):
    sentences: int
    cited: int
    supported: int
    abstracts: int
    full_texts: int

    def __str__(self) -> str:
        counts = {"abstract(s)": self.abstracts, "full text(s)": self.full_texts}
        read = " and ".join(f"{count} {kind}" for kind, count in counts.items() if count) or "no paper"
        return (
            f"Written from {read}. {self.cited} of {self.sentences} sentences cite a paper, "
            f"and the checker finds {self.supported} of those supported."
        )


class Content(BaseModel):
    """What is exported. A `fragment` is one section for another paper. `papers` also holds any that are not cited."""

    title: str = ""
    fragment: bool = False
    sections: list[Section] = []
    table: list[Row] = []
    references: list[Reference] = []
    papers: list[Work] = []
    labels: Labels = Labels()

    def count(self) -> Tally:
        sentences = [sentence for section in self.sections for sentence in section.sentences]
        cited = [sentence for sentence in sentences if sentence.sources]
        full_texts = sum(reference.document is not None for reference in self.references)
        return Tally(
            sentences=len(sentences),
            cited=len(cited),
            supported=sum(sentence.support == "supported" for sentence in cited),
            abstracts=len(self.references) - full_texts,
            full_texts=full_texts,
        )
