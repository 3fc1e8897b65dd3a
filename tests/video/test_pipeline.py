import json
from dataclasses import astuple
from itertools import pairwise

import pytest

from components.errors import ModelError
from components.runs import LOCAL_OWNER
from components.video import attempts, keeper, pipeline, tiers
from components.video.models import GAP, STILL, Memory, frames_folder
from components.video.pipeline import VIDEO
from tests.scripted import prompt_text
from tests.support import until
from tests.video import watcher
from tests.video.clips import colour_of, write_subtitles
from tests.video.watcher import asked, spans, wait_until

FLICKER = [("red", 2), ("blue", 2), ("green", 2), ("yellow", 2)]


@pytest.fixture(autouse=True)
def _no_waits(monkeypatch):
    monkeypatch.setattr(attempts, "FIRST_WAIT", 0)


def fail_on(model, words, times=1000):
    def reply(request):
        if words in prompt_text(request) and len(asked(model, words)) <= times:
            raise ModelError("The engine stopped.")
        return watcher.reply(request)

    model.reply = reply


def test_only_changed_frames_reach_the_model_and_their_times_come_from_the_file(perform, model, clip):
    memory = perform(VIDEO, file=clip(("red", 3), ("blue", 4), ("red", 2)))
    assert spans(memory.timeline) == [(0, 3), (3, 7), (7, 9)]
    assert memory.timeline[1].text == "A blue wall."
    assert (memory.duration, memory.frames_sampled, memory.frames_seen) == (9, 9, 3)
    assert sum(bool(request.images) for request in model.requests) == 3


def test_chunks_become_summaries_and_blocks_that_span_the_whole_video(perform, model, clip):
    model.delay = 0.01
    memory = perform(VIDEO, file=clip(*[("red", 8), ("green", 8)] * 5, ("blue", 4), ("yellow", 4)))
    assert spans(memory.mid_term) == [(start, min(start + 16, 88)) for start in range(0, 88, 16)]
    assert spans(memory.long_term) == [(0, 80), (80, 88)]
    assert memory.summary == "Walls in red, green, blue, yellow."
    assert model.peak_streams >= tiers.BLOCK_SIZE


def test_a_still_stretch_is_one_placeholder_and_no_request(perform, model, clip):
    memory = perform(VIDEO, file=clip(("red", 70), ("blue", 2)))
    assert [entry.line for entry in memory.mid_term] == [
        "[0:00-0:16] A red wall.",
        f"[0:16-1:10] {STILL}",
        "[1:10-1:12] A blue wall.",
    ]
    assert spans(memory.timeline) == [(0, 70), (70, 72)]
    assert not asked(model, "Notes on one part")


def test_old_blocks_are_compressed_again_and_never_dropped(perform, clip, monkeypatch):
    monkeypatch.setattr(tiers, "MAX_BLOCKS", 3)
    monkeypatch.setattr(tiers, "BLOCK_SIZE", 1)
    memory = perform(VIDEO, file=clip(("red", 2), *[("green", 16), ("blue", 16)] * 3))
    assert len(memory.long_term) <= 3 < len(memory.mid_term)
    assert [memory.long_term[0].start, memory.long_term[-1].end] == [0, 98]
    assert all(one.end == other.start for one, other in pairwise(memory.long_term))
    assert "red" in memory.long_term[0].text


def test_each_tier_has_joyvls_sampling_and_budget(perform, model, clip):
    model.context = 32_768
    perform(VIDEO, file=clip(*FLICKER * 2, ("blue", 2), ("red", 2)))
    assert astuple(asked(model, "Notes on one part")[0].sampling)[:6] == (4000, 0.8, 40, 0.9, 1.1, 1.0)
    assert astuple(asked(model, "Compress them")[0].sampling)[:6] == (4000, 0.3, 30, 0.7, 1.1, 0.5)


def test_a_small_model_goes_frame_by_frame_and_retells_greedily(perform, model, clip):
    model.name, model.max_images = "tiny-500M", 16
    perform(VIDEO, file=clip(*FLICKER))
    assert max(len(request.images) for request in model.requests) == 1
    assert [request.sampling.temperature for request in asked(model, "Retell")] == [0]


def test_a_small_models_memory_keeps_speech_as_it_was_said_and_reaches_the_end(perform, model, clip, tmp_path):
    model.name = "tiny-500M"
    cues = [(second, f"Owl{second} hunts mouse{second}.") for second in range(0, 96, 8)]
    memory = perform(VIDEO, file=clip(("red", 96)), subtitles=write_subtitles(tmp_path / "a.srt", *cues))
    assert memory.mid_term[0].text == "A red wall. Owl0 hunts mouse0. Owl8 hunts mouse8."
    assert all(text in memory.summary for _, text in cues[::2])
    assert not asked(model, "Compress")


