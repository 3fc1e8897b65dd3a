import re

import numpy as np
import pytest
from pydantic import ValidationError

from components.errors import explain
from components.evidence.papers import Paper
from components.survey import prompts
from components.survey.grouping import groups, halves
from components.survey.params import SurveyParams
from components.survey.phrases import noun_phrases, shared
from components.survey.pipeline import SURVEY
from tests.evidence.papers.fake_scholar import Reply, atom, recorded, summaries, works
from tests.evidence.papers.fake_scholar import services as services
from tests.survey.birds import PAPERS, body, rows, system, write_papers

ONLINE = [
    Paper(key="", title=title, abstract=abstract, authors=("Di Fox",), year=2021, arxiv=f"2101.0000{n}")
    for n, (title, abstract) in enumerate(PAPERS)
]


@pytest.fixture
def online(services, runtime):
    runtime.settings = runtime.settings.model_copy(
        update={"arxiv_url": services.arxiv.url, "openalex_url": services.openalex.url}
    )
    return services


def test_no_relevant_paper_means_no_survey(finish, papers):
    run = finish(SURVEY, topic="quantum gravity", papers=papers)
    assert (run.state, run.result["sections"]) == ("failed", [])
    assert re.fullmatch(
        r"None of the 5 .* “quantum gravity”.*; try other words, add papers, or search online\.", run.error
    )


def test_one_relevant_paper_is_no_survey_either(finish, papers):
    assert finish(SURVEY, topic="cement", papers=papers).error.startswith("Only one of the 5 usable papers")


def test_a_paper_that_only_shares_words_with_the_topic_is_left_out(finish, papers):
    assert finish(SURVEY, topic="birds in robot control", papers=papers).error.startswith("None of the 5")


def test_too_few_papers_make_fewer_sections_and_say_so(finish, papers):
    run = finish(SURVEY, topic="birds", papers=papers, sections=5)
    assert len(body(SURVEY.result(**run.result))) == 2
    assert run.notices == ["Only 4 papers are on the topic, enough for 2 section(s)."]


def test_every_paper_that_is_left_out_has_its_reason(finish, papers):
    extra = [
        {"key": "bare", "title": "Birds at sea", "year": 2019},
        {"key": "old", "title": "Birds", "abstract": "Old."},
    ]
    write_papers(papers[0], [*rows(), *extra])
    run = finish(SURVEY, topic="birds", papers=papers, from_year=2018, to_year=2020)
    assert {paper["key"]: paper["reason"] for paper in run.result["left_out"]} == {
        "p3": "It lies outside the years",
        "p4": "It lies outside the years",
        "bare": "It has no abstract",
        "old": "Its year is not known",
    }
    assert run.notices[0].startswith("1 of 7 papers have no abstract")


@pytest.mark.parametrize(("length", "cited"), [("short", 12), ("standard", 24), ("long", 48)])
def test_the_length_decides_how_many_papers_are_reviewed(write, papers, length, cited):
    many = [rows()[n % 4] | {"key": f"k{n}", "title": f"{PAPERS[n % 4][0]} number{n}"} for n in range(60)]
    write_papers(papers[0], many)
    survey = write(sections=None, length=length)
    assert (len(survey.references), len(survey.left_out), sum(survey.left_out_counts.values())) == (
        cited,
        *[60 - cited] * 2,
    )


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"papers": []}, "--papers.*--online"),
        ({"from_year": 2020, "to_year": 2010}, "swap them"),
        ({"retriever_url": "http://127.0.0.1:99999"}, "port"),
        ({"mode": "agent", "outline_only": True}, "use guided mode"),
    ],
)
def test_arguments_that_cannot_work_say_what_to_change(papers, given, message):
    with pytest.raises(ValidationError) as raised:
        SurveyParams(**{"topic": "birds", "papers": papers} | given)
    assert re.search(message, explain(raised.value))


