"""One row at a time, in the model's own cache: for images, sliding windows and recurrent layers."""

import hashlib
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import torch
from cachetools import LRUCache

from .row import Row

SEEN_PIXELS = 2**25  # Values in the pictures whose encodings are kept: some 40 frames. A CPU's chunk has 16 at most.


class SoloRunner:
    def __init__(self, model: Any) -> None:
        self._model = model
        self._cache: Any = None
        if encode := getattr(model.base_model, "get_image_features", None):
            model.base_model.get_image_features = remembering(encode)

    def has_room(self, row: Row, running: list[Row]) -> bool:
        return False

    def forward(self, rows: list[Row]) -> list[tuple[Row, torch.Tensor]]:
        (row,) = rows
        if self._cache is None:
            inputs = {"input_ids": torch.tensor([row.tokens]), **row.inputs}
            # Qwen's vision models keep the last prompt's position offset, and would apply it to one without images.
            self._model.base_model.rope_deltas = None
        else:
            inputs = {"input_ids": torch.tensor([row.tokens[-1:]])}
        output = self._model(
            **{name: self._place(value) for name, value in inputs.items()},
            past_key_values=self._cache,
            use_cache=True,
            logits_to_keep=1,
        )
        self._cache = output.past_key_values
        return [(row, output.logits[0, -1])]

    def release(self, row: Row) -> None:
        self._cache = None

    def _place(self, value: torch.Tensor) -> torch.Tensor:
        return value.to(self._model.device, self._model.dtype if value.is_floating_point() else None)


def remembering(encode: Callable[..., Any]) -> Callable[..., Any]:
    """Encoding a frame takes longer than answering on it, and a frame is described, watched and asked about."""
    seen = LRUCache[bytes, tuple[int, Any]](SEEN_PIXELS, getsizeof=lambda entry: entry[0])

    def features(pixel_values: torch.Tensor, *layout: Any, **options: Any) -> Any:
        digest = hashlib.sha256()
        for part in (pixel_values, *layout, *options.values()):
            if isinstance(part, torch.Tensor):
                digest.update(repr(part.shape).encode() + part.float().cpu().numpy().tobytes())
        entry = seen.get(digest.digest()) or (pixel_values.numel(), encode(pixel_values, *layout, **options))
        with suppress(ValueError):  # More than the cache holds.
            seen[digest.digest()] = entry
        return entry[1]

    return features
