import json
import tracemalloc

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from components.errors import InputError
from components.reasoning.batch.problems import Problem, check_problems, find_problem
from tests.reasoning.traces import write_rows


@pytest.fixture
def read(tmp_path):
    def read(name, content):
        (path := tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return check_problems(path, tmp_path / "run")

    return read


def contents(problems):
    return [(problems[index].text, problems[index].gold) for index in range(len(problems))]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.jsonl", '\ufeff\n{"problem": "One?", "answer": 1}\r\n\r\n{"Question": "Two?", "answer": "So.\\n#### 02"}'),
        ("a.txt", '{"question": "One?", "answer": "1"}\n{"question": "Two?", "answer": "It is \\\\boxed{02}."}\n'),
        ("a.jsonl", '[{"problem": "One?", "answer": "1"},\n {"problem": "Two?", "answer": "02"}]'),
        ("a.json", '{"problem": "One?", "answer": "1"}\n{"problem": "Two?", "answer": "02"}'),
        ("a.CSV", "\ufeffMy problems\n\nid;Problem;ANSWER\r\n1;One?;1\r\n;;\r\n2;Two?;02\r\n"),
        ("a.csv", "problem,solution\nOne?,So $\\boxed{1}$.\nTwo?,The answer is 02.\n"),
        ("a.csv", "prompt,problem,answer\n,One?,1\n,Two?,02\n"),
    ],
)
def test_files_as_people_save_them_give_the_same_problems(read, name, content):
    problems = read(name, content)
    assert (contents(problems), problems.plain, problems.notices) == ([("One?", "1"), ("Two?", "02")], True, [])


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.jsonl", '{"problem": "One?"}\n\n{"problem": " "}', "a.jsonl, row 3: “problem”"),
        ("a.jsonl", '{"prompt": "One?"}\n{"problem": "Two?"}', "a.jsonl, row 2: “prompt” is missing"),
        ("a.jsonl", '{"prompt": ""}', "a.jsonl, row 1: “prompt” is missing"),
        ("a.jsonl", '{"prompt": [{"role": "user"}]}', "row 1: “prompt” holds"),
        ("a.jsonl", '{"problem": "One?", "answer": [1, 2]}', "row 1: “answer” holds"),
        ("a.jsonl", '{"problem": "\\ud83d"}', "row 1: “problem” holds half a character"),
        ("a.jsonl", '{"problem": "One?"}\n{"problem": ', "a.jsonl, line 2: the JSON is broken"),
        ("a.jsonl", '{"problem": "One?"}\n"Two?"', "a.jsonl, line 2: this is not an object"),
        ("a.jsonl", b'{"problem": "caf\xe9"}', "not UTF-8"),
        ("a.jsonl", "", "is empty"),
        ("a.csv", "problem,answer\n", "has no rows"),
        ("a.csv", "task,answer\nOne?,1\n", "a.csv, row 2: “problem”"),
        ("a.xlsx", b"PK\x03\x04", "save it as CSV"),
    ],
)
def test_a_bad_file_is_refused_with_its_row_and_field(read, name, content, message):
    with pytest.raises(InputError, match=message):
        read(name, content)


@pytest.mark.parametrize(
    ("given", "gold", "notice"),
    [
        (0, "0", ""),
        (None, None, "Nothing is scored"),
        ("1,000", "1,000", ""),
        ("(1,2)", "(1,2)", ""),
        ("Add the two numbers and then halve what you get.", None, "not scored, first row 1"),
        ("#DIV/0!", None, "not scored"),
        ("NaN", None, "not scored"),
        ("0,125", "0,125", "may be misread, first row 1"),
        ("1.250,5", "1.250,5", "may be misread"),
        ("(3)", "(3)", "may be misread"),
    ],
)
def test_a_gold_that_cannot_be_graded_as_it_is_meant_is_named(read, given, gold, notice):
    problems = read("a.json", json.dumps([{"problem": "?", "answer": given}]))
    assert (problems[0].gold, bool(problems.notices)) == (gold, bool(notice))
    assert notice in "".join(problems.notices)


@pytest.mark.parametrize(
    "prompt",
    [
        "<|im_start|>system\nBe good.<|im_end|>\n<|im_start|>user\nTwo?<|im_end|>\n<|im_start|>assistant\n<think>\n",
        "<｜begin▁of▁sentence｜>Be good.<｜User｜>Two?<｜Assistant｜>",
        "<|start_header_id|>user<|end_header_id|>\n\nTwo?<|eot_id|><|start_header_id|>assistant<|end_header_id|>",
        "<s>[INST] Two? [/INST]",
        "Two?\n",
    ],
)
def test_the_question_is_found_inside_its_template(prompt):
    assert Problem(1, prompt, None, {}).question == "Two?"


@settings(derandomize=True, deadline=None, max_examples=40)
@given(st.lists(st.text().filter(str.strip), min_size=1, max_size=4))
def test_any_prompt_comes_back_unchanged(tmp_path_factory, prompts):
    folder = tmp_path_factory.mktemp("any")
    lines = [json.dumps({"prompt": prompt}, ensure_ascii=False) for prompt in prompts]
    (folder / "in.jsonl").write_text("\n".join(lines), "utf-8")
    assert [text for text, _ in contents(check_problems(folder / "in.jsonl", folder))] == prompts
    assert (find_problem(folder, len(prompts) - 1).text, find_problem(folder, len(prompts))) == (prompts[-1], None)


def test_checking_keeps_only_a_few_bytes_a_row(tmp_path):
    path = write_rows(tmp_path / "in.jsonl", ({"problem": f"{n} " + "word " * 100} for n in range(5000)))
    tracemalloc.start()
    try:
        assert len(check_problems(path, tmp_path)) == 5000
        assert tracemalloc.get_traced_memory()[1] < path.stat().st_size / 5
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize(
    ("name", "count", "plain", "gold"),
    [
        ("promptcot_aime2024", 30, False, "33"),
        ("promptcot_qwq_aime2025", 30, False, "70"),
        ("aime24_plain", 30, True, "204"),
        ("gsm8k_200", 200, True, "18"),
        ("qwen_math_100x8", 100, True, "420"),
    ],
)
def test_public_files_are_read_with_every_gold(public_data, tmp_path, name, count, plain, gold):
    problems = check_problems(public_data / "reasoning" / f"{name}.jsonl", tmp_path)
    assert (len(problems), problems.graded, problems.plain, problems[0].gold) == (count, count, plain, gold)
    assert "|>" not in problems[0].question
