import pytest

from components.runs import LOCAL_OWNER
from components.video import tiers
from components.video.pipeline import VIDEO
from tests.scripted import prompt_text
from tests.video.clips import colour_of, each_for_a_second, plain, write_clip


@pytest.fixture
def clip(tmp_path):
    """A clip of plain colours, each for the given number of seconds."""

    def clip(*scenes):
        pictures = [plain(colour) for colour, seconds in scenes for _ in range(seconds)]
        return write_clip(tmp_path / "clip.mp4", each_for_a_second(pictures))

    return clip


@pytest.fixture(autouse=True)
def _model_that_sees_colours(model):
    def reply(request):
        prompt = prompt_text(request)
        if not request.images:
            return " " + ", ".join(colour for colour in ("red", "green", "blue", "yellow") if colour in prompt) + "."
        colour = colour_of(request.images[0])
        return ("Yes" if colour in prompt else "No") if prompt.startswith("Does ") else f" a {colour} wall."

    model.reply = reply


def spans(entries):
    return [(entry.start, entry.end) for entry in entries]


def test_only_changed_frames_reach_the_model_and_their_times_come_from_the_file(perform, model, clip):
    memory = perform(VIDEO, file=clip(("red", 3), ("blue", 4), ("red", 2)))
    assert spans(memory.timeline) == [(0, 3), (3, 7), (7, 9)]
    assert "blue" in memory.timeline[1].text
    assert (memory.duration, memory.frames_sampled, memory.frames_seen) == (9, 9, 3)
    assert sum(bool(request.images) for request in model.requests) == 3


def test_chunks_become_summaries_and_blocks_that_span_the_whole_video(perform, clip):
    memory = perform(VIDEO, file=clip(("red", 10), ("green", 60), ("blue", 20), ("yellow", 10)))
    assert spans(memory.mid_term) == [(start, min(start + 16, 100)) for start in range(0, 100, 16)]
    assert spans(memory.long_term) == [(0, 80), (80, 100)]
    assert memory.summary.endswith("red, green, blue, yellow.")


def test_old_blocks_are_compressed_again_and_never_dropped(perform, clip, monkeypatch):
    monkeypatch.setattr(tiers, "MAX_BLOCKS", 1)
    memory = perform(VIDEO, file=clip(("red", 2), ("green", 98)))
    assert spans(memory.long_term) == [(0, 100)]
    assert "red" in memory.long_term[0].text


def test_a_condition_gives_one_alert_for_each_episode(perform, clip):
    memory = perform(VIDEO, file=clip(("blue", 2), ("red", 20), ("blue", 2), ("red", 2)), watch=["a red wall"])
    assert spans(memory.alerts) == [(2, 22), (24, 26)]


def test_a_thing_that_a_description_denies_raises_no_alert(perform, model, clip):
    model.reply = lambda request: "No" if request.regex else "An empty street with no people."
    assert perform(VIDEO, file=clip(("red", 2)), watch=["people"]).alerts == []


def test_a_question_is_answered_with_the_times_of_what_it_asks_about(perform, clip):
    memory = perform(VIDEO, file=clip(("red", 3), ("blue", 3), ("green", 3)), ask=["When is the wall blue?"])
    assert memory.answers[0].times == [3]


def test_a_question_gets_a_second_look_at_its_frame(perform, model, clip):
    perform(VIDEO, file=clip(("red", 3), ("blue", 3)), ask=["How big is the blue wall?"])
    (second_look,) = [request for request in model.requests if request.images and "How big" in prompt_text(request)]
    assert colour_of(second_look.images[0]) == "blue"


def test_subtitles_join_the_memory(perform, model, clip, tmp_path):
    (subtitles := tmp_path / "talk.srt").write_text("1\r\n00:00:02,000 --> 00:00:03,500\r\n<i>Mind the</i>\r\ngap\r\n")
    memory = perform(VIDEO, file=clip(("red", 4)), subtitles=subtitles, ask=["What gap?"])
    assert [(entry.start, entry.end, entry.text) for entry in memory.transcript] == [(2, 3.5, "Mind the gap")]
    assert memory.answers[0].times == [2]
    assert sum("Mind the gap" in prompt_text(request) for request in model.requests) == 2


def test_a_resumed_run_looks_at_no_frame_twice(runtime, finish, model, clip):
    first = finish(VIDEO, file=clip(("red", 3), ("blue", 3)))
    asked = len(model.requests)
    runtime.wait(runtime.runs.resume(first.id, LOCAL_OWNER))
    assert runtime.wait(runtime.runs.snapshot(first.id, LOCAL_OWNER, after=30)).result == first.result
    assert len(model.requests) == asked


def test_bad_files_are_named_before_a_model_loads(finish, planner, clip, tmp_path):
    (text := tmp_path / "notes.mp4").write_text("not a video")
    assert "notes.mp4" in finish(VIDEO, file=text).error
    assert "notes.mp4 is not a subtitle file" in finish(VIDEO, file=clip(("red", 1)), subtitles=text).error
    assert planner.events == []
