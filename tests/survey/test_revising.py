import pytest

from components.runs import LOCAL_OWNER
from components.survey import prompts
from components.survey.export.layout import editable
from components.survey.pipeline import SURVEY
from tests.survey.birds import cited_keys, fluent, system


@pytest.fixture
def first(write):
    return write()


@pytest.fixture
def owls(first):
    """The number of the section on owls."""
    return next(n for n, section in enumerate(first.sections, 1) if section.heading == "Owl hearing")


def number(survey, key):
    return next(reference.n for reference in survey.references if reference.key == key)


def test_an_unchanged_text_is_not_checked_again(write, first, planner, model):
    done = len(model.requests), len(planner.roles["entail"].inputs)
    for n, section in enumerate(first.sections, 1):
        assert (
            write(after=first.run, revision={"section": n, "text": editable(first, section)}).markdown == first.markdown
        )
    assert (len(model.requests), len(planner.roles["entail"].inputs)) == done


def test_the_users_sentences_are_marked_and_never_changed_or_dropped(write, first, owls, model):
    discs, swifts = number(first, "p0"), number(first, "p1")
    typed = (
        f"Facial discs focus faint sound [{discs}]. Discs do not focus sound [{discs}]. Zebras dance tango.\n\n"
        f"Uneven ears time faint sound. Facial discs focus sound [{discs}, {swifts}]."
    )
    asked = len(model.requests)
    survey = write(after=first.run, revision={"section": owls, "text": typed})
    section = survey.sections[owls - 1]
    assert [(s.support, {survey.references[n - 1].key for n in s.sources}) for s in section.sentences] == [
        ("supported", {"p0"}),
        ("unsupported", {"p0"}),
        ("unsupported", set()),
        ("supported", {"p2"}),
        ("unsupported", {"p0", "p1"}),
    ]
    assert [len(paragraph) for paragraph in section.paragraphs] == [3, 2]
    assert len(model.requests) == asked
    assert [s.text for s in survey.sections if s is not section] == [
        s.text for n, s in enumerate(first.sections, 1) if n != owls
    ]


def without_swifts(write, survey):
    for n, section in enumerate(survey.sections, 1):
        if "p1" in cited_keys(survey, section):
            kept = [s for s in section.sentences if not s.sources]
            text = " ".join([*(s.text for s in kept), f"Migration loops keep birds alive [{number(survey, 'p3')}]."])
            survey = write(after=survey.run, revision={"section": n, "text": text})
    return survey


def test_a_paper_that_a_revision_takes_out_is_neither_listed_nor_counted(write, first):
    assert first.markdown.count("This survey reviews 4 papers from 2017 to 2020 on birds.") == 2
    survey = without_swifts(write, first)
    assert survey.markdown.count("This survey reviews 3 papers from 2017 to 2020 on birds.") == 2
    assert [reference.n for reference in survey.references] == sorted(row.n for row in survey.table) == [1, 2, 3]
    assert all(row.paper.startswith(f"Lee{survey.references[row.n - 1].key[1]}") for row in survey.table)
    assert (survey.left_out[0].key, survey.left_out[0].reason) == ("p1", "A revision took out its citations")


def test_a_count_in_the_users_words_is_left_alone_and_pointed_out(write, first, runtime):
    for section in (1, 2):
        first = write(after=first.run, revision={"section": section, "text": "We read 4 papers."})
    survey = without_swifts(write, first)
    assert survey.markdown.count("We read 4 papers.") == 2
    (notice,) = runtime.wait(runtime.runs.snapshot(survey.run, LOCAL_OWNER)).notices
    assert "check any count" in notice


def test_one_section_is_rewritten_on_an_instruction(write, first, owls, model):
    model.reply, model.requests[:] = fluent, []
    survey = write(after=first.run, revision={"section": owls, "instruction": "Be brief."})
    assert survey.sections[owls - 1].text.startswith("Indeed")
    assert cited_keys(survey, survey.sections[owls - 1]) == {"p0", "p2"}
    assert [("Be brief." in request.prompt[-1].content) for request in model.requests] == [True]
    assert survey.sections[-1].text == first.sections[-1].text


def test_a_rewrite_that_does_not_hold_loses_nothing(finish, first, owls, model):
    model.reply = lambda request: "Zebras dance tango [1]." if system(request).startswith(prompts.WRITER) else ""
    run = finish(SURVEY, topic="birds", after=first.run, revision={"section": owls, "instruction": "Lie."})
    assert run.result["markdown"] == first.markdown
    assert "the section is as it was" in run.notices[0]


@pytest.mark.parametrize(
    ("revision", "message"),
    [({"section": 3, "text": "Owls hear [9]."}, "cites [9]"), ({"section": 30, "text": "Owls."}, "no section 30")],
)
def test_a_mistaken_revision_is_refused_and_can_be_followed_by_another(finish, write, first, revision, message):
    run = finish(SURVEY, topic="birds", after=first.run, revision=revision)
    assert message in run.error
    assert "Owls hear" in write(after=run.id, revision={"section": 3, "text": "Owls hear [1]."}).markdown


def test_the_users_own_work_is_neither_rewritten_nor_flagged(write, finish):
    first = write(related_work="We propose soft wings for birds.")
    assert (
        "edit its text"
        in finish(SURVEY, topic="birds", after=first.run, revision={"section": 4, "instruction": "Cut."}).error
    )
    assert "not confirmed" not in write(after=first.run, revision={"section": 4, "text": "We build a robot."}).markdown
