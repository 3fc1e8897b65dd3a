import json

import pytest

from components.errors import InputError
from components.evidence.papers import Paper, read_papers


@pytest.fixture
def papers(tmp_path):
    def read(content):
        path = tmp_path / ("papers.csv" if isinstance(content, str) else "papers.json")
        path.write_text(content if isinstance(content, str) else json.dumps(content), encoding="utf-8")
        return read_papers(path)

    return read


def test_a_zotero_export_fills_every_field(papers):
    assert papers(
        "Key,Publication Year,Author,Title,Publication Title,DOI,Url,Abstract Note\n"
        'AB12,2021,"Ames, Jo; Lee, Min",Tides,Sea Letters,https://doi.org/10.1234/x.1,https://example.org,"It\nrose."\n'
    ) == [
        Paper(
            key="AB12",
            title="Tides",
            abstract="It rose.",
            authors=("Ames, Jo", "Lee, Min"),
            year=2021,
            venue="Sea Letters",
            doi="10.1234/x.1",
            url="https://example.org",
        )
    ]


@pytest.mark.parametrize(
    ("value", "authors"),
    [
        (["Jo Ames", {"family": "Lee", "given": "Min"}, {"name": "WHO"}], ("Jo Ames", "Min Lee", "WHO")),
        ("Jo Ames, Min Lee, and Al Roy", ("Jo Ames", "Min Lee", "Al Roy")),
        ("Ames, Jo Ann and van Lee, Min Su", ("Ames, Jo Ann", "van Lee, Min Su")),
        ("Ames J., Lee M.S.", ("Ames J.", "Lee M.S.")),
        ("Ames, J., Lee, M. S., & Roy, A.", ("Ames, J.", "Lee, M. S.", "Roy, A.")),
        ("['Jo Ames', \"Al O'Roy\"]", ("Jo Ames", "Al O'Roy")),
        ("王明、李华", ("王明", "李华")),
        ("[No author name available]", ()),
    ],
)
def test_authors_are_told_apart(papers, value, authors):
    assert papers([{"title": "T", "abstract": "A", "authors": value}])[0].authors == authors


@pytest.mark.parametrize("date", [2021, 2021.0, "2021-03-04", "4/3/2021", "20210304", {"date-parts": [[2021, 3]]}])
def test_the_year_is_found_inside_a_date(papers, date):
    assert papers([{"title": "T", "abstract": "A", "year": "in press", "date": date}])[0].year == 2021


def test_keys_are_made_where_missing_and_never_repeat(papers):
    row = {"title": "On the Tides", "abstract": "A", "author": "Müller J.", "year": 2020}
    found = papers([row, row, {**row, "id": "muller2020tides-2"}, {**row, "id": 0}])
    assert [paper.key for paper in found] == ["muller2020tides", "muller2020tides-3", "muller2020tides-2", "0"]


def test_a_paper_without_an_abstract_is_kept(papers):
    assert [paper.abstract for paper in papers("title,abstract\nA,\nB,[No abstract available]\nC,c\n")] == ["", "", "c"]


def test_a_missing_column_is_named_with_those_found(papers):
    with pytest.raises(InputError, match="no “abstract” column, only Title, Notes"):
        papers("Title,Notes\nA,b\n")


def test_a_paper_without_a_title_is_named_by_its_row(papers):
    with pytest.raises(InputError, match="row 3: the paper has no title"):
        papers("title,abstract\nA,a\n,b\n")


def test_the_acl_papers_are_all_read(public_data):
    found = read_papers(public_data / "papers/acl2022.jsonl")
    assert len({paper.key for paper in found}) == 774
    assert {paper.year for paper in found} == {2022}
