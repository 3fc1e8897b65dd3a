"""Writing the sentences of a survey. Each is checked against the papers that code cites for it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from ..engine import Message, Priority, Request, Sampling
from ..evidence.citations import Sentence, read_markers
from ..evidence.prose import escape_markdown, write
from ..evidence.sentences import split_sentences
from ..evidence.support import check
from ..runs import Run, gather
from . import prompts
from .draft import Draft, Part, named
from .outline import Theme

SENTENCE = Sampling(max_tokens=80)
SECOND_TRY = replace(SENTENCE, temperature=0.5, top_p=0.9, seed=1)
ABSTRACT_TOKENS = 800
PAPERS_PER_PARAGRAPH = 2


@dataclass(frozen=True)
class Writer:
    run: Run
    draft: Draft
    topic: str

    async def section(self, theme: Theme, part: Part) -> list[Sentence]:
        """Notes on each paper, led by a sentence that connects them. Returns the findings that hold."""
        lead, notes = Sentence(text=""), [(Sentence(text=""), Sentence(text="")) for _ in theme.papers]
        for start in range(0, len(notes), PAPERS_PER_PARAGRAPH):
            part.paragraphs.append(
                [sentence for pair in notes[start : start + PAPERS_PER_PARAGRAPH] for sentence in pair]
            )
        part.paragraphs[0].insert(0, lead)
        await gather(self._notes(place, *pair) for place, pair in zip(theme.papers, notes, strict=True))
        if len(theme.papers) > 1:
            approaches = "\n".join(f"- {approach.text}" for approach, _ in notes if approach.text)
            prompt = prompts.CONNECTION.format(heading=theme.heading, notes=approaches)
            await self._sentence(f"lead {theme.papers}", lead, prompt, prompts.CONNECTION_OPENING, theme.papers)
        return [finding for _, finding in notes if finding.text and finding.support != "unsupported"]

    async def conclusion(self, findings: Sequence[Sentence], part: Part) -> None:
        if not findings:
            return
        part.paragraphs.append([closing := Sentence(text="")])
        model = await self.run.engine.describe("chat")
        notes = model.clip("\n".join(f"- {finding.text}" for finding in findings), model.context // 2)
        prompt = prompts.CONCLUSION.format(topic=self.topic, notes=notes)
        places = [cited - 1 for finding in findings for cited in finding.sources]
        await self._sentence("conclusion", closing, prompt, prompts.CONCLUSION_OPENING, places)

    async def _notes(self, place: int, approach: Sentence, finding: Sentence) -> None:
        paper, model = self.draft.papers[place], await self.run.engine.describe("chat")
        method, results = _halves(model.clip(paper.abstract, min(ABSTRACT_TOKENS, model.context // 2)))

        async def note(name: str, sentence: Sentence, text: str, request: str, opening: str) -> None:
            prompt = prompts.PAPER.format(title=paper.title, abstract=text, request=request)
            await self._sentence(f"{name} {place}", sentence, prompt, opening, [place])

        await gather(
            [
                note("approach", approach, method, prompts.APPROACH, prompts.APPROACH_OPENING),
                note("finding", finding, results, prompts.FINDING, prompts.FINDING_OPENING),
            ]
        )
        # Checked as "the authors", since the abstract does not name them; the names come from the metadata.
        subject = escape_markdown(named(paper))
        if approach.text:
            approach.text = approach.text.replace(prompts.APPROACH_OPENING, subject, 1)
        else:
            finding.text = finding.text.replace("They", subject, 1)
        self.draft.publish()

    async def _sentence(self, key: str, sentence: Sentence, prompt: str, opening: str, places: Sequence[int]) -> None:
        """One that fails the check is written once more; then it is dropped if contradicted, and else stays, marked."""

        def show(text: str) -> None:
            sentence.text = text
            self.draft.publish()

        async def work() -> Sentence:
            sources = [self.draft.source(place) for place in places]
            for sampling in (SENTENCE, SECOND_TRY):
                request = Request([Message("user", prompt)], sampling, opening=opening, priority=Priority.BULK)
                text, _ = read_markers(await write(self.run.engine, request, show, sentences=1), 0)
                if not text:
                    return Sentence(text="")
                written = Sentence(text=text, sources=[sources[0].n] if len(sources) == 1 else [])
                await check(self.run.engine, written, sources, Priority.BULK)
                if written.support != "unsupported":
                    break
            return Sentence(text="") if written.contradicted else written

        for name, value in await self.run.step(key, Sentence, work):
            setattr(sentence, name, value)
        self.draft.publish()


def _halves(abstract: str) -> tuple[str, str]:
    """An abstract ends on its results. Shown all of it for both notes, a model writes the same sentence twice."""
    spans = split_sentences(abstract)
    cut = spans[len(spans) * 2 // 3].start if spans else 0
    return abstract[:cut].strip() or abstract, abstract[cut:]


def introduction(topic: str, draft: Draft, themes: Sequence[Theme]) -> list[Sentence]:
    """What the survey covers. Code knows this, so code says it."""
    years = sorted({paper.year for paper in draft.papers if paper.year})
    span = f", published from {years[0]} to {years[-1]}" if years[1:] else f", published in {years[0]}" if years else ""
    headings = [f"“{theme.heading}”" for theme in themes]
    listed = f"{', '.join(headings[:-1])} and {headings[-1]}" if headings[1:] else headings[0]
    count = f"{len(draft.papers)} papers" if draft.papers[1:] else "one paper"
    texts = [f"This survey covers {count} on “{topic}”{span}.", f"It reviews the work under {listed}."]
    return [Sentence(text=escape_markdown(text)) for text in texts]
