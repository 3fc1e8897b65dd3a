from itertools import product

import pytest

from components.evidence.blocks import Block
from components.evidence.library import Library, Passage
from components.evidence.search import EMBEDDED_ON_DEMAND, RELEVANT, Search
from components.runs import LOCAL_OWNER

CHINESE = ["退款需要在七天内申请。", "中国的茶叶产量很高。", "植物在白天释放氧气。"]


@pytest.fixture
def library(runtime):
    return Library(runtime.store, LOCAL_OWNER)


@pytest.fixture
def find(runtime, library):
    def find(query, documents, loose=()):
        """The relevant passages. `documents` maps file names to their pages' texts, or to blocks."""
        added = []
        for name, parts in documents.items():
            blocks = [Block(part, page=page) if isinstance(part, str) else part for page, part in enumerate(parts, 1)]
            added.append(runtime.wait(library.add_passages(name, blocks))[0])
        found = runtime.wait(Search(library, runtime.engine(LOCAL_OWNER), added, loose).find(query, 5))
        scores = [passage.score for passage in found]
        assert [1, *scores, 0] == sorted([1, *scores, 0], reverse=True)
        return [passage for passage in found if passage.score >= RELEVANT]

    return find


def test_documents_and_web_pages_are_ranked_together(find):
    page = Passage("Timetable", "https://example.org", "The ferry sails at dawn.")
    found = find("Which ferry sails?", {"log.pdf": ["The ferry is red.", "Bread is cheap."]}, [page])
    assert [passage.location for passage in found] == ["https://example.org", "log.pdf, page 1"]


@pytest.mark.parametrize("in_file_name", [True, False])
def test_among_look_alikes_the_named_document_and_its_right_page_come_first(find, in_file_name):
    reports = {}
    for number, whose in enumerate(map(" ".join, product(["Acme", "Bolt", "Cork"], "NWEZX", ["2023", "2024"]))):
        name, cover = (whose, "Report") if in_file_name else (f"scan{number}", f"Report of {whose}")
        reports[f"{name}.pdf"] = [cover, f"Revenue in 2023 and 2024: {number}00", f"Staff: {number}"]
    best = find("What was the revenue of Cork Z in 2024?", reports)[0]
    assert (best.text, best.page) == ("Revenue in 2023 and 2024: 2700", 2)


def test_an_entry_that_the_best_passage_refers_to_rises_but_not_above_it(find):
    entries = [
        Block("The harbour ferry crossing is run by Vela Lines.", "Timetable", row=1),
        Block("A harbour ferry is a boat.", "Glossary", row=2),
        Block("A ferry company.", "Vela Lines (company)", row=3),
    ]
    assert [passage.row for passage in find("harbour ferry crossing", {"notes.csv": entries})] == [1, 3, 2]


def test_a_passage_with_every_keyword_is_relevant_whatever_the_reranker_says(find, planner):
    planner.roles["rerank"].rerank = lambda query, text: 1e-6
    assert [passage.page for passage in find("radios", {"log.pdf": ["Bread is cheap.", "Carry a radio."]})] == [2]


@pytest.mark.parametrize(
    ("query", "page"),
    [("退款怎么办？", 1), ("氧", 3), ("東京タワーはいつ完成しましたか", 4), ("Wann ist ein Raum kompakt?", 5)],
)
def test_another_language_is_searched_without_the_english_models(find, planner, query, page):
    pages = [*CHINESE, "東京タワーは1958年に完成した。", "Ein Raum heißt kompakt, wenn das gilt."]
    assert find(query, {"notes.pdf": pages})[0].page == page
    assert planner.events == []


@pytest.mark.parametrize(
    "query", ["中国的首都是哪里？", "白天为什么看不到星星？", "Wie hoch ist der Eiffelturm?", "???"]
)
def test_an_unrelated_question_does_not_pass_on_one_shared_pair(find, query):
    assert find(query, {"notes.pdf": CHINESE}) == []


def test_the_first_question_embeds_only_a_little_of_a_long_book_and_its_keyword_hits_first(find, planner):
    pages = [*(f"Filler number {number}." for number in range(500)), "The ferry sails at dawn."]
    assert find("When does the ferry sail?", {"book.pdf": pages})[0].page == 501
    embedded = [text for kind, text in planner.roles["embed"].inputs if kind == "document"]
    assert len(embedded) == EMBEDDED_ON_DEMAND
    assert "book.pdf: The ferry sails at dawn." in embedded


def test_a_passage_is_embedded_once(runtime, library, planner):
    document, _ = runtime.wait(library.add_passages("log.txt", [Block("Dawn."), Block("Dusk.")]))
    for _ in range(2):
        runtime.wait(Search(library, runtime.engine(LOCAL_OWNER), [document]).index())
    assert len(planner.roles["embed"].inputs) == 2


def test_a_german_question_on_a_german_book_loads_no_model(runtime, library, planner, public_data):
    book, _ = runtime.wait(library.add_file(public_data / "documents/GeoTopo-komprimiert.pdf"))
    search = Search(library, runtime.engine(LOCAL_OWNER), [book])
    found = runtime.wait(search.find("Was besagt der Satz von Heine-Borel?", 3))
    assert any("Heine-Borel" in passage.text and passage.score >= RELEVANT for passage in found)
    assert planner.events == []


def test_when_the_reranker_likes_every_page_of_the_named_document_the_other_words_decide(find, planner):
    planner.roles["rerank"].rerank = lambda query, text: 0.997 if "profit" in text else 0.998
    pages = ["Contents: Net Profit, Staff", "Staff grew.", "Net profit grew."]
    assert (
        find("net profit at Acme", {"Acme.pdf": pages, "Bolt.pdf": [*pages, "End."]})[0].location == "Acme.pdf, page 3"
    )
