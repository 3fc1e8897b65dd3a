import pytest

from components.evidence.blocks import Block
from components.evidence.webpage import html_text


def test_sections_are_kept_and_page_furniture_is_not():
    assert html_text(
        "<!DOCTYPE html><HTML><title>Port</title><style>p {}</style><nav>Home</nav>"
        "<div><a href=a>News</a> | <a href=b>Shop</a></div><script>x()</script><p hidden>Secret"
        "<h1>Port</h1><p>It <b>gr</b>ew\nby 10<sup>3</sup>&nbsp;t.<h2>Plans</h2><ul><li>Dredge</ul><footer>Legal"
    ) == [Block("It grew by 10^3 t.", "Port"), Block("- Dredge", "Port › Plans")]


def test_only_the_main_element_is_read_where_there_is_one():
    page = "<p>Cookies?</p><main><article><p>One</p></article><article><p>Two</p></article></main>"
    assert html_text(page) == [Block("One\n\nTwo")]


def test_a_table_keeps_its_links_and_the_columns_of_merged_cells():
    [block] = html_text(
        "<table><tr><th colspan=2>Place<th>Tons<tr><td rowspan=2><a href=k>Kelby</a><td>north<td>5<tr><td>south<td>7"
    )
    assert block.text == "| Place |  | Tons |\n| Kelby | north | 5 |\n| Kelby | south | 7 |"


def test_a_table_that_lays_out_the_page_is_read_as_text():
    assert html_text("<table><tr><td><td><h1>Port</h1><p>One<p>Two</table>") == [Block("One\n\nTwo", "Port")]


@pytest.mark.parametrize("page", ["<p>Zoë</p>", "\ufeff<p>Zoë</p>".encode(), '<?xml version="1.0"?><html><p>Zoë'])
def test_a_fragment_bytes_and_xhtml_read_alike(page):
    assert html_text(page) == [Block("Zoë")]


@pytest.mark.parametrize("page", ["", "<html><script>x()</script>", b"\x89PNG\x00\x01" * 30])
def test_a_page_without_text_gives_no_blocks(page):
    assert html_text(page) == []
