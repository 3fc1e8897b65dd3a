"""Making frames and text fit."""

from collections.abc import Sequence
from typing import TypeVar

from ..engine import ModelInfo

T = TypeVar("T")

LEAST_TOKENS = 24  # A line that is cut shorter than this says nothing.
TEMPLATE_TOKENS = 64  # What a chat template adds.


def spread(items: Sequence[T], budget: int) -> list[T]:
    """That many, evenly spaced: with the first and the last, only the middle one for 1, and all for 0."""
    if not 0 < budget < len(items):
        return list(items)
    if budget == 1:
        return [items[len(items) // 2]]
    return [items[round(place * (len(items) - 1) / (budget - 1))] for place in range(budget)]


def room(model: ModelInfo, instruction: str, reply_tokens: int) -> int:
    """The tokens that are left for notes."""
    return model.context - reply_tokens - model.count_tokens(instruction) - TEMPLATE_TOKENS


def fit(model: ModelInfo, lines: Sequence[str], tokens: int) -> list[str]:
    """Lines that take at most that many tokens, a separator each included. The longest are shortened first."""
    sizes = [model.count_tokens(line) + 2 for line in lines]
    if sum(sizes) <= tokens:
        return list(lines)
    kept = spread(range(len(lines)), max(1, tokens // LEAST_TOKENS))
    fitted = {}
    for place, index in enumerate(sorted(kept, key=sizes.__getitem__)):
        share = min(sizes[index], tokens // (len(kept) - place))
        fitted[index] = model.clip(lines[index], share - 2)
        tokens -= share
    return [fitted[index] for index in kept if fitted[index]]
