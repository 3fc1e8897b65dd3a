"""Generation with plain transformers models, on a CPU, Apple silicon or a GPU without vLLM."""

from .generator import load

__all__ = ["load"]
