"""The device that a network runs on. Decoding, training and the estimator all ask here."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager

import torch

from unabridged.errors import ConfigError, RunError

# In the words of PyTorch, of CUDA itself, and of cuBLAS and cuDNN.
_OUT_OF_MEMORY = re.compile("CUDA (error: )?out of memory|_STATUS_ALLOC_FAILED")


def choose_device(name: str) -> torch.device:
    """`auto` takes a GPU if there is one. Under `torchrun`, each process takes its own."""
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


def has_bfloat16(device: torch.device) -> bool:
    """Whether PyTorch's products are faster in bfloat16 there than in float32."""
    if device.type == "cuda":
        return bool(torch.cuda.get_device_capability(device) >= (8, 0))
    # Without AMX, Intel's bfloat16 products are no faster, and converting to them takes time.
    features = torch.cpu.get_capabilities()
    intel = "intel" in str(features.get("cpu_name")).lower()
    return bool(features.get("amx_bf16" if intel else "avx512_bf16"))
