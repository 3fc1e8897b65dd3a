"""What can be configured. Every field is also an environment variable: `model` is STUDIOLO_MODEL."""

import re
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from platformdirs import user_data_path
from pydantic import BeforeValidator, Field, SecretStr, model_validator
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict

Backend = Literal["auto", "vllm", "transformers", "openai"]


def _split_commas(value: object) -> object:
    return [part.strip() for part in value.split(",") if part.strip()] if isinstance(value, str) else value


Names = Annotated[list[str], NoDecode, BeforeValidator(_split_commas)]


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="STUDIOLO_", env_ignore_empty=True, frozen=True)

    data_dir: Path = Field(default_factory=lambda: user_data_path("studiolo"))

    backend: Backend = "auto"
    profile: Literal["auto", "cpu", "gpu", "large_gpu"] = "auto"
    dtype: Literal["auto", "float32", "bfloat16", "float16"] = "auto"
    context: int | None = Field(default=None, ge=256)
    memory_gb: float | None = Field(default=None, gt=0)
    engine_args: dict[str, Any] = {}
    trust_remote_code: Names = []

    model: str | None = None
    code_model: str | None = None
    reasoning_model: str | None = None
    vision_model: str | None = None
    embed_model: str | None = None
    rerank_model: str | None = None
    entail_model: str | None = None
    transcribe_model: str | None = None

    endpoint: str | None = None
    api_key: SecretStr | None = None
    endpoint_concurrency: int = Field(default=16, ge=1)

    web_providers: Names = ["duckduckgo"]
    openalex_key: SecretStr | None = None
    arxiv_url: str | None = None
    openalex_url: str | None = None
    retriever_url: str | None = None

    @model_validator(mode="after")
    def _check_endpoint(self) -> Self:
        if self.endpoint and not re.match(r"https?://[^\s/]", self.endpoint):
            raise ValueError("--endpoint is not a URL; write it as http://HOST:PORT/v1")
        if self.backend == "openai" and not self.endpoint:
            raise ValueError("the openai backend needs --endpoint, a base URL that ends in /v1")
        if self.endpoint and self.backend not in ("auto", "openai"):
            raise ValueError(f"--endpoint and --backend {self.backend} exclude each other; give one of them")
        return self
