import csv
import io

import pytest

from components.engine import Priority
from components.engine.gate import Gate
from components.errors import ModelError
from components.qa.export import conversation_markdown, rows_csv
from components.qa.library_jobs import ADD, SEARCH
from components.qa.models import Answer
from components.qa.pipeline import ASK
from components.runs import LOCAL_OWNER
from tests.evidence.fake_web import web as web
from tests.scripted import ScriptedModel, prompt_text


@pytest.fixture
def docs(tmp_path):
    folder = tmp_path / "docs"
    folder.mkdir()
    (folder / "lamp.txt").write_text("The lighthouse lamp burns colza oil. The lighthouse stands 31 metres tall.")
    (folder / "ferry.txt").write_text("The ferry leaves the harbour at noon. It carries forty sheep.")
    return [folder]


def says(model, text):
    model.reply = lambda request: text


def marks(answer):
    return [([answer.sources[n - 1].location for n in s.sources], s.support) for s in answer.sentences]


def test_code_cites_and_checks_each_sentence_whatever_markers_the_model_wrote(perform, model, docs):
    says(model, "The lamp burns colza oil [9]. The lamp does not burn oil. Zebras dance.")
    answer = perform(ASK, question="What oil does the lighthouse lamp burn?", docs=docs)
    assert marks(answer) == [(["lamp.txt"], "supported"), (["lamp.txt"], "unsupported"), ([], "unsupported")]
    assert answer.answer == "The lamp burns colza oil. The lamp does not burn oil. Zebras dance."
    assert answer.markdown.startswith("The lamp burns colza oil [1]. The lamp does not burn oil [1] (not confirmed).")
    assert (answer.retrieved, answer.documents_cited) == (True, 1)


def test_a_marker_for_the_wrong_source_is_corrected(perform, model, docs):
    says(model, "The ferry carries forty sheep [1]. The ferry carries forty sheep [2].")
    answer = perform(ASK, question="lighthouse lamp and ferry sheep", docs=docs)
    assert marks(answer) == [(["ferry.txt"], "supported")] * 2


def test_a_changed_figure_is_not_confirmed(perform, model, docs):
    says(model, "The lighthouse stands 13 metres tall.")
    assert marks(perform(ASK, question="How tall is the lighthouse?", docs=docs)) == [(["lamp.txt"], "unsupported")]


def test_without_evidence_the_answer_says_so_and_cites_nothing(perform, model, docs):
    answer = perform(ASK, question="Who painted Guernica?", docs=docs)
    assert answer.answer.startswith("I found nothing on this in your documents")
    assert (answer.sources, answer.sentences, model.requests) == ([], [], [])


def test_a_model_that_says_it_cannot_answer_cites_nothing(perform, model, docs):
    says(model, "The passages do not say who built the lighthouse.")
    assert marks(perform(ASK, question="Who built the lighthouse?", docs=docs)) == [([], "unchecked")]


def test_with_no_sources_at_all_the_answer_is_the_models_own_and_says_so(finish, model):
    run = finish(ASK, question="Who painted Guernica?")
    assert (run.result["retrieved"], run.result["sentences"][0]["support"]) == (False, "unchecked")
    assert "No source backs this answer" in run.notices[0]
    assert len(model.requests) == 1  # No trial answer: there is no search for it to save.


def test_a_model_that_is_sure_saves_the_web_search(perform, model, web):
    model.logprob = -0.01
    answer = perform(ASK, question="Who painted Guernica?", web=True)
    assert (answer.reason, answer.retrieved, web.queries) == ("The model is sure of the answer.", False, [])


@pytest.mark.parametrize("params", [{"question": "Hello!"}, {"question": "The lighthouse lamp?", "retrieve": "never"}])
def test_nothing_is_retrieved_for_small_talk_or_when_told_not_to(perform, planner, docs, params):
    answer = perform(ASK, docs=docs, **params)
    assert (answer.retrieved, answer.sources, planner.roles["rerank"].inputs) == (False, [], [])


def test_the_text_is_there_while_the_checker_is_still_out(runtime, planner, model, docs):
    says(model, "The lamp burns colza oil.")
    planner.roles["entail"].go.on = False
    run_id = runtime.wait(runtime.runs.start(ASK, ASK.params(question="lighthouse lamp oil", docs=docs), LOCAL_OWNER))
    while not (run := runtime.wait(runtime.runs.snapshot(run_id, LOCAL_OWNER, 0.02))).progress.startswith("Checking"):
        assert run.state == "running"
    assert marks(Answer(**run.result)) == [(["lamp.txt"], "unchecked")]


