import re

import pytest

from components.evidence.citations import read_markers
from components.ui.markup import cited_markdown, highlighted, link, markdown


@pytest.mark.parametrize(
    "text",
    [
        "<script>alert(1)</script>",
        '<img src="http://a.test/x" onerror="alert(1)">',
        "![x](http://a.test/x)",
        "[x](javascript:alert(1))",
        "<form><input></form>",
        r"$\text{<img src=x onerror=alert(1)>}$",
        r"\(\href{javascript:alert(1)}{x}\)",
    ],
)
def test_nothing_in_a_text_comes_alive(text):
    assert not re.search(r"<(?:script|img|form|input)|<[^>]*(?:onerror|javascript:)", markdown(text))


@pytest.mark.parametrize(
    "text", [r"$\frac{1}{2}$", r"\(\frac{1}{2}\)", "$$\n\\frac{1}{2}\n$$", r"So \[\frac{1}{2}\] it is."]
)
def test_mathematics_is_rendered_in_every_notation(text):
    assert "<mfrac>" in markdown(text)


def test_prices_and_broken_formulas_stay_text():
    assert markdown("From $5 to $6.") == "<p>From $5 to $6.</p>\n"
    assert "left" in markdown(r"$\left($")


def test_a_citation_is_a_button_whose_state_is_in_words_and_cannot_be_forged():
    text, sentences = read_markers("Tides rise [2]. Odd \ue0000\ue001 and &#xE000;0&#xE001; text.", 2)
    sentences[0].support = "unsupported"
    html = cited_markdown(text, sentences, "run")
    assert re.findall(r'data-sentence="(\d+)" data-source="(\d+)"', html) == [("0", "2")]
    assert ">not confirmed</span>" in html


def test_highlights_and_links_escape_their_text():
    assert highlighted("a <b> c.", ["<b>"]) == "a <mark>&lt;b&gt;</mark> c."
    assert link("javascript:alert(1)") == "javascript:alert(1)"
