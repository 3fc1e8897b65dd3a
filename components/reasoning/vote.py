"""Counting answers, and knowing when more of them would change nothing."""

from collections import Counter
from collections.abc import Callable, Coroutine, Iterable
from math import comb
from typing import Any, TypeVar

from ..runs import gather
from ..scoring.equivalence import equivalent
from .models import Sample

S = TypeVar("S", bound=Sample)

SETTLED = 0.95  # The threshold of Adaptive-Consistency (Aggarwal et al., 2023).
WAVE = 4  # The fewest agreeing samples that reach it.


async def draw_samples(n: int, early_stop: bool, draw: Callable[[int], Coroutine[Any, Any, S]]) -> list[S]:
    """All n at once, or in waves until the vote is settled.

    A wave is judged only when all of it has finished, or the short traces, which finish first, would decide.
    """
    samples: list[S] = []
    while wave := range(len(samples), min(n, len(samples) + (WAVE if early_stop else n))):
        samples += await gather(map(draw, wave))
        if early_stop and settled(await tally(samples), n - len(samples)):
            break
    return samples


async def tally(samples: Iterable[Sample]) -> dict[str, int]:
    """Most votes first. Equivalent answers count together, under the first spelling; a tie goes to the earlier."""
    votes: dict[str, int] = {}
    for answer, count in Counter(sample.answer for sample in samples if sample.answer).items():
        for known in votes:
            if await equivalent(answer, known):
                votes[known] += count
                break
        else:
            votes[answer] = count
    return dict(sorted(votes.items(), key=lambda item: -item[1]))


def confidence(votes: dict[str, int]) -> float:
    """P(p > 1/2) for p ~ Beta(first + 1, second + 1), which for whole numbers is a binomial sum."""
    first, second = top_two(votes)
    trials = first + second + 1
    return sum(comb(trials, k) for k in range(first + 1)) / (1 << trials) if first else 0.0


def settled(votes: dict[str, int], remaining: int) -> bool:
    """The leader is very likely the model's favourite, or cannot be caught by the samples that remain."""
    first, second = top_two(votes)
    return confidence(votes) >= SETTLED or first - second > remaining


def top_two(votes: dict[str, int]) -> tuple[int, int]:
    first, second, *_ = [*votes.values(), 0, 0]
    return first, second
