"""The device that a network runs on. Decoding, training and the estimator all ask here."""

import ctypes
import os
import re
import sys
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from threadpoolctl import ThreadpoolController

from unabridged.engine.kernels import cpu
from unabridged.errors import ConfigError, RunError

if TYPE_CHECKING:
    import torch

# In the words of PyTorch, of CUDA itself, and of cuBLAS and cuDNN.
_OUT_OF_MEMORY = re.compile("CUDA (error: )?out of memory|_STATUS_ALLOC_FAILED")


def uses_kernels(name: str) -> bool:
    """Whether the device is the processor. With no GPU's driver installed, torch is not asked."""
    no_gpu = name == "auto" and "torch" not in sys.modules and not _has_gpu_driver()
    return cpu.USABLE and (name == "cpu" or no_gpu or choose_device(name).type == "cpu")


def _has_gpu_driver() -> bool:
    for library in ("libcuda.so.1", "nvcuda.dll", "amdhip64_6.dll", "amdhip64_7.dll"):
        with suppress(OSError):
            return bool(ctypes.CDLL(library))
    # AMD's, and any under WSL.
    return Path("/dev/kfd").exists() or Path("/dev/dxg").exists()


def choose_device(name: str) -> "torch.device":
    """`auto` takes a GPU if there is one. Under `torchrun`, each process takes its own."""
    import torch

    name = name.lower()
    count = torch.cuda.device_count() if name != "cpu" and torch.cuda.is_available() else 0
    gpus = [f"cuda:{number}" for number in range(count)]
    if name == "cpu" or (name == "auto" and not gpus):
        return torch.device("cpu")
    if name in ("auto", "cuda") and gpus:
        name = gpus[int(os.environ.get("LOCAL_RANK", 0)) % len(gpus)]
    if name not in gpus:
        present = " or ".join(["cpu", *gpus])
        raise ConfigError(f"there is no device {name} here; use --device {present}")
    return torch.device(name)


@contextmanager
def gpu_memory(remedy: str) -> Iterator[None]:
    """Turn running out of it into an error that says what to do."""
    try:
        yield
    except RuntimeError as error:
        if not _OUT_OF_MEMORY.search(str(error)):
            raise
        raise RunError(f"the GPU is out of memory; {remedy}, or use --device cpu") from None


def has_bfloat16(device: "torch.device") -> bool:
    """Whether PyTorch's products are faster in bfloat16 there than in float32."""
    import torch

    if device.type == "cuda":
        return bool(torch.cuda.get_device_capability(device) >= (8, 0))
    # Without AMX, Intel's bfloat16 products are no faster, and converting to them takes time.
    features = torch.cpu.get_capabilities()
    intel = "intel" in str(features.get("cpu_name")).lower()
    return bool(features.get("amx_bf16" if intel else "avx512_bf16"))


def cores() -> int:
    """This process's share of the cores that it may use."""
    count = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return max(1, (count or 1) // int(os.environ.get("LOCAL_WORLD_SIZE", 1)))


@contextmanager
def torch_threads(count: int) -> Iterator[None]:
    import torch

    before = torch.get_num_threads()
    torch.set_num_threads(count)
    try:
        yield
    finally:
        torch.set_num_threads(before)


def blas_threads(count: int) -> AbstractContextManager[object]:
    """For NumPy's products. Beside our own workers, its idle threads would spin on their cores."""
    limit: AbstractContextManager[object] = _thread_pools().limit(limits=count, user_api="blas")
    return limit


@cache
def _thread_pools() -> ThreadpoolController:
    return ThreadpoolController()
