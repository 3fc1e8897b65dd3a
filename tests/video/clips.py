"""Makes the clips and pictures that the video tests read."""

from fractions import Fraction

import av
import numpy as np
import pysubs2
from PIL import Image, ImageDraw

COLOURS = {"red": (255, 0, 0), "green": (0, 255, 0), "blue": (0, 0, 255), "yellow": (255, 255, 0)}
RATE = 10
SAMPLE_RATE = 8000


def plain(colour, size=(96, 64)):
    return Image.new("RGB", size, COLOURS[colour])


def colour_of(image, at=(0.5, 0.5)):
    pixel = np.array(image.getpixel((int(image.width * at[0]), int(image.height * at[1]))))
    return min(COLOURS, key=lambda name: np.abs(pixel - COLOURS[name]).sum())


def each_for_a_second(images, start=0):
    return [(start + index / RATE, images[index // RATE]) for index in range(len(images) * RATE)]


def scenes(path, *colours, **options):
    """A clip of plain colours, each for the given number of seconds."""
    pictures = [plain(colour) for colour, seconds in colours for _ in range(seconds)]
    return write_clip(path, each_for_a_second(pictures), **options)


def write_subtitles(path, *cues):
    """Each cue is a start and a text, and lasts two seconds."""
    file = pysubs2.SSAFile()
    file.extend(pysubs2.SSAEvent(start=start * 1000, end=start * 1000 + 2000, text=text) for start, text in cues)
    file.save(str(path))
    return path


def write_sound(path, seconds, beeps=(), codec="aac"):
    with av.open(str(path), "w") as container:
        add_sound(container, seconds, codec, beeps)
    return path


def write_clip(path, pictures, codec="libx264", *, sound=0, beeps=(), options=None, prepare=None):
    """Encodes (time, image) pairs beside `sound` seconds of audio. `prepare` may adjust the video stream first."""
    with av.open(str(path), "w", options=options) as container:
        stream = container.add_stream(codec, rate=RATE)
        stream.width, stream.height = pictures[0][1].size
        stream.pix_fmt = {"gif": "rgb8", "mjpeg": "yuvj420p"}.get(codec, "yuv420p")
        if codec == "libx265":
            stream.options = {"x265-params": "log-level=none"}
        if prepare:
            prepare(stream)
        if sound:
            add_sound(container, sound, beeps=beeps)
        for time, image in pictures:
            frame = av.VideoFrame.from_image(image)
            frame.pts, frame.time_base = round(time * RATE), Fraction(1, RATE)
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
    return path


def add_sound(container, seconds, codec="aac", beeps=()):
    """Silence, but for a second's beep at each of those times."""
    samples = np.zeros((1, seconds * SAMPLE_RATE), np.float32)
    for start in beeps:
        samples[0, round(start * SAMPLE_RATE) :][:SAMPLE_RATE] = np.sin(np.arange(SAMPLE_RATE) / 3) / 2
    stream = container.add_stream(codec, rate=SAMPLE_RATE, layout="mono")
    frame = av.AudioFrame.from_ndarray(samples, "fltp", "mono")
    frame.sample_rate, frame.pts = SAMPLE_RATE, 0
    container.mux(stream.encode(frame) + stream.encode())


def slide(title, bullets=()):
    """A 720p slide with 24-pixel text, at the size at which the reader hands it over."""
    image = Image.new("RGB", (1280, 720), "white")
    draw = ImageDraw.Draw(image)
    draw.text((80, 60), title, fill="black", font_size=44)
    for row, bullet in enumerate(bullets):
        draw.text((100, 180 + 44 * row), f"- {bullet}", fill="#333333", font_size=24)
    return image.resize((682, 384), Image.Resampling.BOX)


def room():
    """A picture with soft shading, hard edges and a window that is nearly blown out."""
    shades = np.random.default_rng(0).integers(60, 180, (9, 16, 3), dtype=np.uint8)
    image = Image.fromarray(shades).resize((512, 288), Image.Resampling.BICUBIC)
    draw = ImageDraw.Draw(image)
    draw.rectangle((40, 30, 140, 120), fill=(245, 245, 245), outline="black", width=3)
    draw.rectangle((250, 200, 450, 220), fill=(70, 40, 20))
    return image


def noisy(image, deviation, seed):
    noise = np.random.default_rng(seed).standard_normal((image.height, image.width, 3), np.float32) * deviation
    return Image.fromarray((np.asarray(image) + noise).clip(0, 255).astype(np.uint8))
