"""Whisper, held to what it really hears. Left alone, it finds words in silence, noise and music."""

import re
import zlib
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from transformers import WhisperForConditionalGeneration, WhisperProcessor

from ..errors import ModelError
from .plan import LoadOptions
from .types import SAMPLE_RATE, Segment

SILENCE = 1e-3  # A peak of -60 dB.
MAX_TOKENS = 224
LEAST_REST = 2.0  # Seconds after the last segment that are worth hearing again.
# Whisper's first token is a language or "no speech". Clear speech puts over 0.9 on one language and under 0.03 on no
# speech; music and noise put under 0.6 and over 0.08. Its authors' limit of 0.6 on no speech lets all of that through.
SURE_LANGUAGE, SURE_SPEECH = 0.8, 0.05
# The mean log-probability that a reading needs: its authors' limit, and ours where speech is in doubt.
LEAST_LOGPROB, LEAST_LOGPROB_IN_DOUBT = -1.0, -0.6
LOOPING = 2.4  # Text that compresses by more than this is a loop. Also its authors' limit.

_SEGMENT = re.compile(r"<\|([\d.]+)\|>([^<]+)(?:<\|([\d.]+)\|>)?")
_SOUND_EFFECT = re.compile(r"\[[^\]]*\]|\([^)]*\)|\*[^*]*\*|[♪♫][^♪♫]*[♪♫]?")


class Whisper:
    def __init__(self, options: LoadOptions) -> None:
        if options.checkpoint.config.get("model_type") != "whisper":
            raise ModelError(f"{options.checkpoint.name} is no Whisper model; name one such as openai/whisper-base.")
        self._processor: Any = WhisperProcessor.from_pretrained(options.folder)
        self._model: Any = WhisperForConditionalGeneration.from_pretrained(
            options.folder, dtype=options.dtype, device_map=options.device
        )

    def transcribe(self, start: float, audio: NDArray[np.float32]) -> list[Segment]:
        """Up to 30 seconds that begin at `start`. Whisper may stop short of their end, so the rest is heard again."""
        if np.abs(audio).max(initial=0) < SILENCE:
            return []
        length = len(audio) / SAMPLE_RATE
        heard = self._hear(audio, length)
        segments = [Segment(start + part.start, start + part.end, part.text) for part in heard]
        if heard and LEAST_REST < length - (done := heard[-1].end) < length:
            segments += self.transcribe(start + done, audio[round(done * SAMPLE_RATE) :])
        return segments

    def _hear(self, audio: NDArray[np.float32], length: float) -> list[Segment]:
        features = self._processor(audio, sampling_rate=SAMPLE_RATE, return_tensors="pt").input_features
        encoded = self._model.get_encoder()(features.to(self._model.device, self._model.dtype))
        language, clear = self._language(encoded)
        output = self._model.generate(
            encoder_outputs=encoded,
            language=language,
            num_beams=1,
            max_new_tokens=MAX_TOKENS,
            return_timestamps=True,
            force_unique_generate_call=True,
            return_dict_in_generate=True,
            output_scores=True,
        )
        tokens = output.sequences[0, -len(output.scores) :]
        logprob = torch.cat(output.scores).float().log_softmax(-1).gather(1, tokens[:, None]).mean()
        text = self._processor.tokenizer.decode(tokens, decode_with_timestamps=True, skip_special_tokens=True)
        segments = read_segments(text, length)
        said = [now for now, last in zip(segments, [None, *segments], strict=False) if not _loops(now, last)]
        believed = logprob > LEAST_LOGPROB if clear else logprob > LEAST_LOGPROB_IN_DOUBT and said == segments
        return said if believed else []

    def _language(self, encoded: Any) -> tuple[str | None, bool]:
        """The language, for a model that knows several, and whether this is clearly speech."""
        config = self._model.generation_config
        first = torch.tensor([[config.decoder_start_token_id]], device=self._model.device)
        odds = self._model(encoder_outputs=encoded, decoder_input_ids=first).logits[0, -1].float().softmax(-1)
        languages = {name: float(odds[token]) for name, token in getattr(config, "lang_to_id", {}).items()}
        no_speech = float(odds[config.no_timestamps_token_id - 1])
        clear = no_speech < SURE_SPEECH or max(languages.values(), default=0) > SURE_LANGUAGE
        return max(languages, key=languages.__getitem__, default=None), clear


def read_segments(text: str, length: float) -> list[Segment]:
    """From Whisper's timed text. A last segment without an end is left for the next hearing, if it is not the first."""
    segments = []
    for place, (start, words, end) in enumerate(_SEGMENT.findall(text)):
        words = " ".join(_SOUND_EFFECT.sub("", words).split())
        if re.search(r"[^\W_]", words) and float(start) < length and (end or not place):
            segments.append(Segment(float(start), min(float(end or length), length), words))
    return segments


def _loops(segment: Segment, last: Segment | None) -> bool:
    text = segment.text.encode()
    return len(text) > LOOPING * len(zlib.compress(text)) or (last is not None and last.text == segment.text)
