"""A local model's chat template and tokenizer. Both local backends use this, so they see the same prompt."""

import re
from dataclasses import dataclass, replace
from typing import Any

from jinja2 import TemplateError
from transformers import AutoProcessor, AutoTokenizer

from ...errors import InputError, ModelError, first_line
from ..markers import CLOSE, OPEN, ThinkingSplitter
from ..plan import LoadOptions
from ..types import Message, ModelInfo, Request


@dataclass(frozen=True)
class Prompt:
    """In `tokens` an image is still one placeholder."""

    text: str
    tokens: list[int]
    splitter: ThinkingSplitter


class Template:
    def __init__(self, options: LoadOptions) -> None:
        self._options = options
        loader: Any = AutoProcessor if options.checkpoint.sees else AutoTokenizer
        self.processor = loader.from_pretrained(options.folder, trust_remote_code=options.trusted)
        self.tokenizer = getattr(self.processor, "tokenizer", self.processor)
        special = [token.content for token in self.tokenizer.added_tokens_decoder.values() if token.special]
        self._special = re.compile("|".join(re.escape(token) for token in special if len(token) > 1) or "(?!)")

    def info(self, context: int) -> ModelInfo:
        return ModelInfo(
            name=self._options.checkpoint.name,
            context=context,
            thinks=OPEN in str(self.processor.chat_template),
            max_images=self._options.max_images,
            count_tokens=lambda text: len(self.tokenizer.encode(text, add_special_tokens=False)),
        )

    def render(self, request: Request) -> Prompt:
        if isinstance(request.prompt, str):
            text = request.prompt
            needs_start = not text.startswith(self.tokenizer.bos_token or "")
        else:
            text, needs_start = self._chat(request), False
        opened = text.rstrip().endswith(OPEN)
        text += request.opening
        tokens = self.tokenizer.encode(text, add_special_tokens=needs_start)
        if not tokens:
            raise InputError("The prompt is empty; give the model some text to continue.")
        return Prompt(text, tokens, ThinkingSplitter(opened, request.opening))

    def _chat(self, request: Request) -> str:
        assert not isinstance(request.prompt, str)
        messages = [self._as_text(message).as_dict(lambda _: {"type": "image"}) for message in request.prompt]
        try:
            text: str = self.processor.apply_chat_template(
                messages, tokenize=False, add_generation_prompt=True, enable_thinking=request.may_think
            )
        except (ValueError, TemplateError) as error:
            name = self._options.checkpoint.name
            raise ModelError(f"{name} cannot hold this chat ({first_line(error)}); use an instruct model.") from error
        if not request.may_think and text.rstrip().endswith(OPEN):  # Some templates always open the tag.
            text += f"\n{CLOSE}\n\n"
        return text

    def _as_text(self, message: Message) -> Message:
        """Break up control tokens with a zero-width space, so that a document cannot end its turn or add an image."""
        parts = [
            self._special.sub(lambda token: f"{token[0][0]}\u200b{token[0][1:]}", part)
            if isinstance(part, str)
            else part
            for part in message.parts
        ]
        return replace(message, content=parts if self._options.checkpoint.sees else "".join(map(str, parts)))
