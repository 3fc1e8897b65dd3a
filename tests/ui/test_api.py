import pytest
from gradio_client import handle_file
from gradio_client.exceptions import AppError

import examples
from tests.ui.clients import connect


@pytest.fixture
def client(url):
    with connect(url) as client:
        yield client


def test_the_four_endpoints_give_the_commands_json(client, model, tmp_path):
    assert client.view_api(return_format="dict")["named_endpoints"].keys() == {"/survey", "/ask", "/reason", "/video"}
    survey = client.predict("dense retrieval", [handle_file(examples.PAPERS)], api_name="/survey")
    assert survey["references"][0]["n"] == 1
    handbook = handle_file(examples.DOCUMENTS / "handbook.md")
    answer = client.predict(question=examples.QUESTIONS[0], docs=[handbook], api_name="/ask")
    assert answer["sources"][0]["location"] == "handbook.md"
    memory = client.predict(handle_file(examples.video(tmp_path)), ask="What?", api_name="/video")
    assert (memory["frames_seen"], len(memory["answers"])) == (6, 1)
    later = client.predict(after=memory["run"], ask=["And then?"], api_name="/video")
    assert [answer["question"] for answer in later["answers"]] == ["And then?"]
    model.thinks, model.reply = True, lambda request: "<think>Add.</think>\\boxed{12}"
    assert client.predict("7 + 5?", api_name="/reason")["votes"] == {"12": 4}


def test_results_stream_and_clients_are_served_together(client, model):
    model.delay, model.reply = 0.05, lambda request: " ".join(map(str, range(30)))
    jobs = [client.submit("Hi", api_name="/ask") for _ in range(3)]
    assert [job.result()["answer"].split()[-1] for job in jobs] == ["29"] * 3
    assert len({update["answer"] for update in jobs[0].outputs()}) > 3
    assert model.peak_streams == 3


def test_bad_input_gets_a_sentence_and_the_next_request_is_served(client):
    for endpoint, arguments, message in [
        ("/ask", [""], "The question is empty"),
        ("/survey", ["owls"], "needs papers"),
        ("/reason", ["1 + 1", 1000], "Invalid n"),
        ("/reason", ["word " * 5000], "reads at most 4,096"),
        ("/ask", ["Why?", [{"path": str(examples.PAPERS)}]], "must be uploaded"),
        ("/ask", ["Why?", [{"path": "a\0b"}]], "must be uploaded"),
        ("/video", [], "(?i)there is no video"),
        ("/video", [str(examples.PAPERS)], "must be uploaded"),
    ]:
        with pytest.raises(AppError, match=message):
            client.predict(*arguments, api_name=endpoint)
    assert client.predict("Hi", api_name="/ask")["answer"] == "Scripted reply."
