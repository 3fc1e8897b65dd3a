from itertools import pairwise

import pytest
from PIL import Image, ImageDraw

from components.video.changes import ChangeDetector
from components.video.frames import Frame, Video

from .clips import noisy, plain, room, slide, write_clip

ROOM = room()


def kept(images):
    detector = ChangeDetector()
    return [time for time, image in enumerate(images) if detector.changed(Frame(time, image))]


def kept_from(path):
    detector = ChangeDetector()
    verdicts = {frame.time: detector.changed(frame) for frame in Video(path).frames()}
    return [time for time, keep in verdicts.items() if keep], len(verdicts)


def with_ball(image, x, y=150, radius=8):
    image = image.copy()
    ImageDraw.Draw(image).circle((x, y), radius, fill="red")
    return image


def with_flicker(image, time):
    image = image.copy()
    image.paste(("black", "white", "gray")[time % 3], (480, 4, 500, 24))
    return image


def exposed(image, gain):
    return image.point(lambda level: min(255, round(level * gain)))


@pytest.mark.parametrize("deviation", [0, 5, 15])
def test_a_still_scene_costs_one_frame_whatever_its_noise(deviation):
    assert kept(noisy(ROOM, deviation, seed) for seed in range(15)) == [0]


@pytest.mark.parametrize("image", [ROOM, slide("Results", ["Recall rose", "Latency fell"])], ids=["room", "slide"])
def test_compression_noise_is_no_change(tmp_path, image):
    def coarse(stream):
        stream.options = {"crf": "32", "g": "4", "preset": "veryfast"}

    pictures = [(time, noisy(image, 4, time)) for time in range(15)]
    assert kept_from(write_clip(tmp_path / "clip.mkv", pictures, prepare=coarse)) == ([0], 15)


def test_exposure_drift_is_no_change_but_the_light_going_out_is():
    assert kept(exposed(ROOM, 1 + step / 100) for step in range(25)) == [0]
    assert kept(exposed(ROOM, 1 - step / 100) for step in range(25)) == [0]
    assert kept([ROOM] * 3 + [exposed(ROOM, 0.3)] * 3) == [0, 3]


def test_a_trembling_camera_is_no_change():
    shifts = [0, 0.4, -0.3, 0.2, -0.4, 0.4, 0, -0.4]
    assert kept(ROOM.rotate(0, Image.Resampling.BILINEAR, translate=(shift, -shift)) for shift in shifts) == [0]


def test_a_small_event_and_the_return_to_empty_are_kept():
    images = [ROOM] * 5 + [with_ball(ROOM, 200, radius=4)] * 2 + [ROOM] * 5
    assert kept(noisy(image, 5, seed) for seed, image in enumerate(images)) == [0, 5, 7]


def test_a_change_of_colour_at_equal_brightness_is_kept():
    green, red = ROOM.copy(), ROOM.copy()
    green.paste((0, 130, 0), (200, 100, 220, 120))
    red.paste((255, 0, 0), (200, 100, 220, 120))
    assert kept([green] * 3 + [red] * 3) == [0, 3]


def test_every_new_slide_is_kept_though_only_a_number_differs():
    slides = [slide(f"Step {number}", ["The same text"]) for number in range(20)]
    assert kept(image for image in slides for _ in range(2)) == list(range(0, 40, 2))


def test_every_added_bullet_is_kept_beside_a_flickering_corner():
    bullets = ["Cost", "Speed", "Fit", "Size", "Risk"]
    slides = [slide("Plan", bullets[:shown]) for shown in range(6) for _ in range(2)]
    assert kept(with_flicker(image, time) for time, image in enumerate(slides)) == [0, 2, 4, 6, 8, 10]


def test_a_reworded_bullet_is_kept():
    assert kept([slide("Plan", ["Costs rose in May"])] * 2 + [slide("Plan", ["Costs fell in June"])] * 2) == [0, 2]


@pytest.mark.parametrize("start", range(1, 9))
@pytest.mark.parametrize("speed", [0, 60])
def test_a_two_second_event_is_kept_whenever_it_starts_amid_other_motion(start, speed):
    images = [with_ball(ROOM, 20 + 40 * time, y=260) for time in range(11)]
    for step in range(2):
        images[start + step] = with_ball(images[start + step], 200 + speed * step)
    assert {start, start + 1} & set(kept(images))


def test_continuing_motion_is_kept_at_every_other_frame():
    assert kept(with_ball(ROOM, 20 + 40 * time) for time in range(10)) == [0, 2, 4, 6, 8]


def test_a_restless_spot_is_kept_only_now_and_then():
    assert kept(with_flicker(ROOM, time) for time in range(35)) == [0, 2, 12, 22, 32]


def test_a_large_event_counts_even_where_the_scene_is_restless():
    images = [with_flicker(ROOM, time) for time in range(9)]
    images[7] = with_ball(images[7], 490, y=14, radius=70)
    assert kept(images) == [0, 2, 7]


def test_a_creeping_change_adds_up():
    assert len(kept(with_ball(ROOM, 200, radius=4 + step / 4) for step in range(20))) > 1


def test_a_cut_is_kept_at_once_and_frames_may_differ_in_size():
    assert kept([plain("red"), plain("blue", (64, 96)), plain("blue", (1, 1)), plain("green")]) == [0, 1, 3]


# Events are (start, end) in seconds, model-labelled from contact sheets.
@pytest.mark.parametrize(
    ("name", "events"),
    [
        ("car-detection.mp4", [(5, 8), (15, 18), (26, 27)]),
        ("one-by-one-person-detection.mp4", [(6, 19), (23, 44), (50, 69), (75, 86), (93, 119), (125, 136)]),
    ],
)
def test_half_of_a_real_clip_shows_every_event_and_the_gaps_between(public_data, name, events):
    times, sampled = kept_from(public_data / "videos" / name)
    assert len(times) <= sampled / 2
    for start, end in events:
        assert any(start <= time <= end for time in times)
        assert any(abs(time - start) <= 2 for time in times)
        assert any(abs(time - end) <= 2 for time in times)
    for (_, end), (start, _) in pairwise(events):
        assert any(end < time < start for time in times)
