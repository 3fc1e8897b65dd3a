import re
from dataclasses import replace

import pytest

from components.runs import LOCAL_OWNER
from components.survey import prompts
from components.survey.pipeline import SURVEY
from tests.evidence.pdfs import lines, write_pdf
from tests.scripted import prompt_text
from tests.survey.birds import PAPERS, body, cited_keys, faithful, fluent, rows, system, write_papers


def sentences(survey):
    return [sentence for section in survey.sections for sentence in section.sentences]


def asks_for_finding(request, place=0):
    return request.opening == prompts.NOTES["finding"].opening and PAPERS[place][0] in request.prompt[-1].content


def test_a_survey_has_all_its_parts_and_each_theme_connects_its_papers(write):
    survey = write()
    kinds = ["abstract", "introduction", "body", "body", "comparison", "problems", "conclusion"]
    assert [section.kind for section in survey.sections] == kinds
    assert all(section.sentences and section.state == "done" for section in survey.sections)
    assert sorted(sorted(cited_keys(survey, section)) for section in body(survey)) == [["p0", "p2"], ["p1", "p3"]]
    assert all(any(len(sentence.sources) == 2 for sentence in section.sentences) for section in body(survey))
    assert all(sentence.support == "supported" for section in body(survey) for sentence in section.sentences)
    assert "Owl hearing" in [section.heading for section in body(survey)]
    assert (2020, "Discs double the hearing range of birds") in [(row.year, row.finding) for row in survey.table]
    assert sum("facial discs" in section.text for section in body(survey)) == 1
    assert [(paper.key, paper.reason) for paper in survey.left_out] == [("p4", "It is not on the topic")]
    assert survey.seconds.keys() == {"search", "outline", "notes", "sections", "frame"}


def test_references_are_numbered_by_first_use_and_made_from_metadata(write):
    survey = write()
    text, _, listed = survey.markdown.partition("## References")
    assert list(dict.fromkeys(re.findall(r"\[(\d+)\]", text))) == ["1", "2", "3", "4"]
    for reference in survey.references:
        n = int(reference.key[1])
        assert (reference.title, reference.text) == PAPERS[n]
        assert f"\n{reference.n}. Ann Lee{n}, Bo Park, Cy Roe. {reference.title}. {2020 - n}.\n" in listed
        assert all(reference.n in s.sources for s in sentences(survey) if f"Lee{n} et al." in s.text)
    for sentence in sentences(survey):
        for n, quotes in zip(sentence.sources, sentence.quotes, strict=True):
            assert all(quote in survey.references[n - 1].text for quote in quotes)
    assert f"Written from 4 abstract(s). {survey.tally.cited} of {len(sentences(survey))} sentences cite" in listed


def test_a_marker_from_the_model_never_becomes_a_citation(write, model):
    model.reply = lambda request: faithful(request).replace(" birds", " birds [77]")
    assert "77" not in write().markdown


@pytest.mark.parametrize(("finding", "fate"), [(" birds do not hunt.", []), (" zebras dance tango.", ["unsupported"])])
def test_a_failed_sentence_is_rewritten_once_then_dropped_if_contradicted_and_else_marked(write, model, finding, fate):
    model.reply = lambda request: finding if asks_for_finding(request) else faithful(request)
    survey = write()
    assert [sentence.support for sentence in sentences(survey) if sentence.text.endswith(finding)] == fate
    assert sum(map(asks_for_finding, model.requests)) == 2
    assert survey.markdown.count("(not confirmed)") == 2 * len(fate)  # In the text, and in the table.


def test_a_rewrite_that_holds_replaces_the_failed_sentence(write, model):
    def reply(request):
        return (
            " zebras." if asks_for_finding(request) and request.sampling.repetition_penalty == 1 else faithful(request)
        )

    model.reply = reply
    assert "discs double the hearing range of birds [" in write().markdown


