import pytest
from pydantic import ValidationError

from components.errors import ModelError, explain
from components.reasoning.attempt import MOST_WAITS
from components.reasoning.models import ReasonParams, Sample
from components.reasoning.pipeline import REASON
from components.reasoning.trace import format_fault
from components.reasoning.vote import confidence, settled, tally
from components.runs import LOCAL_OWNER
from tests.reasoning.traces import trace
from tests.scripted import prompt_text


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


async def test_every_spelling_brings_all_its_votes_and_a_tie_goes_to_the_earlier_answer():
    answers = ["3", "9", "0.5", "1/2", "1/2", None, "9", "9"]
    votes = await tally(Sample(answer=answer) for answer in answers)
    assert list(votes.items()) == [("9", 3), ("0.5", 3), ("3", 1)]


def test_sampling_stops_when_the_leader_cannot_be_caught(perform, script):
    script(trace(1), trace(1), trace(1), trace(2))
    result = perform(REASON, problem="One?", n=5)
    assert (result.votes, result.skipped) == ({"1": 3, "2": 1}, 1)


def test_a_resumed_run_counts_its_saved_samples_and_draws_only_the_rest(finish, runtime, script, model):
    def reply(request):
        if len(model.requests) > 4:
            raise ModelError("The engine stopped.")
        return trace(len(model.requests))

    model.thinks, model.reply = True, reply
    failed = finish(REASON, problem="Which?", n=8)
    script(trace(9))
    model.requests.clear()
    runtime.wait(runtime.runs.resume(failed.id, LOCAL_OWNER))
    run = runtime.wait(runtime.runs.snapshot(failed.id, LOCAL_OWNER, after=60))
    assert (failed.state, run.state, len(model.requests)) == ("failed", "done", 4)
    assert run.result["votes"] == failed.result["votes"] | {"9": 4}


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
        (
            {"problem": "x", "min_thinking": 9, "thinking_budget": 8},
            "The least thinking is above the thinking budget; lower it, or raise the budget.",
        ),
        (
            {"problem": "x", "max_tokens": 64, "thinking_budget": 64},
            "64 tokens of thinking leave none of a sample's 64 for its answer; "
            "ask for less thinking, or allow a sample more tokens.",
        ),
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


@pytest.mark.parametrize("ending", ["The answer is \\boxed{}.", "Final answer: Claire eats 96 dozens in 4 weeks."])
def test_working_that_ends_on_an_empty_box_or_a_sentence_is_led_to_its_answer(perform, model, ending):
    model.reply = lambda request: "96}$." if request.opening else f"Six times sixteen.\n\n{ending}"
    assert perform(REASON, problem="How many?", n=1).answer == "96"


def test_a_server_that_cannot_continue_is_asked_for_the_answer_in_a_new_turn(perform, model):
    model.continues = False
    model.reply = lambda request: "\\boxed{8}" if len(request.prompt) == 3 else "Tom starts with 20 dollars."
    assert perform(REASON, problem="How much?", n=1).answer == "8"


def test_a_box_that_is_never_closed_casts_no_vote(perform, model):
    model.reply = lambda request: "Tom starts with 20 dollars."
    assert perform(REASON, problem="How much?", n=1).votes == {}


@pytest.mark.parametrize(
    ("reply", "cause"),
    [("<think>Hm.</think>" + "word " * 200, "2 of 2 met the token limit"), ("5", "wrong format (no thinking)")],
)
def test_a_run_without_an_answer_says_why(perform, script, reply, cause):
    script(reply)
    result = perform(REASON, problem="Two?", n=2, max_tokens=64)
    assert (result.answer, cause in result.verdict) == (None, True)


def test_each_sample_has_a_state(perform, script):
    script(trace(1), "no tags", trace(1), "<think>hm</think>" + " on" * 200, " on" * 200, "no tags")
    states = [perform(REASON, problem="One?", n=1, max_tokens=64, max_attempts=tries) for tries in (2, 2, 1, 1)]
    assert [result.samples[0].state for result in states] == ["valid", "retried", "truncated", "invalid"]


def test_a_retry_does_not_wait_for_the_samples_that_have_not_begun(perform, model):
    model.thinks, model.slots = True, 1
    model.reply = lambda request: trace(1) if len(model.requests) != 1 else "no tags"
    perform(REASON, problem="One?", n=4, early_stop=False)
    first = [request.sampling.seed for request in model.requests]
    perform(REASON, problem="One?", n=4, early_stop=False)
    assert [request.sampling.seed for request in model.requests[5:]] == [first[0], *first[2:]]


