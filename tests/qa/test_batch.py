import json
import re

import pytest

from components.engine import Priority
from components.qa.batch.pipeline import ASK_BATCH
from components.qa.batch.rows import FLAG
from components.qa.batch.scores import SHOWN_ROWS, score
from tests.scripted import prompt_text


@pytest.fixture
def table(tmp_path):
    def table(*rows):
        (path := tmp_path / "in.json").write_text(json.dumps(rows))
        return path

    return table


@pytest.fixture
def notes(tmp_path):
    (path := tmp_path / "notes.txt").write_text("The lighthouse keeper is Ines Duarte.")
    return path


def written(report):
    return json.loads(report.output_file.read_text("utf-8"))


def asked(model, words):
    """The last prompt with these words, since the gate may have asked first."""
    return [text for text in map(prompt_text, model.requests) if words in text][-1]


def passages(*texts):
    return {"cotriever_results": [{"text": text} for text in texts]}


def test_rows_come_back_in_order_unchanged_but_for_their_answers(perform, model, table):
    def reply(request):
        n = int(re.search(r"Number (\d+)", prompt_text(request))[1])
        return f'{n}{" so" * (n % 5)}". And more.'

    model.reply, model.delay = reply, 0.001
    rows = [{"question": f"Number {n}?", FLAG: "false", "extra": [n, None, "灯 \ud83d"]} for n in range(60)]
    report = perform(ASK_BATCH, input_file=table(*rows))
    assert written(report) == [row | {"generated_answer": f"{n}{' so' * (n % 5)}"} for n, row in enumerate(rows)]
    assert (report.done, report.metrics, len(report.latest)) == (60, {}, SHOWN_ROWS)
    assert {(r.priority, r.sampling.temperature, r.sampling.max_tokens) for r in model.requests} == {
        (Priority.BULK, 0, 2048)
    }
    assert model.peak_streams > 1


def test_only_a_flagged_row_gets_passages_and_only_its_first(perform, model, table):
    given = passages("Alpha.", "Beta.", "Gamma.")
    file = table({"question": "First?", FLAG: "yes"} | given, {"question": "Second?", FLAG: "false"} | given)
    assert perform(ASK_BATCH, input_file=file, doc_num=2).retrieval_rate == 0.5
    assert sorted(re.findall("Alpha|Beta|Gamma", asked(model, "First?"))) == ["Alpha", "Beta"]
    assert "Alpha" not in asked(model, "Second?")


@pytest.mark.parametrize("flag", [True, False])
@pytest.mark.parametrize(("data_type", "kept"), [("drop", "Ines ran {40} yards."), ("gsm8k", '"The answer is"')])
def test_a_rows_own_passage_and_instruction_survive_any_retrieval(perform, model, table, data_type, kept, flag):
    model.context = 400
    row = {"question": "How far?", "passage": "Ines ran {40} yards.", "query_id": 7, FLAG: flag}
    report = perform(ASK_BATCH, input_file=table(row | passages(*["word " * 500] * 5)), data_type=data_type)
    prompt = asked(model, "How far?")
    assert kept in prompt
    assert len(prompt.split()) < model.context
    assert (report.failed, report.retrieval_rate) == (0, flag)


def test_a_flagged_row_without_passages_searches_the_documents(perform, model, table, notes):
    file = table({"question": "Who is the lighthouse keeper?", FLAG: True})
    assert perform(ASK_BATCH, input_file=file, docs=[notes]).retrieval_rate == 1
    assert "Ines Duarte" in asked(model, "Who is")
    assert perform(ASK_BATCH, input_file=file).reused == 1  # The library is now those same documents.


def test_a_flagged_row_with_nowhere_to_search_is_answered_with_a_warning(finish, table):
    run = finish(ASK_BATCH, input_file=table({"question": "Who?", FLAG: True}))
    assert (run.state, run.result["retrieval_rate"]) == ("done", 0)
    assert "have no passages" in run.notices[0]


@pytest.mark.parametrize(
    ("retrieve", "expected"), [("auto", [False, True]), ("always", [True] * 2), ("never", [False] * 2)]
)
def test_rows_without_a_flag_go_by_the_gate(perform, table, retrieve, expected):
    rows = [{"question": question} | passages("Rain.") for question in ("Hello!", "What is the weather today?")]
    report = perform(ASK_BATCH, input_file=table(*rows), retrieve=retrieve)
    assert [row.retrieved for row in sorted(report.latest, key=lambda row: row.number)] == expected