def test_a_checker_that_cannot_load_costs_only_the_marks(finish, planner, model, docs):
    says(model, "The lamp burns colza oil.")
    planner.failures["entail"] = ModelError("No checker.")
    run = finish(ASK, question="lighthouse lamp oil", docs=docs)
    assert (run.state, marks(Answer(**run.result))) == ("done", [(["lamp.txt"], "unchecked")])
    assert run.notices == ["The sentences are unchecked. No checker."]


def test_another_language_is_cited_but_unchecked(perform, model, tmp_path):
    (path := tmp_path / "灯塔.txt").write_text("这座灯塔高三十一米，建于一八九零年。", "utf-8")
    says(model, "灯塔高三十一米。")
    assert marks(perform(ASK, question="这座灯塔高多少米？", docs=[path])) == [(["灯塔.txt"], "unchecked")]


def test_code_goes_to_the_code_model_and_is_unchecked(perform, planner, docs):
    planner.roles["code"] = ScriptedModel("coder", lambda request: "```python\nlamp = oil[1]\n```")
    answer = perform(ASK, question="Write a Python function for the lighthouse lamp oil", docs=docs)
    assert (answer.mode, marks(answer)) == ("code", [([], "unchecked")])
    assert "oil[1]" in answer.markdown


def test_sampling_and_the_system_prompt_reach_the_model(perform, model):
    perform(ASK, question="Hi", system_prompt="Be terse.", temperature=0.5, top_k=7, top_p=0.8, repetition_penalty=1.2)
    (request,) = model.requests
    sampling = request.sampling
    assert request.prompt[0].content == "Be terse."
    assert (sampling.temperature, sampling.top_k, sampling.top_p, sampling.repetition_penalty) == (0.5, 7, 0.8, 1.2)


@pytest.mark.parametrize(("words", "cut_off", "kept"), [(25, False, 25), (50, True, 30)])
def test_a_long_answer_is_continued_twice_and_then_says_that_it_is_cut_off(finish, model, words, cut_off, kept):
    whole = " ".join(f"w{n}" for n in range(words))
    model.reply = lambda request: whole.removeprefix(request.opening)
    run = finish(ASK, question="Hi", max_tokens=10)
    assert (run.result["answer"].split(), run.result["cut_off"]) == (whole.split()[:kept], cut_off)
    assert any("cut off" in notice for notice in run.notices) is cut_off


def test_a_loop_stops_the_model(finish, model):
    says(model, "Well." + " The lamp is lit." * 60)
    run = finish(ASK, question="Hi")
    assert run.result["answer"] == "Well. The lamp is lit."
    assert model.tokens < 60


@pytest.mark.parametrize(
    ("rewrite", "query"),
    [
        ("How tall is the lighthouse?", "How tall is the lighthouse?"),
        ("When was George Eliot born?", "What does the lighthouse burn? How tall is it?"),
    ],
)
def test_a_follow_up_is_searched_as_a_standalone_query(perform, model, docs, rewrite, query):
    first = perform(ASK, question="What does the lighthouse burn?", docs=docs)
    model.reply = lambda request: rewrite if "Follow-up:" in prompt_text(request) else "It stands 31 metres tall."
    second = perform(ASK, question="How tall is it?", after=first.run)
    assert (second.queries[0], second.sources[0].location) == (query, "lamp.txt")
    assert "What does the lighthouse burn?" in prompt_text(model.requests[-1])
    exported = conversation_markdown([first, second])
    assert "## How tall is it?\n\nIt stands 31 metres tall [1]." in exported
    assert "- [1] lamp.txt (lamp.txt)" in exported


@pytest.fixture
def logs(tmp_path):
    """Four files that are told apart by their one word."""
    for word in ("amber", "birch", "coral", "delta"):
        (tmp_path / f"{word}.txt").write_text(f"{word.title()} " + "is in the logbook and " * 20)
    return sorted(tmp_path.glob("*.txt"))


@pytest.mark.parametrize("follow_up", ["coral birch amber", "coral birch zinc"])
def test_a_follow_up_on_the_same_passages_starts_as_the_first_prompt_did(perform, model, logs, follow_up):
    first = perform(ASK, question="amber birch coral", docs=logs)
    opening = prompt_text(model.requests[0]).partition("Answer from")[0]
    thanks = perform(ASK, question="Thanks!", after=first.run)
    says(model, "Coral is in the logbook.")
    second = perform(ASK, question=follow_up, after=thanks.run)
    assert len(first.sources) == 3
    assert prompt_text(model.requests[-1]).startswith(opening)
    assert (second.sources, marks(second)) == (first.sources, [(["coral.txt"], "supported")])


