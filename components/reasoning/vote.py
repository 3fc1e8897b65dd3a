"""Counting answers, and knowing when more of them would change nothing."""

from collections.abc import Iterable
from math import comb

from ..scoring.equivalence import equivalent

SETTLED = 0.95  # The threshold of Adaptive-Consistency (Aggarwal et al., 2023).


async def tally(answers: Iterable[str]) -> dict[str, int]:
    """Most votes first. Equivalent answers count together, under the first spelling; a tie goes to the earlier."""
    votes: dict[str, int] = {}
    for answer in answers:
        for known in votes:
            if await equivalent(answer, known):
                votes[known] += 1
                break
        else:
            votes[answer] = 1
    return dict(sorted(votes.items(), key=lambda item: -item[1]))


def confidence(votes: dict[str, int]) -> float:
    """P(p > 1/2) for p ~ Beta(first + 1, second + 1), which for whole numbers is a binomial sum."""
    first, second = _top_two(votes)
    trials = first + second + 1
    return sum(comb(trials, k) for k in range(first + 1)) / (1 << trials) if first else 0.0


def settled(votes: dict[str, int], remaining: int) -> bool:
    """The leader is very likely the model's favourite, or cannot be caught by the samples that remain."""
    first, second = _top_two(votes)
    return confidence(votes) >= SETTLED or first - second > remaining


def _top_two(votes: dict[str, int]) -> tuple[int, int]:
    first, second, *_ = [*votes.values(), 0, 0]
    return first, second
