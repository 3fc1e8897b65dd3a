from concurrent.futures import ThreadPoolExecutor
from functools import partial

import pytest
from PIL import ImageChops

from components.errors import InputError
from components.evidence import pdf
from components.evidence.pdf import read_pdf, render_page
from tests.evidence.pdfs import lines, table, text, write_pdf

FULL_LINE = "The harbour took in more grain this year than it did in"


@pytest.fixture
def make_pdf(tmp_path):
    return partial(write_pdf, tmp_path / "report.pdf")


def test_pages_keep_their_numbers_past_a_blank_one(make_pdf):
    blocks = read_pdf(make_pdf(lines("One"), [], lines("Three")))
    assert [(block.page, block.text) for block in blocks] == [(1, "One"), (3, "Three")]


def test_wrapped_lines_are_joined_and_short_ones_are_not(make_pdf):
    [block] = read_pdf(make_pdf(lines(FULL_LINE, "March of last year.", "Owner: Ames", "Status: open")))
    assert block.text == f"{FULL_LINE} March of last year.\n\nOwner: Ames\n\nStatus: open"


def test_a_broken_word_is_mended_and_a_compound_keeps_its_hyphen(make_pdf):
    [block] = read_pdf(make_pdf(lines("A deep-sea ship left the har-", "bour for the deep-", "sea route.")))
    assert block.text == "A deep-sea ship left the harbour for the deep-sea route."


@pytest.mark.parametrize("turn", ["", "0 1 -1 0 800 0 cm"])
def test_table_rows_keep_their_lines_and_cells(make_pdf, turn):
    [block] = read_pdf(make_pdf([turn, *table(("Pier", "Tons"), ("north quay", "1,200"), ("south", "35"))]))
    assert block.text == "| Pier | Tons |\n| north quay | 1,200 |\n| south | 35 |"


def test_an_exponent_does_not_join_its_number(make_pdf):
    [block] = read_pdf(make_pdf([text("10", 700), text("3", 704, x=83.2, size=7), text("tons", 700, x=91)]))
    assert block.text == "10^3 tons"


@pytest.mark.parametrize(
    ("declared", "title"),
    [
        ("", "Annual report"),
        ("Microsoft Word - draft3.doc", "Annual report"),
        ("Report", "Annual report"),
        ("Annual report, Kelby harbour", "Annual report, Kelby harbour"),
        ("Kelby harbour", "Kelby harbour › Annual report"),
    ],
)
def test_every_page_carries_a_title_that_the_first_page_bears_out(make_pdf, declared, title):
    first = [text("Internal", 780), text("Annual report", 740, size=20), *lines("Kelby harbour", FULL_LINE)]
    assert [block.title for block in read_pdf(make_pdf(first, lines("More"), title=declared))] == [title, title]


def test_only_the_highlighted_words_are_marked(make_pdf):
    path = make_pdf(lines("Unrelated"), [text("The ship left", 700), text("The crane was mended today", 400)])
    plain = render_page(path, 2)
    left, top, right, bottom = ImageChops.difference(plain, render_page(path, 2, "the crane was mended.")).getbbox()
    assert (left, top, right, bottom) == pytest.approx((142, 783, 354, 803), abs=6)
    assert render_page(path, 2, "nothing here") == plain


def test_threads_can_read_and_render_at_once(make_pdf):
    path = make_pdf(*[lines(FULL_LINE)] * 20)
    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(lambda _: (read_pdf(path), render_page(path, 1, "grain").size), range(12)))
    assert results == [results[0]] * 12


def test_what_cannot_be_read_is_refused_with_its_cause(make_pdf, monkeypatch):
    with pytest.raises(InputError, match="no text layer"):
        read_pdf(make_pdf([]))
    with pytest.raises(InputError, match="no page 2"):
        render_page(make_pdf([]), 2)
    monkeypatch.setattr(pdf, "MAX_PAGES", 1)
    with pytest.raises(InputError, match="more than 1 pages"):
        read_pdf(make_pdf([], []))


@pytest.mark.parametrize(
    ("name", "cause"), [("libreoffice-writer-password", "password"), ("imagemagick-images", "scan")]
)
def test_real_locked_and_scanned_files_are_refused(public_data, name, cause):
    with pytest.raises(InputError, match=f"{name}.pdf .*{cause}"):
        read_pdf(public_data / f"documents/{name}.pdf")


def test_a_real_paper_in_two_columns_reads_in_order(public_data):
    first, _, last = read_pdf(public_data / "documents/multicolumn.pdf")
    assert "Donec nonummy pellentesque ante." in first.text
    assert "\n| Czech Republic | 10.7 | 78,866 | Prague | Czech |\n" in last.text
