"""What this machine has, found without importing torch, and the backend and profile that follow from it."""

import os
import platform
from contextlib import suppress
from dataclasses import dataclass
from importlib.util import find_spec
from typing import Literal

import psutil
import pynvml
from pydantic import ByteSize, TypeAdapter

from ..settings import Settings

GB = 10**9
# The least memory for each GPU profile. A "16 GB" T4 reports 16.1 GB, a "48 GB" L40S 48.3 GB.
GPU_PROFILES = {"large_gpu": 44 * GB, "gpu": 11 * GB}
# A lesser GPU is left alone, and the CPU is used.
LEAST_CAPABILITY = (7, 5)  # The oldest in the wheels of torch and vLLM.
LEAST_GPU_MEMORY = 6 * GB  # Below this, no default fits beside the small models.


@dataclass(frozen=True)
class Hardware:
    """`memory` is one GPU's, or else the machine's."""

    device: Literal["cuda", "mps", "cpu"]
    name: str
    memory: int
    gpus: int = 0
    capability: tuple[int, int] = (0, 0)

    def backend(self, settings: Settings) -> str:
        if settings.endpoint:
            return "openai"
        if settings.backend != "auto":
            return settings.backend
        return "vllm" if self.device == "cuda" and find_spec("vllm") else "transformers"

    def profile(self, settings: Settings) -> str:
        if settings.profile != "auto":
            return settings.profile
        if settings.endpoint:
            return "gpu"
        return next((name for name, least in GPU_PROFILES.items() if self.gpus and self.memory >= least), "cpu")

    def used_memory(self) -> int:
        """On a GPU, by everyone; otherwise by this process and its engines."""
        if self.gpus:
            return sum(int(pynvml.nvmlDeviceGetMemoryInfo(gpu).used) for gpu in _visible_gpus())
        used = 0
        for process in [psutil.Process(), *psutil.Process().children(recursive=True)]:
            with suppress(psutil.NoSuchProcess):
                used += process.memory_info().rss
        return used


def detect() -> Hardware:
    if gpu := _usable_gpu():
        return gpu
    memory = psutil.virtual_memory().total
    if (platform.system(), platform.machine()) == ("Darwin", "arm64"):
        return Hardware("mps", "Apple silicon", memory)
    if "SPACE_ID" in os.environ:  # A Space sees its host's memory and cores, and is told its own.
        stated = os.environ.get("MEMORY", str(memory)).removesuffix("B") + "B"  # Such as 15Gi.
        memory = TypeAdapter(ByteSize).validate_python(stated)
        return Hardware("cpu", f"CPU, {os.environ.get('CPU_CORES', os.cpu_count())} cores", memory)
    return Hardware("cpu", f"CPU, {os.cpu_count()} cores", memory)


def _usable_gpu() -> Hardware | None:
    """The first one, which is where a model goes; a small display card after it does not count against it."""
    if "SPACES_ZERO_GPU" in os.environ:  # ZeroGPU lends its GPU call by call, so no model can stay on it.
        return None
    with suppress(pynvml.NVMLError):
        if gpus := _visible_gpus():
            memory = pynvml.nvmlDeviceGetMemoryInfo(gpus[0]).total
            capability = pynvml.nvmlDeviceGetCudaComputeCapability(gpus[0])
            if memory >= LEAST_GPU_MEMORY and capability >= LEAST_CAPABILITY:
                return Hardware("cuda", pynvml.nvmlDeviceGetName(gpus[0]), memory, len(gpus), capability)
    return None


def _visible_gpus() -> list[object]:
    pynvml.nvmlInit()
    gpus = [pynvml.nvmlDeviceGetHandleByIndex(index) for index in range(pynvml.nvmlDeviceGetCount())]
    if "CUDA_VISIBLE_DEVICES" not in os.environ:  # CUDA puts the fastest first, which is as a rule the largest.
        return sorted(gpus, key=lambda gpu: -pynvml.nvmlDeviceGetMemoryInfo(gpu).total)
    names = [name.strip() for name in os.environ["CUDA_VISIBLE_DEVICES"].split(",") if name.strip()]
    return [
        gpu
        for name in names
        for index, gpu in enumerate(gpus)
        if name == str(index) or pynvml.nvmlDeviceGetUUID(gpu).startswith(name)
    ]
