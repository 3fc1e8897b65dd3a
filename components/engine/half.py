"""Weights kept in 16 bits on a CPU that has no 16-bit arithmetic.

Decoding is bound by reading the weights. FBGEMM, which ships with torch, widens them in its registers and computes in
float32: half the traffic, and no rounding of activations, which is what garbles a small model at 8 bits.
"""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property
from typing import Any, TypeVar

import torch
from torch import nn

from .plan import LoadOptions

M = TypeVar("M", bound=nn.Module)


class HalfLinear(nn.Module):
    def __init__(self, linear: nn.Linear) -> None:
        super().__init__()
        self.in_features, self.out_features = linear.in_features, linear.out_features
        self.bias = None if linear.bias is None else linear.bias.detach().float()
        self._packed = torch.ops.quantized.linear_prepack_fp16(linear.weight.detach().float(), self.bias)

    def forward(self, inputs: torch.Tensor) -> Any:
        return torch.ops.quantized.linear_dynamic_fp16.op(inputs, self._packed)  # `op` skips a dispatch in Python.

    @cached_property
    def weight(self) -> Any:
        """For the few architectures that reach into a layer."""
        return torch.ops.quantized.linear_unpack_fp16(self._packed)[0]


def in_precision(options: LoadOptions, load: Callable[[str], M]) -> M:
    """Load a model, given a dtype. One that is to be halved is read as it is stored."""
    if not options.halved:
        return load(options.dtype)
    halve(model := load("auto"))
    return model


def can_halve() -> bool:
    on_x86 = torch.backends.cpu.get_cpu_capability() in ("AVX2", "AVX512")
    return on_x86 and "fbgemm" in torch.backends.quantized.supported_engines


def halve(model: nn.Module) -> None:
    """Swap the linear layers of a model in any precision, and make the rest of it float32."""

    def swap(name: str) -> None:
        model.set_submodule(name, HalfLinear(model.get_submodule(name)))  # type: ignore[arg-type]

    with ThreadPoolExecutor(torch.get_num_threads()) as pool:
        list(pool.map(swap, [name for name, module in model.named_modules() if type(module) is nn.Linear]))
    model.float()
