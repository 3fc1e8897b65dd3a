import pytest

from components.evidence.blocks import Block
from components.evidence.library import Library, Passage
from components.evidence.search import Search
from components.qa.second_step import retrieve
from components.runs import LOCAL_OWNER

FILLER = [f"Crate {number} holds nails." for number in range(40)]
FOUNDED = "The old mountain observatory was founded by Marta Quillfeather."
BORN = "Marta Quillfeather was born at Tarnwick."
DOME = "The observatory has a dome."
BRIDGE_QUESTION = "Where was the person who founded the old mountain observatory born?"


@pytest.fixture
def ask(runtime):
    def ask(question, texts, limit=3, loose=()):
        """Passages without titles, as in a plain text file."""
        library = Library(runtime.store, LOCAL_OWNER)
        document, _ = runtime.wait(library.add_passages("notes.txt", [Block(text) for text in [*FILLER, *texts]]))
        search = Search(library, runtime.engine(LOCAL_OWNER), [document], loose)
        passages, queries = runtime.wait(retrieve(search, question, limit))
        scores = [passage.score for passage in passages]
        assert [1, *scores, 0] == sorted([1, *scores, 0], reverse=True)
        return [passage.text for passage in passages], queries

    return ask


@pytest.fixture
def score(planner):
    def score(scores):
        planner.roles["rerank"].rerank = lambda query, text: scores.get(text.partition(": ")[2], 0.0)

    return score


def test_a_name_in_the_best_passage_leads_to_the_second_fact(ask):
    others = [f"An old mountain hut, number {number}." for number in range(5)]
    texts, queries = ask(BRIDGE_QUESTION, [FOUNDED, *others, BORN])
    assert (texts[:2], len(texts)) == ([FOUNDED, BORN], 3)
    assert queries == [BRIDGE_QUESTION, "Marta Quillfeather person born"]


def test_the_second_fact_may_be_on_a_web_page(ask):
    assert BORN in ask(BRIDGE_QUESTION, [FOUNDED], loose=[Passage("People", "https://example.org", BORN)])[0]


@pytest.mark.parametrize(
    ("question", "one", "other"),
    [
        (
            "Which is older, Heron or Kestrel?",
            "Heron dates from 1931. " + "It is big. " * 9 + "Kestrel followed.",
            "Kestrel dates from 1952.",
        ),
        ("What does a room cost, and when is dinner?", "A room costs 45 crowns.", "Dinner is at five."),
    ],
)
def test_both_parts_of_a_question_keep_their_passage(ask, score, question, one, other):
    score({one: 0.99, other: 0.001})
    assert ask(question, [one, other])[0] == [one, other]


def test_a_simple_look_up_has_one_step_and_loses_what_is_far_below(ask, score, planner):
    score({FOUNDED: 0.99, DOME: 0.01})
    question = "Who founded the observatory?"
    assert ask(question, [FOUNDED, DOME, BORN]) == ([FOUNDED], [question])
    assert {query for query, _ in planner.roles["rerank"].inputs} == {question}


def test_weak_passages_stay_while_none_clearly_answers(ask, score):
    score({FOUNDED: 0.4, DOME: 0.01})
    assert ask("Who founded the observatory?", [FOUNDED, DOME])[0] == [FOUNDED, DOME]


def test_the_second_step_never_displaces_the_best_passage(ask):
    assert ask(BRIDGE_QUESTION, [FOUNDED, BORN], limit=1) == ([FOUNDED], [BRIDGE_QUESTION])


def test_an_unrelated_question_gets_nothing(ask):
    assert ask("What is the capital of Mongolia?", [FOUNDED])[0] == []


@pytest.mark.parametrize("question", ["What is this about?", "What are the main points of the document?"])
def test_a_vague_question_gets_the_opening(ask, score, question):
    score({})
    assert ask(question, [FOUNDED])[0] == FILLER[:3]


@pytest.mark.parametrize(
    ("question", "expected"), [("Any observatory risks?", [DOME]), ("Any Hubble observatory?", [])]
)
def test_a_faint_connection_is_enough_only_for_a_question_that_names_nothing(ask, score, question, expected):
    score({DOME: 0.0001})
    assert ask(question, [DOME])[0] == expected