def test_the_short_traces_that_finish_first_do_not_decide(perform, script, model):
    long = "<think>" + "hm " * 40 + "</think>\\boxed{7}"
    script(trace(1), long, long, long)
    result = perform(REASON, problem="Seven?", n=64)
    assert (result.votes, result.skipped) == ({"7": 9, "1": 3}, 52)
    assert result.tokens == model.tokens
    assert result.tokens_saved == model.tokens * 52 // 12
    assert result.saving.startswith("Stopped early after 12 of 64 samples")


def test_a_vote_without_a_majority_is_called_split(perform, script):
    script(trace(1), trace(1), trace(2), trace(3), trace(4))
    result = perform(REASON, problem="Which?", n=5)
    assert result.doubtful
    assert result.verdict.startswith("A split vote: this answer has only 2 of 5 samples (40%)")


def test_a_narrow_majority_is_called_split_too(perform, script):
    script(trace(1), trace(2))
    assert perform(REASON, problem="Which?", n=15).verdict.startswith("A split vote: this answer has only 8 of 15")


def test_a_budget_cuts_the_thought_and_leaves_the_rest_to_the_answer(perform, model):
    model.thinks = True
    model.reply = lambda request: "42}$." if request.opening else "<think>" + "hm " * 1000
    (sample,) = perform(REASON, problem="Long?", n=1, thinking_budget=500).samples
    assert (sample.thinking.split(), sample.answer, sample.cut_short) == (["hm"] * 500, "42", True)


def test_an_answer_that_the_budget_interrupts_goes_on(perform, model):
    model.thinks = True
    model.reply = lambda request: " is \\boxed{5}." if request.opening else "<think>hm</think> So it is \\boxed{5}."
    (sample,) = perform(REASON, problem="Five?", n=1, thinking_budget=3).samples
    assert (sample.response, sample.cut_short, sample.state) == ("So it is \\boxed{5}.", False, "valid")


@pytest.mark.parametrize("thinks", [True, False])
def test_a_thought_below_the_minimum_goes_on_with_wait(perform, model, thinks):
    opened, closed = ("<think>", "</think>") if thinks else ("", "")
    model.thinks = thinks
    model.reply = lambda request: (
        f", look again now, it is two.{closed}\n\n\\boxed{{2}}" if request.opening else f"{opened}It is one.{closed} So"
    )
    (sample,) = perform(REASON, problem="Two?", n=1, min_thinking=8).samples
    assert model.requests[1].opening == f"{opened}It is one.{'' if thinks else ' So'}\n\nWait"
    assert sample.thinking.endswith("\n\nWait, look again now, it is two.")
    assert (sample.waits, sample.response, sample.valid) == (1, "\\boxed{2}", True)


def test_the_answer_of_a_thought_that_is_too_brief_is_not_generated(perform, model):
    model.thinks = True
    model.reply = lambda request: (
        " hm" * 9 + "</think>\\boxed{2}" if request.opening else "<think>a</think>" + " b" * 99
    )
    assert perform(REASON, problem="Two?", n=1, min_thinking=5).tokens == model.tokens == 11


def test_a_model_with_no_more_to_say_is_not_asked_for_ever(perform, model):
    model.thinks = True
    model.reply = lambda request: ("" if request.opening else "<think>Easy") + "</think>\\boxed{2}"
    (sample,) = perform(REASON, problem="Two?", n=1, min_thinking=1000).samples
    assert (sample.waits, sample.answer) == (MOST_WAITS, "2")


def test_an_endpoint_that_cannot_extend_a_thought_says_so(finish, script, model):
    script(trace(1))
    model.continues = False
    run = finish(REASON, problem="One?", n=1, min_thinking=100)
    assert (run.result["answer"], len(model.requests)) == ("1", 1)
    assert "is not extended" in run.notices[0]


def test_open_ended_responses_are_chosen_among_and_not_voted_on(perform, script):
    essays = ["Cats like boxes since 1914.", "Air scatters blue light.", "Air scatters blue light most.", "Blue most."]
    script(*(f"<think>Why?</think>{essay}" for essay in essays))
    result = perform(REASON, problem="Why is the sky blue?", n=4)
    assert (result.answer, result.chosen, result.votes) == (essays[2], 2, {})
    assert result.verdict.startswith("This is no vote")


def test_a_problem_that_is_declared_open_ended_is_never_led_to_a_box(perform, model):
    model.reply = lambda request: " it began in 1914." if request.opening else "There were many causes."
    result = perform(REASON, problem="Why the war?", n=8, open_ended=True)
    assert (result.answer, result.votes, len(result.samples)) == ("In conclusion, it began in 1914.", {}, 8)
    assert not any("boxed" in prompt_text(request) + request.opening for request in model.requests)


def test_a_problem_that_is_declared_open_ended_draws_all_its_samples_at_once(perform, script, model):
    script("<think>Why?</think>There were many causes.")
    model.delay = 0.01
    perform(REASON, problem="Why the war?", n=8, open_ended=True)
    assert model.peak_streams == 8
