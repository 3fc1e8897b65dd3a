import json

from tests.cli.conftest import as_json, studiolo  # noqa: F401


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
