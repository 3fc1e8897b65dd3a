"""A row's scores against its gold answers, and the running means of a whole file's."""

import asyncio
from collections import defaultdict
from collections.abc import Sequence

from ...errors import InputError
from ...scoring.equivalence import equivalent
from ...scoring.extraction import extract_answer, gold_answer
from ...scoring.metrics import answer_tokens, drop_scores, exact_match, token_f1
from .models import AnsweredRow, BatchReport, DataType, Outcome
from .rows import Question, Spans

METRICS: dict[DataType, tuple[str, ...]] = {
    "normal": ("exact_match", "f1", "contains"),
    "gsm8k": ("accuracy",),
    "drop": ("exact_match", "f1"),
}
SHOWN_ROWS = 8
SHOWN_CHARACTERS = 400


async def score(data_type: DataType, answer: str, golds: Sequence[Spans]) -> dict[str, float]:
    """Each metric against the gold that suits it best. Without a gold there are none."""
    if not golds:
        return {}
    texts = [span for spans in golds for span in spans]
    match data_type:
        case "normal":
            values = [exact_match(answer, texts), token_f1(answer, texts), _contains(answer, texts)]
        case "gsm8k":
            stated = extract_answer(answer) or ""
            values = [max([float(await equivalent(stated, gold_answer(text))) for text in texts])]
        case "drop":
            pairs = await asyncio.to_thread(lambda: [drop_scores([answer], spans) for spans in golds])
            values = [max(column) for column in zip(*pairs, strict=True)]
    return dict(zip(METRICS[data_type], values, strict=True))


def _contains(answer: str, golds: Sequence[str]) -> float:
    """By whole tokens, so that 180 does not contain 18."""
    padded, *wanted = (f" {' '.join(answer_tokens(text))} " for text in (answer, *golds))
    return float(any(gold in padded for gold in wanted))


class Tally:
    """Collects the rows' outcomes and keeps the report up to date. A row that failed counts as wrong."""

    def __init__(self, questions: Sequence[Question], data_type: DataType, report: BatchReport) -> None:
        self.answers = [""] * len(questions)
        self.errors: dict[int, str] = {}
        self.cut_off = 0
        self._questions = questions
        self._metrics = METRICS[data_type]
        self._report = report
        self._retrieved = 0
        self._sums = defaultdict[str, float](float)

    def add(self, index: int, outcome: Outcome | InputError) -> None:
        question, report = self._questions[index], self._report
        if isinstance(outcome, InputError):
            self.errors[index], outcome = str(outcome), Outcome()
        self.answers[index] = outcome.answer
        self.cut_off += outcome.cut_off
        self._retrieved += outcome.retrieved
        report.retrieval_rate = self._retrieved / report.done
        if question.golds:
            report.scored += 1
            for name in self._metrics:
                self._sums[name] += outcome.scores.get(name, 0.0)
            report.metrics = {name: total / report.scored for name, total in self._sums.items()}
        shown = AnsweredRow(
            number=index + 1,
            question=_shortened(question.text),
            answer=_shortened(outcome.answer),
            retrieved=outcome.retrieved,
            error=self.errors.get(index, ""),
        )
        report.latest = [*report.latest, shown][-SHOWN_ROWS:]


def _shortened(text: str) -> str:
    """The middle goes, since a word problem ends on its question and a solution on its result."""
    half = SHOWN_CHARACTERS // 2
    return text if len(text) <= SHOWN_CHARACTERS else f"{text[:half]} … {text[-half:]}"
