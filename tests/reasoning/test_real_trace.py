"""A trace that SmolLM3-3B wrote for "What is 6 times 7?" at temperature 0.6, cut by a budget of 200 tokens."""

from pathlib import Path

import pytest

from components.reasoning.pipeline import REASON

TRACE = Path(__file__).with_name("smollm3_trace.txt").read_text("utf-8")
THOUGHT, _, RESPONSE = TRACE.partition("\n</think>\n\n")


@pytest.mark.parametrize("budget", [0, len(THOUGHT.split())])
def test_a_real_trace_is_split_and_voted_on_whole_or_in_two_phases(perform, model, budget):
    def reply(request):
        return TRACE.partition("boxed{")[2] if request.opening else TRACE

    model.thinks, model.reply = True, reply
    (sample,) = perform(REASON, problem="What is 6 times 7?", n=1, thinking_budget=budget).samples
    assert (sample.thinking, sample.response) == (THOUGHT.removeprefix("<think>").strip(), RESPONSE)
    assert (sample.answer, sample.state, sample.cut_short) == ("42", "valid", bool(budget))


def test_without_its_ending_it_casts_no_vote_though_it_is_full_of_numbers(perform, model):
    model.thinks, model.reply = True, lambda request: THOUGHT
    result = perform(REASON, problem="What is 6 times 7?", n=1)
    assert (result.votes, result.samples[0].fault) == ({}, "no answer after the thinking")
