from hypothesis import given, settings
from hypothesis import strategies as st

from components.evidence.blocks import Block
from components.evidence.chunking import PASSAGE_SIZE, WHOLE_SIZE, split_passages

SENTENCE = "The tide came in a little later than it had on the day before. "


def texts(text, **place):
    return [passage.text for passage in split_passages([Block(text, **place)])]


def test_passages_keep_their_place_and_never_span_blocks():
    passages = split_passages([Block(SENTENCE * 30, "T", page=1), Block(" "), Block("Short.", "T", page=2)])
    assert [(passage.title, passage.page) for passage in passages] == [("T", 1), ("T", 1), ("T", 2)]


def test_a_long_paragraph_is_cut_at_sentence_ends():
    assert texts(SENTENCE * 40) == [(SENTENCE * count).strip() for count in (15, 15, 10)]


def test_short_paragraphs_are_merged_and_a_longer_one_stays_whole():
    short, long = (SENTENCE * 3).strip(), (SENTENCE * 22).strip()
    assert texts(f"{short}\n\n{short}\n\n{long}") == [f"{short}\n\n{short}", long]


def test_a_heading_and_a_page_number_do_not_stand_alone():
    page = f"Results\n\n{(SENTENCE * 20).strip()}\n\n7"
    assert texts(page) == [page]


def test_a_row_stays_with_its_other_columns():
    row = f"{SENTENCE * 20}\n\nauthors: {'Ames, ' * 20}Lee"
    assert texts(row, row=2) == [row]


def test_chinese_passages_are_about_250_characters():
    assert [len(text) for text in texts("今天的潮水比昨天晚。" * 60)] == [250, 250, 100]


def test_each_part_of_a_long_table_has_the_header_and_whole_rows():
    rows = [f"| Pier no. {number} | {number * 7} |" for number in range(200)]
    parts = [text.split("\n") for text in texts("\n".join(["| Pier | Tons |", *rows]))]
    assert len(parts) > 3
    assert {part[0] for part in parts} == {"| Pier | Tons |"}
    assert [row for part in parts for row in part[1:]] == rows


def test_text_without_any_break_is_still_cut():
    assert texts("x" * 5000) == ["x" * PASSAGE_SIZE] * 5


@settings(derandomize=True, deadline=None)
@given(
    st.lists(st.tuples(st.sampled_from([SENTENCE, "\n", "\n\n", "x", "字", " ", "- a\n", "```"]), st.integers(1, 900)))
)
def test_nothing_is_lost_and_no_passage_is_too_long(runs):
    text = "".join(unit * count for unit, count in runs[:6])
    passages = texts(text)
    assert "".join("".join(passages).split()) == "".join(text.split())
    assert all(0 < len(passage) <= WHOLE_SIZE for passage in passages)
