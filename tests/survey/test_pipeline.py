import json
import re

import numpy as np
import pytest
from pydantic import ValidationError

from components.errors import explain
from components.runs import LOCAL_OWNER
from components.survey import prompts
from components.survey.models import SurveyParams
from components.survey.outline import cluster
from components.survey.pipeline import SURVEY
from tests.scripted import prompt_text

PAPERS = [
    ("Owl hearing in darkness", "Birds hunt voles by hearing, with facial discs that focus sound."),
    ("Swift migration routes", "Birds cross deserts during migration, riding seasonal winds south."),
    ("Owl hearing asymmetry", "Birds locate voles by hearing, with uneven ears that time sound."),
    ("Tern migration distance", "Birds cross oceans during migration, riding polar winds south."),
    ("Concrete curing", "Cement hardens slowly in cold weather."),
]


@pytest.fixture
def papers(tmp_path):
    rows = [
        {"key": f"p{n}", "title": title, "abstract": abstract, "authors": [f"Ann Lee{n}", "Bo Park"], "year": 2020 - n}
        for n, (title, abstract) in enumerate(PAPERS)
    ]
    (path := tmp_path / "papers.json").write_text(json.dumps(rows))
    return [path]


def faithful(request):
    """Names a section after its first title, and repeats the first abstract or note that it is shown."""
    prompt = request.prompt[-1].content
    if request.regex:
        return " ".join(re.search(r"^- (.*)", prompt, re.M)[1].split()[:2])
    return " " + re.search(r"^(?:Abstract:|-) .*?(?:[Bb]irds) (.*)", prompt, re.M)[1]


@pytest.fixture(autouse=True)
def _faithful_model(model):
    model.reply = lambda request: (" birds" * (not request.regex)) + faithful(request)


def test_papers_are_grouped_by_theme_and_off_topic_ones_are_left_out(perform, papers):
    survey = perform(SURVEY, topic="birds", papers=papers, sections=2)
    keys = {reference.n: reference.key for reference in survey.references}
    body = survey.sections[1:-1]
    cited = [{keys[n] for sentence in section.sentences for n in sentence.sources} for section in body]
    assert sorted(map(sorted, cited)) == [["p0", "p2"], ["p1", "p3"]]
    assert (survey.sections[0].heading, survey.sections[-1].heading) == ("Introduction", "Conclusion")
    assert {section.heading for section in body} == {"Owl hearing", "Tern migration"}


def test_references_are_numbered_by_first_use_and_made_from_metadata(perform, papers):
    survey = perform(SURVEY, topic="birds", papers=papers, sections=2)
    body, _, listed = survey.markdown.partition("## References")
    assert list(dict.fromkeys(re.findall(r"\[(\d+)\]", body))) == ["1", "2", "3", "4"]
    for reference in survey.references:
        n = int(reference.key[1])
        assert (reference.title, reference.text) == PAPERS[n]
        assert f"\n{reference.n}. Ann Lee{n}, Bo Park. {reference.title}. {2020 - n}.\n" in listed
        assert re.search(rf"Lee{n} et al\. [^.]* \[{reference.n}\]\.", body)


def test_a_marker_from_the_model_never_becomes_a_citation(perform, model, papers):
    model.reply = lambda request: " birds [77]" * (not request.regex) + faithful(request)
    assert "77" not in perform(SURVEY, topic="birds", papers=papers, sections=2).markdown


@pytest.mark.parametrize(("finding", "fate"), [(" birds do not hunt.", None), (" zebras dance tango.", "unsupported")])
def test_a_failed_sentence_is_rewritten_once_then_dropped_if_contradicted_and_else_marked(
    perform, model, papers, finding, fate
):
    honest = model.reply

    def asks_for_it(request):
        return request.opening == prompts.FINDING_OPENING and PAPERS[0][0] in prompt_text(request)

    model.reply = lambda request: finding if asks_for_it(request) else honest(request)
    survey = perform(SURVEY, topic="birds", papers=papers, sections=2)
    fates = [s.support for section in survey.sections[:-1] for s in section.sentences if s.text.endswith(finding)]
    assert fates == [fate] * bool(fate)
    assert sum(map(asks_for_it, model.requests)) == 2


def test_sections_are_written_side_by_side(perform, model, papers):
    model.delay = 0.01
    perform(SURVEY, topic="birds", papers=papers, sections=2)
    assert model.peak_streams >= 4


def test_too_few_papers_make_fewer_sections_and_say_so(finish, papers):
    run = finish(SURVEY, topic="birds", papers=papers, sections=5)
    assert len(run.result["sections"]) == 4
    assert run.notices == ["Only 4 paper(s) are on the topic, enough for 2 section(s)."]


def test_no_relevant_paper_means_no_survey(finish, model, papers):
    run = finish(SURVEY, topic="quantum gravity", papers=papers)
    assert (run.state, model.requests) == ("failed", [])
    assert run.error.endswith("is about “quantum gravity”; try other words, add papers, or search online.")


def test_without_papers_or_online_search_it_says_which_to_choose():
    with pytest.raises(ValidationError) as raised:
        SurveyParams(topic="birds")
    assert re.search(r"--papers.*--online", explain(raised.value))


def test_a_resumed_survey_asks_nothing_again(runtime, finish, model, papers):
    first = finish(SURVEY, topic="birds", papers=papers, sections=2)
    asked = len(model.requests)
    papers[0].unlink()
    runtime.wait(runtime.runs.resume(first.id, LOCAL_OWNER))
    assert runtime.wait(runtime.runs.snapshot(first.id, LOCAL_OWNER, after=30)).result == first.result
    assert len(model.requests) == asked


def test_markup_in_a_title_stays_text(perform, papers):
    papers[0].write_text(papers[0].read_text().replace("Owl hearing in darkness", "Owl [x](http://a.test) *hearing*"))
    assert r"Owl \[x](http://a.test) \*hearing\*" in perform(SURVEY, topic="birds", papers=papers).markdown


def test_an_outlier_gets_no_section_of_its_own():
    vectors = np.array([[1, 0], [1, 0.1], [1, 0.2], [-1, 0]], np.float32)
    assert sorted(map(len, cluster(vectors / np.linalg.norm(vectors, axis=1, keepdims=True), 2))) == [2, 2]
