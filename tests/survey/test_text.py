import random

import pytest

from components.survey.copying import copied, quoted, words
from components.survey.facets import background, facets
from components.survey.grounding import without_additions
from components.survey.marked_text import read

NAMES = ["Lee et al.", "Park and Roe", "Long"]
PLACES = {1: 0, 2: 1, 3: 2}


@pytest.mark.parametrize(
    ("text", "sentence", "sources"),
    [
        ("Owls hear [1-3].", "Owls hear.", [0, 1, 2]),
        ("Owls hear [2, p. 14].", "Owls hear.", [1]),
        ("[1] show that owls hear.", "Lee et al. show that owls hear.", [0]),
        ("Lee et al. [1] show it.", "Lee et al. show it.", [0]),
        ("Unlike [2], they listen [1].", "Unlike Park and Roe, they listen.", [1, 0]),
        ("Park and Roe agree [1].", "Park and Roe agree.", [0, 1]),
        ("Ears[2] and discs [1, 3] help (see [2]).", "Ears and discs help.", [1, 0, 2]),
        ("[1, 3] propose discs.", "Lee et al. and Long propose discs.", [0, 2]),
        ("It lies in [0, 1], as shown by [1].", "It lies in [0, 1], as shown by Lee et al.", [0]),
        ("Two results follow [2][3]:", "Two results follow:", [1, 2]),
        ("- A bullet [3].", "- A bullet.", [2]),
        ("Long ears help.", "Long ears help.", []),
    ],
)
def test_markers_and_names_become_sources(text, sentence, sources):
    ((claim,),), unknown = read(text, PLACES, NAMES)
    assert (claim.text, claim.sources, unknown) == (sentence, sources, set())


def test_reading_loses_no_word():
    chance, pieces = random.Random(0), ["Owls", "hear.", "[1]", "[2][3].", "\n\n", "\n- ", "al.", "鸟。", "so:", "(x)"]
    for _ in range(500):
        text = " ".join(chance.choices(pieces, k=12))
        kept = words(" ".join(claim.text for paragraph in read(text, PLACES, NAMES)[0] for claim in paragraph))
        assert all(kept.count(word) == words(text).count(word) for word in ("owls", "hear", "鸟", "so", "x"))


def test_only_a_run_of_twelve_words_is_quoted_and_only_once():
    source = "One two three four five six seven eight nine ten eleven twelve (thirteen) fourteen."
    assert copied("So one two three four five six seven eight nine ten eleven end.", [source]) == []
    once = quoted("So two three four five six seven eight nine ten, eleven twelve (thirteen) end.", [source])
    assert once == "So “two three four five six seven eight nine ten, eleven twelve (thirteen)” end."
    assert quoted(once, [source]) == once


def test_each_facet_gets_its_own_sentences():
    abstract = (
        "Owls hunt. However, snow hides voles. We propose discs. They are stiff. Experiments show a gain. "
        "There is still room for improvement. Our code is available at https://a.test."
    )
    assert facets(abstract) == {
        "problem": "Owls hunt. However, snow hides voles.",
        "approach": "We propose discs. They are stiff.",
        "finding": "Experiments show a gain.",
        "limit": "There is still room for improvement.",
    }
    assert facets("鸟会飞。我们研究鸟。鸟很快。") == {"approach": "我们研究鸟。", "finding": "鸟很快。"}


@pytest.mark.parametrize(
    ("clause", "source", "left"),
    [
        (", especially in snow", "Discs double the range of owls.", ""),
        (", especially in snow", "Discs double the range of owls in snow.", " in snow"),
        (", especially in snow", "Discs double the range of owls, particularly in snow.", ", especially in snow"),
        (", often fooling the voles", "Discs double the range of owls.", ""),
        (", which helps in snow", "Discs double the range of owls, and helped in snow.", ", which helps in snow"),
        (", including barn owls", "Discs double the range of Tyto alba.", ", including barn owls"),
    ],
)
def test_what_a_last_clause_adds_to_its_source_is_cut(clause, source, left):
    main = "They find that discs double the range of owls"
    assert without_additions(f"{main}{clause}.", source) == f"{main}{left}."


@pytest.mark.parametrize("label", ["", "Introduction: ", "BACKGROUND AND AIMS: "])
def test_a_structured_abstracts_label_is_not_quoted(label):
    assert background(f"{label}Gulls nest on cliffs. We count them.") == "Gulls nest on cliffs."
