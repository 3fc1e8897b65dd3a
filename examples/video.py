"""Draws a short clip whose events are known, plain enough for the smallest vision model to name."""

from pathlib import Path
from typing import NamedTuple

from PIL import Image, ImageDraw

SIZE = (640, 360)
SECONDS = 16
RATE = 5


class Event(NamedTuple):
    """Something on screen from `start` until just before `end`, in seconds."""

    start: int
    end: int
    what: str


RED_BALL = Event(2, 5, "a red ball")
BLUE_SQUARE = Event(7, 10, "a blue square")
GREEN_TRIANGLE = Event(10, 13, "a green triangle")
SIGN = Event(13, 16, 'a sign that says "STOP"')
EVENTS = [RED_BALL, BLUE_SQUARE, GREEN_TRIANGLE, SIGN]


def draw_video(path: Path) -> None:
    """Writes the clip as an H.264 MP4 that browsers play."""
    import av  # Slow to import, and needed only the first time.

    with av.open(str(path), "w", format="mp4", options={"movflags": "faststart"}) as container:
        stream = container.add_stream("libx264", rate=RATE, options={"preset": "veryfast"})
        stream.width, stream.height = SIZE
        stream.pix_fmt = "yuv420p"
        for index in range(SECONDS * RATE):
            event = next((event for event in EVENTS if event.start <= index / RATE < event.end), None)
            container.mux(stream.encode(av.VideoFrame.from_image(_scene(event))))  # type: ignore[no-untyped-call]
        container.mux(stream.encode())


def _scene(event: Event | None) -> Image.Image:
    # Sky and grass: shown a blank picture, a small model invents text and people.
    image = Image.new("RGB", SIZE, "lightskyblue")
    draw = ImageDraw.Draw(image)
    draw.rectangle((0, 280, *SIZE), fill="yellowgreen")
    if event is RED_BALL:
        draw.circle((320, 180), 120, fill="red")
    elif event is BLUE_SQUARE:
        draw.rectangle((200, 60, 440, 300), fill="blue")
    elif event is GREEN_TRIANGLE:
        draw.polygon([(320, 50), (470, 310), (170, 310)], fill="green")
    elif event is SIGN:
        draw.rectangle((310, 250, 330, 360), fill="gray")
        draw.rounded_rectangle((130, 70, 510, 250), 16, fill="gold", outline="black", width=8)
        draw.text((320, 160), "STOP", fill="black", anchor="mm", font_size=120, stroke_width=3)
    return image