def test_copied_words_stand_in_quotation_marks(write, papers):
    long = "discs of stiff feathers double the hearing range of birds in dense winter forests at night"
    write_papers(
        papers[0], [rows()[0] | {"abstract": f"We propose discs for birds. Results show that {long}."}, *rows()[1:]]
    )
    assert re.search(f"“(?:\\w+ )*{long}”", write().markdown)


def test_a_model_that_can_cite_writes_the_paragraphs_itself(write, model):
    model.reply = fluent
    survey = write()
    assert all(s.text.startswith("Indeed") and s.support == "supported" for one in body(survey) for s in one.sentences)
    assert sorted(sorted(cited_keys(survey, section)) for section in body(survey)) == [["p0", "p2"], ["p1", "p3"]]
    assert survey.sections[-1].text.startswith("Indeed")
    assert "Indeed" in survey.sections[0].text
    assert not cited_keys(survey, survey.sections[0])


def test_a_composed_conclusion_loses_the_sentences_that_the_body_has(write, model):
    model.reply = lambda request: fluent(request).replace("in sum, discs", "discs")
    conclusion = write().sections[-1]
    assert len(conclusion.sentences) == 3
    assert "discs" not in conclusion.text


def asks_for_lesson(request):
    return request.opening == prompts.LESSON.opening


def test_a_lesson_that_repeats_its_section_is_written_again_and_else_gives_way_to_the_others(write, model):
    def reply(request):
        again = asks_for_lesson(request) and request.sampling.repetition_penalty > 1
        return " facial discs help hearing." if again and "Owl" in request.prompt[-1].content else faithful(request)

    model.reply = reply
    (lesson,) = write().sections[-1].sentences
    assert lesson.text.endswith("that facial discs help hearing.")
    assert lesson.support == "supported"


def test_lessons_that_all_repeat_their_sections_are_better_than_none(write):
    assert [len(sentence.sources) > 0 for sentence in write().sections[-1].sentences] == [True, True]


def test_a_lesson_is_asked_for_twice_at_most(write, model):
    model.reply = lambda request: " zebras dance tango." if asks_for_lesson(request) else faithful(request)
    survey = write()
    assert "zebras" not in survey.markdown
    assert sum(map(asks_for_lesson, model.requests)) == 2 * len(body(survey))


def test_paragraphs_that_the_papers_do_not_bear_out_give_way_to_the_notes(write, model):
    invented = "Zebras dance tango [1]. Lions sing opera [2]."
    model.reply = lambda request: invented if system(request).startswith(prompts.WRITER) else faithful(request)
    survey = write()
    assert "Zebras" not in survey.markdown
    assert len(survey.references) == 4


def test_sections_are_written_side_by_side(write, model):
    model.delay = 0.02
    write()
    assert model.peak_streams >= 6


def test_instructions_reach_the_model(write, model):
    write(instructions="Stress the acoustics.")
    assert all("Stress the acoustics." in prompt_text(request) for request in model.requests)


def test_another_language_is_translated_after_the_check_and_says_so(finish, model, papers):
    model.reply = lambda request: "鸟类会飞。" if "into Chinese" in system(request) else faithful(request)
    run = finish(SURVEY, topic="birds", papers=papers, sections=2, language="Chinese")
    survey = SURVEY.result(**run.result)
    assert {(s.text, s.support) for s in sentences(survey)} == {("鸟类会飞。", "unchecked")}
    assert {survey.title, survey.labels.references, survey.table[0].finding} == {"鸟类会飞。"}
    assert len(survey.references) == 4
    assert run.notices == ["The sentences were checked in English; their translation into Chinese is unchecked."]


