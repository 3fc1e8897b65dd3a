"""The agent mode, on scripted replies."""

import json
import random

import pytest

from components.runs import LOCAL_OWNER
from components.survey.agent import loop, prompts
from components.survey.agent.protocol import parse, with_markers
from components.survey.pipeline import SURVEY
from tests.evidence.papers.fake_scholar import services as services
from tests.evidence.papers.fake_scholar import summaries
from tests.survey.birds import body, cited_keys, faithful, system
from tests.survey.test_selection import ONLINE

FINALIZE = {"name": "finalize", "arguments": {}}
PLAN = {
    "title": "Birds, surveyed",
    "abstract": {"plan": "Sum up."},
    "introduction": {"plan": "Begin."},
    "sections": [
        {"title": "Senses", "plan": "Hearing.", "subsections": [{"title": "Ears", "plan": "Ears."}]},
        {"title": "Travel", "plan": "Migration."},
    ],
    "conclusion": {"plan": "End."},
}


def search(*queries):
    return {"name": "search_engine", "arguments": {"query": list(queries)}}


def turn(position=None, content=None, call=FINALIZE):
    update = json.dumps({"update": position, "content": content} if position else {}, ensure_ascii=False)
    update = update.replace("\\\\cite", "\\cite")  # One backslash, as models write it.
    return (
        f"Current Update:\n<think>Now.</think>\n<answer>{update}</answer>\n"
        f"Next Plan:\n<think>Later 以后.</think>\n<tool_call>{json.dumps(call)}</tool_call>"
    )


def script(model, *replies):
    """The last reply is repeated for ever."""

    def reply(request):
        if system(request) != prompts.SYSTEM:
            return faithful(request)
        return replies[min(request.sampling.seed, len(replies) - 1)]

    model.reply = reply


def turns(model):
    return [request for request in model.requests if system(request) == prompts.SYSTEM]


EARS = "Facial discs focus faint sound \\cite{p0, invented, #3}. \\cite{p2} propose uneven ears that time sound."
OPENING = [turn(call=search("birds")), turn("plan", PLAN, search("owl hearing"))]


def test_it_searches_plans_and_writes_and_an_invented_key_costs_nothing(write, model):
    script(
        model,
        *OPENING,
        turn("section-1/subsection-1", EARS + " Discs do not focus sound \\cite{p0}.", search("migration")),
        turn("section-2", "Migration winds save birds fat \\cite{p1}.", search("birds")),
        turn("abstract", "This survey is on birds (鸟).", FINALIZE),
    )
    survey = write(mode="agent")
    assert survey.title == "Birds, surveyed"
    assert [(s.heading, s.level, cited_keys(survey, s)) for s in body(survey)] == [
        ("Senses", 1, set()),
        ("Ears", 2, {"p0", "p2"}),
        ("Travel", 1, {"p1"}),
    ]
    assert [(s.text, s.support) for s in body(survey)[1].sentences] == [
        ("Facial discs focus faint sound.", "supported"),
        ("Lee2 et al. propose uneven ears that time sound.", "supported"),
    ]
    assert survey.sections[0].text == "This survey is on birds (鸟)."
    assert (survey.sections[-1].kind, bool(survey.sections[-1].text)) == ("conclusion", True)
    assert len(survey.table) == 3
    assert [paper.key for paper in survey.left_out] == ["p3"]

    first, _, _, fourth, _, sixth = turns(model)
    sampling = first.sampling
    assert (sampling.temperature, sampling.top_p, sampling.top_k, sampling.repetition_penalty) == (0.7, 0.8, 20, 1.05)
    assert len(fourth.prompt) == 2
    for part in (
        f"Ears: [OK] {EARS[:50]}\n",
        "Travel: [PLAN] Migration.",
        "Later 以后.",
        '["migration"]',
        "bibkey: p1\n",
    ):
        assert part in fourth.prompt[1].content
    assert "still to be written: introduction, section-1, conclusion" in sixth.prompt[1].content


