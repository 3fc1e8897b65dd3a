"""A user's mistake is one line on stderr that names the cause, with nothing on stdout."""

import pytest

import examples
from tests.support import TEXT_MODEL, free_port


def refusal(studiolo, *arguments):
    status, out, err = studiolo(*arguments)
    assert (bool(status), out, len(err.splitlines())) == (True, "", 1), err
    return err


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["ask", " "], "The question is empty; type a question"),
        (["reason", ""], "The problem is empty"),
        (["survey", "", "--online"], "The topic is empty"),
        (["survey", "owls"], "give a bibliography (--papers), or search online (--online)"),
        (["survey", "owls", "--papers", "nowhere.bib"], "nowhere.bib does not exist"),
        (["survey", "owls", "--online", "-o", "survey.xyz"], "ends in .md"),
        (["ask", "Why?", "--docs", "nowhere"], "nowhere does not exist"),
        (["check", "nowhere.md"], "nowhere.md does not exist"),
        (["check", "draft.odt"], "draft.odt"),
        (["search", "owls"], "There is nothing to search"),
        (["video", "nowhere.mp4"], "nowhere.mp4"),
        (["video", examples.PAPERS], "papers.jsonl"),
        (["reason", "1 + 1", "-n", "0"], "Invalid n"),
        (["reason", "1 + 1", "--backend", "magic"], "--backend"),
        (["reason", "1 + 1", "--backend", "openai"], "needs --endpoint"),
        (["reason", "1 + 1", "--endpoint", "localhost:8000"], "http://"),
        (["reason", "1 + 1", "--engine-args", "tp=2"], "--engine-args is not JSON"),
        (["reason", "1 + 1", "--model", "./no/such/folder"], "neither a folder nor a hub id"),
        (["reason", "1 + 1", "--data-dir", examples.PAPERS], "--data-dir"),
        (["reason"], "Missing argument"),
        (["runs", "--resume", "abc"], "There is no run abc"),
        (["serve", "--auth", "me"], "USER:PASSWORD"),
    ],
)
def test_bad_input(studiolo, arguments, cause):
    assert cause in refusal(studiolo, *arguments)


def test_an_endpoint_that_is_down(studiolo):
    url = f"http://127.0.0.1:{free_port()}/v1"
    assert f"{url} does not answer; start the server" in refusal(studiolo, "reason", "1 + 1", "--endpoint", url)


def test_a_prompt_beyond_the_context(studiolo, endpoint, monkeypatch):
    monkeypatch.setenv("STUDIOLO_ENDPOINT", endpoint.url)
    assert "reads at most 4,096; shorten it" in refusal(studiolo, "reason", "word " * 5000)


@pytest.mark.model
def test_an_unknown_model(studiolo):
    assert "check the name" in refusal(studiolo, "ask", "Hi", "--model", "HuggingFaceTB/no-such-model")


@pytest.mark.model
def test_a_model_that_does_not_fit(studiolo, monkeypatch):
    monkeypatch.setenv("STUDIOLO_MEMORY_GB", "0.1")
    assert "choose a smaller one" in refusal(studiolo, "reason", "1 + 1", "--model", TEXT_MODEL)


@pytest.mark.parametrize("given", ["notes.md", "."])
def test_the_output_never_replaces_a_source(studiolo, tmp_path, given):
    (notes := tmp_path / "notes.md").write_text("Mine.")
    assert "would overwrite" in refusal(studiolo, "ask", "Why?", "--docs", tmp_path / given, "-o", notes)
    assert notes.read_text() == "Mine."
