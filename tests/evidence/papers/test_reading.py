from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from components.errors import InputError
from components.evidence.papers import Paper, merge, read_papers
from tests.evidence.test_pdf import lines, text
from tests.evidence.test_pdf import make_pdf as make_pdf

RIS = "TY  - JOUR\nTI  - Tides\nER  - \n"


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    folder = tmp_path_factory.mktemp("papers")

    def read(content, name="refs.bib"):
        (folder / name).write_text(content, encoding="utf-8")
        return read_papers(folder / name)

    return read


def test_a_bibtex_entry_fills_every_field(read):
    assert read(r"""
        % Kept by jo@example.org
        @STRING{sea = "Sea"}  @string{Letters = SEA # { Letters}}
        @InProceedings{DBLP:conf/Müller_20+a,
          Author = {M{\"u}ller, J{\'o} and van Lee, Jr., Min and {Ames and Roy, Inc.} and others},
          Title = "{T}ides" # { \& } # "moons",  % a remark
          booktitle = letters, year = 2020, month = jan,
          % abstract = {An old one},
          abstract = {It rose 5% and then 95
            % more.},
          doi = {10.1234/a\_b}, url = {https://example.org/~jo/a--b},
          eprint = {2001.00001v2}, archivePrefix = {arXiv}, file = {a.pdf}
        }""") == [
        Paper(
            key="DBLP:conf/Müller_20+a",
            title="Tides & moons",
            abstract="It rose 5% and then 95 % more.",
            authors=("Jó Müller", "Min van Lee Jr.", "Ames and Roy, Inc.", "others"),
            year=2020,
            venue="Sea Letters",
            doi="10.1234/a_b",
            url="https://example.org/~jo/a--b",
            arxiv="2001.00001",
            kind="inproceedings",
        )
    ]


@pytest.mark.parametrize(
    ("source", "title"),
    [
        (r"\emph{{E}. coli} and {\em yeast} in \texttt{C} 1--2", "E. coli and yeast in C 1–2"),
        (r"5\% or 6% of R&D cost $5, then $10, at ~3 sites", "5% or 6% of R&D cost $5, then $10, at ~3 sites"),
        (r"An $\alpha$-helix, p \textless{} 0.05", "An α-helix, p < 0.05"),
        (r"\LaTeX{} and \mkbibquote{more} \href{http://a}{here}", "LaTeX and more here"),
        (r"Using \input{notes} at \url{http://a/b}", r"Using \input{notes} at http://a/b"),
    ],
)
def test_latex_becomes_text_and_loses_no_word(read, source, title):
    assert read(f"@misc{{k, title = {{{source}}}}}")[0].title == title


@pytest.mark.parametrize(
    "names", ["Ames, Jo\xa0and\xa0Lee, Min and Al~Roy", "Jo Ames, Min Lee, Al Roy", "Ames, Jo; Lee, Min; Roy, Al"]
)
def test_authors_typed_by_hand_are_told_apart(read, names):
    assert read(f"@misc{{k, title = {{T}}, author = {{{names}}}}}")[0].authors == ("Jo Ames", "Min Lee", "Al Roy")


def test_an_extended_name_is_put_together(read):
    [paper] = read("@misc{k, title = {T}, author = {family=Berg, given=Jo, prefix=van der, useprefix=false}}")
    assert paper.authors == ("Jo van der Berg",)


def test_an_entry_with_an_empty_key_gets_one_and_is_nobodys_parent(read):
    papers = read("@misc{, title = {Tides}, year = 2020}\n@misc{w, title = {Winds}}")
    assert papers == [Paper(key="2020tides", title="Tides", year=2020), Paper(key="w", title="Winds")]


def test_a_comment_may_hold_anything(read):
    [paper] = read("% Use @misc{key} for the web\n@misc{k,\n  % Check this, {really\n  title = {T}}\n")
    assert paper == Paper(key="k", title="T")


def test_a_crossref_lends_its_book_and_year_but_not_its_identity(read):
    chapter, book = read("""
        @incollection{c, title = {Tides}, crossref = {B}}
        @book{b, title = {Seas}, editor = {Ames, Jo}, date = {2012-03}, doi = {10.1234/b}, abstract = {All.}}""")
    assert chapter == Paper(key="c", title="Tides", year=2012, venue="Seas", kind="incollection")
    assert book.authors == ("Jo Ames",)


def test_repeated_keys_and_fields_lose_no_entry(read):
    papers = read("@misc{k, title={A}}\n%@misc{old,\n% title={X}\n%}\n@misc{k, title={B}, title={C}}\n@comment{x}")
    assert [(paper.key, paper.title) for paper in papers] == [("k", "A"), ("k-2", "B")]


@pytest.mark.parametrize(
    "entry",
    [
        "@misc{b, title = {Open {brace}",
        "@misc{b, note = {No comma}\n title = {B}}",
        "@misc{b, year = 2020\n title = {B}}",
        "@misc{title = {No key}}",
        "@misc{b, title = {B}, author = {Ames, Jo, Lee, Min}}",
        "@misc b, title = {B}}",
        "misc{b, title = {B}}",
        "@article{b, year = 2020}",
        r"@misc{b, title = {\sqrt}}",
    ],
)
def test_a_broken_entry_is_named_by_its_line(read, entry):
    with pytest.raises(InputError, match=r"refs\.bib, line 3: the entry cannot be read"):
        read(f"@misc{{a, title = {{A}}}}\n\n{entry}\n@misc{{c, title = {{C}}}}")


