"""The device that a network runs on. Decoding, training and the estimator all ask here."""

import os

import torch

from unabridged.errors import ConfigError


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


def has_bfloat16(device: torch.device) -> bool:
    """Whether PyTorch's products are faster in bfloat16 there than in float32."""
    if device.type == "cuda":
        return bool(torch.cuda.get_device_capability(device) >= (8, 0))
    # Without AMX, Intel's bfloat16 products are no faster, and converting to them takes time.
    features = torch.cpu.get_capabilities()
    intel = "intel" in str(features.get("cpu_name")).lower()
    return bool(features.get("amx_bf16" if intel else "avx512_bf16"))
