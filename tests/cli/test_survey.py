import json

import pytest

from tests.survey.birds import faithful, write_papers


@pytest.fixture
def papers(tmp_path, model):
    model.reply = faithful
    return "--papers", write_papers(tmp_path / "papers.json")


def test_the_json_has_what_scripts_rely_on(as_json, papers, tmp_path):
    survey = as_json("survey", "birds", *papers, "--sections", 2, "-o", output := tmp_path / "new" / "survey.md")
    assert survey["title"] == "Birds: a survey"
    assert output.read_text("utf-8") == survey["markdown"]
    assert survey["sections"][2].keys() >= {"heading", "sentences"}
    assert survey["sections"][2]["sentences"][0].keys() >= {"text", "sources", "support"}
    assert survey["references"][0].keys() >= {"n", "key", "title", "text"}


def test_the_original_programs_flags_are_taken(as_json, papers, tmp_path):
    survey = as_json("survey", "--query", "birds", *papers, "--model_path", "x", "--output_file", tmp_path / "s.json")
    assert json.loads((tmp_path / "s.json").read_text()) == survey


def test_an_outline_is_saved_edited_and_followed(as_json, papers, tmp_path):
    as_json("survey", "birds", *papers, "--outline-only", "-o", outline := tmp_path / "outline.md")
    outline.write_text(outline.read_text().replace("## Owl hearing", "## Night"), "utf-8-sig")
    assert "\n## Night\n" in as_json("survey", "birds", *papers, "--outline", outline)["markdown"]


@pytest.mark.usefixtures("as_json")
def test_a_file_of_topics_goes_on_past_one_that_fails_and_times_each_phase(studiolo, papers, tmp_path):
    (topics := tmp_path / "topics.txt").write_text("birds\r\n\r\nquantum gravity\r\nmigration\r\n", "utf-8-sig")
    status, _, err = studiolo("survey", "--topics", topics, *papers, "-o", tmp_path / "s.docx")
    assert (status, sorted(path.name for path in tmp_path.glob("*.docx"))) == (1, ["s-1.docx", "s-3.docx"])
    assert err.count(": search ") == err.count(", sections ") == 2
    assert err.splitlines()[-1].startswith("“quantum gravity”: None of")


def test_a_section_is_printed_edited_and_exported(as_json, studiolo, papers, tmp_path):
    run = as_json("survey", "birds", *papers)["run"]
    assert "facial discs" in studiolo("revise", run, "--section", "owl hearing")[1]
    assert "1 Abstract; 2 Introduction" in studiolo("revise", run, "--text", "Owls hear.")[2]
    revised = as_json("revise", run, "--section", 1, "--text", "Owls hear.", "-o", tmp_path / "s.tex")
    assert revised["sections"][0]["text"] == "Owls hear."
    as_json("revise", revised["run"], "-o", tmp_path / "s.tex")
    assert "Owls hear" in (tmp_path / "s.tex").read_text()


@pytest.mark.usefixtures("as_json")
def test_latex_never_overwrites_a_bibliography_of_the_users(studiolo, papers, tmp_path, model):
    (own := tmp_path / "thesis.bib").write_text("@misc{a, title={Mine}}")
    status, _, err = studiolo("survey", "birds", *papers, "-o", tmp_path / "thesis.tex")
    assert (status, model.requests, "Mine" in own.read_text()) == (1, [], True)
    assert "would overwrite thesis.bib" in err
