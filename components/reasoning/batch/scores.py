"""A problem set's running figures. Only sums are kept, so memory does not grow with the problems."""

from bisect import insort
from collections import Counter, defaultdict
from statistics import pstdev

from ...errors import InputError
from ...scoring.estimates import Accuracy, pass_at
from ..vote import top_two
from .models import BatchParams, BatchReport, Estimate, Graded, Listed, Metrics, Outcome
from .problems import Problem, ProblemSet

LISTED = 200  # The report goes to every viewer ten times a second. The file of problems lists them all.
LISTED_CHARACTERS = 120
PLACES = 6  # Sums differ in their last digits with the order in which problems end.


class Scores:
    """Keeps `report` up to date. `counts` is of samples, and `errors` holds why a problem has none."""

    def __init__(self, problems: ProblemSet, params: BatchParams, report: BatchReport) -> None:
        self._problems, self._params, self._report = problems, params, report
        self._vote, self._first, self._last = Accuracy(), Accuracy(), Accuracy()
        self._rounds = [0] * params.n
        self._pass, self._majority = defaultdict[int, float](float), defaultdict[int, float](float)
        self.counts = Counter[str]()
        self.errors: dict[int, str] = {}

    def add(self, index: int, outcome: Outcome | InputError) -> None:
        if isinstance(outcome, InputError):
            self.errors[index] = str(outcome)
        else:
            self._count(outcome.samples)
            if outcome.vote_correct is not None:
                self._score(outcome)
        if index < LISTED:
            line = listed(index, self._problems[index], str(outcome) if isinstance(outcome, InputError) else outcome)
            words = " ".join(line.problem.split())
            line.problem = words[:LISTED_CHARACTERS] + "…" * (len(words) > LISTED_CHARACTERS)
            insort(self._report.table, line, key=lambda line: line.number)

    def _count(self, samples: list[Graded]) -> None:
        report, tokens, skipped = self._report, sum(sample.tokens for sample in samples), self._params.n - len(samples)
        report.samples += len(samples)
        report.skipped += skipped
        report.tokens += tokens
        report.tokens_saved += tokens * skipped // len(samples)
        for sample in samples:
            self.counts.update(
                no_answer=int(sample.answer is None),
                truncated=int(sample.finish_reason == "length"),
                invalid=int(not sample.valid),
                retried=int(sample.attempts > 1),
                cut_short=int(sample.cut_short),
                led=int(sample.led),
            )
        report.rates = {name: round(count / report.samples, PLACES) for name, count in self.counts.items()}

    def _score(self, outcome: Outcome) -> None:
        self._vote.add(bool(outcome.vote_correct), 1)
        metrics = self._report.metrics = Metrics(problems=self._vote.problems, vote=_estimate(self._vote))
        if self._params.early_stop:  # Which samples exist depends on their answers, so any other figure is biased.
            return
        n, correct = len(outcome.samples), [place for place, sample in enumerate(outcome.samples) if sample.correct]
        self._last.add(len(correct), n)
        self._first.add(sum(outcome.samples[place].attempts == 1 for place in correct), n)
        for place in correct:
            self._rounds[place] += 1
        for k, chance in outcome.majority.items():
            self._majority[k] += chance
            self._pass[k] += pass_at(k, len(correct), n)
        metrics.pass_at_1, metrics.first_attempt_pass_at_1 = _estimate(self._last), _estimate(self._first)
        metrics.round_deviation = round(pstdev(self._rounds) / metrics.problems, PLACES)
        metrics.pass_at_k = {k: round(total / metrics.problems, PLACES) for k, total in self._pass.items()}
        metrics.maj_at_k = {k: round(total / metrics.problems, PLACES) for k, total in self._majority.items()}


def listed(index: int, problem: Problem, outcome: Outcome | str) -> Listed:
    """`outcome` is the error of a problem that failed."""
    line = Listed(number=index + 1, problem=problem.question, gold=problem.gold)
    if isinstance(outcome, str):
        line.error = outcome
        return line
    line.votes, second = top_two(outcome.votes)
    line.answer, line.tie = next(iter(outcome.votes), None), line.votes == second > 0
    line.samples, line.tokens = len(outcome.samples), sum(sample.tokens for sample in outcome.samples)
    if outcome.vote_correct is not None:
        line.vote_correct, line.correct = outcome.vote_correct, sum(bool(s.correct) for s in outcome.samples)
    return line


def _estimate(accuracy: Accuracy) -> Estimate:
    value, low, high = (round(figure, PLACES) for figure in (accuracy.mean, *accuracy.interval))
    return Estimate(value=value, low=low, high=high)
