"""Choosing one row's next token. The order and meaning of the steps are vLLM's, so a setting means the same on both."""

from collections.abc import Sequence

import torch
from llguidance import LLMatcher

from ...types import Sampling


class Sampler:
    def __init__(self, sampling: Sampling, prompt: Sequence[int], grammar: LLMatcher | None = None) -> None:
        self._sampling = sampling
        self._grammar = grammar
        self._seen = set(prompt)
        self._generated: set[int] = set()
        self._random = torch.Generator()
        if sampling.seed is None:
            self._random.seed()
        else:
            self._random.manual_seed(sampling.seed)

    @property
    def grammar_complete(self) -> bool:
        return self._grammar is not None and self._grammar.is_stopped()

    def sample(self, logits: torch.Tensor) -> int:
        sampling = self._sampling
        logits = logits.clone()
        if self._grammar:
            allowed = torch.frombuffer(bytearray(self._grammar.compute_logit_bias()), dtype=torch.uint8)
            logits.masked_fill_(allowed[: len(logits)] == 0, -torch.inf)
        if sampling.repetition_penalty != 1:
            seen = torch.tensor(list(self._seen))
            penalty = sampling.repetition_penalty
            logits[seen] = torch.where(logits[seen] > 0, logits[seen] / penalty, logits[seen] * penalty)
        if sampling.presence_penalty:
            logits[list(self._generated)] -= sampling.presence_penalty
        if sampling.temperature:
            tokens, weights = candidates(logits / sampling.temperature, sampling.top_k, sampling.top_p)
            token = int(tokens[torch.multinomial(weights, 1, generator=self._random)])
        else:
            token = int(logits.argmax())
        if self._grammar:
            self._grammar.consume_token(token)
        self._seen.add(token)
        self._generated.add(token)
        return token


def candidates(logits: torch.Tensor, top_k: int, top_p: float) -> tuple[torch.Tensor, torch.Tensor]:
    """The tokens that may be drawn, and their weights."""
    tokens = torch.arange(len(logits))
    if 0 < top_k < len(logits):
        logits, tokens = logits.topk(top_k)
    weights = logits.softmax(-1)
    if top_p < 1:
        # Tokens this unlikely cannot add up to 1 - top_p, so they need not be sorted.
        likely = weights >= (1 - top_p) / len(weights)
        weights, order = weights[likely].sort(descending=True)
        kept = weights.cumsum(-1) - weights < top_p
        tokens, weights = tokens[likely][order][kept], weights[kept]
    return tokens, weights