@pytest.mark.parametrize(
    ("caption", "title"),
    [
        ('A slide titled "Owls."', "Owls"),
        ("A tall man sits on a bench in the old park.", "A tall man sits on a bench"),
    ],
)
def test_a_small_models_invented_title_gives_way_to_what_was_seen(perform, model, clip, caption, title):
    model.name, model.reply = "tiny-500M", lambda request: caption if request.images else "A man celebrates"
    assert perform(VIDEO, file=clip(("red", 2))).chapters[0].text == title


def test_a_capable_model_gets_a_chunks_timed_frames_and_speech_in_one_request(perform, model, clip, tmp_path):
    model.max_images = 16
    memory = perform(VIDEO, file=clip(*FLICKER), subtitles=write_subtitles(tmp_path / "a.srt", (3, "Mind the gap.")))
    (request,) = [request for request in model.requests if request.images]
    parts = [part if isinstance(part, str) else colour_of(part) for part in request.prompt[0].parts]
    assert parts[:4] == ["Frame 1, at 0:00:", "red", "Frame 2, at 0:02:", "blue"]
    assert "Said at 0:03: Mind the gap." in parts[-1]
    assert request.sampling.temperature == 0.8
    assert memory.timeline[2].line == "[0:04-0:06] A green wall."
    assert memory.mid_term[0].line == "[0:00-0:08] Walls in red, blue, green, yellow."


def test_a_chunk_closes_when_its_request_is_full_and_no_frame_is_lost(perform, model, clip):
    model.max_images = 3
    memory = perform(VIDEO, file=clip(*FLICKER * 2))
    assert spans(memory.mid_term) == [(0, 6), (6, 12), (12, 16)]
    assert [entry.text for entry in memory.timeline] == [f"A {colour} wall." for colour, _ in FLICKER * 2]


def test_a_frame_that_a_capable_model_skips_is_described_alone(perform, model, clip):
    model.max_images = 16
    model.reply = lambda request: watcher.reply(request).replace("Frame 2: A blue wall.", "")
    assert perform(VIDEO, file=clip(*FLICKER)).timeline[1].text == "A blue wall."
    assert [len(request.images) for request in model.requests if request.images] == [4, 1]


def test_the_key_frame_budget_keeps_the_first_and_the_last(runtime, perform, clip):
    memory = perform(VIDEO, file=clip(*FLICKER), key_frames=2)
    assert spans(memory.timeline) == [(0, 6), (6, 8)]
    assert len(list(frames_folder(runtime.folder(memory.run)).iterdir())) == 2


def test_a_failed_summary_is_tried_again(finish, model, clip):
    fail_on(model, "Notes on one part", times=2)
    run = finish(VIDEO, file=clip(*FLICKER))
    assert (run.result["summary"], run.notices) == ("Walls in red, blue, green, yellow.", [])


def test_a_summary_that_keeps_failing_is_a_gap_that_a_resume_fills(finish, resume, model, clip):
    fail_on(model, "Notes on one part")
    run = finish(VIDEO, file=clip(*FLICKER))
    assert (run.state, len(asked(model, "Notes on one part"))) == ("done", attempts.ATTEMPTS)
    assert run.result["mid_term"][0]["text"].startswith(f"{GAP} A red wall. A blue wall.")
    assert "gaps where a model failed, the first at 0:00-0:08" in run.notices[0]
    model.reply = watcher.reply
    again = resume(run.id)
    assert (again.result["summary"], again.notices) == ("Walls in red, blue, green, yellow.", [])


def test_a_vision_model_that_never_answers_fails_the_run(finish, model, clip):
    fail_on(model, "Describe")
    assert finish(VIDEO, file=clip(*FLICKER)).error == "The engine stopped."
    assert finish(VIDEO, file=clip(*FLICKER * 8)).error == "The engine stopped."


def test_chapters_span_the_video_and_have_titles_and_key_points(perform, clip):
    memory = perform(VIDEO, file=clip(("red", 16), ("blue", 16)))
    assert [entry.line for entry in memory.chapters] == ["[0:00-0:16] Walls in red", "[0:16-0:32] Walls in blue"]
    assert [entry.line for entry in memory.key_points] == ["[0:00-0:16] A red wall.", "[0:16-0:32] A blue wall."]


def test_several_conditions_give_one_alert_for_each_episode(perform, clip):
    file = clip(("blue", 2), ("red", 40), ("blue", 2), ("red", 2))
    memory = perform(VIDEO, file=file, watch=["Tell me when the red wall appears", "a blue wall", "a green wall"])
    assert spans(memory.alerts) == [(0, 2), (2, 42), (42, 44), (44, 46)]
    assert list(memory.episodes.values()) == [2, 2, 0]


def test_a_resume_that_mends_a_failed_check_counts_the_episode_once(finish, resume, model, clip):
    def reply(request):
        if request.regex and broken and colour_of(request.images[0]) == "red":
            raise ModelError("The engine stopped.")
        return "Yes" if request.regex else watcher.reply(request)

    model.reply, broken = reply, True
    run = finish(VIDEO, file=clip(("red", 2), ("blue", 2)), watch=["a cat"])
    assert run.notices == ["Some frames could not be checked for “a cat”."]
    broken = False
    assert resume(run.id).result["alerts"] == [{"condition": "a cat", "start": 0, "end": 4}]


