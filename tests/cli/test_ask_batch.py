import json
import re
import signal
import sqlite3
import subprocess
import sys
import time
from contextlib import closing
from functools import partial
from pathlib import Path

import pytest

from components import cli
from components.cli import options, qa_batch
from components.engine.hardware import GB, Hardware
from components.errors import InputError
from components.runs import Runtime
from components.settings import Settings
from tests.scripted import prompt_text

# The real command, on a model that answers its first ten requests and then falls silent.
STALLING = """
import asyncio, functools
from components import cli
from tests.scripted import ScriptedModel, ScriptedPlanner

class Stalling(ScriptedModel):
    async def stream(self, request):
        await asyncio.sleep(60 * (len(self.requests) >= 10))
        async for delta in super().stream(request):
            yield delta

planner = ScriptedPlanner(Stalling(reply=lambda request: "early", slots=1))
cli.options.Runtime = functools.partial(cli.options.Runtime, planner=planner)
cli.main()
"""


@pytest.fixture
def studiolo(monkeypatch, planner, capsys):
    monkeypatch.setattr(options, "Runtime", partial(Runtime, planner=planner))

    def studiolo(*arguments):
        return cli.run([str(argument) for argument in arguments]), *capsys.readouterr()

    return studiolo


@pytest.fixture
def questions(tmp_path):
    (path := tmp_path / "in.csv").write_text("Question,Answer\n" + "".join(f"Number {n}?,late\n" for n in range(25)))
    return path


@pytest.mark.parametrize("output", ["out.json", "new/folder/out.json"])
def test_the_original_flags_work_with_a_bare_name_or_a_missing_folder(studiolo, model, questions, monkeypatch, output):
    monkeypatch.chdir(questions.parent)
    model.reply = lambda request: "late"
    flags = f"--model_path scripted --input_file in.csv --output_file {output} --data_type normal --doc_num 5"
    status, out, _ = studiolo("ask-batch", *flags.split(), "--n_gpus", 1)
    assert status == 0
    assert re.search(r"Answered 25 of 25 rows.*exact match +100.0%", out, re.DOTALL)
    assert json.loads(Path(output).read_text())[3] == {
        "Question": "Number 3?",
        "Answer": "late",
        "generated_answer": "late",
    }


def test_a_bad_row_is_one_line_on_stderr(studiolo, questions):
    questions.write_text("question,need_retrieve_predicted\nWho?,true\nWhy?,perhaps\n")
    status, out, err = studiolo("ask-batch", "--input_file", questions)
    assert (status, out) == (1, "")
    assert err.splitlines()[-1].startswith("in.csv, row 3: “need_retrieve_predicted” is 'perhaps'")


def saved_rows(database):
    """The run of each, or none while the database is still being made."""
    try:
        with closing(sqlite3.connect(f"file:{database}?mode=ro", uri=True)) as db:
            return [run for (run,) in db.execute("SELECT run FROM steps WHERE key LIKE 'item %'")]
    except sqlite3.OperationalError:
        return []


@pytest.mark.parametrize(("ending", "by_id"), [(signal.SIGKILL, False), (signal.SIGINT, True)])
def test_a_killed_batch_goes_on_with_no_row_lost_or_asked_twice(studiolo, model, questions, tmp_path, ending, by_id):
    output = tmp_path / "out.json"
    command = ["ask-batch", "--input_file", str(questions), "--output_file", str(output), "--json"]
    with subprocess.Popen([sys.executable, "-c", STALLING, *command], cwd=Path(__file__).parents[2]) as process:
        while len(saved := saved_rows(tmp_path / "data" / "studiolo.db")) < 10:
            assert process.poll() is None
            time.sleep(0.05)
        process.send_signal(ending)
    assert not output.exists()

    model.reply = lambda request: "late"
    status, out, _ = studiolo(*(["runs", "--resume", saved[0]] if by_id else command))
    report, rows = json.loads(out), json.loads(output.read_text())
    assert (status, report["reused"], report["metrics"]["exact_match"]) == (0, 10, 15 / 25)
    assert [row["Question"] for row in rows] == [f"Number {n}?" for n in range(25)]
    asked = [re.search(r"Number \d+\?", prompt_text(request))[0] for request in model.requests]
    assert sorted(asked) == sorted(row["Question"] for row in rows if row["generated_answer"] == "late")


@pytest.fixture
def eight_gpus(monkeypatch):
    monkeypatch.setattr(qa_batch, "detect", lambda: Hardware("cuda", "GPU", 80 * GB, 8, (9, 0)))
    return partial(Settings, backend="vllm", dtype="bfloat16")


@pytest.mark.parametrize(("heads", "shared", "gpus"), [(32, 8, 8), (16, 2, 8), (28, 4, 4), (15, 5, 5), (12, 3, 6)])
def test_by_default_a_model_gets_as_many_gpus_as_its_heads_divide_among(eight_gpus, tmp_path, heads, shared, gpus):
    (tmp_path / "config.json").write_text(json.dumps({"num_attention_heads": heads, "num_key_value_heads": shared}))
    (tmp_path / "model.safetensors").write_text("weights")
    settings = qa_batch.model_flags(eight_gpus(), model_path=str(tmp_path))
    assert (settings.model, settings.engine_args) == (str(tmp_path), {"tensor_parallel_size": gpus})


def test_a_gpu_count_that_the_user_gave_is_kept_if_the_machine_has_that_many(eight_gpus):
    assert qa_batch.model_flags(eight_gpus(), n_gpus=2).engine_args == {"tensor_parallel_size": 2}
    own = eight_gpus(engine_args={"pipeline_parallel_size": 2})
    assert qa_batch.model_flags(own) == own
    with pytest.raises(InputError, match="this machine has 8"):
        qa_batch.model_flags(eight_gpus(), n_gpus=9)
