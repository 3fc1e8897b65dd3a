import socket
import weakref
from fractions import Fraction
from pathlib import Path

import av
import pytest

from components.errors import InputError
from components.video.frames import MAX_PIXELS, Video

from .clips import COLOURS, add_sound, colour_of, each_for_a_second, noisy, plain, write_clip

NAMES = list(COLOURS)
FOUR_SECONDS = list(enumerate(NAMES))


def colours(start=0):
    return each_for_a_second([plain(name) for name in NAMES], start)


def grainy(seconds):
    """Pictures that all take about as many bytes, so that a share of the file is that share of the time."""
    return [(index / 10, noisy(plain("red"), 30, index)) for index in range(seconds * 10)]


def seen(video, interval=1.0):
    return [(frame.time, colour_of(frame.image)) for frame in video.frames(interval)]


@pytest.mark.parametrize(
    ("suffix", "codec"),
    [
        ("mp4", "libx264"),
        ("mp4", "libx265"),
        ("mov", "libx265"),
        ("mkv", "libx264"),
        ("webm", "libvpx"),
        ("webm", "libvpx-vp9"),
        ("avi", "mpeg4"),
        ("avi", "mjpeg"),
        ("gif", "gif"),
        ("ts", "libx264"),
    ],
)
def test_every_format_gives_the_same_frames(tmp_path, suffix, codec):
    video = Video(write_clip(tmp_path / f"clip.{suffix}", colours(), codec))
    assert seen(video) == FOUR_SECONDS
    assert video.duration == pytest.approx(4, abs=0.11)
    assert video.end == pytest.approx(4, abs=0.11)
    assert not video.cut_off


def test_reordered_pictures_in_an_avi_do_not_drift(tmp_path):
    video = Video(write_clip(tmp_path / "clip.avi", colours()))
    assert seen(video, 0.5)[1::2] == [(time + 0.5, name) for time, name in FOUR_SECONDS]
    assert video.end == 4.2  # The decoder holds two pictures back.


def test_frames_can_be_read_again_at_another_interval(tmp_path):
    video = Video(write_clip(tmp_path / "clip.mp4", colours()))
    assert seen(video, 1.5) == [(0, "red"), (1.5, "green"), (3, "yellow")]
    assert [time for time, _ in seen(video, 0.1)] == [index / 10 for index in range(40)]


@pytest.mark.parametrize("suffix", ["mp4", "mkv", "ts"])
def test_times_count_from_the_start_of_playback(tmp_path, suffix):
    video = Video(write_clip(tmp_path / f"clip.{suffix}", colours(start=100)))
    assert seen(video) == FOUR_SECONDS
    assert (video.end, video.cut_off) == (4, False)


def test_pictures_that_start_after_the_sound_keep_their_place(tmp_path):
    video = Video(write_clip(tmp_path / "clip.mp4", colours(start=2), sound=6))
    assert seen(video) == [(time + 2, name) for time, name in FOUR_SECONDS]


def test_time_carries_on_where_recordings_were_joined(tmp_path):
    path = write_clip(tmp_path / "clip.ts", colours())
    path.write_bytes(path.read_bytes() * 2)
    assert seen(Video(path)) == list(enumerate(NAMES * 2))


@pytest.mark.parametrize(("suffix", "codec"), [("mp4", "libx264"), ("webm", "libvpx"), ("gif", "gif")])
def test_a_variable_frame_rate_gives_what_is_on_screen(tmp_path, suffix, codec):
    pictures = [(0, plain("red")), (0.1, plain("green")), (3.5, plain("blue")), (5, plain("yellow"))]
    video = Video(write_clip(tmp_path / f"clip.{suffix}", pictures, codec))
    assert seen(video)[:6] == list(enumerate(["red", "green", "green", "green", "blue", "yellow"]))
    assert not video.cut_off


def test_the_last_picture_stays_while_the_sound_goes_on(tmp_path):
    video = Video(write_clip(tmp_path / "clip.mp4", colours(), sound=7))
    assert seen(video)[3:7] == [(time, "yellow") for time in (3, 4, 5, 6)]
    assert video.end == pytest.approx(7, abs=0.15)
    assert not video.cut_off


def test_a_browser_recording_without_a_duration_is_measured(tmp_path):
    video = Video(write_clip(tmp_path / "clip.webm", colours(), "libvpx", options={"live": "1"}))
    assert video.duration is None
    assert seen(video) == FOUR_SECONDS
    assert (video.end, video.cut_off) == (4, False)


@pytest.mark.parametrize("pictures", [1, 3])
def test_a_clip_shorter_than_a_second_gives_one_frame(tmp_path, pictures):
    video = Video(write_clip(tmp_path / "clip.mp4", colours()[:pictures]))
    assert seen(video) == [(0, "red")]
    assert video.end == pictures / 10


@pytest.mark.parametrize(
    ("degrees", "size", "corner"),
    [(0, (96, 64), (0.1, 0.1)), (90, (64, 96), (0.1, 0.9)), (180, (96, 64), (0.9, 0.9)), (-90, (64, 96), (0.9, 0.1))],
)
def test_a_phone_video_is_turned_upright(tmp_path, degrees, size, corner):
    image = plain("blue")
    image.paste("red", (0, 0, 32, 32))
    path = write_clip(tmp_path / "clip.mov", [(0, image)], prepare=lambda stream: stream.set_display_rotation(degrees))
    [frame] = Video(path).frames()
    assert frame.image.size == size
    assert colour_of(frame.image, corner) == "red"


def test_wide_pixels_are_made_square(tmp_path):
    def widen(stream):
        stream.codec_context.sample_aspect_ratio = Fraction(3, 2)

    [frame] = Video(write_clip(tmp_path / "clip.mp4", colours()[:1], prepare=widen)).frames()
    assert frame.image.size == (144, 64)