def test_related_work_places_the_users_paper_and_has_no_abstract(write, papers):
    own = "Birds have keen ears. We propose soft wings that hide faint sound from birds with owl hearing."
    write_papers(papers[0], [*rows(), {"key": "mine", "title": "Soft wings of birds", "abstract": own}])
    survey = write(related_work=own)
    assert [section.heading for section in survey.sections[::3]] == ["Related work", "This work"]
    assert {section.kind for section in survey.sections}.isdisjoint({"abstract", "comparison", "problems"})
    assert cited_keys(survey, survey.sections[-1]) == {"p0", "p2"}
    assert "In this paper, we propose soft wings" in survey.sections[-1].text
    assert ("mine", "It is your own paper") in [(paper.key, paper.reason) for paper in survey.left_out]


def test_a_pdf_gives_its_entry_an_abstract_and_is_cited_by_page(write, papers, tmp_path):
    write_papers(papers[0], [rows()[0] | {"abstract": ""}, *rows()[1:]])
    pdf = write_pdf(
        tmp_path / "owls.pdf",
        lines(PAPERS[0][0], "Abstract", *re.split(r"(?<=\.) ", PAPERS[0][1])),
        lines("We built a chamber."),
        lines("We find that snow cover halves the range of barn owls."),
        title=PAPERS[0][0],
    )
    survey = write(papers=[*papers, pdf])
    (reference,) = [reference for reference in survey.references if reference.key == "p0"]
    assert re.search(rf"snow cover halves the range of barn owls \[{reference.n}, p\. 3\]", survey.markdown)
    assert "snow cover" in reference.text
    assert "Written from 3 abstract(s) and 1 full text(s)" in survey.markdown
    assert str(tmp_path) not in survey.model_dump_json()


def test_a_resumed_survey_asks_nothing_again(runtime, finish, model, planner, papers):
    first = finish(SURVEY, topic="birds", papers=papers, sections=2)
    asked = len(model.requests), len(planner.roles["entail"].inputs)
    papers[0].unlink()
    runtime.wait(runtime.runs.resume(first.id, LOCAL_OWNER))
    again = runtime.wait(runtime.runs.snapshot(first.id, LOCAL_OWNER, after=30))
    assert again.result | {"seconds": None} == first.result | {"seconds": None}
    assert (len(model.requests), len(planner.roles["entail"].inputs)) == asked


def test_a_single_author_takes_a_singular_verb_and_namesakes_are_told_apart(write, papers):
    authors = [["Ann Lee"], ["Bo Park", "Cy Roe"], ["Di Fox"], ["Bo Park", "Cy Roe"], []]
    write_papers(
        papers[0], [row | {"authors": names, "year": 2020} for row, names in zip(rows(), authors, strict=True)]
    )
    text = write().markdown
    assert "Lee sets out to propose facial discs" in text
    assert re.search(r"(?:Lee|The study) (?:finds|reports|shows) that discs", text)
    assert all(f"Park and Roe (2020{letter}) present" in text for letter in "ab")


def test_an_acronym_is_spelled_out_once(write, papers):
    abstract = "Facial sound discs (FSD) occur in birds. We propose FSD for birds. Results show that FSD help birds."
    write_papers(papers[0], [rows()[0] | {"abstract": abstract}, *rows()[1:]])
    assert write().markdown.lower().count("facial sound discs") == 1


def test_a_note_without_words_is_dropped_and_a_section_left_with_one_paper_says_so(finish, model, papers):
    model.reply = lambda request: "..." if f"Paper: {PAPERS[0][0]}" in request.prompt[-1].content else faithful(request)
    run = finish(SURVEY, topic="birds", papers=papers, sections=2)
    assert run.notices == ["“Owl hearing” rests on one paper, as nothing on its others passed the check."]
    assert run.result["left_out"][0]["key"] == "p0"


def test_a_server_that_cannot_continue_a_reply_is_told_how_to_begin(write, model):
    def obedient(request):
        opening = re.search(r'Begin your sentence with "(.*)"', request.prompt[-1].content)
        return opening[1] + faithful(replace(request, opening=opening[1])) if opening else faithful(request)

    model.continues, model.reply = False, obedient
    assert "Lee0 et al. propose facial discs" in write().markdown
