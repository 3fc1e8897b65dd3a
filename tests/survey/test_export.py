import io
import shutil
import subprocess
import zipfile

import pytest
from docx import Document

from components.evidence.papers import read_papers
from components.evidence.pdf import read_pdf
from components.survey import export
from components.ui.markup import markdown
from tests.support import require
from tests.survey.birds import rows, write_papers

AWKWARD = r"Owl hearing: 100% & a_b #1 $x$ {y ~z^ \input{/nowhere} <img>[t](http://a.test) *u* @v #panic()"
FOREIGN = "Owl hearing Привет 鸟类 α ≥ Łódź"


@pytest.fixture
def survey(write, papers):
    changed = rows()
    changed[0] |= {"title": AWKWARD, "key": "Lee:2020_owl", "venue": "Q & A", "volume": "7", "pages": "1-9"}
    changed[1] |= {"key": "two words%", "url": "https://a.test/a_b%20c#{d", "authors": ["Ann van der Berg", "R&D Ltd"]}
    changed[2] |= {"title": FOREIGN, "venue": " ".join(map(chr, [*range(0x391, 0x3CA), *range(0x2190, 0x2300)]))}
    changed[3]["abstract"] = changed[3]["abstract"].replace("loops keep", r"loops_% \bye & keep")
    write_papers(papers[0], changed)
    return write(topic="birds & #_%")


def test_markdown_keeps_titles_as_text(survey):
    html = markdown(survey.markdown)
    assert r"$x$ {y ~z^ \input{/nowhere} &lt;img&gt;[t](http://a.test) *u*" in html
    assert html.count("<tr>") == 5


def test_word_has_the_headings_the_table_and_the_references(survey):
    document = Document(io.BytesIO(export.docx(survey)))
    headings = [paragraph.text for paragraph in document.paragraphs if paragraph.style.name == "Heading 1"]
    assert headings == [*(section.heading for section in survey.sections), "References"]
    assert [len(document.tables[0].rows), len(document.tables[0].columns)] == [5, 4]
    assert any(f"{AWKWARD}. Q & A 7, pp. 1–9, 2020." in paragraph.text for paragraph in document.paragraphs)


def test_the_pdf_keeps_titles_as_text(survey, tmp_path):
    (file := tmp_path / "survey.pdf").write_bytes(export.pdf(survey))
    text = "".join("".join(page.text for page in read_pdf(file)).split())
    assert "".join(AWKWARD.split()) in text
    assert "Привет" in text


@pytest.mark.parametrize("engine", ["pdflatex", "xelatex"])
def test_latex_compiles_with_the_users_keys_and_keeps_titles_as_text(survey, tmp_path, engine):
    require(shutil.which(engine), engine)
    zipfile.ZipFile(io.BytesIO(export.latex_archive(survey))).extractall(tmp_path)
    typeset = [engine, "-interaction=nonstopmode", "-halt-on-error", "survey"]
    for command in (typeset, ["bibtex", "survey"], typeset, typeset):
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, errors="replace", check=False)
        assert done.returncode == 0, done.stdout[-2000:]
    assert "undefined references" not in done.stdout
    text = "".join("".join(page.text for page in read_pdf(tmp_path / "survey.pdf")).split())
    assert r"100%&a_b#1$x$" in text
    assert r"\input{/nowhere}" in text
    assert "[4]" in text
    entries = {paper.key: paper for paper in read_papers(tmp_path / "survey.bib")}
    assert entries.keys() == {"Lee:2020_owl", "two-words-", "p2", "p3"}
    assert entries["two-words-"].authors == ("Ann van der Berg", "R&D Ltd")


def test_related_work_is_a_fragment(write, tmp_path):
    files = export.files(write(related_work="We propose soft wings for birds."), tmp_path / "my part.tex")
    text = files[tmp_path / "my part.tex"].decode()
    assert ("\\section{Related work}" in text, "\\paragraph{" in text, "document" in text) == (True, True, False)
    assert "\\cite{p" in text
    assert files[tmp_path / "my-part.bib"].count(b"@misc{p") == 4
