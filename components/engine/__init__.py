"""The models, behind one interface. Importing this package imports no inference library."""

from .client import Engine
from .types import Delta, Entailment, Message, ModelInfo, Priority, Reply, Request, Sampling, Segment

__all__ = [
    "Delta",
    "Engine",
    "Entailment",
    "Message",
    "ModelInfo",
    "Priority",
    "Reply",
    "Request",
    "Sampling",
    "Segment",
]