@settings(derandomize=True, deadline=None)
@given(st.lists(st.sampled_from([*'{}"#,=%$~\\ \na', " and ", r"\'", r"\href", r"\frac", r"\begin", "A."]), max_size=9))
def test_a_mistyped_field_never_crashes_or_costs_another_entry(read, pieces):
    value = "".join(pieces)
    with suppress(InputError):
        papers = read(f"@misc{{a, title={{T{value}}}, author={{{value}}}}}\n@misc{{b, title={{B}}}}")
        assert [paper.key for paper in papers] == ["a", "b"]


def test_a_ris_record_fills_every_field(read):
    assert read(
        "Provider: a library\n\nTY  - CHAP\nID  - ames:1\nT1  - Tides and\n  moons\nA1  - Ames J.A.\nA1  - Lee, Min\n"
        "A1  - Sea Watch UK,\nY1  - 2020///\nT2  - Seas\nN2  - It rose.\nIt fell.\nDO  - 10.1234/x\nER  -",
        "export.txt",
    ) == [
        Paper(
            key="ames:1",
            title="Tides and moons",
            abstract="It rose. It fell.",
            authors=("J.A. Ames", "Min Lee", "Sea Watch UK"),
            year=2020,
            venue="Seas",
            doi="10.1234/x",
            kind="incollection",
        )
    ]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (f"{RIS}TY  - JOUR\nTI  - Wi", "line 4: the record is cut off"),
        (f"TY  - JOUR\nTI  - Winds\n{RIS}", "line 1: the record is cut off"),
        (f"{RIS}TI  - Winds\nER  -", "line 4: a RIS record must start"),
        (f"{RIS}TY  - JOUR\nER  -", "line 4: the record has no title"),
        ("My notes", "holds no RIS record"),
    ],
)
def test_broken_ris_is_named_by_its_line(read, content, message):
    with pytest.raises(InputError, match=message):
        read(content, "refs.ris")


@settings(derandomize=True, deadline=None)
@given(st.lists(st.sampled_from([RIS, f"\ufeff{RIS}", f"\n2.\n{RIS}", RIS.replace("  -", " -")]), max_size=5))
def test_joined_ris_exports_keep_every_record(read, records):
    assert [paper.title for paper in read("".join(records) + RIS, "refs.ris")] == ["Tides"] * (len(records) + 1)


def test_another_kind_of_file_is_refused(read):
    with pytest.raises(InputError, match="give BibTeX"):
        read("x", "refs.docx")


@pytest.mark.parametrize("end", ["1 Introduction", "Keywords: sea, moon", "Background"])
def test_a_pdf_gives_its_title_identifiers_and_abstract(make_pdf, end):
    path = make_pdf(
        [
            text("arXiv:2001.00001v2 [cs.CL] 3 Feb 2020", 770, size=20),
            text("Tides of the Open Sea", 740, size=16),
            *lines("Abstract", "The moon pulls the sea, as we show in arXiv:1901.00009 and", "again here."),
            text(end, 600, size=12),
            text("Sailors have long known this. See https://doi.org/10.1234/tide.", 570),
        ]
    )
    [paper] = read_papers(path)
    assert (paper.title, paper.year, paper.file) == ("Tides of the Open Sea", 2020, str(path))
    assert (paper.doi, paper.arxiv) == ("10.1234/tide", "2001.00001")
    assert paper.abstract == "The moon pulls the sea, as we show in arXiv:1901.00009 and again here."


def test_a_pdf_is_matched_to_its_entry_and_not_to_one_that_it_cites(make_pdf, read):
    path = make_pdf([text("Tides", 740, size=16), *lines("The moon pulls the sea.", "References", "doi:10.1234/wind")])
    entries = read("@misc{w, title={Winds}, doi={10.1234/wind}}\n@misc{t, title={Tides}, author={Jo Ames}}")
    assert [(paper.key, paper.file) for paper in merge(entries + read_papers(path))] == [("w", ""), ("t", str(path))]


@pytest.mark.parametrize(
    ("name", "entries", "abstracts"),
    [
        ("embase.ris", 6, 6),
        ("endnote_pubmed.txt", 6, 6),
        ("scopus.ris", 6, 6),
        ("web_of_science.txt", 10, 10),
        ("zotero_pubmed.ris", 6, 6),
        ("jabref.bib", 20, 19),
        ("zotero_bbt_biblatex.bib", 55, 21),
        ("zotero_mixed_types.csl.json", 5, 5),
        ("zotero_no_abstracts.csl.json", 26, 0),
    ],
)
def test_real_exports_load_whole(public_data, name, entries, abstracts):
    papers = read_papers(public_data / "bibliographies" / name)
    assert len({paper.key for paper in papers}) == entries
    assert sum(bool(paper.abstract) for paper in papers) == abstracts
    assert not any(set("{}\\") & set(paper.title + "".join(paper.authors)) for paper in papers)
