"""The names and JSON that scripts rely on."""

import pytest

import examples
from components import cli

SENTENCE = {"text", "sources", "support"}


def test_ask_and_a_follow_up(as_json, model, tmp_path):
    model.reply = lambda request: "The name of the cat is Parsnip."
    answer = as_json("ask", examples.QUESTIONS[0], "--docs", examples.DOCUMENTS)
    assert (answer["answer"], answer["retrieved"]) == ("The name of the cat is Parsnip.", True)
    assert answer["sentences"][0].keys() >= SENTENCE
    assert answer["sources"][0].items() >= {"n": 1, "location": "handbook.md"}.items()
    as_json("ask", "Where does the cat sleep?", "--after", answer["run"], "-o", tmp_path / "talk.md")
    assert (tmp_path / "talk.md").read_text().count("## ") == 2


def test_search_gives_a_list_for_each_query(as_json):
    cat, dish = as_json("search", "cat Parsnip", "radio dish", "--docs", examples.DOCUMENTS, "-k", 1)
    assert [hit["location"] for hit in cat + dish] == ["handbook.md", "instruments.csv, row 5"]
    assert cat[0].keys() == {"title", "location", "text", "score"}
    ((paper,),) = as_json("search", "ColBERT late interaction", "--papers", examples.PAPERS, "-k", 1)
    assert paper["title"].startswith("ColBERT")


@pytest.mark.parametrize("in_a_file", [False, True])
def test_check_takes_text_or_a_file(as_json, tmp_path, in_a_file):
    draft = "The name of the cat is Parsnip. Zebras dance the tango."
    if in_a_file:
        (tmp_path / "draft.md").write_text(draft)
    checked = as_json("check", tmp_path / "draft.md" if in_a_file else draft, "--docs", examples.DOCUMENTS)
    assert [(s["sources"], s["support"]) for s in checked["sentences"]] == [([1], "supported"), ([], "unsupported")]
    assert checked["sources"][0]["location"] == "handbook.md"


def test_reason(as_json, model):
    model.thinks, model.reply = True, lambda request: "<think>Add.</think>\\boxed{12}"
    result = as_json("reason", "7 + 5?", "-n", 5, "--max-tokens", 64, "--no-early-stop")
    assert (result["answer"], result["votes"]) == ("12", {"12": 5})
    expected = {"thinking": "Add.", "response": "\\boxed{12}", "answer": "12", "valid": True, "finish_reason": "stop"}
    assert result["samples"][0].items() >= {**expected, "tokens": 1}.items()


def test_video(as_json, model, tmp_path):
    model.reply = lambda request: "Yes, a shape."
    memory = as_json("video", examples.video(tmp_path), "--ask", "Which shape?", "--watch", "a shape")
    assert (memory["duration"], memory["frames_sampled"], memory["frames_seen"]) == (16, 16, 6)
    assert memory["summary"]
    assert memory["timeline"][0].keys() == {"start", "end", "text"}
    assert memory["answers"][0].keys() == {"question", "answer", "times"}
    assert memory["alerts"] == [{"condition": "a shape", "start": 0, "end": 16}]


def test_the_library_outlives_a_command(as_json):
    added = as_json("library", "--add", examples.DOCUMENTS)
    assert [document["name"] for document in added] == ["handbook.md", "history.txt", "instruments.csv"]
    assert as_json("library", "--remove", added[0]["id"]) == added[1:]
    assert all(hit["location"] != "handbook.md" for hit in as_json("search", "cat Parsnip")[0])


def test_runs_are_listed_shown_resumed_and_deleted(as_json):
    result = as_json("reason", "7 + 5?", "-n", 1)
    (run,) = as_json("runs")
    assert (run["kind"], run["title"], run["state"]) == ("reason", "7 + 5?", "done")
    assert as_json("runs", "--show", run["id"]) == as_json("runs", "--resume", run["id"]) == result
    assert as_json("runs", "--delete", run["id"]) == []


def test_doctor_names_the_backend_and_each_roles_model(as_json):
    report = as_json("doctor", "--backend", "transformers")
    assert report["backend"] == "transformers"
    assert report["chat"].startswith("scripted")


@pytest.mark.parametrize(
    "command", [command.callback.__name__.replace("_", "-") for command in cli.app.registered_commands]
)
def test_every_command_takes_the_shared_options(studiolo, command, monkeypatch):
    monkeypatch.setenv("COLUMNS", "200")
    status, out, _ = studiolo(command, "--help")
    assert status == 0
    assert all(option in out for option in ("--backend", "--model", "--vision-model", "--endpoint", "--data-dir"))


def test_a_model_cannot_drive_the_terminal(as_json, studiolo, model):
    model.reply = lambda request: "Hello \x1b[2Jthere."
    assert studiolo("ask", "Hi")[1] == "Hello [2Jthere.\n"