def test_online_papers_join_the_users_own_which_keep_their_keys_though_a_source_fails(finish, online, papers):
    write_papers(papers[0], [rows()[0], rows()[2] | {"abstract": ""}])
    online.arxiv.serve(Reply(status=429), atom(*ONLINE))
    online.openalex.serve(Reply(status=429, headers={"Retry-After": "40000"}))
    run = finish(SURVEY, topic="birds", papers=papers, online=True, sections=2)
    assert {reference["key"] for reference in run.result["references"]} == {"p0", "p2", "fox2021swift", "fox2021tern"}
    assert run.notices == ["OpenAlex accepts no more requests for now; try again in 11 hours."]


def test_nothing_goes_online_unasked(write, online):
    write()
    assert online.arxiv.requests == online.openalex.requests == []


def test_a_retriever_alone_is_enough_and_a_dead_one_is_named(write, finish, online):
    online.retriever.serve(summaries(*ONLINE))
    survey = write(papers=[], retriever_url=online.retriever.url)
    assert {reference.location for reference in survey.references} == {
        f"https://arxiv.org/abs/2101.0000{n}" for n in range(4)
    }
    assert online.arxiv.requests == []
    error = finish(SURVEY, topic="birds", retriever_url=online.dead_url).error
    assert error.startswith("No paper could be fetched. The retriever service could not be reached")


def test_recorded_replies_are_outlined(finish, online, public_data):
    online.arxiv.serve(recorded(public_data / "api-replies/arxiv_search_page1.json"))
    online.openalex.serve(works())
    run = finish(SURVEY, topic="testing", online=True, outline_only=True)
    assert run.error == ""
    assert all(paper["arxiv"] for paper in run.result["papers"])
    assert len(run.result["papers"]) >= 2


def unit(*points):
    return np.array(points, np.float32) / np.linalg.norm(points, axis=1, keepdims=True)


def test_an_outlier_gets_no_section_of_its_own():
    assert sorted(map(len, groups(unit([1, 0], [1, 0.1], [1, 0.2], [-1, 0]), 2, 4))) == [2, 2]


def test_of_more_papers_than_fit_those_that_cohere_are_taken():
    vectors = unit([1, 0, 0], [1, 1, 1], [0, 1, 0], [1, 0.1, 0], [0, 0, 1], [0.1, 1, 0])
    assert groups(vectors, 2, 2) == [[0, 3], [2, 5]]


def test_a_theme_is_halved_only_if_it_has_two_subjects():
    noise = np.random.default_rng(0).normal(0, 0.1, (6, 64))
    one, two = np.eye(64)[[0] * 6], np.eye(64)[[0, 1] * 3]
    assert halves(unit(*(one + noise))) == []
    assert halves(unit(*(two + noise))) == [[0, 2, 4], [1, 3, 5]]


def test_a_subject_is_a_whole_noun_phrase_however_it_is_hyphenated():
    assert list(noun_phrases("ColBERT: Improving Dense Passage Retrieval with a Strong Model")) == [
        "dense passage retrieval",
        "passage retrieval",
    ]
    papers = [Paper(key="", title="Entity Pre-training"), Paper(key="", title="X", abstract="By entity pretraining.")]
    assert shared(papers) == {"entity pre-training": [0, 1]}
    assert shared(papers, beside=["Pretraining for entities"]) == {}


def test_a_bibliography_without_abstracts_is_called_that_before_a_model_is_loaded(finish, papers, planner):
    write_papers(papers[0], [row | {"abstract": ""} for row in rows()])
    assert "it has no abstract); add their PDFs" in finish(SURVEY, topic="birds", papers=papers).error
    assert planner.events == []


def test_papers_that_are_all_ranked_need_neither_keywords_nor_an_index(write, model, planner):
    assert write().keywords == ["birds"]
    assert prompts.QUERIES.system not in map(system, model.requests)
    assert not any("Cement" in text for _, text in planner.roles["embed"].inputs)


def test_of_many_papers_those_that_the_keywords_find_are_ranked(write, papers, planner):
    others = [{"key": f"k{n}", "title": f"Concrete mix {n}", "abstract": f"Cement {n} hardens."} for n in range(60)]
    write_papers(papers[0], [*others, *rows()])
    survey = write()
    assert survey.keywords == ["birds", "bird flight", "birds nests"]
    assert {reference.key for reference in survey.references} == {"p0", "p1", "p2", "p3"}
    assert len(planner.roles["rerank"].inputs) < len(others)
