"""The JSON of the OpenAI API, as each kind of server spells it."""

import base64
import io
import json
from dataclasses import dataclass
from typing import Any

from PIL.Image import Image

from ..markers import OPEN
from ..types import Message, ModelInfo, Request

TEMPLATE_TOKENS = 32  # For each message, with room for a default system prompt.


@dataclass(frozen=True)
class Dialect:
    """How one server and model behave."""

    vllm: bool
    takes_template_arguments: bool = True
    opens_tag: tuple[bool, bool] = (False, False)  # Whether the template opens it, with thinking off and on.

    def opens(self, request: Request) -> bool:
        return self.opens_tag[request.may_think] and not request.constraint


def request_body(request: Request, info: ModelInfo, dialect: Dialect) -> dict[str, Any]:
    sampling = request.sampling
    arguments: dict[str, Any] = {
        "model": info.name,
        "stream": True,
        "stream_options": {"include_usage": True},
        "max_tokens": _max_tokens(request, info, dialect),
        "temperature": sampling.temperature,
        "top_p": sampling.top_p,
        "presence_penalty": sampling.presence_penalty,
        "seed": sampling.seed,
        "stop": list(sampling.stop) or None,
    }
    # Extensions go out only when they are used, since a strict server refuses what it does not know.
    extra: dict[str, Any] = {"top_k": sampling.top_k} if sampling.top_k else {}
    if sampling.repetition_penalty != 1:
        extra["repetition_penalty" if dialect.vllm else "repeat_penalty"] = sampling.repetition_penalty
    if request.constraint and dialect.vllm:
        extra["structured_outputs"] = request.constraint
    elif schema := request.schema or (request.choices and _wrap(request.choices)):
        extra["response_format"] = {"type": "json_schema", "json_schema": {"name": "reply", "schema": schema}}
    if isinstance(request.prompt, str):
        arguments |= {"prompt": request.prompt + request.opening, "logprobs": 1 if sampling.logprobs else None}
    else:
        messages = [message.as_dict(_image_part) for message in request.prompt]
        if request.opening:
            messages.append({"role": "assistant", "content": OPEN * dialect.opens(request) + request.opening})
            extra |= {"continue_final_message": True, "add_generation_prompt": False} if dialect.vllm else {}
        if dialect.takes_template_arguments:
            extra["chat_template_kwargs"] = {"enable_thinking": request.may_think}
        arguments |= {"messages": messages, "logprobs": sampling.logprobs or None}
    return {name: value for name, value in (arguments | extra).items() if value is not None}


def _max_tokens(request: Request, info: ModelInfo, dialect: Dialect) -> int:
    """vLLM refuses a limit that passes the end of its context; other servers just stop there."""
    wanted = request.sampling.max_tokens
    if not dialect.vllm:
        return wanted
    messages = [Message("user", request.prompt)] if isinstance(request.prompt, str) else request.prompt
    texts = [request.opening, *(part for message in messages for part in message.parts if isinstance(part, str))]
    left = info.context - sum(info.count_tokens(text) + TEMPLATE_TOKENS for text in texts)
    return min(wanted, left) if left > 0 else wanted  # Our count is an estimate, so the server judges the prompt.


def read_choice(choice: dict[str, Any]) -> tuple[str, str, list[float]]:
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


def unwrap(text: str) -> str:
    try:
        return str(json.loads(text)["answer"])
    except (ValueError, KeyError, TypeError):
        return text
