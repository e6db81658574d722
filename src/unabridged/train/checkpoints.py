"""A run's files for resuming and averaging. Each is whole or absent, and none holds code.

latest.safetensors    weights, moments and progress at the last save
held.safetensors      the same, from just before the rate began to fall
step-N.safetensors    weights at a validation
"""

import json
from collections.abc import Iterable, Mapping
from dataclasses import asdict
from pathlib import Path

from safetensors import SafetensorError, safe_open
from safetensors.torch import load_file, save_file
from torch import Tensor

from unabridged.errors import InputError
from unabridged.text.output import replacing
from unabridged.train.schedule import Point, Progress

FORMAT_VERSION = 1
LATEST, HELD = "latest", "held"


class Checkpoints:
    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def write(self, name: str, tensors: Mapping[str, Tensor], progress: Progress) -> None:
        notes = {"format_version": str(FORMAT_VERSION), "progress": json.dumps(asdict(progress))}
        plain = {key: tensor.detach().cpu().contiguous() for key, tensor in tensors.items()}
        with replacing(self._path(name)) as temporary:
            save_file(plain, temporary, notes)

    def progress(self, name: str) -> Progress | None:
        """None where there is no such save."""
        if not self._path(name).exists():
            return None
        try:
            with safe_open(self._path(name), "pt") as file:
                notes = file.metadata() or {}
        except SafetensorError:
            raise InputError(f"{self._path(name)} is damaged; delete {self.folder}") from None
        if notes.get("format_version") != str(FORMAT_VERSION):
            raise InputError(f"{self._path(name)} is from another release; delete {self.folder}")
        values = json.loads(notes["progress"])
        return Progress(**values | {"history": [Point(**point) for point in values["history"]]})

    def tensors(self, name: str) -> dict[str, Tensor]:
        return load_file(self._path(name))

    def mean(self, names: list[str]) -> dict[str, Tensor]:
        totals = {key: tensor / len(names) for key, tensor in self.tensors(names[0]).items()}
        for name in names[1:]:
            for key, tensor in self.tensors(name).items():
                totals[key].add_(tensor, alpha=1 / len(names))
        return totals

    def delete(self, name: str) -> None:
        self._path(name).unlink(missing_ok=True)

    def keep_checkpoints(self, points: Iterable[Point]) -> None:
        kept = {checkpoint_name(point) for point in points}
        for path in self.folder.glob("step-*.safetensors"):
            if path.stem.removeprefix("step-").isdigit() and path.stem not in kept:
                path.unlink()

    def _path(self, name: str) -> Path:
        return self.folder / f"{name}.safetensors"


def checkpoint_name(point: Point) -> str:
    return f"step-{point.step}"
