import io
import re

import pytest
from docx import Document

from components.survey import export, prompts
from components.survey.draft import Draft, Part
from components.survey.export.latex import latex
from components.survey.export.markdown import markdown
from components.survey.models import Claim, Content, Excerpt, Work
from tests.survey.birds import fluent, system


@pytest.fixture
def survey():
    """Terns are cited first, though they come last among the papers and in the alphabet."""
    draft = Draft(Content())
    draft.add(Work(key=name, title=name.title(), abstract=f"On {name}.") for name in ("owls", "swifts", "terns"))
    both = Claim(
        text="Both hunt.",
        sources=[0, 2],
        quotes=[["Owls hunt."], ["Terns hunt."]],
        excerpts=[Excerpt(text="Owls hunt.", page=7), None],
    )
    dropped = Claim(text="", sources=[1])
    draft.parts = [Part("Birds", paragraphs=[[dropped, Claim(text="Terns fly.", sources=[2]), both]])]
    draft.publish()
    return draft.survey


def test_a_sentences_numbers_ascend_and_each_keeps_its_own_evidence(survey):
    assert [(reference.n, reference.key) for reference in survey.references] == [(1, "terns"), (2, "owls")]
    both = survey.sections[0].sentences[1]
    assert (both.sources, both.quotes) == ([1, 2], [["Terns hunt."], ["Owls hunt."]])
    assert "Terns fly [1]. Both hunt [1][2, p. 7]." in markdown(survey)


def test_latex_cites_each_paper_once_by_its_own_key(survey):
    document, entries = latex(survey, "survey")
    assert r"Terns fly~\cite{terns}. Both hunt~\cite{terns}\cite[p.~7]{owls}." in document
    assert "@misc{terns,\n  title = {{Terns}}" in entries


def test_word_lists_the_references_under_the_numbers_that_cite_them(survey):
    lines = [paragraph.text for paragraph in Document(io.BytesIO(export.docx(survey))).paragraphs]
    assert {"Terns fly [1]. Both hunt [1][2, p. 7].", "[1]\tTerns.", "[2]\tOwls."} <= set(lines)


def test_a_section_to_rewrite_is_shown_with_the_numbers_of_its_notes(write, model):
    first = write()
    for section in (3, 4):
        model.reply, model.requests[:] = fluent, []
        write(after=first.run, revision={"section": section, "instruction": "Be brief."})
        (prompt,) = [request.prompt[-1].content for request in model.requests if system(request) == prompts.WRITER]
        notes, _, text = prompt.partition("now reads:")
        listed = {name: n for n, name in re.findall(r"^\[(\d)\] (Lee\d)", notes, re.M)}
        assert list(listed.values()) == ["1", "2"]
        cited = re.findall(r"(Lee\d)[^\[]*((?:\[\d\])+)", text)
        assert cited
        assert all(f"[{listed[name]}]" in markers for name, markers in cited)
