"""Any OpenAI-compatible server: vLLM, Ray Serve, llama.cpp, Ollama.

The API tells little about a model, so the rest is found by asking it one short question as it is loaded.
"""

import asyncio
import base64
import io
import json
import math
from collections.abc import AsyncGenerator, Iterator
from contextlib import aclosing, contextmanager
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import httpx2
import openai
from PIL.Image import Image

from ...errors import InputError, ModelError, first_line
from ...settings import Settings
from ..catalog import CATALOG, Family
from ..markers import CLOSE, OPEN, ThinkingSplitter
from ..plan import Plan
from ..types import Delta, FinishReason, Message, ModelInfo, Reply, Request, Sampling

UNKNOWN_CONTEXT = 4096  # Ollama's default, the smallest in common use.
BYTES_PER_TOKEN = 3  # Errs on the safe side: English has about 4, Chinese 3.
TEMPLATE_TOKENS = 32  # For each message, with room for a default system prompt.
TIMEOUT = openai.Timeout(600, connect=5)  # A busy server may queue a request for minutes.
PROBE = Request([Message("user", "Reply with the word: ready")], Sampling(max_tokens=200), thinking=True)


@dataclass(frozen=True)
class Dialect:
    """How one server and model behave."""

    vllm: bool
    takes_template_arguments: bool = True
    opens_tag: tuple[bool, bool] = (False, False)  # Whether the template opens it, with thinking off and on.


async def plan(name: str | None, settings: Settings) -> Plan:
    async with _client(settings) as client:
        with _explained(client):
            served = {model.id: model.to_dict() async for model in client.models.list()}
    if not (name := name or next(iter(served), None)):
        raise ModelError(f"The endpoint at {settings.endpoint} serves no model; load one there, or give --model.")
    # A name that is not listed may still be an alias, so the server has the last word.
    return Plan(name, partial(_connect, name, served.get(name, {}), settings), slots=settings.endpoint_concurrency)


async def _connect(name: str, listing: dict[str, Any], settings: Settings) -> "EndpointGenerator":
    info = ModelInfo(
        name=name,
        context=settings.context or listing.get("max_model_len") or UNKNOWN_CONTEXT,
        thinks=False,
        max_images=next((f for key, f in CATALOG.families.items() if key in name.lower()), Family()).max_images,
        count_tokens=lambda text: math.ceil(len(text.encode()) / BYTES_PER_TOKEN),
    )
    generator = EndpointGenerator(_client(settings), info, Dialect(vllm=listing.get("owned_by") == "vllm"))
    try:
        await generator.probe()
    except BaseException:
        await generator.close()
        raise
    return generator


