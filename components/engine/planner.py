"""Turns a role into a plan: which model, on which backend, with how much memory."""

import asyncio
import importlib
from contextlib import suppress
from functools import cached_property, partial
from types import ModuleType

from rich.filesize import decimal

from ..errors import ModelError
from ..settings import Settings
from .catalog import CATALOG, Family
from .checkpoint import Checkpoint, locate
from .gate import slots_for
from .hardware import GB, Hardware
from .plan import LoadOptions, Model, Plan
from .types import GENERATING_ROLES, SMALL_ROLES

USABLE_SHARE = {"cuda": 0.92, "mps": 0.7, "cpu": 0.85}  # The rest is the driver's, or the system's.
SMALL_MODELS = 2 * GB  # Set aside before any generating model is sized.
WORKING_MEMORY = 1.1  # Activations and buffers, as a multiple of the weights.
LEAST_CACHE = 2 * GB  # Keys and values for some 15,000 tokens of a 4B model.
DTYPE_BYTES = {"float32": 4, "bfloat16": 2, "float16": 2}


class CatalogPlanner:
    def __init__(self, settings: Settings, hardware: Hardware) -> None:
        self._settings = settings
        self._hardware = hardware
        self._backend = hardware.backend(settings)
        self._profile = CATALOG.profiles[hardware.profile(settings)]
        self._located: dict[str, Checkpoint] = {}
        self._planning = asyncio.Lock()

    @property
    def budget(self) -> int:
        if self._settings.memory_gb:
            return int(self._settings.memory_gb * GB)
        return int(self._total_memory * USABLE_SHARE[self._hardware.device]) - SMALL_MODELS

    def first_choice(self, role: str) -> str:
        if self._is_remote(role):
            return self._named(role) or "the endpoint's model"
        return self._named(role) or self._defaults(role)[0]

    async def plan(self, role: str, name: str | None = None) -> Plan:
        if self._is_remote(role):
            openai = await _import("backends.openai")
            remote: Plan = await openai.plan(name or self._named(role), self._settings)
            return remote
        async with self._planning:
            return await asyncio.to_thread(self._plan_local, role, name)

    def _plan_local(self, role: str, name: str | None) -> Plan:
        checkpoint, notice = (self._check(role, name), "") if name else self._choose(role)
        small = role in SMALL_ROLES
        memory = 0 if small else self._share(checkpoint)
        options = LoadOptions(
            checkpoint=checkpoint,
            role=role,
            settings=self._settings,
            family=CATALOG.families.get(checkpoint.config.get("model_type", ""), Family()),
            device=self._hardware.device,
            dtype=self._dtype,
            halved=(small or self._backend == "transformers") and self._may_halve(checkpoint),
            slots=1 if small else self._settings.engine_args.get("max_num_seqs", slots_for(self._profile.slots)),
            context=self._settings.context or self._profile.context,
            cache_memory=max(LEAST_CACHE, memory - self._weights(checkpoint)),
            memory_fraction=memory / self._total_memory,
        )
        return Plan(
            name=checkpoint.name,
            load=partial(_load, "encoders" if small else f"backends.{self._backend}", options),
            slots=options.slots,
            memory=memory,
            download=checkpoint,
            english_only=checkpoint.name in CATALOG.languages["english_only"],
            notice=notice,
        )

    def _choose(self, role: str) -> tuple[Checkpoint, str]:
        """The named model, or the first default that can be had, with a word on any that was passed over."""
        passed_over = []
        if named := self._named(role):
            if role != "vision" or self._settings.vision_model or self._locate(named).sees:
                return self._check(role, named), ""
            passed_over.append(f"{named} cannot see")
        *preferred, last = self._defaults(role)
        for name in preferred:
            try:
                checkpoint = self._check(role, name)
                break
            except ModelError:
                passed_over.append(f"{name} {'does not fit' if name in self._located else 'could not be fetched'}")
        else:
            checkpoint = self._check(role, last)
        return checkpoint, f"Using {checkpoint.name}, because {' and '.join(passed_over)}." if passed_over else ""

    def _check(self, role: str, name: str) -> Checkpoint:
        checkpoint = self._locate(name)
        if role == "vision" and not checkpoint.sees:
            raise ModelError(f"{name} cannot see images; name a vision model such as {self._defaults(role)[-1]}.")
        if role in GENERATING_ROLES and (needed := self._least_memory(checkpoint)) > self.budget:
            raise ModelError(
                f"{name} needs about {decimal(needed)} and {decimal(max(self.budget, 0))} is available for models; "
                "choose a smaller one, or serve it elsewhere and use --endpoint."
            )
        return checkpoint

    def _share(self, checkpoint: Checkpoint) -> int:
        """vLLM on a GPU turns spare memory into cache: divide it among the roles' models if they fit together."""
        if (self._backend, self._hardware.device) != ("vllm", "cuda"):
            return self._least_memory(checkpoint)
        if fraction := self._settings.engine_args.get("gpu_memory_utilization"):
            return int(fraction * self._total_memory)
        needs = {checkpoint.name: self._least_memory(checkpoint)}
        for role in GENERATING_ROLES:
            with suppress(ModelError):  # That role reports its own trouble when it is used.
                other, _ = self._choose(role)
                needs[other.name] = self._least_memory(other)
        together = sum(needs.values())
        return self.budget * needs[checkpoint.name] // together if together <= self.budget else self.budget

    def _least_memory(self, checkpoint: Checkpoint) -> int:
        return self._weights(checkpoint) + LEAST_CACHE

    def _weights(self, checkpoint: Checkpoint) -> int:
        config = checkpoint.text_config
        stored = DTYPE_BYTES.get(config.get("dtype") or config.get("torch_dtype") or "float32", 2)
        size = checkpoint.weights * (1 if "quantization_config" in config else DTYPE_BYTES[self._dtype] / stored)
        has_experts = any("experts" in name for name in config)  # These are no linear layers, and nor are embeddings.
        if self._backend == "transformers" and not has_experts and self._may_halve(checkpoint):
            size = size / 2 + config.get("vocab_size", 0) * config.get("hidden_size", 0) * DTYPE_BYTES["float32"]
        return int(size * WORKING_MEMORY)

    def _may_halve(self, checkpoint: Checkpoint) -> bool:
        """Only where float32 is the processor's best, and not the user's wish."""
        if (self._settings.dtype, self._dtype) != ("auto", "float32"):
            return False
        from .half import can_halve

        return "quantization_config" not in checkpoint.text_config and can_halve()

    def _locate(self, name: str) -> Checkpoint:
        if name not in self._located:
            self._located[name] = locate(name)
        return self._located[name]

    def _named(self, role: str) -> str | None:
        own: str | None = getattr(self._settings, f"{role}_model", None)
        return own or (self._settings.model if role in GENERATING_ROLES else None)

    def _defaults(self, role: str) -> list[str]:
        return (CATALOG.small | self._profile.models)[role]

    def _is_remote(self, role: str) -> bool:
        return self._backend == "openai" and role in GENERATING_ROLES

    @property
    def _total_memory(self) -> int:
        arguments = self._settings.engine_args if self._backend == "vllm" else {}
        devices: int = arguments.get("tensor_parallel_size", 1) * arguments.get("pipeline_parallel_size", 1)
        return self._hardware.memory * devices

    @cached_property
    def _dtype(self) -> str:
        if self._settings.dtype != "auto":
            return self._settings.dtype
        from .compute import fastest_dtype

        return fastest_dtype(self._hardware)


async def _import(module: str) -> ModuleType:
    """Inference libraries take seconds to import: do it late, and off the event loop."""
    return await asyncio.to_thread(importlib.import_module, f".{module}", __package__)


async def _load(module: str, options: LoadOptions) -> Model:
    try:
        model: Model = await (await _import(module)).load(options)
    except ValueError as error:
        if "trust_remote_code" not in str(error):
            raise
        name = options.checkpoint.name
        raise ModelError(f"{name} runs its own code; if you trust it, add --trust-remote-code {name}.") from error
    return model
