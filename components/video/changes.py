"""Decides which frames are worth a model's time, by comparing each with the last one kept.

Pictures are compared in colour and in fine detail, so that one more word on a slide counts, once exposure, noise and
a slight sway are allowed for. Motion is kept every two seconds, and restlessness in one spot (a clock, a flickering
lamp) only now and then. It compares pixels and knows nothing of objects: a moving camera always counts.
"""

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from .frames import Frame

Pixels = NDArray[np.float32]
Mask = NDArray[np.bool_]

# Pictures are compared at 256x144, where slide text still shows and noise averages out, in tiles of 16x16.
COLUMNS, ROWS, TILE = 16, 9, 16
# A pixel differs when a colour moves by this many levels of 255, which is more than compression moves it...
MIN_STEP = 24
# ...and by this many times the picture's median step: five standard deviations, if that step is sensor noise.
NOISE_MARGIN = 4
# In a picture that changed all over, the median step is no measure of noise.
MAX_STEP = 48
# Up to this factor, a change in the whole picture's brightness is the camera's exposure. More is the light going out.
MAX_EXPOSURE = 1.4
# Levels between neighbouring pixels that make an edge and not noise.
EDGE = 64
# Differing pixels that make a tile differ: about one letter of slide text.
MIN_PIXELS = 4
# Shares of the picture. A large change counts even in a restless spot; a cut does not wait for MIN_SECONDS.
LARGE, CUT = 0.02, 0.9
# Between kept frames. Under two seconds, so that a two-second event cannot fall between them.
MIN_SECONDS = 1.5
# A tile that moved in this many frames in a row is restless. A two-second event moves it in at most three.
RESTLESS_FRAMES = 4
RESTLESS_SECONDS = 10.0


class ChangeDetector:
    """Follows one video. Give it every sampled frame, in order."""

    def __init__(self) -> None:
        self._kept: Pixels | None = None
        self._kept_at = 0.0
        self._previous: Pixels | None = None
        self._moving_for = np.zeros((ROWS, COLUMNS), dtype=np.int64)

    def changed(self, frame: Frame) -> bool:
        """Whether to keep this frame. Later frames are compared with it if so."""
        pixels = _thumbnail(frame.image)
        if self._previous is not None:
            self._moving_for = (self._moving_for + 1) * _tiles(_difference(self._previous, pixels))
        self._previous = pixels
        if self._kept is not None and not self._matters(_difference(self._kept, pixels), frame.time - self._kept_at):
            return False
        self._kept, self._kept_at = pixels, frame.time
        return True

    def _matters(self, difference: Mask, waited: float) -> bool:
        share = difference.mean()
        if share >= CUT:
            return True
        tiles = _tiles(difference)
        if share < LARGE and waited < RESTLESS_SECONDS:
            tiles &= self._moving_for < RESTLESS_FRAMES
        return waited >= MIN_SECONDS and bool(tiles.any())


def _thumbnail(image: Image.Image) -> Pixels:
    """Channels first, which makes the maximum over the colours cheap."""
    small = image.resize((COLUMNS * TILE, ROWS * TILE), Image.Resampling.BOX)
    return np.array(small.split(), dtype=np.float32)


def _difference(one: Pixels, other: Pixels) -> Mask:
    """The pixels that differ by more than exposure, noise and sway explain."""
    if np.abs(one - other).max() <= MIN_STEP:  # So that a still hour costs little more than its decoding.
        return np.zeros(one.shape[1:], dtype=np.bool_)
    gain = _median((other + 1) / (one + 1)).clip(1 / MAX_EXPOSURE, MAX_EXPOSURE)
    # The darker picture is brightened, as a blown highlight cannot be dimmed to what it would have been.
    one, other = one * np.maximum(gain, 1), other / np.minimum(gain, 1)
    one, other = one.clip(max=255), other.clip(max=255)
    step: Pixels = np.abs(one - other).max(axis=0)
    noise = (NOISE_MARGIN * _median(step)).clip(MIN_STEP, MAX_STEP)
    return np.asarray(step > noise + _sway(step, np.minimum(_contrast(one), _contrast(other))))


def _sway(step: Pixels, contrast: Pixels) -> Pixels:
    """The step that a swaying camera explains. Sway moves every edge, whereas an event leaves most in place."""
    edges = contrast > EDGE
    moved = float(np.median(step[edges] / contrast[edges])) if edges.any() else 0.0
    return contrast * min(1.0, NOISE_MARGIN * moved)


def _contrast(pixels: Pixels) -> Pixels:
    """The range of levels within one pixel of each pixel."""
    height, width = pixels.shape[1:]
    padded = np.pad(pixels.astype(np.uint8), ((0, 0), (1, 1), (1, 1)), mode="edge")
    around = [padded[:, y : y + height, x : x + width] for y in range(3) for x in range(3)]
    return np.asarray(np.ptp(around, axis=0).max(axis=0), dtype=np.float32)


def _median(planes: Pixels) -> Pixels:
    """Of each plane, from every third row and column."""
    return np.asarray(np.median(planes[..., ::3, ::3], axis=(-2, -1), keepdims=True))


def _tiles(difference: Mask) -> Mask:
    return np.asarray(difference.reshape(ROWS, TILE, COLUMNS, TILE).sum(axis=(1, 3)) >= MIN_PIXELS)
