import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from components.evidence.citations import read_markers, write_markers


@pytest.mark.parametrize(
    ("text", "clean", "sources"),
    [
        ("Tides rise [1]. They fall. [2]", "Tides rise. They fall.", [[1], [2]]),
        ("Tides rise [2][1].", "Tides rise.", [[2, 1]]),
        ("Tides rise [1, 2].", "Tides rise.", [[1, 2]]),
        ("Tides rise [2][1-2].", "Tides rise.", [[2, 1]]),
        ("Tides rise [Source 2].", "Tides rise.", [[2]]),
        ("As [1] says, tides rise[0].", "As says, tides rise.", [[1]]),
        ("Take weights[1] over the range [1, 2] cm.", "Take weights[1] over the range [1, 2] cm.", [[]]),
        ("I found:\n\n| a | b |\n| --- | --- |\n| c | d |", "I found:\n\n| a | b |\n| --- | --- |\n| c | d |", [[]]),
        ("Tides rise [7].", "Tides rise.", [[]]),
        ("潮水上涨【1】。", "潮水上涨。", [[1]]),
        ("Use `x[1]` on [0, 1] since [2023].", "Use `x[1]` on [0, 1] since [2023].", [[]]),
        ("It costs $5 [1] or $6 [2].", "It costs $5 or $6.", [[1, 2]]),
        ("# Title\n\n```\na[1]\n```", "# Title\n\n```\na[1]\n```", [[]]),
    ],
)
def test_markers_are_read_off_and_those_that_point_nowhere_vanish(text, clean, sources):
    read, sentences = read_markers(text, sources=2)
    assert (read, [sentence.sources for sentence in sentences]) == (clean, sources)


def test_markers_are_written_before_the_closing_punctuation():
    text, sentences = read_markers("- Tides rise. [2]\n- **They fall.**\n\n| Moon | near [1] |", sources=2)
    sentences[1].support = "unsupported"
    assert (
        write_markers(text, sentences) == "- Tides rise [2].\n- **They fall (not confirmed).**\n\n| Moon | near [1] |"
    )


@settings(derandomize=True, deadline=None)
@given(
    st.lists(st.sampled_from(["Word", " ", ". ", "[1]", "[9]", "\n", "\n\n", "- ", "`", "```", "$", "。", "# ", "|"]))
)
def test_every_sentence_stands_at_its_offset_and_cites_only_real_sources(pieces):
    text, sentences = read_markers("".join(pieces), sources=2)
    for sentence in sentences:
        assert text[sentence.start :].startswith(sentence.text)
        assert set(sentence.sources) <= {1}
    for sentence in sentences:
        sentence.sources = []
    assert write_markers(text, sentences) == text
