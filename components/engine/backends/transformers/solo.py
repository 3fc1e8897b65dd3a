"""One row at a time, in the model's own cache: for images, sliding windows and recurrent layers."""

from typing import Any

import torch

from .row import Row


class SoloRunner:
    def __init__(self, model: Any) -> None:
        self._model = model
        self._cache: Any = None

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
