import json
import re
import sqlite3
import subprocess
import sys
import threading
import time
from contextlib import closing
from pathlib import Path

import pytest

from components.cli.reasoning_batch import checkpoint_flags
from components.errors import InputError
from components.settings import Settings
from tests.reasoning.traces import read_rows, trace, write_rows


def test_the_original_flags_work_with_a_bare_name_and_reach_the_model(studiolo, endpoint, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_rows(Path("in.jsonl"), [{"idx": 0, "prompt": "One?", "reference_solution": "#### 1"}])
    endpoint.reply = lambda call: trace(1)
    flags = (
        "--data_path in.jsonl --output_path out.jsonl --model_path fake-model --tokenizer_path fake-model"
        " --dtype bfloat16 --n_gpus 8 --temperature 0.6 --top_p 0.9 --repetition_penalty 1.1 --max_len 32768"
        " --use_chat_template True --n 2 --max_retries 8"
    )
    status, out, _ = studiolo("reason-batch", *flags.split(), "--endpoint", endpoint.url)
    assert status == 0
    assert re.search(r"pass@1 +100.0%.*maj@2 +100.0%", out, re.DOTALL)
    sent = {"max_tokens": 32768, "top_p": 0.9, "repeat_penalty": 1.1, "messages": [{"role": "user", "content": "One?"}]}
    assert endpoint.calls[-1].body.items() >= sent.items()
    assert [row["completion"] for row in read_rows(Path("out.jsonl"))] == [trace(1)] * 2


def test_a_switch_that_is_neither_true_nor_false_is_one_line(studiolo):
    status, _, err = studiolo("reason-batch", "--data_path", "in.jsonl", "--use_chat_template", "perhaps")
    assert (status, err.count("\n"), err.startswith("Invalid use chat template")) == (1, 1, True)


@pytest.mark.parametrize(
    ("flag", "value", "cause"),
    [("--max_len", "0", "--max_len"), ("--output_path", "new/", "new/ is a folder"), ("--export", "new/", "a folder")],
)
def test_a_bad_flag_is_named_as_it_was_typed(studiolo, flag, value, cause):
    status, _, err = studiolo("reason-batch", "--data_path", "in.jsonl", flag, value)
    assert (status > 0, err.count("\n"), cause in err) == (True, 1, True)


def test_the_model_flags_become_settings():
    settings = checkpoint_flags(
        Settings(reasoning_model="old"), model_path="a/b", tokenizer_path="a/b/", dtype="float16"
    )
    assert (settings.reasoning_model, settings.dtype) == ("a/b", "float16")
    with pytest.raises(InputError, match="is not the model's"):
        checkpoint_flags(Settings(), model_path="a/b", tokenizer_path="c/d")


def saved_samples(database):
    try:
        with closing(sqlite3.connect(f"file:{database}?mode=ro", uri=True)) as db:
            return db.execute("SELECT count(*) FROM steps WHERE key LIKE 'sample %'").fetchone()[0]
    except sqlite3.OperationalError:  # It is still being made.
        return 0


def test_after_kill_9_a_rerun_loses_no_sample_and_doubles_none(studiolo, endpoint, tmp_path):
    answered, lock, killed = [], threading.Lock(), threading.Event()

    def reply(call):
        if "seed" not in call.body:
            return trace("ready")
        with lock:
            if killed.is_set() or len(answered) < 13:  # In the middle of a problem.
                answered.append(call.body["seed"])
                return trace(call.body["seed"])
        killed.wait()
        return "Too late."

    endpoint.reply = reply
    problems = write_rows(tmp_path / "in.jsonl", [{"problem": f"Number {n}?"} for n in range(10)])
    output = tmp_path / "new" / "folder" / "out.jsonl"
    command = ["reason-batch", "--data_path", problems, "--output_path", output, "--n", "4", "--endpoint", endpoint.url]
    start = [sys.executable, "-c", "from components.cli import main; main()"]
    with subprocess.Popen([*start, *command], cwd=Path(__file__).parents[2]) as process:
        try:
            while saved_samples(tmp_path / "data" / "studiolo.db") < 13:
                assert process.poll() is None
                time.sleep(0.05)
        finally:
            process.kill()
    calls = len(endpoint.calls)
    killed.set()
    assert not output.exists()

    status, out, _ = studiolo(*command, "--json")
    rows = read_rows(output)
    assert (status, json.loads(out)["generated"]) == (0, 27)
    assert [(row["sample"], row["problem"]) for row in rows] == [
        (s, f"Number {n}?") for s in range(4) for n in range(10)
    ]
    assert len({row["answer"] for row in rows}) == 40
    assert {int(row["answer"]) for row in rows} >= set(answered[:13])
    assert not {call.body.get("seed") for call in endpoint.calls[calls:]} & set(answered[:13])
