import av
import numpy as np
import pytest

from components.engine.types import SAMPLE_RATE
from components.errors import InputError, ModelError
from components.video.pipeline import VIDEO
from components.video.sound import Sound
from components.video.subtitles import read_subtitles
from tests.video.clips import write_sound, write_subtitles
from tests.video.watcher import spans


def starts(entries):
    return pytest.approx([entry.start for entry in entries], abs=0.2)


def test_speech_is_timed_by_where_its_sound_begins(perform, clip):
    memory = perform(VIDEO, file=clip(("red", 80), sound=80, beeps=[3, 12, 29.5, 70]))
    assert starts(memory.transcript) == [3, 12, 29.5, 70]
    assert memory.mid_term[1].line == "[0:16-0:32] Somebody beeps."  # A chunk of speech alone.


@pytest.mark.parametrize("sound", [0, 3])
def test_a_clip_without_sound_or_with_silence_loads_no_speech_model(perform, planner, clip, sound):
    assert perform(VIDEO, file=clip(("red", 3), sound=sound)).transcript == []
    assert planner.events == ["load scripted"]


@pytest.mark.parametrize(
    ("suffix", "codec"), [("m4a", "aac"), ("mp3", "mp3"), ("wav", "pcm_s16le"), ("flac", "flac"), ("ogg", "libopus")]
)
def test_a_sound_recording_is_remembered_without_a_picture(perform, model, tmp_path, suffix, codec):
    memory = perform(VIDEO, file=write_sound(tmp_path / f"talk.{suffix}", 50, [2, 45], codec), watch=["a beep"])
    assert starts(memory.alerts) == [2, 45]
    assert starts(memory.transcript) == [2, 45]
    assert memory.duration == memory.mid_term[-1].end == pytest.approx(50, abs=0.3)
    assert (memory.timeline, memory.summary) == ([], "Somebody beeps.")
    assert not any(request.images for request in model.requests)


def test_a_video_is_remembered_even_if_the_speech_model_cannot_be_had(finish, planner, clip):
    planner.failures["transcribe"] = ModelError("The hub does not answer.")
    run = finish(VIDEO, file=clip(("red", 3), sound=3, beeps=[1]))
    assert (run.state, run.result["summary"]) == ("done", "A red wall.")
    assert run.notices == [
        "The transcript is incomplete, so resume the run or give subtitles. The hub does not answer."
    ]


def test_windows_end_in_pauses_and_lose_no_sound(tmp_path):
    beeps = np.arange(0, 98, 1.7)
    windows = list(Sound(write_sound(tmp_path / "talk.wav", 100, beeps, "pcm_s16le")).windows())
    assert all(len(window.samples) <= 30 * SAMPLE_RATE for window in windows)
    assert all(np.abs(window.samples[-800:]).max() < 0.01 for window in windows)
    assert sum(np.square(window.samples).sum() for window in windows) / SAMPLE_RATE == pytest.approx(
        len(beeps) / 8, 0.01
    )


def test_sound_keeps_its_place_after_a_hole_in_the_track(tmp_path):
    with av.open(str(tmp_path / "talk.mkv"), "w") as container:
        stream = container.add_stream("pcm_s16le", rate=SAMPLE_RATE, layout="mono")
        for second in (0, 100):
            frame = av.AudioFrame.from_ndarray(np.full((1, SAMPLE_RATE), 9000, np.int16), "s16", "mono")
            frame.sample_rate, frame.pts = SAMPLE_RATE, second * SAMPLE_RATE
            container.mux(stream.encode(frame))
    heard = [window.start for window in Sound(tmp_path / "talk.mkv").windows() if window.samples.size]
    assert heard == pytest.approx([0, 100], abs=0.3)


def test_a_whole_recording_whose_length_is_overestimated_is_not_cut_off(tmp_path):
    sound = Sound(write_sound(tmp_path / "talk.aac", 120, range(100, 120)))
    list(sound.windows())
    assert sound.duration > 2 * sound.end
    assert not sound.cut_off


@pytest.mark.parametrize("codec", ["flac", "mp3"])
def test_half_a_recording_says_where_it_ended(finish, tmp_path, codec):
    file = write_sound(tmp_path / f"talk.{codec}", 19, range(19), codec)
    file.write_bytes(file.read_bytes()[: file.stat().st_size // 2])
    assert finish(VIDEO, file=file).notices[0].startswith(f"talk.{codec} is cut off: it could be read up to 0:0")


def test_subtitles_take_the_place_of_hearing_and_end_with_the_video(finish, planner, clip, tmp_path):
    subtitles = write_subtitles(tmp_path / "talk.vtt", (2, "Mind the gap."), (60, "Too late."))
    run = finish(VIDEO, file=clip(("red", 4), sound=4, beeps=[1]), subtitles=subtitles)
    assert run.result["transcript"] == [{"start": 2, "end": 4, "text": "Mind the gap."}]
    assert "The subtitles go on after the end" in run.notices[0]
    assert planner.roles["transcribe"].inputs == []


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff1\r\n00:00:02,000 --> 00:00:03,500\r\n<i>Salt &</i>\r\npepper\r\n\r\n\r\n"
        "2\r\n00:00:05,000 --> 00:00:06,000\r\n42",
        "WEBVTT\n\nintro\n00:02.000 --> 00:03.500 align:start\n<v Ann>Salt &amp; pepper\n\nNOTE a remark\n\n"
        "second\n00:05.000 --> 00:06.000\n42\n",
        "WEBVTT\n\n00:02.000 --> 00:03.500\nSalt<00:00:02.500><c> & pepper</c>\n\n00:05.000 --> 00:06.000\n42\n",
    ],
)
def test_subtitles_are_read_as_they_are_shown(tmp_path, text):
    (tmp_path / "talk").write_bytes(text.encode())
    notes = read_subtitles(tmp_path / "talk")
    assert (spans(notes), [note.text for note in notes]) == ([(2, 3.5), (5, 6)], ["Salt & pepper", "42"])


@pytest.mark.parametrize("header", ["WEBVTT\n\n", "1\n"])
@pytest.mark.parametrize("words", ["In the year\n1984", "if a < b and c > d", "the set {1, 2}"])
def test_words_that_look_like_markup_are_kept(tmp_path, header, words):
    (tmp_path / "talk").write_text(f"{header}00:00:02.000 --> 00:00:03.000\n{{\\an8}}<I>So</I> {words}\n")
    assert [note.text for note in read_subtitles(tmp_path / "talk")] == [" ".join(["So", *words.split()])]


def test_several_lines_may_roll_over(tmp_path):
    subtitles = write_subtitles(tmp_path / "talk.srt", (0, r"one\Ntwo\Nthree"), (2, r"two\Nthree\Nfour"))
    assert [note.text for note in read_subtitles(subtitles)] == ["one two three", "four"]


def test_a_line_that_rolls_over_is_said_once(tmp_path):
    subtitles = write_subtitles(tmp_path / "talk.vtt", (0, "one"), (2, r"one\Ntwo"), (4, r"two\Nthree"), (9, "three"))
    assert [note.text for note in read_subtitles(subtitles)] == ["one", "two", "three", "three"]


def test_subtitles_without_a_word_are_refused(tmp_path):
    (tmp_path / "talk.vtt").write_text("WEBVTT\n")
    with pytest.raises(InputError, match="holds no subtitles"):
        read_subtitles(tmp_path / "talk.vtt")
