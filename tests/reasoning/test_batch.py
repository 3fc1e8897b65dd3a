import asyncio
import csv
import json
import re
from collections import Counter
from xml.etree import ElementTree

import pytest

from components.reasoning.batch.pipeline import REASON_BATCH
from components.reasoning.batch.plot import WIDTH
from components.reasoning.batch.scores import LISTED
from components.runs import LOCAL_OWNER
from components.runs.batch import PAGE
from tests.reasoning.traces import read_rows, trace, write_rows
from tests.scripted import prompt_text
from tests.support import until

OPENED = "<|im_start|>user\nTwo?<|im_end|>\n<|im_start|>assistant\n<think>\n"


@pytest.fixture
def files(tmp_path):
    def files(rows):
        return {"data_path": write_rows(tmp_path / "in.jsonl", rows), "output_path": tmp_path / "out.jsonl"}

    return files


@pytest.fixture
def solve(perform, files):
    """Gives the report and the rows of the output."""

    def solve(rows, **params):
        report = perform(REASON_BATCH, **files(rows) | params)
        return report, read_rows(report.files["samples"])

    return solve


@pytest.fixture
def answers(model):
    """Each problem, named by its first word, gets its own replies in turn."""

    def answers(**replies):
        turns = Counter()

        def reply(request):
            name = prompt_text(request).split()[0]
            turns[name] += 1
            return replies[name][(turns[name] - 1) % len(replies[name])]

        model.thinks, model.reply = True, reply

    return answers


def read_csv(path):
    with path.open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


def test_the_output_is_every_input_row_round_by_round_whatever_ends_first(solve, model):
    model.reply = lambda request: f"<think>{'hm ' * (int(request.prompt) % 7 + 1)}</think>\\boxed{{{request.prompt}}}"
    rows = [{"idx": n, "prompt": str(n), "reference_solution": "So.\n#### 1", "tags": [n]} for n in range(PAGE + 5)]
    report, written = solve(rows, n=2, temperature=0.6)
    assert [(row["sample"], row["idx"]) for row in written] == [(s, row["idx"]) for s in range(2) for row in rows]
    assert written[1] == rows[1] | {
        "completion": "<think>hm hm </think>\\boxed{1}",
        "sample": 0,
        "valid": True,
        "attempts": 1,
        "finish_reason": "stop",
        "tokens": 3,
        "answer": "1",
        "gold": "1",
        "correct": True,
    }
    assert [line.number for line in report.table] == list(range(1, LISTED + 1))
    assert len(read_csv(report.files["problems"])) == len(rows)


@pytest.mark.parametrize(
    ("prompt", "completion", "valid"),
    [
        (OPENED, "hm</think>2", True),
        (OPENED, "<think>hm</think>2", True),
        (OPENED, "</think>2", False),
        (OPENED, "hm", False),
        ("Two?", "\n <think>hm</think>\n2", True),
        ("Two?", "hm</think>2", False),
        ("Two?", "So <think>hm</think>2", False),
        ("Two?", "<think><think>hm</think>2", False),
        ("Two?", "<think>hm</think> ", False),
        ("Two?", "<think>hm</think>2<think>again</think>2", False),
        ("Two?", "\\boxed{2}", False),
    ],
)
def test_a_finished_prompt_is_sent_as_it_is_and_held_to_the_format(solve, model, prompt, completion, valid):
    model.reply = lambda request: completion
    _, (row,) = solve([{"prompt": prompt, "reference_solution": "#### 2"}], n=1, temperature=0.6)
    assert (row["completion"], row["valid"], row["correct"]) == (completion, valid, valid)
    assert row["attempts"] == len({request.sampling.seed for request in model.requests}) == (1 if valid else 8)
    assert {request.prompt for request in model.requests} == {prompt}


def test_prompts_default_to_one_greedy_sample_that_is_never_retried(finish, files, model):
    run = finish(REASON_BATCH, **files([{"prompt": "One?"}, {"prompt": "Two?"}]))
    assert [(r.sampling.temperature, r.sampling.top_p) for r in model.requests] == [(0, 0.95)] * 2
    assert "one is drawn and not 8" in " ".join(run.notices)


def test_problems_default_to_the_chat_template_and_keep_their_gold(solve, script, model):
    script(trace(3))
    report, rows = solve([{"question": "Two?", "answer": "So.\n#### 2"}])
    assert (model.requests[0].prompt[0].role, model.requests[0].sampling.temperature, len(rows)) == ("user", 0.6, 8)
    assert [rows[0][name] for name in ("input_answer", "gold", "answer")] == ["So.\n#### 2", "2", "3"]
    saved = json.loads(report.files["report"].read_text())
    assert (saved["model"], saved["settings"]["temperature"], saved["settings"]["n"]) == ("scripted", 0.6, 8)


def test_an_output_given_as_input_keeps_its_gold_and_loses_no_column(solve, script):
    script(trace(3))
    _, rows = solve([{"problem": "Two?", "answer": 2}], n=1)
    _, (again,) = solve(rows, n=1)
    assert [again[name] for name in ("gold", "correct", "input_answer", "input_input_answer")] == ["2", False, 2, "3"]


