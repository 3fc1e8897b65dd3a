"""Any OpenAI-compatible server: vLLM, Ray Serve, llama.cpp, Ollama.

The API tells little about a model, so the rest is found by asking it one short question as it is loaded.
"""

import asyncio
import math
import os
from collections.abc import AsyncGenerator, Iterator
from contextlib import aclosing, contextmanager, suppress
from dataclasses import replace
from functools import partial
from typing import Any

import httpx2
import openai

from ...errors import InputError, ModelError, UserError, first_line
from ...settings import Settings
from ..catalog import CATALOG, Family
from ..markers import CLOSE, OPEN, ThinkingSplitter
from ..plan import Plan
from ..types import Delta, FinishReason, Message, ModelInfo, Reply, Request, Sampling
from .openai_wire import Dialect, read_choice, request_body, unwrap

UNKNOWN_CONTEXT = 4096  # For an endpoint that states none: Ollama's default, the smallest in common use.
BYTES_PER_TOKEN = 3  # Errs on the safe side: English has about 4, Chinese 3.
TIMEOUT = openai.Timeout(600, connect=5)  # A busy server may queue a request for minutes.
PROBE = Request([Message("user", "Reply with the word: ready")], Sampling(max_tokens=200), thinking=True)
# After these no request would be served. Any other failure may be the probe's alone.
HOPELESS = (openai.APIConnectionError, openai.AuthenticationError, openai.PermissionDeniedError, openai.NotFoundError)


async def plan(name: str | None, settings: Settings) -> Plan:
    async with _client(settings) as client:
        with _explained(client):
            served = await _listing(client)
    if not (name := name or next(iter(served), None)):
        raise ModelError(
            f"The endpoint at {settings.endpoint} lists no model; check that the URL ends in /v1, or give --model."
        )
    # A name that is not listed may still be an alias, so the server has the last word.
    return Plan(name, partial(_connect, name, served.get(name, {}), settings), slots=settings.endpoint_concurrency)


async def _listing(client: openai.AsyncOpenAI) -> dict[str, dict[str, Any]]:
    """Empty for a server that keeps no list."""
    try:
        listing = await client.get("/models", cast_to=object)
    except openai.APIStatusError as error:
        if isinstance(error, openai.AuthenticationError):
            raise
        return {}
    return {model["id"]: model for model in listing.get("data") or ()} if isinstance(listing, dict) else {}


async def _connect(name: str, listing: dict[str, Any], settings: Settings) -> "EndpointGenerator":
    dialect = Dialect(vllm=listing.get("owned_by") == "vllm")
    stated = settings.context or listing.get("max_model_len")
    info = ModelInfo(
        name=name,
        context=stated or UNKNOWN_CONTEXT,
        thinks=False,
        max_images=next((f for key, f in CATALOG.families.items() if key in name.lower()), Family()).max_images,
        count_tokens=lambda text: math.ceil(len(text.encode()) / BYTES_PER_TOKEN),
        continues=dialect.vllm,  # Other servers repeat an opening, or start afresh, and do not say which.
        context_assumed=not (stated or dialect.vllm),  # vLLM refuses too high a limit, so there the guess must hold.
    )
    generator = EndpointGenerator(_client(settings), info, dialect)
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
        reply = await self._until_tag(PROBE)
        if reply is None and not self._dialect.vllm:
            self._dialect = replace(self._dialect, takes_template_arguments=False)
            reply = await self._until_tag(PROBE)
        if reply is None:
            return
        thinks = OPEN in reply.raw
        if not thinks and reply.finish_reason != "stop":
            # It closed a tag that it never opened, or ran on: if it is brief without thinking, that was a thought.
            plain = await self._until_tag(replace(PROBE, thinking=False)) or Reply()
            thinks = CLOSE in reply.raw or plain.finish_reason == "stop"
            self._dialect = replace(self._dialect, opens_tag=(CLOSE in plain.raw, thinks))
        self.info = replace(self.info, thinks=thinks)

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
            choice = unwrap(reply.text)
            yield Delta(choice, "", choice, reply.tokens, reply.logprobs, reply.finish_reason, reply.prompt_tokens)

    async def close(self) -> None:
        await self._client.close()

    async def _until_tag(self, request: Request) -> Reply | None:
        """The reply as far as its first think tag, or None if the server fails it."""
        reply = Reply()
        try:
            async with aclosing(self._deltas(request)) as deltas:
                async for delta in deltas:
                    reply.add(delta)
                    if OPEN in reply.raw or CLOSE in reply.raw:
                        break
        except UserError as error:
            if isinstance(error.__cause__, HOPELESS):
                raise
            return None
        return reply

    async def _deltas(self, request: Request) -> AsyncGenerator[Delta]:
        raw_prompt = isinstance(request.prompt, str)
        opened = str(request.prompt).rstrip().endswith(OPEN) if raw_prompt else self._dialect.opens(request)
        splitter = ThinkingSplitter(opened, request.opening)
        finish: FinishReason | None = None
        usage: dict[str, int] = {}
        counted, thinking_apart = 0, False
        async with aclosing(self._chunks(request)) as chunks:
            async for chunk in chunks:
                usage = chunk.get("usage") or usage
                for choice in chunk.get("choices") or ():
                    thought, raw, logprobs = read_choice(choice)
                    if (reason := choice.get("finish_reason")) not in (None, "", "abort", "error"):
                        finish = "length" if reason == "length" else "stop"
                    # A server that sends the thought apart has taken out its tags: put them back.
                    if thought and not splitter.thinking:
                        splitter, thought = ThinkingSplitter(opened=False), OPEN + thought
                    thinking_apart = thinking_apart or bool(thought)
                    if raw and thinking_apart:
                        raw, thinking_apart = CLOSE + raw, False
                    if thought or raw or logprobs:
                        counted += 1
                        yield splitter.delta(thought + raw, 1, logprobs)
        if finish is None:
            raise ModelError(f"{_where(self._client)} ended a reply early; try again.")
        uncounted = (usage.get("completion_tokens") or counted) - counted
        yield splitter.delta("", uncounted, (), finish, usage.get("prompt_tokens") or 0)

    async def _chunks(self, request: Request) -> AsyncGenerator[Any]:
        """Through the generic `post`: the library deprecates its call for raw prompts, which these servers keep."""
        path = "/completions" if isinstance(request.prompt, str) else "/chat/completions"
        body = await asyncio.to_thread(request_body, request, self.info, self._dialect)
        stream = openai.AsyncStream[object]
        with _explained(self._client):
            async with await self._client.post(
                path, body=body, cast_to=object, stream=True, stream_cls=stream
            ) as chunks:
                # A connection that breaks off leaves the reply without a finish reason, and that is reported.
                with suppress(openai.APIConnectionError, httpx2.TransportError):
                    async for chunk in chunks:
                        yield chunk


def _client(settings: Settings) -> openai.AsyncOpenAI:
    # The library would send OpenAI's key, organisation and custom headers to whatever server was named.
    for variable in [variable for variable in os.environ if variable.startswith("OPENAI_")]:
        del os.environ[variable]
    key = settings.api_key.get_secret_value() if settings.api_key else "none"
    return openai.AsyncOpenAI(base_url=settings.endpoint, api_key=key, timeout=TIMEOUT)


def _where(client: openai.AsyncOpenAI) -> str:
    return f"The endpoint at {str(client.base_url).rstrip('/')}"


@contextmanager
def _explained(client: openai.AsyncOpenAI) -> Iterator[None]:
    where = _where(client)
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