@pytest.mark.parametrize(
    ("follow_up", "selected"),
    [("amber birch delta", slice(4)), ("coral zinc tin", slice(4)), ("coral birch zinc", slice(1, 4))],
    ids=["a new passage", "few of the old", "one deselected"],
)
def test_another_follow_up_reads_only_what_it_found(perform, logs, follow_up, selected):
    first = perform(ASK, question="amber birch coral", docs=logs)
    second = perform(ASK, question=follow_up, after=first.run, docs=logs[selected])
    assert second.sources == perform(ASK, question=follow_up, docs=logs[selected]).sources != first.sources


def test_another_owners_conversation_and_documents_are_out_of_reach(perform, finish, docs):
    first = perform(ASK, question="lighthouse lamp", docs=docs)
    assert "There is no run" in finish(ASK, owner="other", question="And?", after=first.run).error
    assert "no document" in finish(ASK, owner="other", question="lamp", documents=[first.sources[0].document]).error
    assert finish(ASK, owner="other", question="lighthouse lamp", retrieve="always").result["sources"] == []


def test_a_summary_reads_all_of_a_document_far_longer_than_the_context(perform, model, tmp_path):
    (book := tmp_path / "log.txt").write_text(
        "\n\n".join(f"Night {n} was calm. " + "Stars shone. " * 40 for n in range(150))
    )
    says(model, "Night 149 was calm.")
    answer = perform(ASK, question="Summarize the log", docs=[book])
    read = " ".join(map(prompt_text, model.requests))
    assert all(f"Night {n} was" in read for n in range(150))
    assert (answer.mode, marks(answer)) == ("summarize", [(["log.txt"], "supported")])


def test_a_summary_keeps_to_the_document_that_it_names(perform, model, docs):
    perform(ASK, question="Summarize ferry.txt", docs=docs)
    assert "sheep" in prompt_text(model.requests[0])
    assert "colza" not in prompt_text(model.requests[0])


def test_each_document_gets_a_row_and_a_formula_stays_text(perform, model, docs):
    says(model, "=The lamp burns colza oil.")
    answer = perform(ASK, question="lighthouse lamp oil", docs=docs, mode="each")
    assert list(csv.reader(io.StringIO(rows_csv(answer))))[1:] == [
        ["ferry.txt", "not found", "", ""],
        ["lamp.txt", "'=The lamp burns colza oil.", "lamp.txt", "supported"],
    ]
    assert answer.markdown.endswith("**lamp.txt**: =The lamp burns colza oil [1].\n")


def test_asking_each_document_gives_way_to_single_questions_at_every_model(perform, planner, docs, monkeypatch):
    priorities, admit = set(), Gate.admit
    monkeypatch.setattr(Gate, "admit", lambda *call: priorities.add(call[1]) or admit(*call))
    says(planner.model, "The lamp burns colza oil.")
    assert perform(ASK, question="lighthouse lamp oil", docs=docs, mode="each").rows[1].support == "supported"
    assert priorities == {Priority.BULK}


def test_a_draft_is_marked_without_a_language_model(perform, model, docs):
    draft = "# Notes\n\nThe ferry carries forty sheep. The lighthouse lamp is not lit. Zebras dance."
    answer = perform(ASK, question=draft, docs=docs, mode="check")
    assert marks(answer) == [(["ferry.txt"], "supported"), (["lamp.txt"], "unsupported"), ([], "unsupported")]
    assert model.requests == []


def test_the_web_is_ranked_with_the_library_and_only_when_switched_on(perform, model, docs, web):
    web.result(url := web.page("/oil", "<p>Colza oil for a lighthouse lamp is pressed from rapeseed.</p>"))
    says(model, "Colza oil is pressed from rapeseed.")
    perform(ASK, question="lighthouse lamp colza oil", docs=docs)
    assert web.queries == []
    answer = perform(ASK, question="lighthouse lamp colza oil", docs=docs, web=True)
    assert {source.location for source in answer.sources} == {url, "lamp.txt"}
    assert marks(answer) == [([url], "supported")]


def test_a_failed_search_leaves_the_documents_and_says_so(finish, docs, web):
    web.search_status = 500
    run = finish(ASK, question="lighthouse lamp", docs=docs, web=True)
    assert (run.state, run.result["sources"][0]["location"]) == ("done", "lamp.txt")
    assert run.notices[0].endswith("This answer rests on your documents alone.")


