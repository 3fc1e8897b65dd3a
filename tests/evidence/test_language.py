import json

import pytest

from components.evidence.language import is_english


@pytest.mark.parametrize(
    "text",
    ["", "1,024", "Luisana Lopilato", "Tesla patents", "Define de facto segregation", "Who is Mies van der Rohe?"],
)
def test_names_figures_and_keywords_pass_as_english(text):
    assert is_english(text)


@pytest.mark.parametrize(
    "text",
    [
        "Was ist ein Torus?",
        "Quelle est la capitale?",
        "¿Qué es un toro?",
        "氧",
        "Tesla的实验室在哪里",
        "Где библиотека?",
    ],
)
def test_even_a_short_question_in_another_language_is_not_english(text):
    assert not is_english(text)


@pytest.mark.parametrize("language", ["en", "zh"])
def test_every_xquad_question_and_paragraph_is_told_rightly(public_data, language):
    articles = json.loads((public_data / f"qa/xquad_{language}.json").read_bytes())["data"]
    paragraphs = [paragraph for article in articles for paragraph in article["paragraphs"]]
    texts = [text for item in paragraphs for text in [item["context"], *(qa["question"] for qa in item["qas"])]]
    assert [text for text in texts if is_english(text) != (language == "en")] == []