def test_an_output_without_golds_is_not_graded_against_its_own_answers(solve, script):
    script(trace(3))
    _, rows = solve([{"problem": "Two?"}], n=1)
    report, (again,) = solve(rows, n=1)
    assert (report.metrics, again["gold"], again["correct"]) == (None, None, None)


def test_a_column_that_differs_from_ours_only_in_case_is_kept_apart(perform, files, script, tmp_path):
    script(trace(3))
    out = tmp_path / "out.csv"
    perform(REASON_BATCH, **files([{"Problem": "Two?", "Answer": 2}]) | {"output_path": out}, n=1)
    assert [read_csv(out)[0][name] for name in ("Problem", "input_Answer", "answer")] == ["Two?", "2", "3"]
    assert perform(REASON_BATCH, data_path=out, n=1).table[0].gold == "2"


def test_the_budget_is_off_unless_asked_for(solve, model):
    model.thinks, model.reply = True, lambda request: "2}$." if request.opening else "<think>" + "hm " * 100
    _, (row,) = solve([{"problem": "Two?"}], n=1, max_tokens=50, max_retries=2)
    assert (row["valid"], row["finish_reason"], row["tokens"], row["correct"]) == (False, "length", 100, None)
    report, (row,) = solve([{"problem": "Two?"}], n=1, max_tokens=50, thinking_budget=2)
    assert row["completion"] == "<think>hm hm\n</think>\n\nThe final answer is $\\boxed{2}$."
    assert (row["valid"], row["answer"], report.rates["cut_short"]) == (True, "2", 1)


def test_a_seed_does_not_depend_on_other_rows(solve, answers, model):
    answers(a=["no tags"], b=[trace(1)])
    solve([{"problem": "a"}, {"problem": "b"}], n=2)
    solve([{"problem": "b"}], n=2)
    seeds = [request.sampling.seed for request in model.requests if prompt_text(request).startswith("b")]
    assert seeds[:2] == seeds[2:]


def test_the_scores_are_those_worked_out_by_hand(solve, answers, model):
    model.slots = 1
    answers(
        a=[trace(1), trace(1), trace("01"), trace(2)],
        b=["no tags", trace(5), trace(6), trace(6), "<think>hm</think>Nobody knows."],
        c=[trace(9)],
    )
    report, _ = solve([{"problem": "a", "answer": 1}, {"problem": "b", "answer": 5}, {"problem": "c"}], n=4)
    metrics = report.metrics
    assert (metrics.problems, metrics.pass_at_1.value, metrics.first_attempt_pass_at_1.value) == (2, 4 / 8, 3 / 8)
    assert metrics.pass_at_1.low < 0.5 < metrics.pass_at_1.high
    assert metrics.pass_at_k == {1: 0.5, 2: 0.75, 4: 1}
    assert metrics.maj_at_k == pytest.approx({1: 0.5, 2: (4.5 / 6 + 2 / 6) / 2, 4: 0.5}, abs=1e-6)
    assert metrics.round_deviation == pytest.approx(0.125**0.5, abs=1e-6)
    assert (report.rates["no_answer"], report.tokens) == (pytest.approx(1 / 12, abs=1e-6), model.tokens)
    assert [(line.answer, line.votes, line.vote_correct) for line in report.table] == [
        ("1", 3, True),
        ("6", 2, False),
        ("9", 4, None),
    ]
    titles = ElementTree.parse(report.files["plot"]).findall(".//{*}title")
    assert "pass@2: 75.0%" in [title.text for title in titles]


def test_the_legend_fits_the_plot_in_a_wide_font(solve, script):
    script(trace(1))
    plot = ElementTree.parse(solve([{"problem": "One?", "answer": 1}], n=2)[0].files["plot"])
    first, second = (text for text in plot.findall("{*}text") if "@k" in text.text)
    for text, edge in ((first, float(second.get("x")) - 30), (second, WIDTH)):
        assert float(text.get("x")) + 7 * len(text.text) <= edge  # DejaVu Sans has 6.6 units a letter.


