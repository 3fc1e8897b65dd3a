import random

import pytest

from components.errors import InputError
from components.evidence.papers import Paper
from components.survey.outline import Outline, Theme, read_outline
from components.survey.pipeline import SURVEY
from tests.survey.birds import body, cited_keys

KNOWN = [Paper(key=f"Key{n}", title=f"Paper [number] {n}", year=2000 + n, doi=f"10.1234/x{n}") for n in range(9)]


def shape(outline):
    return [(theme.heading, theme.level, [paper.key for paper in theme.papers]) for theme in outline.themes]


def test_a_survey_can_stop_at_its_outline_and_be_written_from_the_edited_one(write, model):
    first = write(outline_only=True)
    assert (first.markdown, first.references) == ("", [])
    assert not any(request.opening for request in model.requests)
    assert "\n## Owl hearing\n- Owl hearing with uneven ears (2018) [p2]\n" in first.outline

    edited = "# My title\n## Senses\n### Ears\np0\n- Tern migration distance\n### Odds\n- [p4]\n* P1\n"
    survey = write(outline=edited, after=first.run)
    assert survey.title == "My title"
    assert [(s.heading, s.level, cited_keys(survey, s)) for s in body(survey)] == [
        ("Senses", 1, set()),
        ("Ears", 2, {"p0", "p3"}),
        ("Odds", 2, {"p1", "p4"}),
    ]
    assert body(survey)[0].text == "This section covers ears and odds."
    assert [(paper.key, paper.reason) for paper in survey.left_out] == [("p2", "It is not in the outline")]


def test_a_new_heading_is_given_papers_that_fit_it_and_never_padded(write, finish, papers):
    survey = write(outline="## Migration")
    assert cited_keys(survey, body(survey)[0]) == {"p1", "p3"}
    assert finish(SURVEY, topic="birds", papers=papers, outline="## Volcanoes").error.startswith(
        "“Volcanoes” needs two"
    )


@pytest.mark.parametrize(
    "text",
    [
        "## A\n- Paper [number] 0 (2000) [Key0]\n- Paper [number] 1 (2001) [Key1]\n",
        "# Title\r\n\r\n## A ##\r\n\r\n  * key0\r\n  * KEY1  \r\n",
        "#A\n1. paper number 0\n2) https://doi.org/10.1234/X1",
        "### A\n• Paper [number] 0 (2000)\n– Renamed by hand [Key1]",
    ],
)
def test_an_outline_reads_the_same_however_it_is_typed(text):
    assert shape(read_outline(text, "topic", KNOWN)) == [("A", 1, ["Key0", "Key1"])]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("## A\n\n- Nobody's paper", "Line 3 .* no paper"),
        ("- Key0\n## A", "Line 1 .* in no section"),
        ("## A\nKey0\n## B\nKey0", "Line 4 .* listed twice"),
        ("## A\nKey0\n##", "Line 3 .* heading is empty"),
        ("## A\nPaper [number] 0 [Key1]", "Line 2 .* is the key of"),
        ("\n", "needs a section"),
    ],
)
def test_a_mistake_in_an_outline_names_its_line(text, message):
    with pytest.raises(InputError, match=message):
        read_outline(text, "topic", KNOWN)


def test_any_outline_reads_back_as_it_was_written():
    chance = random.Random(0)
    for _ in range(200):
        papers = chance.sample(KNOWN, len(KNOWN))
        themes = [
            Theme(
                chance.choice(["C#", "A [b]", "- x", "鸟 #1"]),
                papers[n::3][: chance.randrange(4)],
                chance.randint(1, min(n + 1, 2)),
            )
            for n in range(chance.randint(1, 3))
        ]
        outline = Outline(chance.choice(["Title", "On C#"]), themes)
        assert read_outline(str(outline), "topic", KNOWN) == outline
