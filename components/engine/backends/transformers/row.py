"""One request inside the decode loop."""

import asyncio
from dataclasses import dataclass, field
from typing import Any

import torch
from tokenizers import Tokenizer
from tokenizers.decoders import DecodeStream

from ...markers import ThinkingSplitter, cut_at
from ...types import Delta, FinishReason, Request
from .sampler import Sampler

DECODE_CONTEXT = 8  # Prompt tokens shown to the decoder, so that it knows whether the reply starts with a space.


@dataclass(eq=False)
class Row:
    """`tokens` is the prompt and then the reply. `inputs` holds what else the first forward pass needs: the images."""

    request: Request
    tokens: list[int]
    max_tokens: int
    inputs: dict[str, Any]
    sampler: Sampler
    splitter: ThinkingSplitter
    tokenizer: Tokenizer
    end_tokens: frozenset[int]
    done: bool = False
    outbox: asyncio.Queue[Delta | Exception] = field(default_factory=asyncio.Queue)

    def __post_init__(self) -> None:
        self.prompt_length = len(self.tokens)
        self._decoder = DecodeStream(ids=self.tokens[-DECODE_CONTEXT:], skip_special_tokens=True)
        self._held = ""

    @property
    def capacity(self) -> int:
        return self.prompt_length + self.max_tokens

    def advance(self, logits: torch.Tensor) -> Delta:
        """Take the next token. Its text waits while it is half a character, or may be the start of a stop string."""
        sampling = self.request.sampling
        token = self.sampler.sample(logits)
        self.tokens.append(token)
        ended = token in self.end_tokens
        piece = "" if ended else self._decoder.step(self.tokenizer, token) or ""
        text, self._held, stopped = cut_at(self._held + piece, sampling.stop)
        finish: FinishReason | None = None
        if ended or stopped or self.sampler.grammar_complete:
            finish = "stop"
        elif len(self.tokens) >= self.capacity:
            finish = "length"
        if finish:
            self.done = True
            text += "" if stopped else self._held
        logprobs = [float(logits.log_softmax(-1)[token])] if sampling.logprobs else []
        return self.splitter.delta(text, 1, logprobs, finish, self.prompt_length)
