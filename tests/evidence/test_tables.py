import csv
import io
import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from components.errors import InputError
from components.evidence.tables import Row, read_table, write_csv

CLEAN = 'question,answer\n"Who, then?",Zoë\nWhy?,"one\ntwo"\n'
CELLS = [{"question": "Who, then?", "answer": "Zoë"}, {"question": "Why?", "answer": "one\ntwo"}]


@pytest.fixture
def table(tmp_path):
    def read(content, name="rows.csv", expected=()):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return read_table(tmp_path / name, expected)

    return read


@pytest.mark.parametrize("expected", [(), ("question",)])
@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        "\ufeff" + CLEAN,
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        'question;answer\nWho, then?;Zoë\nWhy?;"one\ntwo"',
        'question\tanswer\nWho, then?\tZoë\nWhy?\t"one\ntwo"',
        'sep=|\nquestion|answer\nWho, then?|Zoë\nWhy?|"one\ntwo"',
        'question, answer\n"Who, then?", Zoë\nWhy?, "one\ntwo"',
        "\n,\n" + CLEAN + "\n,\n  \n",
        "My questions,\n\n" + CLEAN,
        'Quiz, round 2\nquestion;answer\nWho, then?;Zoë\nWhy?;"one\ntwo"',
        ',question,answer,,\n,"Who, then?",Zoë,,\n,Why?,"one\ntwo",,\n',
    ],
)
def test_a_table_reads_the_same_however_it_was_saved(table, content, expected):
    assert [row.cells for row in table(content, "ROWS.CSV", expected)] == CELLS


def test_a_row_is_numbered_by_the_line_it_starts_on(table):
    assert [row.number for row in table('sep=,\nTitle\na,b\n1,"x\ny"\n\n2,z\n')] == [4, 7]
    assert [row.number for row in table('{"a": 1}\n\n{"a": 2}\n', "rows.jsonl")] == [1, 3]
    assert [row.number for row in table('[\n\n{"a": 1},\n\n{"a": 2}]', "rows.json")] == [1, 2]


def test_expected_columns_find_a_header_under_a_full_row_of_notes(table):
    assert [row.cells for row in table("Exported,today\n" + CLEAN, expected=["Question"])] == CELLS


def test_one_column_keeps_its_commas(table):
    assert table("question\nIf so, why?\nIf not, how?\n", expected=["question"])[1].cells == {
        "question": "If not, how?"
    }


def test_decimal_commas_are_not_delimiters(table):
    assert table("low;high\n1,5;2,5\n3,5;4,5\n")[0].cells == {"low": "1,5", "high": "2,5"}


def test_an_unnamed_index_column_is_kept(table):
    assert table(",text\n0,a\n1,b\n")[0].cells == {"": "0", "text": "a"}


def test_a_very_long_cell_is_whole(table):
    assert len(table("a,b\n1," + "x" * 500_000)[0].get("b")) == 500_000


def test_json_keeps_its_keys_and_values(table):
    item = {"Question ": "a\u2028b", "n": 0, "tags": [{"x": None}]}
    assert table(json.dumps(item, ensure_ascii=False), "rows.jsonl")[0].cells == item
    assert table(json.dumps([item], indent=2), "rows.jsonl")[0].cells == item


def test_get_gives_the_first_filled_column_whatever_its_spelling():
    row = Row(1, {"Title": " ", " Abstract_Note": "text", "flag": False, "n": 0, "gap": float("nan")})
    assert row.get("title", "abstract note") == "text"
    assert row.get("flag") is False
    assert row.get("N") == 0
    assert row.get("title", "gap", "other") is None


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("t.csv", "a,b\n1,2\n1,2,3\n4,5\n", "t.csv, line 3: the header has 2 columns but this row has 3"),
        ("t.csv", "a,b\n1,2,3,4\n", "t.csv, line 2: the header has 2 columns but this row has 4"),
        ("t.csv", "a,b,c\n1,2,3\n1,2\n", "line 3: the header has 3 columns but this row has 2"),
        ("t.csv", "a,A\n1,2\n", "line 1: 2 columns are called “a”"),
        ("t.csv", "a,,c\n1,2,3\n", "column 2 holds a value but has no name"),
        ("t.csv", 'a,b\n1,"open\n2,3\n', "line 2: a quoted cell"),
        ("t.csv", "a,b\n", "no rows"),
        ("t.csv", "\n\n", "no rows"),
        ("t.csv", "a,b\né,2".encode("cp1252"), "save it as UTF-8"),
        ("t.csv", "a,b\n1,2".encode("utf-16-le"), "save it as UTF-8"),
        ("t.jsonl", '{"a": 1}\n{"a": }\n', "t.jsonl, line 2, column 7"),
        ("t.json", '[\n{"a": 1}\n{"a": 2}]', "t.json, line 3"),
        ("t.json", '[{"a": 1}, 2]', "item 2: this is not an object"),
        ("t.json", '{\n"rows": []\n}', "a list of objects"),
        ("t.xlsx", "x", "save it as CSV"),
    ],
)
def test_a_bad_table_is_refused_with_its_cause(table, name, content, message):
    with pytest.raises(InputError, match=message):
        table(content, name)


def test_a_formula_is_written_as_text_and_a_number_as_it_is():
    written = write_csv([["=1+1", " @x", "-a", "+1+2", "-5", -5, None, "a,b"]])
    assert list(csv.reader(io.StringIO(written))) == [["'=1+1", "' @x", "'-a", "'+1+2", "-5", "-5", "", "a,b"]]


@settings(derandomize=True, deadline=None, max_examples=200)
@given(
    rows=st.lists(st.tuples(*[st.text('ab,;\t"\n é', max_size=8).map("x{}".format)] * 3), min_size=1, max_size=5),
    delimiter=st.sampled_from(",;\t"),
    expected=st.sampled_from([(), ("two",)]),
)
def test_what_a_csv_writer_saves_is_read_back(tmp_path_factory, rows, delimiter, expected):
    path = tmp_path_factory.getbasetemp() / "written.csv"
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file, delimiter=delimiter).writerows([("one", "two", "three"), *rows])
    assert [tuple(row.cells.values()) for row in read_table(path, expected)] == rows
