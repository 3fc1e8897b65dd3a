import pytest

from components.qa.routing import by_rule, by_trial, choose_mode, declines, wants_brevity, without_instructions


@pytest.mark.parametrize(
    ("message", "mode"),
    [
        ("Write a Python function that reverses a list", "code"),
        ("How do I read a CSV with pandas?", "code"),
        ("Why does this fail?\n```py\nx = [\n```", "code"),
        ("Who invented the barcode?", "answer"),
        ("Show me the code of conduct", "answer"),
        ("Give me the zip code of the lodge", "answer"),
        ("What is the function of the liver?", "answer"),
        ("What does the summary statistics table report?", "answer"),
        ("Please summarise the handbook", "summarize"),
        ("Give me a short overview", "summarize"),
        ("What is this paper about?", "summarize"),
    ],
)
def test_the_mode_follows_whole_words(message, mode):
    assert choose_mode(message) == mode


@pytest.mark.parametrize(
    ("message", "own_documents", "retrieve", "reason"),
    [
        ("Search for a poem about tides", False, True, "asked"),
        ("Hi there, how are you?", True, False, "Small talk"),
        ("Hi, who runs the lodge?", True, True, "documents"),
        ("Translate into French: the dome is closed", True, False, "Reworking"),
        ("Make that shorter", True, False, "Reworking"),
        ("Make a list of the telescopes", True, True, "documents"),
        ("Make a list of the observatory's keepers and the cook's hours", True, True, "documents"),
        ("Write a poem about the moon", False, False, "no facts"),
        ("Write a poem about the moon", True, True, "documents"),
        ("What is 12 * (3 + 4)?", False, False, "no facts"),
        ("Who is the current mayor of Oslo?", False, True, "change"),
    ],
)
def test_the_rules_are_asked_in_order(message, own_documents, retrieve, reason):
    decision = by_rule(message, "auto", own_documents)
    assert decision.retrieve is retrieve
    assert reason in decision.reason


@pytest.mark.parametrize(
    ("reply", "logprob", "retrieve"), [("Paris", -0.01, False), ("Paris", -1.0, True), ("I do not know", -0.01, True)]
)
def test_last_it_retrieves_unless_the_model_is_sure(runtime, model, reply, logprob, retrieve):
    model.reply, model.logprob = lambda request: reply, logprob
    assert by_rule("Capital of France?", "auto", False) is None
    assert runtime.wait(by_trial(runtime.engine("me"), "Capital of France?")).retrieve is retrieve


@pytest.mark.parametrize(
    "message",
    [
        "Who won? Answer in a few words.",
        "Who won? Give a short answer.",
        "Answer briefly: Who won?",
        "Who won? (Reply with a short phrase only.)",
    ],
)
def test_a_wish_for_brevity_is_seen_and_not_searched_for(message):
    assert wants_brevity(message)
    assert without_instructions(message) == "Who won?"


def test_a_question_about_short_answers_is_left_whole():
    question = "How are short answer questions graded?"
    assert (wants_brevity(question), without_instructions(question)) == (False, question)


def test_a_refusal_is_told_from_a_negative_fact():
    assert declines("The passages do not mention the cook.")
    assert declines("That is not stated in the text.")
    assert not declines("The lodge does not provide towels.")
