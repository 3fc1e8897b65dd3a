import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from components.evidence.papers import Paper, merge

TITLE = "Tides of the open sea: a field study"


def paper(key, title=TITLE, **fields):
    return Paper(key=key, title=title, **fields)


def keys(*papers):
    return [one.key for one in merge(papers)]


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ({"title": "A", "doi": "10.1234/X"}, {"title": "B", "doi": "10.1234/x"}),
        ({"title": "A", "arxiv": "2001.00001"}, {"title": "B", "arxiv": "2001.00001"}),
        ({}, {"title": "TIDÉS of the Open-Sea – A Field Study."}),
        ({"doi": "10.48550/arXiv.2001.00001"}, {"doi": "10.1234/x"}),
        ({"title": "Tides", "authors": ("J. van Berg",)}, {"title": "Tides", "authors": ("Jo Van Berg",)}),
    ],
)
def test_records_of_one_paper_merge(first, second):
    assert keys(paper("a", **first), paper("b", **second)) == ["a"]


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ({"doi": "10.1234/x"}, {"doi": "10.1234/y"}),
        ({"arxiv": "2001.00001"}, {"arxiv": "2001.00002"}),
        ({"title": "Introduction", "authors": ("Jo Ames",)}, {"title": "Introduction", "authors": ("Min Lee",)}),
        ({"title": "潮汐"}, {"title": "海风"}),
        ({"title": "?"}, {"title": "!"}),
    ],
)
def test_different_papers_stay_apart(first, second):
    assert keys(paper("a", **first), paper("b", **second)) == ["a", "b"]


def test_empty_fields_are_filled_and_the_published_version_is_cited():
    preprint = paper("a", year=2020, doi="10.48550/arXiv.2001.00001", arxiv="2001.00001")
    published = paper("b", abstract="It rose.", year=2021, doi="10.1234/x", venue="Sea", kind="article")
    assert merge([preprint, published]) == [
        published.model_copy(update={"key": "a", "year": 2020, "arxiv": "2001.00001"})
    ]


def test_a_later_record_joins_two_earlier_ones():
    both = paper("c", "C", doi="10.1234/x", arxiv="2001.00001")
    assert keys(paper("a", "A", doi=both.doi), paper("b", "B", arxiv=both.arxiv), both) == ["a"]


def test_an_entry_keeps_its_key_and_title_even_after_its_pdf():
    entry = paper("mine", doi="10.1234/x")
    pdf = paper("guess", "Sea Letters", doi="10.1234/x", file="a.pdf")
    assert merge([pdf, entry]) == [entry.model_copy(update={"file": "a.pdf"})]


records = st.builds(
    paper,
    st.sampled_from(["a", "b", "a-2"]),
    st.sampled_from([TITLE, "Tides", "Winds"]),
    doi=st.sampled_from(["", "10.1234/x", "10.1234/y"]),
    arxiv=st.sampled_from(["", "2001.00001", "2001.00002"]),
)


@settings(derandomize=True, deadline=None)
@given(st.lists(records, max_size=8))
def test_each_doi_and_each_key_comes_out_once(papers):
    merged = merge(papers)
    assert len({one.key for one in merged}) == len(merged)
    assert sorted(one.doi for one in merged if one.doi) == sorted({one.doi for one in papers if one.doi})


@pytest.mark.timeout(60)  # Comparing every pair would take far longer.
def test_many_papers_of_one_title_stay_apart():
    assert len(merge([paper("k", doi=f"10.1234/{n}") for n in range(20_000)])) == 20_000
