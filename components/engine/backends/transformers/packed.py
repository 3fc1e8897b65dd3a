"""Many rows in one forward pass, without padding.

The new tokens of all rows are laid end to end, so the weights, whose traffic is the cost of decoding, are read once a
step. Only attention is done row by row, each against its own cache.
"""

from dataclasses import dataclass, field
from os.path import commonprefix
from typing import Any

import torch
from torch.nn.functional import scaled_dot_product_attention
from transformers import AttentionInterface, DynamicCache, DynamicLayer

from ...gate import BULK_SHARE
from ...types import Priority
from .row import Row

PREFILL_TOKENS = 256  # Prompt tokens a step: enough to run at full speed, few enough that open streams keep moving.
WORTH_SHARING = 32  # A row waits a step for another to read their common prefix if that saves this many tokens.
KEPT_CACHES = 32  # Of finished rows, for their prefixes.


@dataclass(eq=False)
class Cache:
    """Keys and values for the first `length` of `tokens`, shaped (layer, 2, head, position, width)."""

    tokens: list[int]
    states: torch.Tensor
    length: int = 0

    def overlap(self, tokens: list[int]) -> int:
        return _overlap(self.tokens[: self.length], tokens)


@dataclass
class Step:
    """The rows of one pass: each cache, and how many new tokens it gets."""

    parts: list[tuple[Cache, int]] = field(default_factory=list)


def attend(
    module: Any, query: torch.Tensor, key: torch.Tensor, value: torch.Tensor, _mask: None, *, step: Step, **options: Any
) -> tuple[torch.Tensor, None]:
    outputs, offset = [], 0
    new = torch.cat([key, value])
    for cache, count in step.parts:
        start, end = cache.length, cache.length + count
        states = cache.states[module.layer_idx]
        states[:, :, start:end] = new[:, :, offset : offset + count]
        outputs.append(_attend_row(query[:, :, offset : offset + count], states[:, :, :end], options.get("scaling")))
        offset += count
    return torch.cat(outputs, dim=2).transpose(1, 2).contiguous(), None


def _attend_row(query: torch.Tensor, states: torch.Tensor, scale: float | None) -> torch.Tensor:
    keys, values = states[:1], states[1:]
    count, end = query.shape[2], states.shape[2]
    if count == 1:
        # The heads that share keys go in as the rows of one query: a CPU's bfloat16 kernel is slow on a single row.
        grouped = query.reshape(1, keys.shape[1], -1, query.shape[3])
        return scaled_dot_product_attention(grouped, keys, values, scale=scale).reshape(query.shape)
    start = end - count
    mask = torch.ones(count, end, dtype=torch.bool, device=query.device).tril(start) if start else None
    return scaled_dot_product_attention(query, keys, values, mask, is_causal=not start, scale=scale, enable_gqa=True)


AttentionInterface.register("packed", attend)


def can_pack(model: Any) -> bool:
    """Whether every layer is plain attention over the whole past, with keys and values of one shape."""
    config = model.config
    unusual = ("vision_config", "attn_logit_softcapping", "kv_lora_rank")
    return (
        model.is_backend_compatible()
        and not any(getattr(config, name, None) for name in unusual)
        and all(type(layer) is DynamicLayer for layer in DynamicCache(config=config).layers)
    )


class PackedRunner:
    def __init__(self, model: Any, cache_memory: int) -> None:
        model.set_attn_implementation("packed")
        config = model.config
        heads = getattr(config, "num_key_value_heads", None) or config.num_attention_heads
        width = getattr(config, "head_dim", None) or config.hidden_size // config.num_attention_heads
        self._model = model
        self._shape = (config.num_hidden_layers, 2, heads, width)
        self._capacity: int = cache_memory // (torch.Size(self._shape).numel() * model.dtype.itemsize)
        self._caches: dict[Row, Cache] = {}
        self._finished: list[Cache] = []

    def has_room(self, row: Row, running: list[Row]) -> bool:
        share = 1 if row.request.priority is Priority.INTERACTIVE else BULK_SHARE
        return sum(other.capacity for other in [row, *running]) <= self._capacity * share

    def forward(self, rows: list[Row]) -> list[tuple[Row, torch.Tensor]]:
        counts = self._divide(rows)
        step = Step([(self._caches[row], count) for row, count in counts.items()])
        tokens, positions, last, ready = [], [], [], []
        for row, (cache, count) in zip(counts, step.parts, strict=True):
            tokens += row.tokens[cache.length : cache.length + count]
            positions += list(range(cache.length, cache.length + count))
            if cache.length + count == len(row.tokens):
                last.append(len(tokens) - 1)
                ready.append(row)
        device = self._model.device
        logits = self._model(
            input_ids=torch.tensor([tokens], device=device),
            position_ids=torch.tensor([positions], device=device),
            logits_to_keep=torch.tensor(last, dtype=torch.long, device=device),
            use_cache=False,
            step=step,
        ).logits
        for cache, count in step.parts:
            cache.length += count
        return list(zip(ready, logits[0], strict=True))

    def release(self, row: Row) -> None:
        if cache := self._caches.pop(row, None):
            self._finished.append(cache)

    def _divide(self, rows: list[Row]) -> dict[Row, int]:
        """Every decoding row gets its one token; prompts share what is left of the step, in order."""
        counts: dict[Row, int] = {}
        reading: list[Row] = []
        left = PREFILL_TOKENS
        for row in rows:
            if row not in self._caches and not (left and self._open(row, reading)):
                continue
            unread = len(row.tokens) - self._caches[row].length
            if unread == 1:
                counts[row] = 1
            elif left:
                counts[row] = min(unread, left)
                left -= counts[row]
                reading.append(row)
        return counts

    def _open(self, row: Row, reading: list[Row]) -> bool:
        """Give the row a cache that starts with the longest prefix already read, unless a longer one is on its way."""
        prompt = row.tokens[:-1]  # The last token is always read: its logits are needed.
        overlaps = {cache: cache.overlap(prompt) for cache in [*self._finished, *self._caches.values()]}
        source = max(overlaps, key=overlaps.__getitem__, default=None)
        shared = overlaps[source] if source else 0
        if any(_overlap(other.tokens, prompt) >= shared + WORTH_SHARING for other in reading):
            return False
        self._forget(row.capacity)
        layers, pair, heads, width = self._shape
        states = torch.empty(
            layers, pair, heads, row.capacity, width, dtype=self._model.dtype, device=self._model.device
        )
        if source:
            states[..., :shared, :] = source.states[..., :shared, :]
        self._caches[row] = Cache(row.tokens, states, shared)
        return True

    def _forget(self, needed: int) -> None:
        """Drop the oldest finished caches until that many more tokens fit."""
        held = sum(cache.states.shape[3] for cache in [*self._finished, *self._caches.values()])
        while self._finished and (held + needed > self._capacity or len(self._finished) > KEPT_CACHES):
            held -= self._finished.pop(0).states.shape[3]


def _overlap(a: list[int], b: list[int]) -> int:
    return len(commonprefix([a, b]))  # noqa: RUF071
