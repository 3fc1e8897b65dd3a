"""DeBERTa projects its table of 512 relative positions in every layer of every pass, though the table never changes.

For one claim against two sentences that is most of the work. Here it is done once.
"""

from typing import Any

import torch
from torch import nn


class Projection(nn.Module):
    """A layer that is used on the text and on the table."""

    def __init__(self, layer: nn.Module, table: torch.Tensor) -> None:
        super().__init__()
        self.layer, self._table = layer, table
        self._projected: torch.Tensor | None = None

    def forward(self, inputs: torch.Tensor) -> Any:
        if not torch.equal(inputs, self._table):
            return self.layer(inputs)
        if self._projected is None:
            self._projected = self.layer(inputs)
        return self._projected


@torch.no_grad()
def project_positions_once(model: Any) -> None:
    """Leaves any other architecture as it is."""
    if model.config.model_type != "deberta-v2" or not getattr(model.config, "share_att_key", False):
        return
    encoder = model.base_model.encoder
    if (table := encoder.get_rel_embedding()) is not None:
        for attention in (layer.attention.self for layer in encoder.layer):
            attention.query_proj = Projection(attention.query_proj, table[None])
            attention.key_proj = Projection(attention.key_proj, table[None])
