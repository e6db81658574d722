"""The file that keeps what a translator has learned: safetensors, so it holds no code.

LAYER/PART    each part of each `Adapted` matrix, if any has moved. Version 1 has its fields as
              they are, and only the decoder's. Version 2 packs them: see `compact.py`
memory        the memory's pairs, as JSON in UTF-8
metadata      the format version, the base model's fingerprint, and the usual loss
"""

import json
import zlib
from pathlib import Path

import numpy as np
import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import save

from unabridged.errors import InputError
from unabridged.text.output import write_binary
from unabridged.translate.adapt.compact import compact, expand
from unabridged.translate.adapt.dynamic_evaluation import Adaptation, Learned
from unabridged.translate.adapt.kfac import Adapted
from unabridged.translate.adapt.memory import Memory

FORMAT_VERSION = 2
_KIND = "unabridged-adaptation"


def save_learned(path: Path, adaptation: Adaptation, memory: Memory) -> None:
    learned, model = adaptation.state(), adaptation.model
    pairs = json.dumps(list(memory.pairs()), ensure_ascii=False).encode()
    tensors = {"memory": torch.from_numpy(np.frombuffer(pairs, np.uint8).copy())}
    for name, matrix in learned.matrices.items():
        parts = compact(matrix, adaptation.base[name])
        tensors |= {f"{name}/{key}": own.cpu().contiguous() for key, own in parts.items()}
    notes = {
        "kind": _KIND,
        "format_version": FORMAT_VERSION,
        "model": f"{model.name}, {model.vocabulary.source} to {model.vocabulary.target}",
        "fingerprint": model.fingerprint(),
        "usual_loss": learned.usual_loss,
    }
    with write_binary(path, backup=True) as stream:
        stream.write(save(tensors, {key: str(value) for key, value in notes.items()}))


def load_learned(path: Path, adaptation: Adaptation, memory: Memory) -> None:
    """Nothing is changed unless the whole file is sound."""
    if not path.is_file():
        raise InputError(f"cannot read {path}: there is no such file; check the path")
    try:
        learned, pairs = _read(path, adaptation)
    except (SafetensorError, KeyError, TypeError, ValueError, IndexError, RuntimeError, zlib.error):
        raise InputError(
            f"{path} is damaged, or is no adaptation; give a file that --save-adaptation wrote"
        ) from None
    adaptation.restore(learned)
    for source, target in pairs:
        memory.add(source, target)


def _read(path: Path, adaptation: Adaptation) -> tuple[Learned, list[tuple[str, str]]]:
    with safe_open(path, "pt") as file:
        notes = file.metadata() or {}
        if notes["kind"] != _KIND:
            raise ValueError
        if (version := int(notes["format_version"])) > FORMAT_VERSION:
            raise InputError(
                f"{path}: its format is version {version}, and this release reads "
                f"version {FORMAT_VERSION}; upgrade Unabridged"
            )
        if notes["fingerprint"] != adaptation.model.fingerprint():
            raise InputError(
                f"{path} adapts other weights or languages ({notes['model']}); use that model, "
                "or carry the corrections over with --save-memory and --memory"
            )
        learned = Learned(usual_loss=float(notes["usual_loss"]))
        for name in adaptation.base if len(file.keys()) > 1 else ():
            matrix = learned.matrices[name] = adaptation.unadapted(name)
            if version == 1 and name.startswith("encoder."):
                continue
            parts = {
                key.removeprefix(f"{name}/"): file.get_tensor(key)
                for key in file.keys()  # noqa: SIM118
                if key.startswith(f"{name}/")
            }
            stored = Adapted(**parts) if version == 1 else expand(parts, matrix)
            for key, own in vars(matrix).items():
                tensor = getattr(stored, key)
                if tensor.shape != own.shape or not tensor.isfinite().all():
                    raise ValueError
                own.copy_(tensor)
        pairs = json.loads(file.get_tensor("memory").numpy().tobytes())
    return learned, [(str(source), str(target)) for source, target in pairs]
