"""Loads a transformers model, and turns each request into a row of the decode loop."""

import json
from collections.abc import AsyncGenerator
from functools import cached_property, partial
from typing import Any

import llguidance.hf
from llguidance import LLMatcher, LLTokenizer
from transformers import AutoModelForCausalLM, AutoModelForImageTextToText

from ....errors import InputError
from ...compute import aside, free_memory
from ...half import in_precision
from ...plan import LoadOptions
from ...types import Delta, Request
from ..template import Template
from .packed import PackedRunner, can_pack
from .row import Row
from .sampler import Sampler
from .scheduler import Scheduler
from .solo import SoloRunner


class TransformersGenerator:
    alive = True

    def __init__(self, options: LoadOptions) -> None:
        self._template = Template(options)
        self._image_options = options.family.processor
        loader: Any = AutoModelForImageTextToText if options.checkpoint.sees else AutoModelForCausalLM
        arguments = {"device_map": options.device, "trust_remote_code": options.trusted}
        model = in_precision(options, lambda dtype: loader.from_pretrained(options.folder, dtype=dtype, **arguments))
        self._scheduler = Scheduler(PackedRunner(model, options.cache_memory) if can_pack(model) else SoloRunner(model))
        self._vocabulary = model.config.get_text_config().vocab_size
        ends = model.generation_config.eos_token_id
        ends = [*(ends if isinstance(ends, list) else [ends]), self._template.tokenizer.eos_token_id]
        self._end_tokens = frozenset(token for token in ends if token is not None)
        self.info = self._template.info(options.usable_context)

    async def stream(self, request: Request) -> AsyncGenerator[Delta]:
        row = await aside(partial(self._row, request))
        self._scheduler.add(row)
        try:
            while True:
                delta = await row.outbox.get()
                if isinstance(delta, Exception):
                    raise delta
                yield delta
                if delta.finish_reason:
                    return
        finally:
            row.done = True

    async def close(self) -> None:
        if scheduler := vars(self).pop("_scheduler", None):
            await scheduler.close()
            del scheduler
            await free_memory()

    def _row(self, request: Request) -> Row:
        prompt = self._template.render(request)
        tokens, inputs = prompt.tokens, {}
        if request.images:
            options = {"add_special_tokens": False, "return_tensors": "pt", **self._image_options}
            inputs = dict(self._template.processor(text=[prompt.text], images=[request.images], **options))
            tokens = inputs.pop("input_ids")[0].tolist()
        return Row(
            request=request,
            tokens=tokens,
            max_tokens=self.info.room(len(tokens), request.sampling.max_tokens),
            inputs=inputs,
            sampler=Sampler(request.sampling, tokens, self._grammar(request)),
            splitter=prompt.splitter,
            tokenizer=self._template.tokenizer.backend_tokenizer,
            end_tokens=self._end_tokens,
        )

    def _grammar(self, request: Request) -> LLMatcher | None:
        if request.schema:
            # Given free white space, a small model can emit it for ever.
            grammar = LLMatcher.grammar_from_json_schema(request.schema, defaults={"whitespace_flexible": False})
        elif request.choices:
            grammar = llguidance.grammar_from("choice", json.dumps(list(request.choices)))
        elif request.regex:
            grammar = LLMatcher.grammar_from_regex(request.regex)
        else:
            return None
        matcher = LLMatcher(self._grammar_tokenizer, grammar, log_level=0)
        if matcher.is_error():
            raise InputError(f"The output constraint cannot be used ({matcher.get_error().splitlines()[0]}).")
        return matcher

    @cached_property
    def _grammar_tokenizer(self) -> LLTokenizer:
        tokenizer = self._template.tokenizer
        return llguidance.hf.from_tokenizer(tokenizer, max(self._vocabulary, len(tokenizer)), sorted(self._end_tokens))


async def load(options: LoadOptions) -> TransformersGenerator:
    return await aside(partial(TransformersGenerator, options))