def test_one_bad_file_is_named_and_a_duplicate_is_recognised(finish, docs):
    (docs[0] / "broken.pdf").write_bytes(b"%PDF-1.4 nothing")
    (docs[0] / "zcopy.txt").write_bytes((docs[0] / "lamp.txt").read_bytes())
    run = finish(ADD, docs=docs, text="Gulls nest on the gallery.")
    assert [(file["name"], file["state"]) for file in run.result["files"]] == [
        ("broken.pdf", "failed"),
        ("ferry.txt", "added"),
        ("lamp.txt", "added"),
        ("zcopy.txt", "known"),
        ("Pasted: Gulls nest on the gallery.", "added"),
    ]
    assert run.notices[0].startswith("Skipped: broken.pdf")
    assert finish(ASK, question="Why?", docs=[docs[0] / "broken.pdf"]).error.startswith("broken.pdf")


def test_a_known_file_is_cited_by_its_present_name(perform, docs):
    perform(ADD, docs=docs)
    renamed = (docs[0] / "lamp.txt").rename(docs[0] / "light.txt")
    assert perform(SEARCH, queries=["lamp"], docs=[renamed]).results[0][0].location == "light.txt"


@pytest.mark.parametrize(
    ("figure", "support"),
    [("2,500", "supported"), ("2500.0", "supported"), ("25.00", "unsupported"), ("-2500", "unsupported")],
)
def test_a_figure_must_be_the_sources_own_however_it_is_spelled(perform, tmp_path, figure, support):
    (source := tmp_path / "tank.txt").write_text("The great copper oil tank beside the lamp holds 2500 litres.")
    draft = f"The great copper oil tank beside the lamp holds {figure} litres [12]."
    answer = perform(ASK, question=draft, docs=[source], mode="check")
    assert (answer.answer, answer.sentences[0].support) == (draft, support)


def test_a_resumed_draft_check_repeats_no_sentence(runtime, finish, planner, docs):
    first = finish(ASK, question="The ferry carries forty sheep.", docs=docs, mode="check")
    runtime.wait(runtime.runs.resume(first.id, LOCAL_OWNER))
    assert (
        runtime.wait(runtime.runs.snapshot(first.id, LOCAL_OWNER, 30)).result["sentences"] == first.result["sentences"]
    )
    assert len(planner.roles["entail"].inputs) == 1


@pytest.mark.parametrize(
    ("request_", "read"),
    [
        ("Summarize it", "ferry.txt, lamp.txt"),
        ('Summarize "lamp.txt": oil only', "lamp.txt"),
        ("Summarize the lamp", "lamp.txt"),
        ("Summarize all, starting with the lamp", "ferry.txt, lamp.txt"),
        (
            "Summarize the document.\nUse bullet points, keep it short, and write it for a general audience.",
            "ferry.txt, lamp.txt",
        ),
    ],
)
def test_a_summary_reads_the_documents_that_are_meant(perform, docs, request_, read):
    assert perform(ASK, question=request_, docs=docs).reason == f"Read all of {read}."


def test_a_summary_of_pasted_text_or_of_the_last_answer_reads_no_document(perform, docs):
    first = perform(ASK, question="Summarize this: Gulls nest here. They leave in May.", docs=docs)
    assert not first.retrieved
    assert not perform(ASK, question="Summarize that", after=first.run).retrieved


def test_a_server_that_cannot_continue_is_asked_to_go_on(perform, model):
    model.continues = False
    model.reply = lambda request: (
        "lights the lamp at dusk." if "Go on" in prompt_text(request) else "The old keeper lights the lamp soon"
    )
    assert perform(ASK, question="Hi", max_tokens=6).answer == "The old keeper lights the lamp at dusk."


def test_an_empty_reply_is_an_error(finish, model):
    says(model, " ")
    assert "gave no text" in finish(ASK, question="Hi").error


def test_files_of_one_name_are_told_apart(perform, tmp_path):
    for year in ("2023", "2024"):
        (tmp_path / "in" / year).mkdir(parents=True)
        (tmp_path / "in" / year / "report.txt").write_text(f"Sales in {year} rose.")
    hits = perform(SEARCH, queries=["sales"], docs=[tmp_path / "in"]).results[0]
    assert {hit.location for hit in hits} == {"2023/report.txt", "2024/report.txt"}


def test_a_rewrite_that_drops_half_of_the_follow_up_is_not_searched(perform, model, docs):
    first = perform(ASK, question="What does the lighthouse burn?", docs=docs)
    model.reply = lambda request: "What year did the lighthouse burn?"
    second = perform(ASK, question="What year did it close?", after=first.run)
    assert second.queries[0] == "What does the lighthouse burn? What year did it close?"
