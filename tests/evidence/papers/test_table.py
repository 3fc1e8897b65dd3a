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
            authors=("Jo Ames", "Min Lee"),
            year=2021,
            venue="Sea Letters",
            doi="10.1234/x.1",
            url="https://example.org",
            kind="article",
        )
    ]


@pytest.mark.parametrize(
    ("value", "authors"),
    [
        (["Jo Ames", {"family": "Lee", "given": "Min"}, {"name": "WHO"}], ("Jo Ames", "Min Lee", "WHO")),
        ("Jo Ames, Min Lee, and Al Roy", ("Jo Ames", "Min Lee", "Al Roy")),
        ("Ames, Jo Ann and van Lee, Min Su", ("Jo Ann Ames", "Min Su van Lee")),
        ("Ames J., Lee M.S.", ("J. Ames", "M.S. Lee")),
        ("Ames, J., Lee, M. S., & Roy, A.", ("J. Ames", "M. S. Lee", "A. Roy")),
        ("Ames JA, Lee M, et al.", ("JA Ames", "M Lee", "others")),
        ("Jo Ames et al.", ("Jo Ames", "others")),
        ("Wei LI; Jo Ames; Al Roy", ("Wei LI", "Jo Ames", "Al Roy")),
        ("Roy, Al, Jr.; Ames, Jo (57190001)", ("Al Roy Jr.", "Jo Ames")),
        ([{"literal": "Meta AI"}], ("Meta AI",)),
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


@pytest.mark.parametrize(
    ("name", "surname"),
    [
        ("Jo van der Berg", "van der Berg"),
        ("Al Roy Jr.", "Roy"),
        ("Van Nguyen", "Nguyen"),
        ("王明", "王明"),
        ("World Health Organization", "World Health Organization"),
        ("others", ""),
    ],
)
def test_the_surname_is_the_first_authors(name, surname):
    assert Paper(key="k", title="T", authors=(name, "Min Lee")).surname == surname


@pytest.mark.parametrize(
    ("cells", "doi", "arxiv"),
    [
        ({"url": "https://arxiv.org/pdf/2004.04906v3.pdf"}, "", "2004.04906"),
        ({"url": "http://arxiv.org/abs/math.GT/0309136v1"}, "", "math/0309136"),
        ({"venue": "arXiv preprint arXiv:1706.03762"}, "", "1706.03762"),
        ({"doi": "10.48550/arXiv.1706.03762"}, "10.48550/arXiv.1706.03762", "1706.03762"),
        ({"doi": "doi:10.1016/0042-6989(95)00294-4."}, "10.1016/0042-6989(95)00294-4", ""),
        ({"doi": "10/abc", "url": "https://doi.org/10.1234%2F2004.04906"}, "10.1234/2004.04906", ""),
    ],
)
def test_identifiers_are_found_wherever_they_are_written(papers, cells, doi, arxiv):
    [paper] = papers([{"title": "T", "abstract": "A", **cells}])
    assert (paper.doi, paper.arxiv) == (doi, arxiv)


def test_csl_needs_no_abstract_and_loses_its_markup(papers):
    item = {
        "id": "http://zotero.org/users/1/items/AB12",
        "citation-key": "berg:2020",
        "type": "paper-conference",
        "title": '<i>E. coli</i> &amp; <span class="nocase">pH</span> <5 in <think> tags',
        "author": [{"family": "Berg", "given": "Jo", "non-dropping-particle": "van der"}],
        "issued": {"date-parts": [["2020", 3]]},
    }
    title, authors = "E. coli & pH <5 in <think> tags", ("Jo van der Berg",)
    assert papers([item]) == [Paper(key="berg:2020", title=title, authors=authors, year=2020, kind="inproceedings")]


def test_the_acl_papers_are_all_read(public_data):
    found = read_papers(public_data / "papers/acl2022.jsonl")
    assert len({paper.key for paper in found}) == 774
    assert {paper.year for paper in found} == {2022}
