"""Makes a narrated lecture: 20 slides, spoken by espeak-ng. Its facts are invented, and none of them is on a slide."""

import subprocess
from dataclasses import dataclass
from pathlib import Path

import av
import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw

VOICE = ["espeak-ng", "-v", "en-us", "-s", "150", "--stdout"]
VOICE_RATE, FRAME_RATE = 22_050, 2
PAUSE = 1.0  # Seconds before each sentence.

# A slide's title, and the fact that is spoken over it.
SLIDES = [
    ("The island", "The island has about nine hundred people living on it."),
    ("First settlers", "The first families came from Norway in small boats."),
    ("The harbor", "The harbor wall was built from black stone."),
    ("The lighthouse", "The lighthouse keeper climbs ninety steps every night."),
    ("Weather", "The worst storms usually arrive in November."),
    ("Fishing", "Most of the fish is sold to restaurants in France."),
    ("Farming", "The most important crop on the farms is potatoes."),
    ("Water", "Drinking water comes from a lake behind the church."),
    ("Power", "Three wind turbines make all of the electricity."),
    ("The school", "The school has only two teachers and one classroom."),
    ("The ferry", "The ferry needs forty minutes to reach the mainland."),
    ("Health", "A doctor visits the village every Thursday."),
    ("Birds", "Thousands of birds build their nests on the northern cliffs."),
    ("The library", "The library was a gift from a retired captain."),
    ("Festivals", "The summer festival ends with a swimming race."),
    ("Roads", "There are twelve miles of road and no traffic lights."),
    ("The museum", "The oldest object in the museum is a silver spoon."),
    ("Visitors", "Visitors are not allowed to bring their dogs."),
    ("Problems", "Young people leave because houses are too expensive."),
    ("The future", "Next year the council plans to build a new hospital."),
]
# A question, its slide, and words of which a right answer holds one.
QUESTIONS = [
    ("Where did the first families come from?", 1, ["norway"]),
    ("How many steps does the lighthouse keeper climb?", 3, ["90", "ninety"]),
    ("In which month are the storms worst?", 4, ["november"]),
    ("What is the main crop?", 6, ["potato"]),
    ("How is the electricity generated?", 8, ["wind"]),
    ("How long does the ferry take?", 10, ["40", "forty"]),
    ("On which day does the doctor come?", 11, ["thursday"]),
    ("Who gave the library to the island?", 13, ["captain"]),
    ("What is the oldest thing in the museum?", 16, ["spoon"]),
    ("Why do young people move away?", 18, ["expensive"]),
]


@dataclass(frozen=True)
class Slide:
    """When it comes up, and when its fact is spoken."""

    start: float
    fact: float


def make_lecture(path: Path) -> list[Slide]:
    sound, slides, pictures = list[NDArray[np.int16]](), [], list[Image.Image]()
    for number, (title, fact) in enumerate(SLIDES, 1):
        pause = np.zeros(int(PAUSE * VOICE_RATE), np.int16)
        opening = np.concatenate([pause, _speak(f"Our next subject is {title.lower()}."), pause])
        speech = np.concatenate([opening, _speak(fact), pause])
        seconds = -(-len(speech) // VOICE_RATE)
        start = len(pictures) / FRAME_RATE
        slides.append(Slide(start, start + len(opening) / VOICE_RATE))
        sound.append(np.pad(speech, (0, seconds * VOICE_RATE - len(speech))))
        pictures += [_slide(number, title)] * (seconds * FRAME_RATE)
    with av.open(str(path), "w") as container:
        video = container.add_stream("libx264", rate=FRAME_RATE, options={"preset": "veryfast"})
        video.width, video.height = pictures[0].size
        audio = container.add_stream("aac", rate=VOICE_RATE, layout="mono")
        samples = av.AudioFrame.from_ndarray(np.concatenate(sound)[None], "s16", "mono")
        samples.sample_rate, samples.pts = VOICE_RATE, 0
        container.mux(audio.encode(samples) + audio.encode())
        for picture in pictures:
            container.mux(video.encode(av.VideoFrame.from_image(picture)))  # type: ignore[no-untyped-call]
        container.mux(video.encode())
    return slides


def _speak(sentence: str) -> NDArray[np.int16]:
    wave = subprocess.run([*VOICE, sentence], check=True, capture_output=True).stdout
    return np.frombuffer(wave[44:], np.int16)  # After the header, whose lengths a pipe leaves wrong.


def _slide(number: int, title: str) -> Image.Image:
    image = Image.new("RGB", (1280, 720), "white")
    draw = ImageDraw.Draw(image)
    draw.text((80, 70), title, fill="navy", font_size=64)
    for row, bullet in enumerate(["Background", "What we know today", "Open questions"]):
        draw.text((110, 240 + 70 * row), f"- {bullet}", fill="#333333", font_size=36)
    draw.text((1160, 660), str(number), fill="gray", font_size=24)
    return image
