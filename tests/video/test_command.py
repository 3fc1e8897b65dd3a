import json
import subprocess
import sys
import threading
from pathlib import Path

from tests.cli.conftest import as_json, studiolo  # noqa: F401
from tests.video.clips import colour_of
from tests.video.watcher import wait_until


def test_a_memory_is_asked_and_exported_later_without_its_file(as_json, clip, tmp_path):  # noqa: F811
    file = clip(("red", 3), ("blue", 3))
    first = as_json("video", file, "--ask", "When is the wall red?")
    file.unlink()
    outputs = [argument for suffix in ("md", "json", "VTT") for argument in ("-o", tmp_path / f"memory.{suffix}")]
    later = as_json("video", "--after", first["run"], "--ask", "When is the wall blue?", "--watch", "blue", *outputs)
    assert (later["timeline"], later["answers"][0]["times"]) == (first["timeline"], [3])
    assert later["alerts"] == [{"condition": "blue", "start": 3, "end": 6}]
    assert len(json.loads((tmp_path / "memory.json").read_text())["answers"]) == 2
    assert "## Timeline\n\n- 0:00-0:03 A red wall." in (tmp_path / "memory.md").read_text()
    assert (tmp_path / "memory.VTT").read_text().startswith("WEBVTT\n\n1\n00:00:00.000 --> 00:00:06.000\nWalls in")


def test_a_killed_run_resumes_with_the_chunks_that_it_had_not_finished(studiolo, endpoint, clip, monkeypatch):  # noqa: F811
    monkeypatch.setenv("STUDIOLO_PROFILE", "cpu")
    sent, killed = [], threading.Event()

    def reply(call):
        colours = [colour_of(image) for image in call.images]
        sent.append(colours)
        if "yellow" in colours:
            killed.wait(60)
        return "\n".join([*(f"Frame {n}: {colour}" for n, colour in enumerate(colours, 1)), "Summary: Some walls."])

    endpoint.reply = reply
    file, flags = clip(*[("red", 8), ("blue", 8)] * 5, ("green", 2), ("yellow", 2)), ["--endpoint", endpoint.url]
    command = [sys.executable, "-c", "from components.cli import main; main()", "video", file, *flags]
    with subprocess.Popen(command, cwd=Path(__file__).parents[2], stderr=subprocess.DEVNULL) as process:
        try:
            wait_until(lambda: ["green", "yellow"] in sent)
        finally:
            process.kill()
    killed.set()
    (run,) = json.loads(studiolo("runs", "--json")[1])
    memory = json.loads(studiolo("runs", "--resume", run["id"], *flags)[1])
    assert run["state"] == "interrupted"
    assert [entry["text"] for entry in memory["timeline"]] == ["Red", "Blue"] * 5 + ["Green", "Yellow"]
    assert (sent.count(["red", "blue"]), sent.count(["green", "yellow"])) == (5, 2)


def test_mistakes_are_named_before_any_work(studiolo, clip, tmp_path):  # noqa: F811
    file, subtitles = clip(("red", 1)), tmp_path / "talk.vtt"
    subtitles.touch()
    for arguments, cause in [
        ([], "There is no video"),
        ([file, "--after", "abc"], "leave out the file"),
        (["--after", "abc"], "There is no run abc"),
        ([file, "-o", "memory.pdf"], "ends in .md or .json or .vtt"),
        ([file, "--subtitles", subtitles, "-o", subtitles], "would overwrite"),
        ([file, "--key-frames", -1], "Invalid key frames"),
    ]:
        status, _, error = studiolo("video", *arguments)
        assert (status, cause in error) == (1, True), error
