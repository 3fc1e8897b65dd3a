from collections import Counter

import pytest
import torch

from components.engine import Sampling
from components.engine.backends.transformers.sampler import Sampler, candidates

LOGITS = torch.tensor([0.1, 0.4, 0.2, 0.3]).log()


def draw(count, logits, prompt=(0,), **sampling):
    sampler = Sampler(Sampling(**sampling), prompt)
    return [sampler.sample(torch.as_tensor(logits)) for _ in range(count)]


@pytest.mark.parametrize(
    ("top_k", "top_p", "kept"),
    [
        (0, 1, {0, 1, 2, 3}),
        (9, 1, {0, 1, 2, 3}),
        (2, 1, {1, 3}),
        (0, 0.01, {1}),
        (0, 0.5, {1, 3}),  # 0.4 is short of 0.5, and 0.4 + 0.3 is past it.
        (0, 0.8, {1, 3, 2}),
        (2, 0.5, {1}),  # Of the top two, the first has 4/7.
    ],
)
def test_top_k_and_then_top_p_narrow_the_choice(top_k, top_p, kept):
    assert set(candidates(LOGITS, top_k, top_p)[0].tolist()) == kept


def test_without_a_temperature_the_likeliest_token_wins():
    assert draw(3, LOGITS) == [1, 1, 1]


@pytest.mark.parametrize(("temperature", "share"), [(1, 3 / 4), (0.5, 9 / 10)])
def test_halving_the_temperature_squares_the_odds(temperature, share):
    drawn = Counter(draw(2000, torch.tensor([1.0, 3.0]).log(), temperature=temperature, seed=0))
    assert drawn[1] / 2000 == pytest.approx(share, abs=0.03)


def test_a_seed_repeats_its_draws():
    first, again, other = [draw(30, LOGITS, temperature=1, seed=seed) for seed in (1, 1, 2)]
    assert first == again != other


def test_the_repetition_penalty_covers_the_prompt_and_lowers_either_sign():
    assert draw(2, [4.0, 3.0], repetition_penalty=2) == [1, 0]  # 2 against 3, then 2 against 1.5.
    assert draw(2, [-1.0, -1.5], repetition_penalty=2) == [1, 0]  # -2 against -1.5, then -2 against -3.


def test_the_presence_penalty_spares_the_prompt_and_is_paid_once():
    assert draw(4, [4.0, 3.0], presence_penalty=1.5) == [0, 1, 0, 0]


def test_the_logits_are_left_as_they_were_for_the_logprob():
    logits = torch.tensor([4.0, 3.0])
    draw(2, logits, repetition_penalty=2, presence_penalty=1)
    assert logits.tolist() == [4, 3]
