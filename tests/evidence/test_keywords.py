import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from components.evidence.keywords import held, query_terms, rank, terms

TEXTS = [
    "The ferries sail at dawn.",
    "Die Fähre fährt über den Fluß.",
    "植物在白天释放氧气。",
    "他养了一只猫。",
    "東京タワーは１９５８年に完成しました。",
    "Tesla的实验室在纽约。",
    "The Who played here.",
]


@pytest.mark.parametrize(
    ("query", "best"),
    [
        ("When does the ferry sail?", 0),
        ("FAHRE", 1),
        ("植物释放什么？", 2),
        ("氧", 2),
        ("猫", 3),
        ("東京ﾀﾜｰはいつ完成しましたか", 4),
        ("1958", 4),
        ("tesla", 5),
        ("Where is the 实验室?", 5),
        ("The Who", 6),
    ],
)
def test_a_query_finds_its_text_in_any_script(query, best):
    assert rank(query, TEXTS)[0] == best


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("What is the price of the PRICE list?", ["price", "list"]),
        ("中国的首都是哪里？", ["中国", "首都"]),
        ("日本の首都はどこですか", ["日本", "首都"]),
        ("GPU显存", ["gpu", "显存"]),
    ],
)
def test_terms_leave_out_question_words_and_repeats(text, expected):
    assert terms(text) == expected


def test_a_term_counts_even_when_half_of_the_texts_hold_it():
    assert rank("red apple", ["green apple", "red car", "red apple", "blue sky"])[0] == 2


def test_a_phrase_is_held_only_with_its_words_in_order():
    found = held(["Juniper Lodge", "room"], ["Rooms at Juniper Lodge", "A lodge by the juniper"])
    assert found == [{"Juniper Lodge", "room"}, set()]


@settings(derandomize=True, deadline=None, max_examples=200)
@given(st.text(st.sampled_from('"*^:()-+ {}NEARO\0猫の') | st.characters(codec="utf-8")))
def test_nothing_typed_is_read_as_query_syntax(query):
    assert set(rank(query, TEXTS)) <= set(range(len(TEXTS)))


@settings(derandomize=True, deadline=None, max_examples=200)
@given(st.text("ab1 é猫的氧气のタ。", max_size=30))
def test_a_text_holds_every_one_of_its_own_terms(text):
    assert held(query_terms(text), [text]) == [set(query_terms(text))]