def test_a_rows_trial_answer_is_bulk_work_too(perform, model, table):
    perform(ASK_BATCH, input_file=table({"question": "Who?"} | passages("Ines.")))
    assert [request.priority for request in model.requests] == [Priority.BULK] * 2


def test_a_row_that_is_too_long_is_named_counts_as_wrong_and_loses_no_other(finish, model, table):
    model.reply = lambda request: "Ines"
    rows = [{"question": question, "answer": "Ines"} for question in ("Who?", "word " * 5000)]
    run = finish(ASK_BATCH, input_file=table(*rows))
    report = ASK_BATCH.result(**run.result)
    good, bad = written(report)
    assert (good["generated_answer"], bad["generated_answer"], report.metrics["f1"]) == ("Ines", "", 0.5)
    assert "tokens long" in bad["generation_error"]
    assert "Row 2" in run.notices[0]
    assert finish(ASK_BATCH, input_file=table(rows[1])).error.startswith("No row could be answered")


def test_a_bad_last_row_or_output_is_found_before_any_model_loads(finish, planner, table, notes):
    assert "row 2" in finish(ASK_BATCH, input_file=table({"question": "Who?"}, {"answer": "Ines"}), docs=[notes]).error
    file = table({"question": "Who?"})
    assert "overwrite the input" in finish(ASK_BATCH, input_file=file, output_file=file, docs=[notes]).error
    assert planner.events == []


@pytest.mark.parametrize("change", [{"doc_num": 1}, {"max_tokens": 9}, {"data_type": "gsm8k"}, {"retrieve": "never"}])
def test_other_options_or_rows_reuse_nothing(perform, table, tmp_path, change):
    file = table({"question": "Who?"})
    perform(ASK_BATCH, input_file=file)
    assert perform(ASK_BATCH, input_file=file, **change).reused == 0
    assert perform(ASK_BATCH, input_file=file, output_file=tmp_path / "other.json").reused == 1
    assert perform(ASK_BATCH, input_file=table({"question": "Why?"})).reused == 0


def test_a_reply_that_loops_is_cut_short(finish, model, table):
    model.reply = lambda request: "So we add the two numbers again. " * 200
    run = finish(ASK_BATCH, input_file=table({"question": "How many?"}), data_type="gsm8k")
    assert model.tokens < 100
    assert "cut off" in run.notices[0]


@pytest.mark.parametrize(
    ("continues", "reply"),
    [(True, 'Ines."'), (True, 'Ines", I think.'), (False, '"Ines"'), (False, 'The answer is "Ines".'), (False, "Ines")],
)
def test_a_short_answer_is_bare_whether_or_not_the_model_can_continue(perform, model, table, continues, reply):
    model.continues, model.reply = continues, lambda request: reply
    file = table({"question": "Who?", "passage": "Ines ran.", "query_id": "q1", "answer": "Ines"})
    report = perform(ASK_BATCH, input_file=file, data_type="drop")
    assert (written(report), report.metrics) == ({"q1": "Ines"}, {"exact_match": 1, "f1": 1})


@pytest.mark.parametrize(
    ("data_type", "answer", "golds", "scores"),
    [
        ("normal", "180", [("18",)], [0, 0, 0]),
        ("normal", "in New York", [("Boston",), ("new york",)], [0, 0.8, 1]),
        ("normal", "York, New", [("New York",)], [0, 1, 0]),
        ("normal", "在北京市", [("北京",)], [0, 2 / 3, 1]),
        ("gsm8k", "9 * 2 = 18. The answer is 180.", [("9 * 2\n#### 18",)], [0]),
        ("gsm8k", "The answer is $1,000.", [("#### 1000",)], [1]),
        ("gsm8k", "I give up.", [("#### 0",)], [0]),
        ("drop", "78.0", [("77",), ("78",)], [1, 1]),
        ("drop", "Ines", [("Ines", "Ana")], [0, 0.5]),
    ],
)
async def test_scores_go_by_whole_tokens_and_the_best_gold(data_type, answer, golds, scores):
    assert list((await score(data_type, answer, golds)).values()) == pytest.approx(scores)


@pytest.mark.parametrize(
    ("name", "data_type", "rows", "scored"),
    [("normal.json", "normal", 60, 60), ("gsm8k.jsonl", "gsm8k", 30, 30), ("drop.json", "drop", 19, 0)],
)
def test_files_in_the_original_format_are_read_unchanged(perform, public_data, name, data_type, rows, scored):
    report = perform(ASK_BATCH, input_file=public_data / "qa" / f"batch_{name}", data_type=data_type)
    assert (len(written(report)), report.scored, report.failed) == (rows, scored, 0)
