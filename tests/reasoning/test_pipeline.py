import itertools

import pytest
from pydantic import ValidationError

from components.errors import explain
from components.reasoning.models import ReasonParams
from components.reasoning.pipeline import REASON
from components.reasoning.trace import format_fault
from components.reasoning.vote import confidence, settled


def trace(answer):
    return f"<think>Let me see.</think>\n\nIt is \\boxed{{{answer}}}."


@pytest.fixture
def script(model):
    """The model thinks, and gives these replies in turn, round and round."""

    def script(*replies):
        turns = itertools.cycle(replies)
        model.thinks, model.reply = True, lambda request: next(turns)

    return script


def test_equivalent_answers_vote_together(perform, script):
    script(trace("0.5"), trace("7"), trace(r"\frac{1}{2}"), trace("1/2"))
    result = perform(REASON, problem="Half?", n=4)
    assert sorted(result.votes.values()) == [1, 3]
    assert result.answer != "7"
    assert (result.samples[0].thinking, result.samples[0].valid) == ("Let me see.", True)


def test_samples_are_drawn_at_once_with_distinct_seeds_that_repeat(perform, script, model):
    script(trace(1))
    model.delay = 0.01
    for _ in range(2):
        perform(REASON, problem="One?", n=8, early_stop=False)
    seeds = [request.sampling.seed for request in model.requests]
    assert model.peak_streams == 8
    assert len(set(seeds[:8])) == 8
    assert set(seeds[:8]) == set(seeds[8:])


def test_an_invalid_sample_is_retried_with_a_new_seed(perform, script, model):
    script("No thought, just \\boxed{9}.", trace(4))
    (sample,) = perform(REASON, problem="Four?", n=1).samples
    assert (sample.valid, sample.attempts, sample.answer) == (True, 2, "4")
    assert model.requests[0].sampling.seed != model.requests[1].sampling.seed


def test_a_sample_that_stays_invalid_is_kept_and_casts_no_vote(perform, script):
    script("<think></think>\\boxed{9}")
    result = perform(REASON, problem="Four?", n=2)
    assert (result.answer, result.votes) == (None, {})
    assert [(s.valid, s.attempts, s.fault) for s in result.samples] == [(False, 3, "no thinking")] * 2


@pytest.mark.parametrize(
    ("thinking", "response", "fault"),
    [
        ("hm", "4", ""),
        (" \n", "4", "no thinking"),
        ("hm", " ", "no answer after the thinking"),
        ("hm <think> hm", "4", "a stray think tag"),
        ("hm", "4 </think>", "a stray think tag"),
    ],
)
def test_the_format_is_one_thought_and_then_an_answer(thinking, response, fault):
    assert format_fault(thinking, response) == fault


def test_a_thought_that_meets_its_budget_is_closed_and_still_answers(perform, model):
    model.thinks = True
    model.reply = lambda request: "42}$." if request.opening else "<think>" + "and so on " * 100
    (sample,) = perform(REASON, problem="Long?", n=1, max_tokens=64).samples
    assert (sample.answer, sample.cut_short, sample.valid) == ("42", True, True)
    assert sample.tokens <= 64
    assert "</think>" in model.requests[1].opening


def test_the_answer_is_never_taken_from_the_thinking_or_from_a_cut_off_response(perform, model):
    model.thinks = True
    model.reply = lambda request: " then 5" * 100 if request.opening else "<think>\\boxed{3}</think> first" + " 4" * 99
    (sample,) = perform(REASON, problem="Long?", n=1, max_tokens=64).samples
    assert (sample.answer, sample.finish_reason) == (None, "length")


def test_a_model_without_a_thinking_mode_is_led_through_two_phases(finish, model):
    model.reply = lambda request: "12}$." if request.opening else "Seven and five make twelve."
    run = finish(REASON, problem="7 + 5?", n=1)
    assert run.result["samples"][0]["thinking"] == "Seven and five make twelve."
    assert run.result["answer"] == "12"
    assert "no thinking mode" in run.notices[0]


def test_a_settled_vote_stops_after_one_wave_unless_told_not_to(perform, script):
    script(trace(1))
    early = perform(REASON, problem="One?", n=64)
    assert (len(early.samples), early.skipped) == (4, 60)
    assert len(perform(REASON, problem="One?", n=12, early_stop=False).samples) == 12


def test_a_tie_uses_every_sample_and_is_called_one(perform, script):
    script(trace(1), trace(2))
    result = perform(REASON, problem="Which?", n=12)
    assert result.votes == {"1": 6, "2": 6}
    assert result.verdict.startswith("A tie")


def test_confidence_is_the_beta_tail():
    assert confidence({"a": 4}) == 31 / 32
    assert confidence({"a": 3, "b": 1}) == 26 / 32
    assert confidence({"a": 2, "b": 2}) == 1 / 2
    assert not settled({"a": 3, "b": 1}, remaining=2)
    assert settled({"a": 3, "b": 1}, remaining=1)


def test_temperature_zero_draws_once(finish, script, model):
    script("no tags")
    run = finish(REASON, problem="One?", n=8, temperature=0)
    assert len(model.requests) == 1
    assert "temperature 0" in run.notices[0]


def test_a_problem_beyond_the_context_is_refused_before_any_request(finish, model):
    run = finish(REASON, problem="word " * 5000)
    assert (run.state, model.requests) == ("failed", [])
    assert "reads at most 4,096; shorten it" in run.error


@pytest.mark.parametrize(
    ("params", "message"),
    [
        ({"problem": " \n"}, "The problem is empty; type a problem, or pick an example."),
        ({"problem": "x", "n": 65}, "Invalid n: input should be less than or equal to 64."),
    ],
)
def test_bad_arguments_get_one_sentence(params, message):
    with pytest.raises(ValidationError) as raised:
        ReasonParams(**params)
    assert explain(raised.value) == message


def test_working_that_ends_on_its_answer_needs_no_second_phase(perform, model):
    model.reply = lambda request: "Seven and five.\n\nSo it is \\boxed{12}."
    (sample,) = perform(REASON, problem="7 + 5?", n=1).samples
    assert (sample.response, sample.answer, len(model.requests)) == ("So it is \\boxed{12}.", "12", 1)


def test_a_server_that_cannot_continue_is_asked_for_the_answer_in_a_new_turn(perform, model):
    model.continues = False
    model.reply = lambda request: "\\boxed{8}" if len(request.prompt) == 3 else "Tom starts with 20 dollars."
    assert perform(REASON, problem="How much?", n=1).answer == "8"


def test_a_box_that_is_never_closed_casts_no_vote(perform, model):
    model.reply = lambda request: "Tom starts with 20 dollars."
    assert perform(REASON, problem="How much?", n=1).votes == {}
