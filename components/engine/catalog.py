"""The typed view of catalog.toml."""

import re
import tomllib
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel

SMALL_BELOW = 2e9  # Parameters.
_SIZE = re.compile(r"(?<![\d.])(?:(\d+(?:\.\d+)?)b|(\d{2,3})m)(?![a-z])", re.IGNORECASE)  # "1M" is a context length.


class Profile(BaseModel, frozen=True, extra="forbid"):
    """Models for one class of hardware, and defaults that keep a first try short on it."""

    models: dict[str, list[str]]
    context: int
    slots: int
    samples: int
    sample_tokens: int
    answer_tokens: int
    passages: int
    chunk_seconds: int
    survey_length: Literal["short", "standard", "long"]


class Family(BaseModel, frozen=True, extra="forbid"):
    """What one architecture needs: arguments for its image processor, and for vLLM."""

    max_images: int = 16
    processor: dict[str, Any] = {}
    vllm: dict[str, Any] = {}


class Catalog(BaseModel, frozen=True, extra="forbid"):
    small: dict[str, list[str]]
    languages: dict[str, list[str]]
    profiles: dict[str, Profile]
    families: dict[str, Family]


def is_small(name: str) -> bool:
    """By the size in a model's name, which is all that an endpoint tells. One that names none counts as capable."""
    sizes = [float(billions or 0) * 1e9 + float(millions or 0) * 1e6 for billions, millions in _SIZE.findall(name)]
    return max(sizes, default=SMALL_BELOW) < SMALL_BELOW


CATALOG = Catalog(**tomllib.loads(Path(__file__).with_name("catalog.toml").read_text("utf-8")))
