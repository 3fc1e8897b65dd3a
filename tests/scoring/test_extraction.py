import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from components.scoring.extraction import CLOSING_CHARACTERS, extract_answer, gold_answer

seeded = settings(derandomize=True, deadline=None)


@pytest.mark.parametrize(
    ("response", "answer"),
    [
        (r"First \boxed{3}, but really \boxed{\frac{1}{\sqrt{2}}}. The answer is 9.", r"\frac{1}{\sqrt{2}}"),
        (r"\boxed{\left\{ 1 \right.}", r"\left\{ 1 \right."),
        (r"\boxed{7}, which I put in \boxed{} as asked", "7"),
        (r"\boxed{7} or perhaps \boxed{\frac{1}{", "7"),
        (r"<think>\boxed{1}</think>It is 2.", "2"),
        (r"So $\boxed 12$, in 3 steps.", "12"),
        (r"\boxed{\boxed{4}}", "4"),
        (r"<think>So far \boxed{1}", None),
    ],
)
def test_the_last_complete_box_after_the_thinking_wins(response, answer):
    assert extract_answer(response) == answer


@pytest.mark.parametrize(
    ("response", "answer"),
    [
        ("The answer is 18. That took 3 steps.", "18"),
        ("The answer is 17. No wait, the answer is: **1,800.50**", "1,800.50"),
        ("The answer is $18, because 9 eggs cost $2 each.", "$18"),
        (r"The final answer is $\frac{1}{2}$. I hope it is correct.", r"\frac{1}{2}"),
        ("**Final Answer:**\r\n\\[\r\n2\\sqrt{3}\r\n\\]", r"2\sqrt{3}"),
        ("The answer is $2$ or $3$.", "2 or 3"),
        ("The answer is 3 + 4 = 7.", "7"),
        ("The answer is $y = 2x + 1$.", "y = 2x + 1"),
        ("The answer is 2**10.", "2**10"),
        ("Answer: John F. Kennedy", "John F. Kennedy"),
        ("The answer is 12 apples for each of the children in the class.", "12"),
        ("The answer is as follows:\nShe has 5 left.", "5"),
        ("9 * 2 = 18\n#### 18\nThat was 1 way.", "18"),
        ("#### Step 1\nAdd them.\n#### Result\nShe has 12 left.", "12"),
        ("The answer is 5. Indeed 2 + 3 = 5, so the answer is correct.", "5"),
        ("Answer: Paris\nI hope this answer is what you wanted!", "Paris"),
        ("The answer should be 7. That took 3 steps.", "7"),
        ("The answer is most likely *7*.", "7"),
        ("The answer is 2 *x* y.", "2 x y"),
        ("The answer is 72 clips in April and May.", "72 clips"),
        ("<answer> Paris </answer>", "Paris"),
        ("所以答案是 42。", "42"),
    ],
)
def test_a_stated_answer_is_taken_without_its_explanation(response, answer):
    assert extract_answer(response) == answer


@pytest.mark.parametrize(
    "response",
    [
        "B",
        "(B)",
        "The answer is (B) 42.",
        "The answer is B. It has 4 legs.",
        "The answer is B because it has 4 legs.",
        "The answer is option B",
        "The answer is clearly B.",
        "<answer>B</answer>",
        "**B.** Paris\n\nIt has been the capital since 987.",
        "A) 1\nB) 2\nC) 3\nThe correct option is B.",
        r"The correct graph is \(B\).",
        "So B is correct, with 4 legs.",
    ],
)
def test_a_choice_letter_comes_before_a_number(response):
    assert extract_answer(response) == "B"


@pytest.mark.parametrize(
    ("response", "answer"),
    [
        ("She sells 9 eggs and makes 1,800 dollars.\n\nI hope this helps!", "1,800"),
        ("It falls to -3.5.", "-3.5"),
        ("It falls to –3.5.", "–3.5"),
        ("Tom has **8 dollars** left after buying 3 pens.", "8"),
        ("**2** pens cost 6.", "6"),
        ("She pays $5 and then $6.", "$6"),
        ("That leaves 3/4 of the cake.", "3/4"),
        ("The answer is: Janet makes $18 every day.", "$18"),
        ("So it costs 1.5 million.", "1.5 million"),
        ("They arrive at 4:30.", "4:30"),
        ("So we get\n\\[\n2 \\cdot \\sqrt{3} = 2\\sqrt{3}\n\\]", r"2\sqrt{3}"),
        ("所以一共有18个。", "18"),
    ],
)
def test_a_final_number_is_taken_whole(response, answer):
    assert extract_answer(response) == answer


@pytest.mark.parametrize(
    "response",
    [
        "",
        "A good essay needs a thesis. I would start there.",
        "Rome fell in 476. The causes were many. Historians still argue about them.",
        "The answer is that nobody knows.",
        "Try these:\n1. Sleep more.\n2. Drink H2O.\n3. Read about COVID-19 [4].",
        "A) Save more\nB) Spend less",
        "Use this:\n```python\nprint(1)\n```",
    ],
)
def test_open_ended_text_has_no_answer(response):
    assert extract_answer(response) is None


@pytest.mark.parametrize(
    ("reference", "gold"),
    [
        ("So \\boxed{033}.\n#### 33\n", "33"),
        (r"So $\boxed{\frac{1}{2}}$.", r"\frac{1}{2}"),
        (" 025 ", "025"),
        ("9 * 2 = 18\r\n#### 18\r\nThe answer is: 18", "18"),
        ("#### Step 1\nAdd 2 and 3.\n#### Step 2\nSo $\\boxed{5}$.", "5"),
        ("So it is in France.\n#### Paris", "Paris"),
        ("Add 2 and 3. The answer is 5.", "5"),
    ],
)
def test_the_gold_is_the_end_of_a_reference_solution(reference, gold):
    assert gold_answer(reference) == gold


def test_a_gsm8k_solution_read_as_a_response_gives_its_gold(public_data):
    for line in (public_data / "reasoning/gsm8k_200.jsonl").read_text().splitlines():
        solution = json.loads(line)["answer"]
        assert extract_answer(solution) == gold_answer(solution)


PIECES = [
    "\\boxed{",
    "{",
    "}",
    "$",
    "\\(",
    "\\[",
    "\\",
    "answer is ",
    "####",
    "\n",
    " ",
    "1",
    "1,",
    ".",
    "=",
    "(A)",
    " *",
]
noise = st.lists(st.sampled_from(PIECES)).map("".join)


@seeded
@given(noise, st.recursive(st.sampled_from(["1", "x", r"\{"]), lambda inner: inner.map(lambda s: f"a^{{{s}}}")))
def test_a_box_is_found_whatever_comes_before_it(before, content):
    assert extract_answer(f"{before} \\boxed{{{content}}}") == content


@seeded
@given(noise)
def test_an_answer_is_never_blank(response):
    answer = extract_answer(response)
    assert answer is None or answer.strip()


@pytest.mark.timeout(60)  # Work that grew with the square of the length would take far longer.
@pytest.mark.parametrize("piece", PIECES)
def test_an_answer_is_found_after_a_repetition_loop(piece):
    assert extract_answer(f"The answer is x{piece * 100_000}x</think>The answer is 7.") == "7"
    assert len(extract_answer(f"The answer is x{piece * 100_000}x") or "") <= CLOSING_CHARACTERS
