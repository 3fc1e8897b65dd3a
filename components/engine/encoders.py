"""The small models: embed, rerank, entail and transcribe. They run in this process under every backend."""

import logging
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from sentence_transformers import CrossEncoder, SentenceTransformer

from ..errors import ModelError
from .compute import aside, compute, free_memory
from .deberta import project_positions_once
from .half import M, in_precision
from .plan import LoadOptions
from .types import Entailment
from .whisper import Whisper

Batched = Callable[[Sequence[Any]], list[Any]]

PAIR_TOKENS = 512  # What the usual cross-encoders were trained on.

# It warns of 16-bit arithmetic on a CPU, though only the weights stay in 16 bits.
logging.getLogger("sentence_transformers").setLevel(logging.ERROR)


class LocalEncoder:
    alive = True

    def __init__(self, run: Batched) -> None:
        self._run = run

    async def run(self, batch: Sequence[Any]) -> list[Any]:
        return await compute(partial(self._run, batch))

    async def close(self) -> None:
        vars(self).pop("_run", None)
        await free_memory()


async def load(options: LoadOptions) -> LocalEncoder:
    build = {"embed": _embedder, "rerank": _reranker, "entail": _checker, "transcribe": _transcriber}[options.role]
    return LocalEncoder(await aside(partial(build, options)))


def _embedder(options: LoadOptions) -> Batched:
    model = _open(SentenceTransformer, options)

    def embed(batch: Sequence[tuple[str, str]]) -> list[NDArray[np.float32]]:
        encode = model.encode_query if batch[0][0] == "query" else model.encode_document
        return list(encode([text for _, text in batch], normalize_embeddings=True, show_progress_bar=False))

    return embed


def _reranker(options: LoadOptions) -> Batched:
    model = _open(CrossEncoder, options, max_length=PAIR_TOKENS)
    return lambda pairs: _logits(model, pairs).sigmoid().tolist()


def _checker(options: LoadOptions) -> Batched:
    labels = {label.lower(): int(index) for index, label in options.checkpoint.config.get("id2label", {}).items()}
    if "entailment" not in labels:
        raise ModelError(f"{options.checkpoint.name} has no 'entailment' label; name a model trained for NLI.")
    model = _open(CrossEncoder, options, max_length=PAIR_TOKENS)
    project_positions_once(model.model)

    def entail(pairs: Sequence[tuple[str, str]]) -> list[Entailment]:
        return [
            Entailment(row[labels["entailment"]], row[labels["contradiction"]] if "contradiction" in labels else 0.0)
            for row in _logits(model, pairs).softmax(-1).tolist()
        ]

    return entail


def _transcriber(options: LoadOptions) -> Batched:
    whisper = Whisper(options)
    return lambda windows: [whisper.transcribe(*window) for window in windows]


def _open(kind: Callable[..., M], options: LoadOptions, **arguments: Any) -> M:
    arguments |= {"device": options.device, "trust_remote_code": options.trusted}
    return in_precision(options, lambda dtype: kind(options.folder, model_kwargs={"dtype": dtype}, **arguments))


def _logits(model: CrossEncoder, pairs: Sequence[tuple[str, str]]) -> torch.Tensor:
    """In full precision, or the sigmoid of a confident half-precision model would tie its best passages at 1."""
    logits: torch.Tensor = model.predict(
        list(pairs), activation_fn=torch.nn.Identity(), convert_to_tensor=True, show_progress_bar=False
    )
    return logits.float()