def test_early_stopping_reports_only_the_vote(solve, answers):
    answers(a=[trace(1)], b=[trace(1), trace(2)])
    problems = [{"problem": "a", "answer": 1}, {"problem": "b", "answer": 3}]
    plot = solve(problems, n=12)[0].files["plot"]
    report, rows = solve(problems, n=12, early_stop=True)
    assert [row["problem"] for row in rows] == ["a", "b"] * 4 + ["b"] * 8
    assert (report.skipped, report.tokens_saved, report.table[1].tie) == (8, report.tokens // 2, True)
    assert (report.metrics.vote.value, report.metrics.pass_at_1, report.metrics.pass_at_k) == (0.5, None, {})
    assert not plot.exists()


@pytest.mark.parametrize("early_stop", [False, True])
async def test_the_engine_is_full_and_the_window_bounded(runtime, files, script, model, early_stop):
    script(trace(1))
    model.go.on = False
    params = REASON_BATCH.params(**files({"problem": f"{n}?"} for n in range(2000)), early_stop=early_stop)
    runtime.wait(runtime.runs.start(REASON_BATCH, params, LOCAL_OWNER))
    await until(lambda: model.streams == model.slots * 3 // 4, timeout=60)
    await asyncio.sleep(0.2)
    gate = runtime.wait(runtime.manager.slot("reasoning")).gate
    assert gate.running + gate.waiting <= model.slots
    assert len(asyncio.all_tasks(runtime._loop)) < 400


def test_a_rerun_reuses_the_samples_only_under_the_same_settings(solve, script, tmp_path):
    script(trace(1))
    problems = [{"problem": "One?", "answer": 1}]
    first = solve(problems)[1]
    script(trace(2))
    report, again = solve(problems, export_path=tmp_path / "train.jsonl")
    assert (again, report.generated, report.exported) == (first, 0, 8)
    for change in ({"temperature": 0.7}, {"seed": 1}, {"n": 9}, {"thinking_budget": 99}):
        assert {row["answer"] for row in solve(problems, **change)[1]} == {"2"}


def test_samples_drawn_under_another_wording_are_not_reused(solve, script, monkeypatch):
    script(trace(1))
    solve([{"problem": "One?"}], n=2)
    monkeypatch.setattr("components.reasoning.prompts.SOLVE", "Solve: {problem}")
    assert solve([{"problem": "One?"}], n=2)[0].generated == 2


def test_the_export_holds_the_correct_whole_traces_as_chats(solve, model, tmp_path):
    replies = iter(["Sum.</think>\\boxed{2}", "Sum.</think>\\boxed{3}", "Sum.</think>\\boxed{2}" + " and" * 99])
    model.reply = lambda request: next(replies)
    rows = [{"prompt": OPENED, "reference_solution": "#### 2"}]
    solve(rows, n=3, temperature=1, max_tokens=20, export_path=tmp_path / "new" / "train.jsonl")
    (chat,) = read_rows(tmp_path / "new" / "train.jsonl")
    assert chat["messages"] == [
        {"role": "user", "content": "Two?"},
        {"role": "assistant", "content": "<think>\nSum.\n</think>\n\n\\boxed{2}"},
    ]


def test_a_problem_beyond_the_context_keeps_its_rows_and_loses_no_other(finish, files, script):
    script(trace(1))
    paths = files([{"problem": text, "answer": 1} for text in ("word " * 5000, "One?", "word " * 5000)])
    run = finish(REASON_BATCH, **paths, n=2)
    assert [(row["valid"], "error" in row) for row in read_rows(paths["output_path"])] == [
        (False, True),
        (True, False),
        (False, True),
    ] * 2
    table = read_csv(paths["output_path"].with_name("out.problems.csv"))
    assert [(line["number"], bool(line["error"])) for line in table] == [("1", True), ("2", False), ("3", True)]
    assert re.match(r"2 problem\(s\) could not be sampled.*Row 1: The input is", run.notices[0])


def test_a_formula_stays_text_in_every_csv(perform, files, script, tmp_path):
    script(trace("=1+1"))
    paths = files([{"problem": "=cmd()", "answer": "-5", "=A1": ["x"]}]) | {"output_path": tmp_path / "out.csv"}
    report = perform(REASON_BATCH, **paths, n=1)
    for kind in ("samples", "problems"):
        (line,) = read_csv(report.files[kind])
        assert (line["problem"], line["answer"], line["gold"]) == ("'=cmd()", "'=1+1", "-5")
    assert read_csv(report.files["samples"])[0]["'=A1"] == '["x"]'


def test_an_output_named_json_is_jsonl_and_says_so(finish, files, script, tmp_path):
    script(trace(1))
    run = finish(
        REASON_BATCH, **files([{"problem": "One?", "answer": 1}]) | {"output_path": tmp_path / "out.json"}, n=2
    )
    assert len(read_rows(tmp_path / "out.json")) == 2
    assert run.notices[0].startswith("out.json holds JSONL")


def test_a_line_separator_in_a_trace_does_not_end_its_line(solve, script):
    script("<think>one\u2028two\x85</think>1")
    assert solve([{"problem": "One?"}], n=1)[1][0]["completion"] == "<think>one\u2028two\x85</think>1"


@pytest.mark.parametrize(
    ("rows", "names", "cause"),
    [
        ([{"problem": "One?"}, {"answer": 2}], {}, "row 2: “problem”"),
        ([{"problem": "One?"}], {"output_path": "in.jsonl"}, "overwrite the input"),
        ([{"problem": "One?"}], {"export_path": "train.jsonl"}, "no gold answers"),
        ([{"problem": "One?", "answer": 1}], {"export_path": "out.jsonl"}, "overwrite the output"),
        ([], {"data_path": "nowhere.jsonl"}, "does not exist"),
    ],
)
def test_bad_input_is_refused_before_a_model_loads(finish, files, planner, tmp_path, rows, names, cause):
    run = finish(REASON_BATCH, **files(rows) | {field: tmp_path / name for field, name in names.items()})
    assert cause in run.error
    assert planner.events == []
