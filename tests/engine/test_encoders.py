import shutil
import subprocess

import numpy as np
import pytest
from scipy.io import wavfile
from scipy.signal import resample_poly

from components.engine.types import SAMPLE_RATE, Segment
from components.engine.whisper import read_segments
from components.errors import ModelError
from tests.support import require

pytestmark = pytest.mark.model

TEXTS = ["Bread needs flour, water, salt and a hot oven.", "Owls hunt mice at night.", "Shares fell on Monday."]


@pytest.fixture
async def engine(open_engine):
    async with open_engine() as (_, engine):
        yield engine


async def test_a_question_lies_nearest_to_its_answer(engine):
    documents, (query,) = await engine.embed(TEXTS, "document"), await engine.embed(["What do birds eat?"], "query")
    assert np.linalg.norm(documents, axis=1) == pytest.approx([1, 1, 1], abs=0.01)
    assert (documents @ query).argmax() == 1


async def test_only_the_relevant_text_scores_high_even_beside_an_overlong_one(engine):
    scores = await engine.rerank("What do owls hunt?", [*TEXTS, "word " * 2000])
    assert [round(score) for score in scores] == [0, 1, 0, 0]


async def test_support_contradiction_and_neither_are_told_apart(engine):
    claims = ["Owls are active after dark.", "Owls never hunt.", "Paris has many bridges."]
    verdicts = await engine.entail([(TEXTS[1], claim) for claim in claims])
    assert [round(verdict.support) for verdict in verdicts] == [1, 0, 0]
    assert [round(verdict.contradiction) for verdict in verdicts[:2]] == [0, 1]


async def test_a_model_that_was_not_trained_to_entail_is_refused(open_engine):
    async with open_engine(entail_model="cross-encoder/ms-marco-MiniLM-L6-v2") as (_, engine):
        with pytest.raises(ModelError, match="no 'entailment' label"):
            await engine.load("entail")


async def test_speech_is_timed_past_the_first_window(engine, tmp_path):
    require(shutil.which("espeak-ng"), "espeak-ng")
    audio = np.zeros(95 * SAMPLE_RATE, np.float32)
    for second, sentence in [(0, "The weather is very good today."), (60, "Please open the window in the morning.")]:
        subprocess.run(["espeak-ng", "-v", "en-us", "-s", "140", "-w", tmp_path / "speech.wav", sentence], check=True)
        rate, samples = wavfile.read(tmp_path / "speech.wav")
        speech = resample_poly(samples / 2**15, SAMPLE_RATE, rate)
        audio[second * SAMPLE_RATE :][: len(speech)] = speech
    first, second = await engine.transcribe(audio)  # The silent windows add no words.
    assert "very good today" in first.text
    assert "window" in second.text
    assert 0 <= first.start < first.end <= 10
    assert 60 <= second.start < second.end <= 70


async def test_music_and_noise_add_no_words(engine):
    time = np.arange(20 * SAMPLE_RATE) / SAMPLE_RATE
    melody = np.sin(2 * np.pi * time * 220 * 2 ** (time // 0.5 * 5 % 12 / 12)) * np.exp(-3 * (time % 0.5))
    chord = sum(np.sin(2 * np.pi * time * pitch) for pitch in (261, 329, 392)) * (0.6 + 0.4 * np.sin(4 * np.pi * time))
    for sound in (melody, chord, np.random.default_rng(0).standard_normal(len(time))):
        assert await engine.transcribe((sound / 5).astype(np.float32)) == []


def test_sound_effects_and_an_unfinished_segment_are_no_speech():
    text = "<|0.00|> [Music]<|2.00|><|2.00|> (laughs) Hello. ♪ la la ♪<|9.00|><|9.00|> ...<|9.50|><|9.50|> And th"
    assert read_segments(text, length=10) == [Segment(2, 9, "Hello.")]