def test_a_ten_bit_hdr_picture_becomes_rgb_under_the_pixel_cap(tmp_path):
    def as_hlg(stream):
        stream.pix_fmt = "yuv420p10le"
        context = stream.codec_context
        context.color_primaries, context.color_trc, context.colorspace = 9, 18, 9

    pictures = each_for_a_second([plain("green", (1280, 720))])[:3]  # x265 leaves a shorter clip's times unset.
    path = write_clip(tmp_path / "clip.mov", pictures, "libx265", prepare=as_hlg)
    [frame] = Video(path).frames()
    assert (frame.image.mode, frame.image.size, colour_of(frame.image)) == ("RGB", (682, 384), "green")
    assert frame.image.width * frame.image.height <= MAX_PIXELS


def test_frames_already_given_are_not_held(tmp_path):
    frames = Video(write_clip(tmp_path / "clip.mp4", colours())).frames()
    first = weakref.ref(next(frames).image)
    next(frames)
    assert first() is None


@pytest.mark.parametrize(
    ("suffix", "codec", "options"),
    [("mp4", "libx264", {"movflags": "faststart"}), ("mkv", "libx264", {}), ("avi", "mjpeg", {})],
)
def test_half_a_file_gives_its_frames_and_says_where_it_ended(tmp_path, suffix, codec, options):
    path = write_clip(tmp_path / f"clip.{suffix}", grainy(8), codec, options=options)
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    video = Video(path)
    assert [time for time, _ in seen(video)][:3] == [0, 1, 2]
    assert video.end == pytest.approx(4, abs=1)
    assert video.cut_off


def test_damage_in_the_middle_does_not_end_the_video(tmp_path):
    path = write_clip(tmp_path / "clip.mov", grainy(8), "mjpeg")
    data = path.read_bytes()
    tenth = len(data) // 10
    path.write_bytes(data[: 4 * tenth] + bytes(tenth) + data[5 * tenth :])
    video = Video(path)
    assert seen(video) == [(time, "red") for time in range(8)]
    assert (video.end, video.cut_off) == (8, False)


def test_a_file_whose_pictures_are_all_damaged_says_so(tmp_path):
    path = write_clip(tmp_path / "clip.mp4", colours(), options={"movflags": "faststart"})
    header, marker, pictures = path.read_bytes().partition(b"mdat")
    path.write_bytes(header + marker + bytes(len(pictures)))
    with pytest.raises(InputError, match="could be decoded"):
        seen(Video(path))


@pytest.mark.parametrize("name", ["cam:1.mp4", "100%d 视频.mp4", "no suffix", "wrong.txt"])
def test_the_name_of_the_file_does_not_matter(tmp_path, monkeypatch, name):
    write_clip(tmp_path / "clip.mp4", colours()).rename(tmp_path / name)
    monkeypatch.chdir(tmp_path)
    assert seen(Video(Path(name))) == FOUR_SECONDS


def test_a_missing_file_or_a_folder_is_refused(tmp_path):
    for path in (tmp_path / "gone.mp4", tmp_path):
        with pytest.raises(InputError, match="There is no file"):
            Video(path)


@pytest.mark.parametrize(("name", "text"), [("empty.mp4", ""), ("page.mp4", "<html>"), ("notes.txt", "Notes.\n" * 500)])
def test_a_file_that_is_no_video_is_refused(tmp_path, name, text):
    (tmp_path / name).write_text(text)
    with pytest.raises(InputError, match=f"{name} is not a video"):
        Video(tmp_path / name)


def test_sound_with_cover_art_has_no_picture_track(tmp_path):
    with av.open(str(tmp_path / "talk.mp3"), "w") as container:
        cover = container.add_stream("png", width=96, height=64, pix_fmt="rgb24")
        add_sound(container, 1, "mp3")
        container.mux(cover.encode(av.VideoFrame.from_image(plain("red"))) + cover.encode())
    with pytest.raises(InputError, match="no picture track"):
        Video(tmp_path / "talk.mp3")


@pytest.mark.parametrize("name", ["list.m3u8", "list.ffconcat", "list.mp4"])
@pytest.mark.parametrize(
    "playlist",
    [
        "ffconcat version 1.0\nfile clip.ts\n",
        "#EXTM3U\n#EXT-X-TARGETDURATION:4\n#EXTINF:4,\nclip.ts\n#EXT-X-ENDLIST\n",
        "#EXTM3U\n#EXT-X-TARGETDURATION:4\n#EXTINF:4,\nhttp://127.0.0.1:{port}/clip.ts\n#EXT-X-ENDLIST\n",
    ],
    ids=["concat", "hls-file", "hls-url"],
)
def test_a_playlist_is_not_followed(tmp_path, name, playlist):
    write_clip(tmp_path / "clip.ts", colours()[:2])
    with socket.create_server(("127.0.0.1", 0)) as server:
        server.setblocking(False)
        (tmp_path / name).write_text(playlist.format(port=server.getsockname()[1]))
        with pytest.raises(InputError, match="is not a video"):
            Video(tmp_path / name)
        with pytest.raises(BlockingIOError):
            server.accept()


@pytest.mark.parametrize(("name", "frames"), [("asl_book.mkv", 4), ("flower.webm", 6), ("friday.mp4", 7)])
def test_real_clips_are_read_to_their_end(public_data, name, frames):
    video = Video(public_data / "videos" / name)
    assert [frame.time for frame in video.frames()] == list(range(frames))
    assert video.end == pytest.approx(video.duration, abs=0.1)
    assert not video.cut_off
