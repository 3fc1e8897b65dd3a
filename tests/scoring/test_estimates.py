import random
from collections import Counter
from itertools import combinations
from statistics import mean

import pytest

from components.scoring.estimates import Accuracy, majority_at, pass_at


def chance_of_winning(answers):
    votes = Counter(answer for answer in answers if answer != "-")
    leaders = [answer for answer, count in votes.items() if count == max(votes.values())]
    return leaders.count("R") / max(len(leaders), 1)


@pytest.mark.parametrize("seed", range(30))
def test_both_estimates_equal_the_mean_over_every_subset(seed):
    chance = random.Random(seed)
    answers = chance.choices("RRabc-", k=chance.randint(1, 9))
    n, right, rivals = len(answers), answers.count("R"), tuple(answers.count(a) for a in "abc" if a in answers)
    for k in range(1, n + 1):
        subsets = list(combinations(answers, k))
        assert pass_at(k, right, n) == pytest.approx(mean("R" in subset for subset in subsets))
        assert majority_at(k, right, rivals, n) == pytest.approx(mean(map(chance_of_winning, subsets)))


def test_a_thousand_samples_do_not_overflow():
    assert majority_at(512, 3, (1,) * 500, 1024) == pytest.approx(0.5, abs=0.01)


def accuracy_of(counts, tries):
    accuracy = Accuracy()
    for count in counts:
        accuracy.add(count, tries)
    return accuracy


def test_with_one_try_a_problem_the_interval_is_wilsons():
    assert accuracy_of([1] * 8 + [0] * 2, 1).interval == pytest.approx((0.490, 0.943), abs=0.001)
    assert accuracy_of([0] * 10, 1).interval == pytest.approx((0, 0.278), abs=0.001)


def test_tries_that_only_repeat_each_other_do_not_narrow_the_interval():
    assert accuracy_of([64] * 8 + [0] * 2, 64).interval == accuracy_of([1] * 8 + [0] * 2, 1).interval


def test_the_interval_covers_the_truth_about_95_times_in_100():
    chance, covered = random.Random(0), 0
    for _ in range(400):
        rates = [chance.betavariate(0.3, 0.7) for _ in range(30)]
        low, high = accuracy_of([sum(chance.random() < rate for _ in range(8)) for rate in rates], 8).interval
        covered += low <= 0.3 <= high
    assert 0.92 <= covered / 400 <= 0.98