def test_a_retriever_is_cited_by_arxiv_id(write, model, services):
    services.retriever.serve(summaries(*ONLINE))
    script(model, *OPENING, turn("section-2", "Facial discs focus faint sound \\cite{arxivid2101.00000}."))
    survey = write(mode="agent", papers=[], retriever_url=services.retriever.url)
    assert [reference.location for reference in survey.references] == ["https://arxiv.org/abs/2101.00000"]
    assert [section.heading for section in body(survey)] == ["Travel"]


@pytest.mark.parametrize(
    ("reply", "message"), [(turn(call=search("quantum gravity")), "None of the 5"), ("Hello!", "use the guided mode")]
)
def test_a_run_that_gets_nowhere_ends_soon(finish, model, papers, reply, message):
    script(model, reply)
    assert message in finish(SURVEY, topic="birds", papers=papers, mode="agent").error
    assert len(turns(model)) == loop.IDLE_TURNS


def test_it_ends_with_what_it_has_and_resumes_without_a_new_turn(runtime, finish, model, papers, monkeypatch):
    monkeypatch.setattr(loop, "MOST_TURNS", 5)
    bad = [turn("section-9", "Text.", search("birds")), turn("plan", {"sections": 3}, search("birds"))]
    script(model, *OPENING, *bad, turn("section-1", EARS, search("birds")))
    run = finish(SURVEY, topic="birds", papers=papers, mode="agent")
    assert (run.state, len(run.result["references"])) == ("done", 2)
    assert run.notices == ["The agent ended without writing 5 of its 6 parts."]
    assert "no node section-9" in turns(model)[3].prompt[1].content
    assert prompts.NOT_A_PLAN in turns(model)[4].prompt[1].content
    asked = len(model.requests)
    runtime.wait(runtime.runs.resume(run.id, LOCAL_OWNER))
    assert (
        runtime.wait(runtime.runs.snapshot(run.id, LOCAL_OWNER, after=30)).result["markdown"] == run.result["markdown"]
    )
    assert len(model.requests) == asked


@pytest.mark.parametrize("backslash", ["\\", "\\\\"])
def test_latex_in_a_reply_is_read_with_one_backslash_or_two(backslash):
    content = r"A \textbf{bold} 5\% gain~\cite{a,b}.".replace("\\", backslash) + r"\n\nNew \"one\" [4]."
    move = parse(f'<answer>{{"update": "Section-1", "content": "{content}"}}</answer>')
    assert move.position == "section-1"
    assert with_markers(move.content, {"a": 1, "b": 2}.get) == 'A bold 5% gain [1][2].\n\nNew "one".'


def test_no_damaged_reply_raises():
    chance, whole = random.Random(0), turn("section-1", EARS, search("birds"))
    for _ in range(1000):
        start = chance.randrange(len(whole))
        damage = chance.choice(["", "[", "\\", '"', "null", "\\ud800", "{", "$"])
        move = parse(whole[:start] + damage + whole[start + chance.randrange(12) :])
        assert move.position or move.queries or start > whole.index("</answer>") - 12
        assert "\\cite{p0" not in with_markers(str(move.content), lambda key: 1)


@pytest.mark.parametrize(
    ("position", "content", "support", "keys"),
    [
        (
            "section-2",
            "Lee0 et al. and Lee2 et al. propose discs and ears \\cite{p0,p2,p1}.",
            "supported",
            {"p0", "p2"},
        ),
        ("section-2", "Lee1 et al. propose facial discs that focus faint sound \\cite{p0}.", "unsupported", {"p0"}),
        ("section-2", "Migration winds save birds fat \\cite{p1}:", "supported", {"p1"}),
        ("introduction", "Smith proved that owls cure colds \\cite{invented}.", "unsupported", set()),
    ],
)
def test_a_sentence_is_supported_only_by_the_papers_that_bear_it_out(write, model, position, content, support, keys):
    script(model, *OPENING, turn("section-1", EARS, search("birds")), turn(position, content))
    survey = write(mode="agent")
    section = body(survey)[-1] if position == "section-2" else survey.sections[1]
    assert ([sentence.support for sentence in section.sentences], cited_keys(survey, section)) == ([support], keys)
