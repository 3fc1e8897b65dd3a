from itertools import pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from components.evidence.sentences import split_sentences


def spans(text):
    return [(span.kind, text[span.start : span.end]) for span in split_sentences(text)]


@pytest.mark.parametrize(
    "sentences",
    [
        ["It rose.", "Did it fall?", "No!"],
        ["Dr. Lee et al. saw it, e.g. The Hague in Fig. 2.", "J. R. Ames of the U.S. Navy did not."],
        ["They moved to the U.S.", "The rest stayed."],
        ["Lee et al. (2020) and Wu et al. [3] agree.", "Others do not."],
        ["It was 3.5 m on example.org today.", "2020 was worse."],
        ["It rose. [1][2]", "Next it fell [3].", "Then it held.[4, 5]", "So did we. [6].", "End"],
        ["It is made in the U.S. [1]", "Exports rose."],
        ["Call `a. B()` or $x. Y$ or \\(n! N\\) now.", "See [Part 1. Intro](a.md) too."],
        ["It costs $5.", "That one costs $6."],
        ['He said "Stop."', '"Why?" she asked.', "**It ended.**", "Good."],
        ["A line that is\nwrapped by hand.", "Another."],
        ["It was founded in\n1995.", "It grew."],
        ["E. coli and Salmonella spp. were found.", "mRNA was not.", "p53 was."],
        ["I said no.", "Wait... what now?", "nothing happened.", "really."],
    ],
)
def test_prose_is_cut_where_a_reader_would_cut_it(sentences):
    assert spans(" ".join(sentences)) == [("prose", sentence) for sentence in sentences]


def test_chinese_and_japanese_stops_need_no_space():
    sentences = ["价格涨了3.5倍。[1]", "为什么？", "他说：“不知道。”", "「はい。」と答えた。", "真的!", "对"]
    assert [text for _, text in spans("".join(sentences))] == sentences


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_markdown_marks_stay_outside_the_spans(line_end):
    text = "# Top #\nIntro:\n- One. Two\n1. [x] Three\n\n---\n> Said.\n> Again.\n\nNext\n====\n**Bold**\n"
    assert spans(text.replace("\n", line_end)) == [
        ("heading", "Top"),
        *[("prose", text) for text in ["Intro:", "One.", "Two", "Three", "Said.", "Again."]],
        ("heading", "Next"),
        ("heading", "Bold"),
    ]


def test_a_fenced_block_is_one_span_even_unclosed():
    closed, unclosed = "````md\n# A. B.\n\n```\n````", "~~~\nx. Y\n\nz"
    assert spans(f"Run:\n{closed}\nOr:\n{unclosed}\n") == [
        ("prose", "Run:"),
        ("code", closed),
        ("prose", "Or:"),
        ("code", unclosed),
    ]


@pytest.mark.parametrize("row", ["| {} | {} |", "{} | {}"])
def test_a_table_row_is_one_span(row):
    header, rule, first, second = (row.format(*cells) for cells in ["ab", ("---", ":-:"), ("One. Two", 1), "cd"])
    assert [text for _, text in spans(f"See\n{header}\n{rule}\n{first}\n{second}")] == ["See", header, first, second]


@settings(derandomize=True, deadline=None, max_examples=400)
@given(st.lists(st.sampled_from([*"Za. \n\r?。`$|#>*-=", "```", "[1]", "---", "**", "\\(", "\\)"])).map("".join))
def test_spans_are_ordered_and_trimmed_and_lose_no_letter(text):
    found = split_sentences(text)
    pieces = [text[span.start : span.end] for span in found]
    assert all(before.end <= after.start for before, after in pairwise(found))
    assert all(piece and piece == piece.strip() for piece in pieces)
    assert sum(piece.count("Z") for piece in pieces) == text.count("Z")


@pytest.mark.parametrize(
    "unit", [".", "a. ", "[", ". [1", "`", "`` `", "$a ", "\\(", "\\[", " ", "> ", "a\n", "[a](", "*"]
)
@pytest.mark.timeout(60)  # Work that grew with the square of the length would take far longer.
def test_repetitive_text_is_split_without_losing_its_end(unit):
    for text in ("x" + unit * 50_000 + "x", unit * 50_000 + "x"):
        assert split_sentences(text)[-1].end == len(text)
