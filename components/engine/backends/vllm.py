"""vLLM's `AsyncLLM`, in this process; it runs the model itself in child processes."""

import asyncio
import logging
import uuid
from collections.abc import AsyncGenerator
from contextlib import aclosing
from dataclasses import fields
from typing import Any

from ...errors import InputError, ModelError, first_line
from ..markers import ThinkingSplitter
from ..plan import LoadOptions
from ..types import Delta, Request
from .template import Template
from .vllm_process import EngineProcesses, prepare_environment

prepare_environment()

try:
    from vllm import AsyncEngineArgs, SamplingParams
    from vllm.exceptions import VLLMClientError, VLLMServerError
    from vllm.platforms import current_platform
    from vllm.sampling_params import RequestOutputKind, StructuredOutputsParams
    from vllm.v1.engine.async_llm import AsyncLLM
except ImportError as error:
    raise ModelError(
        f"vLLM cannot be imported ({first_line(error)}); install the gpu extra, or use --backend transformers."
    ) from error

log = logging.getLogger(__name__)


class VllmGenerator:
    def __init__(self, engine: Any, template: Template, processes: EngineProcesses) -> None:
        self._engine = engine
        self._template = template
        self._processes = processes
        self.info = template.info(engine.model_config.max_model_len)

    @property
    def alive(self) -> bool:
        return not self._engine.errored

    async def stream(self, request: Request) -> AsyncGenerator[Delta]:
        prompt = await asyncio.to_thread(self._template.render, request)
        self.info.room(len(prompt.tokens), 1)
        inputs: dict[str, Any] = {"prompt_token_ids": prompt.tokens}
        if request.images:
            inputs["multi_modal_data"] = {"image": request.images}
        try:
            (rendered,) = await self._engine.renderer.render_cmpl_async([inputs])
            length = len(rendered["prompt_token_ids"])
            parameters = _parameters(request, self.info.room(length, request.sampling.max_tokens))
            outputs = self._engine.generate(rendered, parameters, uuid.uuid4().hex, priority=int(request.priority))
            async with aclosing(outputs):
                async for output in outputs:
                    yield self._delta(output.outputs[0], prompt.splitter, length)
        except VLLMClientError as error:
            raise InputError(f"{self.info.name} refused the request ({first_line(error)}).") from error
        except VLLMServerError as error:
            log.exception("vLLM failed")
            raise self._stopped() from error

    async def close(self) -> None:
        await asyncio.to_thread(self._processes.stop, self._engine.shutdown)

    def _delta(self, piece: Any, splitter: ThinkingSplitter, prompt_tokens: int) -> Delta:
        if piece.finish_reason not in (None, "stop", "length"):
            raise self._stopped()
        logprobs = [top[token].logprob for token, top in zip(piece.token_ids, piece.logprobs or (), strict=False)]
        return splitter.delta(piece.text, len(piece.token_ids), logprobs, piece.finish_reason, prompt_tokens)

    def _stopped(self) -> ModelError:
        return ModelError(f"The engine of {self.info.name} stopped mid-reply; try again, and it will be reloaded.")


async def load(options: LoadOptions) -> VllmGenerator:
    if not current_platform.device_type:
        raise ModelError("This vLLM needs a GPU and found none; use --backend transformers.")
    template = await asyncio.to_thread(Template, options)
    arguments = AsyncEngineArgs(**engine_arguments(options))
    processes = EngineProcesses(options.settings.data_dir / "vllm.log")
    try:
        engine = await asyncio.to_thread(processes.start, lambda: AsyncLLM.from_engine_args(arguments))
    except BaseException as error:
        await asyncio.to_thread(processes.stop)
        if isinstance(error, RuntimeError):
            raise ModelError(
                f"vLLM could not start {options.checkpoint.name} ({processes.root_cause() or first_line(error)}); "
                "vllm.log in the data folder has the details."
            ) from error
        raise
    return VllmGenerator(engine, template, processes)


def engine_arguments(options: LoadOptions) -> dict[str, Any]:
    """Ours, then the model family's, then the user's."""
    if unknown := options.settings.engine_args.keys() - {field.name for field in fields(AsyncEngineArgs)}:
        raise ModelError(f"vLLM has no engine argument called {min(unknown)}; check --engine-args.")
    arguments: dict[str, Any] = {
        "model": options.folder,
        "dtype": options.dtype,
        "trust_remote_code": options.trusted,
        "max_model_len": options.usable_context if options.settings.context else -1,  # -1: the longest that fits.
        "max_num_seqs": options.slots,
        "gpu_memory_utilization": options.memory_fraction,
        "enable_prefix_caching": True,
        "scheduling_policy": "priority",
        "disable_log_stats": True,
        # The grammar library of the transformers backend. Given free white space, a small model can emit it for ever.
        "structured_outputs_config": {"backend": "guidance", "disable_any_whitespace": True},
    }
    if options.checkpoint.sees:
        arguments["limit_mm_per_prompt"] = {"image": options.max_images, "video": 0}
    if options.device != "cuda":  # Compiling and profiling take minutes on a CPU.
        arguments |= {"enforce_eager": True, "skip_mm_profiling": True, "kv_cache_memory_bytes": options.cache_memory}
    return arguments | options.family.vllm | options.settings.engine_args


def _parameters(request: Request, max_tokens: int) -> Any:
    sampling, constraint = request.sampling, request.constraint
    return SamplingParams(
        max_tokens=max_tokens,
        temperature=sampling.temperature,
        top_k=sampling.top_k,
        top_p=sampling.top_p,
        repetition_penalty=sampling.repetition_penalty,
        presence_penalty=sampling.presence_penalty,
        seed=sampling.seed,
        stop=list(sampling.stop),
        logprobs=0 if sampling.logprobs else None,
        structured_outputs=StructuredOutputsParams(**constraint) if constraint else None,
        output_kind=RequestOutputKind.DELTA,
    )
