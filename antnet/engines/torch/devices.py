"""Where the engine computes, and in which arithmetic."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from typing import Any, cast

import torch

from antnet.errors import AntnetError


@dataclass(frozen=True)
class Device:
    place: torch.device
    bf16: bool = False
    compiles: bool = False

    @property
    def is_cpu(self) -> bool:
        return self.place.type == "cpu"

    @property
    def is_cuda(self) -> bool:
        return self.place.type == "cuda"

    @property
    def name(self) -> str:
        if self.is_cuda:
            return f"GPU {self.place.index}, {torch.cuda.get_device_name(self.place)}"
        return "CPU" if self.is_cpu else "Apple GPU"

    @property
    def wants_winograd(self) -> bool:
        """It needs float32, and still beats direct bfloat16 on any CPU without matrix units."""
        return self.is_cpu and not (self.bf16 and torch.cpu._is_amx_tile_supported())

    @property
    def wants_weights_first(self) -> bool:
        """With AVX2, a product of large weights and a few images is a quarter quicker that way."""
        return self.is_cpu and not self.bf16 and is_avx2()

    def fused[F: Callable[..., Any]](self, function: F) -> F:
        """With its elementwise operations joined into few kernels, if this device compiles."""
        return cast("F", torch.compile(function, dynamic=False)) if self.compiles else function

    def mixed_precision(self, *, allowed: bool = True) -> torch.autocast:
        kind = "cpu" if self.place.type == "meta" else self.place.type
        enabled = allowed and self.bf16
        return torch.autocast(kind, torch.bfloat16, enabled=enabled, cache_enabled=False)

    @contextmanager
    def arithmetic(self, *, tuned: bool = False) -> Iterator[None]:
        """The quickest kernels that keep float32's precision. cuDNN's default would not.

        Tuning takes seconds for each size of batch, so it is for trainings.
        """
        backends: Any = torch.backends
        wanted: list[tuple[Any, str, object]] = []
        if self.is_cuda:
            wanted += [
                (backends.cudnn.conv, "fp32_precision", "ieee"),
                (backends.cudnn, "benchmark", tuned),
            ]
        elif self.is_cpu and _onednn_keeps_float32():
            wanted += [(backends.mkldnn.matmul, "fp32_precision", "bf16")]
        with _settings(wanted):
            yield


def pick_device(precision: str, *, gpu: int | None = 0) -> Device:
    """That GPU if there is one that works, or else the CPU. `torchrun` numbers them itself."""
    device = torch.device("cpu")
    if gpu is not None and torch.cuda.is_available():
        index = int(os.environ.get("LOCAL_RANK", gpu))
        if index >= torch.cuda.device_count():
            raise AntnetError(
                f"There is no GPU {index}; lower `device_id`, or start fewer processes."
            )
        if _has_kernels(index):
            device = torch.device("cuda", index)
            torch.cuda.set_device(device)
    elif gpu is not None and torch.backends.mps.is_available():
        device = torch.device("mps")
    if precision == "bf16" and not has_bf16(device):
        raise AntnetError(
            f"This machine's {Device(device).name} has no bfloat16 units, so it would be slower; "
            "use `--precision float32`."
        )
    return Device(device, bf16=precision == "bf16")


def is_avx2() -> bool:
    """Whether those are the CPU's widest vector units."""
    return torch.backends.cpu.get_cpu_capability() == "AVX2"


def has_bf16(device: torch.device) -> bool:
    if device.type == "cuda":
        return bool(torch.cuda.is_bf16_supported(including_emulation=False))
    if device.type == "mps":
        return bool(torch.backends.mps.is_macos_or_newer(14, 0))
    on_arm = (
        torch.backends.mkldnn.is_acl_available() and torch.ops.mkldnn._is_mkldnn_bf16_supported()
    )
    return bool(torch.cpu._is_avx512_bf16_supported() or on_arm)


@cache
def can_compile(device: torch.device) -> bool:
    """That takes Triton and a C compiler, neither of which antnet requires."""
    try:
        return bool(torch.compile(lambda x: x + 1)(torch.ones(1, device=device)).item())
    except RuntimeError:
        return False


@cache
def _has_kernels(index: int) -> bool:
    """A build of torch sees cards that are too old for it, and fails at the first operation."""
    try:
        return bool(torch.ones(1, device=f"cuda:{index}").relu().item())
    except RuntimeError:
        return False


@cache
def _onednn_keeps_float32() -> bool:
    """Whether matrix products can go to oneDNN, which on AMD's AVX-512 far outruns MKL.

    Torch sends them there only with leave to round to bfloat16. oneDNN takes that leave only on
    AMX units, and this checks that it has not.
    """
    if not torch.cpu._is_avx512_bf16_supported() or torch.cpu._is_amx_tile_supported():
        return False
    backends: Any = torch.backends
    matrix = torch.full((256, 256), 1 + 2**-12)
    with _settings([(backends.mkldnn.matmul, "fp32_precision", "bf16")]):
        return torch.equal(matrix @ torch.eye(256), matrix)


@contextmanager
def _settings(wanted: list[tuple[Any, str, object]]) -> Iterator[None]:
    before = [(owner, name, getattr(owner, name)) for owner, name, _ in wanted]
    try:
        for setting in wanted:
            setattr(*setting)
        yield
    finally:
        for setting in before:
            setattr(*setting)
