"""What n graded samples of a problem say about k of them, and how far a mean over problems can be trusted."""

from collections import Counter
from dataclasses import dataclass
from functools import lru_cache
from math import comb, sqrt

Z_95 = 1.959964


def pass_at(k: int, correct: int, n: int) -> float:
    """The chance that k of the n samples hold a correct one: the unbiased estimator of Chen et al. (2021)."""
    return 1 - comb(n - correct, k) / comb(n, k)


@lru_cache(maxsize=4096)
def majority_at(k: int, correct: int, rivals: tuple[int, ...], n: int) -> float:
    """The chance that the correct answer wins a vote of k of the n samples, with a tie decided by lot.

    `rivals` are the counts of the wrong answers. The other samples have no answer. It is exact, over all subsets.
    """
    wins = 0.0
    for ours in range(1, min(k, correct) + 1):
        threats = [count for count in rivals if count >= ours]
        harmless = n - correct - sum(threats)
        for (drawn, ties), ways in _draws_up_to(ours, threats, k - ours).items():
            wins += comb(correct, ours) * ways * comb(harmless, k - ours - drawn) / (comb(n, k) * (ties + 1))
    return wins


def _draws_up_to(most: int, counts: list[int], room: int) -> Counter[tuple[int, int]]:
    """The ways to draw no more than `most` of any answer, by how many are drawn and how many answers reach it."""
    ways = Counter({(0, 0): 1})
    for count in counts:
        before, ways = ways, Counter()
        for (drawn, ties), so_far in before.items():
            for taken in range(min(most, room - drawn) + 1):
                ways[drawn + taken, ties + (taken == most)] += so_far * comb(count, taken)
    return ways


@dataclass
class Accuracy:
    """A running mean over problems of the share of each one's tries that is correct."""

    problems: int = 0
    tries: int = 0
    total: float = 0.0
    squares: float = 0.0

    def add(self, correct: int, tries: int) -> None:
        self.problems += 1
        self.tries += tries
        self.total += correct / tries
        self.squares += (correct / tries) ** 2

    @property
    def mean(self) -> float:
        return self.total / self.problems

    @property
    def interval(self) -> tuple[float, float]:
        """Wilson's 95% interval. Tries at one problem are not independent, so they count at their effective number."""
        p, size = self.mean, float(self.problems)
        if (spread := self.squares / self.problems - p * p) > 1e-12:
            size = min(max(p * (1 - p) * (self.problems - 1) / spread, size), self.tries)
        weight = Z_95**2 / size
        centre, half = p + weight / 2, Z_95 * sqrt((p * (1 - p) + weight / 4) / size)
        return max((centre - half) / (1 + weight), 0.0), min((centre + half) / (1 + weight), 1.0)