def test_a_thing_that_a_description_denies_raises_no_alert(perform, model, clip):
    model.reply = lambda request: "No" if request.regex else "An empty street with no people."
    assert perform(VIDEO, file=clip(("red", 2)), watch=["people"]).alerts == []


def test_a_condition_can_be_about_what_is_said(perform, model, clip, tmp_path):
    cues = [(1, "Our budget is small."), (4, "Budgets always are."), (8, "Hello."), (20, "Back to the budget.")]
    subtitles = write_subtitles(tmp_path / "a.srt", *cues)
    memory = perform(VIDEO, file=clip(("red", 24)), subtitles=subtitles, watch=["someone mentions the budget"])
    assert spans(memory.alerts) == [(1, 6), (20, 22)]
    assert not asked(model, "Does ")


def test_a_run_shows_only_its_newest_entries_until_it_is_done(runtime, model, clip, monkeypatch):
    monkeypatch.setattr(keeper, "NEWEST_NOTES", 4)

    def reply(request):
        model.go.on = "a title" not in prompt_text(request)
        return watcher.reply(request)

    model.reply = reply
    run_id = runtime.wait(runtime.runs.start(VIDEO, VIDEO.params(file=clip(*FLICKER * 4)), LOCAL_OWNER))
    wait_until(lambda: asked(model, "a title"))
    memory = Memory(**runtime.wait(runtime.runs.snapshot(run_id, LOCAL_OWNER)).result)
    assert [entry.start for entry in memory.timeline] == [24, 26, 28, 30]
    model.reply, model.go.on = watcher.reply, True
    assert len(runtime.wait(runtime.runs.snapshot(run_id, LOCAL_OWNER, after=60)).result["timeline"]) == 16


def test_a_stopped_run_resumes_to_the_same_memory_and_repeats_no_work(runtime, finish, resume, model, planner, clip):
    params = {"file": clip(*FLICKER * 4, sound=32, beeps=[5]), "watch": ["a red wall"], "ask": ["When is it blue?"]}
    whole, work = finish(VIDEO, **params), len(model.requests)
    model.requests.clear()

    def reply(request):
        model.go.on = len(model.requests) < 20
        return watcher.reply(request)

    model.reply = reply
    run_id = runtime.wait(runtime.runs.start(VIDEO, VIDEO.params(**params), LOCAL_OWNER))
    wait_until(lambda: not model.go.on)
    runtime.wait(runtime.runs.stop(run_id, LOCAL_OWNER))
    model.reply, model.go.on = watcher.reply, True
    assert json.dumps(resume(run_id).result).replace(run_id, whole.id) == json.dumps(whole.result)
    assert len(model.requests) <= work + 8  # Those that were under way.
    assert len(planner.roles["transcribe"].inputs) == 2


def test_key_frames_are_shown_while_a_small_model_loads(runtime, planner, model, clip):
    model.name, planner.loading.on = "tiny-500M", False
    run_id = runtime.wait(runtime.runs.start(VIDEO, VIDEO.params(file=clip(*FLICKER)), LOCAL_OWNER))
    timeline = wait_until(lambda: runtime.wait(runtime.runs.snapshot(run_id, LOCAL_OWNER)).result["timeline"])
    assert [entry["start"] for entry in timeline] == [0, 2, 4, 6]


def test_a_small_model_that_cannot_load_fails_the_run_with_the_reason(finish, planner, model, clip):
    model.name, planner.failures["tiny-500M"] = "tiny-500M", OSError("disk on fire")
    assert "disk on fire" in finish(VIDEO, file=clip(*FLICKER)).error


def test_an_answer_does_not_wait_for_the_chapters(perform, clip, monkeypatch):
    async def outline(_run, _archive, memory):
        await until(lambda: memory.answers and memory.answers[0].times)

    monkeypatch.setattr(pipeline, "outline", outline)
    assert perform(VIDEO, file=clip(*FLICKER), ask=["When is the wall blue?"]).answers[0].times == [2]


def test_bad_files_are_named_before_a_model_loads(finish, planner, clip, tmp_path):
    (text := tmp_path / "notes.mp4").write_text("not a video")
    assert "notes.mp4" in finish(VIDEO, file=text).error
    assert "notes.mp4 is not a subtitle file" in finish(VIDEO, file=clip(("red", 1)), subtitles=text).error
    assert planner.events == []


def test_a_file_that_is_cut_off_is_remembered_as_far_as_it_goes(finish, clip):
    file = clip(*FLICKER * 4, options={"movflags": "faststart"})
    file.write_bytes(file.read_bytes()[:-1500])
    run = finish(VIDEO, file=file)
    assert run.state == "done"
    assert 0 < run.result["duration"] == run.result["mid_term"][-1]["end"] < 31
    assert run.notices == [f"clip.mp4 is cut off: it could be read up to 0:{int(run.result['duration']):02}."]
