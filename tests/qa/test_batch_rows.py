import csv
import json

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from components.errors import InputError
from components.qa.batch.rows import COLUMNS, FLAG, read_questions

PROPERTY = settings(derandomize=True, deadline=None, suppress_health_check=[HealthCheck.function_scoped_fixture])
DROP = {"passage": "Ines ran 40 yards.", "query_id": "a"}


@pytest.fixture
def read(tmp_path):
    def read(*rows, data_type="normal"):
        (path := tmp_path / "in.jsonl").write_text("\n".join(json.dumps({"question": "Who?"} | row) for row in rows))
        return read_questions(path, data_type)

    return read


def test_flags_are_read_however_they_are_spelled(read):
    yes, no = [True, 1, 1.0, "1", "TRUE", " Yes "], [False, 0, "0", "false", "False", "NO"]
    questions = read(*({FLAG: flag} for flag in [*yes, *no, "", None, float("nan")]))
    assert [question.flag for question in questions] == [True] * 6 + [False] * 6 + [None] * 3


@pytest.mark.parametrize(
    ("row", "field"),
    [
        ({"question": " "}, "question"),
        ({"question": ["Who?"]}, "question"),
        ({"question": "Who \ud83d?"}, "question"),
        ({FLAG: "maybe"}, FLAG),
        ({FLAG: 0.7}, FLAG),
        ({"cotriever_results": "Some text."}, "cotriever_results"),
        ({"cotriever_results": [{"title": "No text"}]}, "cotriever_results"),
        ({"answers": "['Ines' 'Ana']"}, "answers"),
        ({"answer": {"unknown": "shape"}}, "answer"),
    ],
)
def test_an_error_names_the_row_and_the_field(read, row, field):
    with pytest.raises(InputError, match=f"in.jsonl, row 2: “{field}”"):
        read({}, row)


@pytest.mark.parametrize(
    ("row", "cause"), [({"query_id": "b"}, "“passage” is missing"), (DROP, "“query_id” is the same as in row 1")]
)
def test_a_drop_row_needs_its_passage_and_an_id_of_its_own(read, row, cause):
    with pytest.raises(InputError, match=f"row 2: {cause}"):
        read(DROP, row, data_type="drop")


def test_the_single_passage_stands_in_only_for_missing_results(read):
    questions = read(
        {"cotriever_results": [{"text": "One."}, {"text": ""}, {"text": "Two."}], "refer_passage": "Other."},
        {"cotriever_results": [], "refer_passage": "[1] A note [2]"},
        {"refer_passage": '["Ode"] was sung by them all [2]'},
    )
    assert [[passage.text for passage in question.passages] for question in questions] == [
        ["One.", "Two."],
        ["[1] A note [2]"],
        ['["Ode"] was sung by them all [2]'],
    ]


@pytest.mark.parametrize(
    ("data_type", "row", "golds"),
    [
        ("normal", {"answer": 0}, [("0",)]),
        ("normal", {"answer": 18.0}, [("18",)]),
        ("normal", {"answer": "[0, 1]"}, [("[0, 1]",)]),
        ("normal", {"answer": "", "answer_ground_truth": ["A", "B"]}, [("A",), ("B",)]),
        ("normal", {"answers": {"text": ["A", "B"], "answer_start": [0, 4]}}, [("A",), ("B",)]),
        ("normal", {"answers": "[1990, 1991]"}, [("1990",), ("1991",)]),
        ("drop", {"answer": ["A", "B"]}, [("A", "B")]),
        ("drop", {"answers": ["A", ["B", "C"]]}, [("A",), ("B", "C")]),
        ("drop", {"answer": {"number": "", "spans": ["A", "B"], "date": {"day": ""}}}, [("A", "B")]),
        ("drop", {"answer": {"number": "", "spans": [], "date": {"month": "May", "year": "1611"}}}, [("May 1611",)]),
    ],
)
def test_gold_answers_are_read_in_their_usual_shapes(read, data_type, row, golds):
    assert list(read(DROP | row, data_type=data_type)[0].golds) == golds


@PROPERTY
@given(
    st.lists(st.text("ab '\",[]é\\", min_size=1).map("x{}x".format), min_size=1), st.sampled_from([json.dumps, repr])
)
def test_lists_in_csv_cells_are_read_as_they_were_saved(tmp_path, texts, spell):
    with (path := tmp_path / "in.csv").open("w", encoding="utf-8", newline="") as file:
        cells = ["Who?", spell(texts), spell([{"text": text} for text in texts])]
        csv.writer(file).writerows([["Question", "Answers", "cotriever_results"], cells])
    (question,) = read_questions(path, "normal")
    assert [gold for (gold,) in question.golds] == [passage.text for passage in question.passages] == texts


@PROPERTY
@given(
    st.sampled_from(COLUMNS),
    st.recursive(
        st.none() | st.booleans() | st.floats() | st.text("[]{}'\"a1, "),
        lambda inner: st.lists(inner) | st.dictionaries(st.sampled_from(["text", "title", "spans", "date"]), inner),
        max_leaves=5,
    ),
)
def test_any_value_is_read_or_refused_by_its_name(read, column, value):
    try:
        read(DROP | {column: value}, data_type="drop")
    except InputError as error:
        assert f"row 1: “{column}”" in str(error)  # noqa: PT017