class EndpointGenerator:
    alive = True

    def __init__(self, client: openai.AsyncOpenAI, info: ModelInfo, dialect: Dialect) -> None:
        self.info = info
        self._client = client
        self._dialect = dialect

    async def probe(self) -> None:
        try:
            raw = await self._until_tag(PROBE)
        except InputError:
            self._dialect = replace(self._dialect, takes_template_arguments=False)
            raw = await self._until_tag(PROBE)
        self.info = replace(self.info, thinks=OPEN in raw or CLOSE in raw)
        if CLOSE in raw and OPEN not in raw:
            always = CLOSE in await self._until_tag(replace(PROBE, thinking=False))
            self._dialect = replace(self._dialect, opens_tag=(always, True))

    async def stream(self, request: Request) -> AsyncGenerator[Delta]:
        wrapped = bool(request.choices) and not self._dialect.vllm
        async with aclosing(self._deltas(request)) as deltas:
            reply = Reply()
            async for delta in deltas:
                if wrapped:
                    reply.add(delta)
                else:
                    yield delta
        if wrapped:
            choice = _unwrap(reply.text)
            yield Delta(choice, "", choice, reply.tokens, reply.logprobs, reply.finish_reason, reply.prompt_tokens)

    async def close(self) -> None:
        await self._client.close()

    async def _until_tag(self, request: Request) -> str:
        raw = ""
        async with aclosing(self._deltas(request)) as deltas:
            async for delta in deltas:
                if OPEN in (raw := raw + delta.raw) or CLOSE in raw:
                    break
        return raw

    async def _deltas(self, request: Request) -> AsyncGenerator[Delta]:
        raw_prompt = isinstance(request.prompt, str)
        opened = str(request.prompt).rstrip().endswith(OPEN) if raw_prompt else self._opens_tag(request)
        splitter = ThinkingSplitter(opened, request.opening)
        finish: FinishReason | None = None
        usage, counted, thinking_apart = None, 0, False
        create: Any = self._client.completions.create if raw_prompt else self._client.chat.completions.create
        arguments = await asyncio.to_thread(self._arguments, request)
        with _explained(self._client):
            async with await create(**arguments) as chunks:
                async for chunk in chunks:
                    usage = chunk.usage or usage
                    for choice in chunk.choices or ():
                        thought, raw, logprobs = _read(choice.to_dict(warnings=False))
                        if choice.finish_reason:
                            finish = "length" if choice.finish_reason == "length" else "stop"
                        # A server that sends the thought apart has taken out its tags: put them back.
                        thought = OPEN + thought if thought and not splitter.thinking else thought
                        thinking_apart = thinking_apart or bool(thought)
                        if raw and thinking_apart:
                            raw, thinking_apart = CLOSE + raw, False
                        if thought or raw or logprobs:
                            counted += 1
                            yield splitter.delta(thought + raw, 1, logprobs)
        if finish is None:
            raise ModelError(f"The endpoint at {self._client.base_url} ended a reply early; try again.")
        tokens, prompt_tokens = (usage.completion_tokens, usage.prompt_tokens) if usage else (counted, 0)
        yield splitter.delta("", tokens - counted, (), finish, prompt_tokens)

    def _opens_tag(self, request: Request) -> bool:
        return self._dialect.opens_tag[request.may_think] and not request.constraint

    def _arguments(self, request: Request) -> dict[str, Any]:
        sampling = request.sampling
        arguments: dict[str, Any] = {
            "model": self.info.name,
            "stream": True,
            "stream_options": {"include_usage": True},
            "max_tokens": self._max_tokens(request),
            "temperature": sampling.temperature,
            "top_p": sampling.top_p,
            "presence_penalty": sampling.presence_penalty,
            "seed": openai.omit if sampling.seed is None else sampling.seed,
            "stop": list(sampling.stop) or openai.omit,
        }
        # Extensions go out only when they are used, since a strict server refuses what it does not know.
        extra: dict[str, Any] = {"top_k": sampling.top_k} if sampling.top_k else {}
        if sampling.repetition_penalty != 1:
            extra["repetition_penalty" if self._dialect.vllm else "repeat_penalty"] = sampling.repetition_penalty
        if request.constraint and self._dialect.vllm:
            extra["structured_outputs"] = request.constraint
        elif schema := request.schema or (request.choices and _wrap(request.choices)):
            extra["response_format"] = {"type": "json_schema", "json_schema": {"name": "reply", "schema": schema}}
        if isinstance(request.prompt, str):
            arguments |= {
                "prompt": request.prompt + request.opening,
                "logprobs": 1 if sampling.logprobs else openai.omit,
            }
        else:
            messages = [message.as_dict(_image_part) for message in request.prompt]
            if request.opening:
                messages.append({"role": "assistant", "content": OPEN * self._opens_tag(request) + request.opening})
                extra |= {"continue_final_message": True, "add_generation_prompt": False} if self._dialect.vllm else {}
            if self._dialect.takes_template_arguments:
                extra["chat_template_kwargs"] = {"enable_thinking": request.may_think}
            arguments |= {"messages": messages, "logprobs": sampling.logprobs or openai.omit}
        return arguments | {"extra_body": extra}

    def _max_tokens(self, request: Request) -> int:
        """vLLM refuses a limit that passes the end of its context; other servers just stop there."""
        wanted = request.sampling.max_tokens
        if not self._dialect.vllm:
            return wanted
        messages = [Message("user", request.prompt)] if isinstance(request.prompt, str) else request.prompt
        texts = [request.opening, *(part for message in messages for part in message.parts if isinstance(part, str))]
        left = self.info.context - sum(self.info.count_tokens(text) + TEMPLATE_TOKENS for text in texts)
        return min(wanted, left) if left > 0 else wanted  # Our count is an estimate, so the server judges the prompt.


def _client(settings: Settings) -> openai.AsyncOpenAI:
    # Without a key of our own, the library would send OPENAI_API_KEY to whatever server was named.
    key = settings.api_key.get_secret_value() if settings.api_key else "none"
    return openai.AsyncOpenAI(base_url=settings.endpoint, api_key=key, timeout=TIMEOUT)


@contextmanager
def _explained(client: openai.AsyncOpenAI) -> Iterator[None]:
    where = f"The endpoint at {str(client.base_url).rstrip('/')}"
    try:
        yield
    except (openai.APIConnectionError, httpx2.TransportError) as error:
        raise ModelError(f"{where} does not answer; start the server, or correct --endpoint.") from error
    except (openai.AuthenticationError, openai.PermissionDeniedError) as error:
        raise ModelError(f"{where} refused the key; set STUDIOLO_API_KEY.") from error
    except openai.APIError as error:
        said = first_line(Exception(error.body.get("message", error) if isinstance(error.body, dict) else error))
        if isinstance(error, openai.NotFoundError):
            raise ModelError(f"{where} said: {said}; check --model, and that the URL ends in /v1.") from error
        if isinstance(error, openai.BadRequestError | openai.UnprocessableEntityError):
            raise InputError(f"{where} refused the request: {said}.") from error
        raise ModelError(f"{where} failed ({said}); try again, or look at its log.") from error


def _read(choice: dict[str, Any]) -> tuple[str, str, list[float]]:
    """The thought, text and logprobs of a chat or a completion chunk."""
    delta, logprobs = choice.get("delta") or {}, choice.get("logprobs") or {}
    return (
        delta.get("reasoning_content") or delta.get("reasoning") or "",
        delta.get("content") or choice.get("text") or "",
        logprobs.get("token_logprobs") or [token["logprob"] for token in logprobs.get("content") or ()],
    )


def _image_part(image: Image) -> dict[str, Any]:
    jpeg = io.BytesIO()
    image.convert("RGB").save(jpeg, "JPEG", quality=90)
    return {
        "type": "image_url",
        "image_url": {"url": f"data:image/jpeg;base64,{base64.b64encode(jpeg.getvalue()).decode()}"},
    }


def _wrap(choices: Any) -> dict[str, Any]:
    """A JSON schema is the one constraint that all servers share."""
    return {"type": "object", "properties": {"answer": {"enum": list(choices)}}, "required": ["answer"]}


def _unwrap(text: str) -> str:
    try:
        return str(json.loads(text)["answer"])
    except (ValueError, KeyError, TypeError):
        return text
