"""What goes into a model and what comes out, whichever backend serves it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from enum import IntEnum
from typing import Any, Literal, Self

from PIL.Image import Image

from ..errors import InputError

GENERATING_ROLES = ("chat", "code", "reasoning", "vision")
SMALL_ROLES = ("embed", "rerank", "entail", "transcribe")
ROLES = GENERATING_ROLES + SMALL_ROLES

SAMPLE_RATE = 16_000

FinishReason = Literal["stop", "length"]


class Priority(IntEnum):
    INTERACTIVE = 0
    BULK = 1
    BACKGROUND = 2


@dataclass(frozen=True)
class Message:
    role: Literal["system", "user", "assistant"]
    content: str | Sequence[str | Image]

    @property
    def parts(self) -> Sequence[str | Image]:
        return [self.content] if isinstance(self.content, str) else self.content

    def as_dict(self, image_part: Callable[[Image], dict[str, Any]]) -> dict[str, Any]:
        """The form that chat templates and the OpenAI API share; they differ in how they spell an image."""
        if isinstance(self.content, str):
            return {"role": self.role, "content": self.content}
        parts = [{"type": "text", "text": part} if isinstance(part, str) else image_part(part) for part in self.content]
        return {"role": self.role, "content": parts}


@dataclass(frozen=True)
class Sampling:
    """Greedy unless a temperature is given. A `top_k` of 0 means no limit."""

    max_tokens: int = 512
    temperature: float = 0.0
    top_k: int = 0
    top_p: float = 1.0
    repetition_penalty: float = 1.0
    presence_penalty: float = 0.0
    seed: int | None = None
    stop: tuple[str, ...] = ()
    logprobs: bool = False


@dataclass(frozen=True)
class Request:
    """A chat, or a raw prompt that is already templated, for the model that plays `role`.

    `opening` is the start of the reply: the model carries on from it and does not repeat it.
    At most one of `schema`, `choices` and `regex` constrains what follows, and then the model does not think.
    An endpoint may ignore the constraint, so a caller still checks what it gets.
    """

    prompt: Sequence[Message] | str
    sampling: Sampling = Sampling()
    role: str = "chat"
    opening: str = ""
    thinking: bool = False
    schema: dict[str, Any] | None = None
    choices: Sequence[str] | None = None
    regex: str | None = None
    priority: Priority = Priority.INTERACTIVE

    def followed_by(self, reply: str, message: str) -> Self:
        """The same chat, one turn on."""
        assert not isinstance(self.prompt, str)
        return replace(self, prompt=[*self.prompt, Message("assistant", reply), Message("user", message)], opening="")

    @property
    def images(self) -> list[Image]:
        messages = () if isinstance(self.prompt, str) else self.prompt
        return [part for message in messages for part in message.parts if not isinstance(part, str)]

    @property
    def constraint(self) -> dict[str, Any]:
        """Under the names that vLLM and llguidance use."""
        given = {"json": self.schema, "choice": list(self.choices or ()), "regex": self.regex}
        return {kind: value for kind, value in given.items() if value}

    @property
    def may_think(self) -> bool:
        return self.thinking and not self.constraint


@dataclass(frozen=True)
class Delta:
    """A piece of a reply. `raw` is the piece as generated, tags included; the last one has a finish reason."""

    text: str = ""
    thinking: str = ""
    raw: str = ""
    tokens: int = 0
    logprobs: Sequence[float] = ()
    finish_reason: FinishReason | None = None
    prompt_tokens: int = 0


@dataclass
class Reply:
    """The deltas so far, joined."""

    text: str = ""
    thinking: str = ""
    raw: str = ""
    tokens: int = 0
    logprobs: list[float] = field(default_factory=list)
    finish_reason: FinishReason | None = None
    prompt_tokens: int = 0

    def add(self, delta: Delta) -> None:
        self.text += delta.text
        self.thinking += delta.thinking
        self.raw += delta.raw
        self.tokens += delta.tokens
        self.logprobs += delta.logprobs
        self.finish_reason = delta.finish_reason
        self.prompt_tokens = delta.prompt_tokens


@dataclass(frozen=True)
class ModelInfo:
    """What a loaded model can do. `max_images` is per request, and 0 for a model that cannot see.

    `continues` says whether it can carry on from a chat request's `opening`. If `context_assumed`, the server
    may well read more, and ends a reply at its own limit.
    """

    name: str
    context: int
    thinks: bool
    max_images: int
    count_tokens: Callable[[str], int]
    continues: bool = True
    context_assumed: bool = False

    def room(self, prompt_tokens: int, wanted: int) -> int:
        """How many of the `wanted` new tokens fit after a prompt."""
        if prompt_tokens >= self.context:
            raise InputError(
                f"The input is {prompt_tokens:,} tokens long and {self.name} reads at most {self.context:,}; "
                "shorten it, or use a model with a longer context."
            )
        return min(wanted, self.context - prompt_tokens)

    def clip(self, text: str, tokens: int) -> str:
        """A start of `text` that has at most that many tokens."""
        while text and (count := self.count_tokens(text)) > tokens:
            text = text[: len(text) * max(tokens, 0) // count]
        return text


@dataclass(frozen=True)
class Entailment:
    """The probabilities that a premise supports a claim and that it contradicts it."""

    support: float
    contradiction: float


@dataclass(frozen=True)
class Segment:
    """Speech, with times in seconds."""

    start: float
    end: float
    text: str
