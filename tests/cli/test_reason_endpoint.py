"""Both commands against servers that hand out recorded traces, whatever the seed, the opening or the limit."""

import itertools
import json

import pytest

from tests.fake_endpoint import Answer, Refusal
from tests.reasoning.traces import read_rows, write_rows

FORMS = {
    "tags": lambda thought, text: Answer(f"<think>\n{thought}\n</think>\n\n{text}"),
    "apart": lambda thought, text: Answer(text, thought),
    "opened by the template": lambda thought, text: Answer(f"{thought}\n</think>\n\n{text}"),
    "no thinking": lambda thought, text: Answer(f"{thought}\n\n{text}"),
}


@pytest.fixture
def ask(studiolo, endpoint):
    def ask(*arguments):
        status, out, err = studiolo(*arguments, "--endpoint", endpoint.url, "--json")
        assert status == 0, err
        return json.loads(out)

    return ask


@pytest.mark.parametrize("probe", ["answered", "refused"])
@pytest.mark.parametrize("form", FORMS)
def test_a_replay_stops_at_the_same_wave_in_every_form(ask, endpoint, tmp_path, form, probe):
    answers, served = itertools.cycle(["7", "7.0", "1", "07"]), []

    def reply(call):
        if "Seven?" not in call.text:
            return FORMS[form]("Hm.", "ready") if probe == "answered" else Refusal(400, "Unknown problem")
        served.append(call)
        return FORMS[form]("Let me see.", f"It is \\boxed{{{next(answers)}}}.")

    endpoint.reply = reply
    result = ask("reason", "Seven?", "-n", 64)
    assert (list(result["votes"].values()), result["skipped"], len(served)) == ([9, 3], 52, 12)
    assert {(sample["thinking"], sample["state"]) for sample in result["samples"]} == {("Let me see.", "valid")}

    problems = write_rows(tmp_path / "in.jsonl", [{"problem": "Seven?", "answer": 7}])
    report = ask("reason-batch", "--data_path", problems, "--output_path", tmp_path / "out", "--n", 64, "--early-stop")
    assert (report["metrics"]["vote"]["value"], len(read_rows(tmp_path / "out")), len(served)) == (1, 12, 24)


@pytest.mark.parametrize("server", ["vllm", "other"])
@pytest.mark.parametrize("form", ["tags", "apart"])
def test_a_server_that_starts_afresh_after_a_cut_thought_still_gives_a_vote(ask, endpoint, server, form):
    cut = Answer("<think>On and on", ending="length") if form == "tags" else Answer("", "On and on", "length")
    replies = iter([FORMS[form]("Hm.", "ready"), cut, FORMS[form]("Anew.", "\\boxed{7}")])
    endpoint.models, endpoint.reply = {"fake-model": {"owned_by": server}}, lambda call: next(replies)
    (sample,) = ask("reason", "Seven?", "-n", 1)["samples"]
    assert (sample["thinking"], sample["response"], sample["state"]) == ("On and on\n\nAnew.", "\\boxed{7}", "valid")


@pytest.mark.parametrize(
    ("listed", "sent"),
    [
        ({}, range(28_000, 28_001)),
        ({"max_model_len": 9000}, range(7000, 8000)),
        ({"max_model_len": 4096}, range(3000, 4000)),
    ],
)
def test_a_limit_is_cut_down_only_to_a_context_that_the_server_states(ask, endpoint, listed, sent):
    endpoint.models, endpoint.reply = {"fake-model": listed}, lambda call: FORMS["tags"]("Hm.", "7")
    ask("reason", "Seven?", "-n", 1, "--max-tokens", 32_000)
    assert endpoint.calls[-1].body["max_tokens"] in sent
