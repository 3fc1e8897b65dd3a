"""One problem of a set: its samples, each graded and saved as it ends, and their vote."""

import asyncio
from collections.abc import Iterable
from dataclasses import dataclass
from functools import partial

from ...engine import Message
from ...runs import Run
from ...runs.batch import saved_steps
from ...scoring.equivalence import equivalent
from ...scoring.estimates import majority_at
from ...store import Store
from ..prompts import SOLVE
from ..trace import Tracer
from ..vote import draw_samples, tally
from .models import BatchParams, BatchReport, Graded, Outcome
from .problems import Problem, ProblemSet

Place = tuple[int, int]  # A problem's index, and a sample's.


@dataclass(frozen=True)
class Solver:
    """`places` bounds the samples under way in all problems. One keeps its place while it is retried."""

    run: Run
    params: BatchParams
    problems: ProblemSet
    places: asyncio.Semaphore
    report: BatchReport

    async def solve(self, index: int) -> Outcome:
        problem = self.problems[index]
        tracer = await self._tracer(problem)

        async def generate(place: int) -> Graded:
            sample = Graded()
            async with self.places:
                sample.completion = await tracer.fill(place, sample)
            sample.correct = await _grade(sample.answer, problem.gold)
            self.report.generated += 1
            self.run.progress = self.report.describe()
            return sample

        async def draw(place: int) -> Graded:
            return (await self.run.step(_key((index, place)), Graded, partial(generate, place))).without_text()

        samples = await draw_samples(self.params.n, self.params.early_stop, draw)
        outcome = Outcome(samples=samples, votes=await tally(samples))
        outcome.vote_correct = await _grade(next(iter(outcome.votes), None), problem.gold)
        if problem.gold is not None and not self.params.early_stop:
            rivals = await tally(sample for sample in samples if not sample.correct)
            outcome.majority = await asyncio.to_thread(_majorities, samples, tuple(rivals.values()))
        return outcome

    async def _tracer(self, problem: Problem) -> Tracer:
        """A finished prompt is sent as it is, and its replies are held to the format unless a budget is set."""
        params, plain = self.params, self.problems.plain
        assert params.temperature is not None
        chat = [Message("user", SOLVE.format(problem=problem.text.strip()) if plain else problem.text)]
        return await Tracer.open(
            self.run,
            chat if params.use_chat_template else problem.text,
            params,
            temperature=params.temperature,
            max_attempts=params.max_retries,
            budgeted=bool(params.thinking_budget),
            may_lead=plain or bool(params.thinking_budget),
        )


async def saved_samples(store: Store, run_id: str, places: Iterable[Place]) -> dict[Place, Graded]:
    """Those that have been drawn, in the order asked."""
    keys = {_key(place): place for place in places}
    saved = await saved_steps(store, run_id, keys)
    return {place: Graded.model_validate_json(saved[key]) for key, place in keys.items() if key in saved}


def sample_counts(n: int) -> list[int]:
    """The k of pass@k and maj@k: the powers of two below n, and n."""
    return [1 << power for power in range((n - 1).bit_length())] + [n]


def _key(place: Place) -> str:
    return f"sample {place[0]:010} {place[1]:04}"


async def _grade(answer: str | None, gold: str | None) -> bool | None:
    return None if gold is None else answer is not None and await equivalent(answer, gold)


def _majorities(samples: list[Graded], rivals: tuple[int, ...]) -> dict[int, float]:
    correct = sum(bool(sample.correct) for sample in samples)
    return {k: majority_at(k, correct, rivals, len(samples)) for k in sample_counts(len(samples))}
