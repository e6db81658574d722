"""The fitted numbers that turn signals into scores, and the JSON files that hold them."""

import json
from functools import cache, cached_property
from pathlib import Path
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, ConfigDict, ValidationError, model_validator

from unabridged.errors import ModelError
from unabridged.text.output import write_text

Floats = NDArray[np.float32]

SHIPPED = Path(__file__).parent / "fitted"


class _Plain(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)


class Head(_Plain):
    """Linear layers with a ReLU between them, and one output.

    A layer has a row for each of its outputs: the weights, and last the bias.
    """

    layers: list[list[list[float]]]

    @classmethod
    def of(cls, *layers: Any) -> Self:
        rounded = np.vectorize(lambda number: float(f"{number:.5g}"))
        return cls(layers=[rounded(np.atleast_2d(layer)).tolist() for layer in layers])

    @model_validator(mode="after")
    def _layers_fit(self) -> Self:
        outputs = [len(layer) for layer in self._arrays]
        if outputs != [layer.shape[-1] - 1 for layer in self._arrays[1:]] + [1]:
            raise ValueError("the layers do not fit together")
        return self

    @cached_property
    def _arrays(self) -> list[Floats]:
        return [np.array(layer, dtype=np.float32) for layer in self.layers]

    @property
    def inputs(self) -> int:
        return len(self.layers[0][0]) - 1

    def __call__(self, signals: Floats) -> Floats:
        """[..., inputs] to [...]."""
        for depth, layer in enumerate(self._arrays):
            signals = (np.maximum(signals, 0) if depth else signals) @ layer[:, :-1].T + layer[
                :, -1
            ]
        return signals[..., 0]

    def chance(self, signals: Floats) -> Floats:
        """The output read as log-odds."""
        return sigmoid(self(signals))


def sigmoid(odds: Floats) -> Floats:
    return np.asarray(0.5 + 0.5 * np.tanh(odds / 2))


class _Stored(_Plain):
    format_version: Literal[1] = 1
    encoder: str

    @classmethod
    def read(cls, path: Path) -> Self:
        try:
            return cls.model_validate_json(path.read_bytes())
        except OSError as error:
            raise ModelError(f"cannot read {path}: {error.strerror}; check the path") from None
        except ValidationError as error:
            if ("format_version",) in (problem["loc"] for problem in error.errors()):
                raise ModelError(f"{path} is in a newer format; upgrade Unabridged") from None
            raise ModelError(f"{path} is damaged, or fit-quality did not write it") from None

    def write(self, path: Path) -> None:
        with write_text(path, backup=True) as stream:
            entries = (
                f"{json.dumps(key)}: {json.dumps(value, separators=(',', ':'))}"
                for key, value in self.model_dump().items()
            )
            stream.write("{\n" + ",\n".join(entries) + "\n}\n")


class Thresholds(_Plain):
    suspect: float
    """The chance of an edit above which a word is marked."""
    name: float
    """The similarity below which two names are not the same one."""


class ClauseDetector(_Plain):
    """Whether a translation lacks a clause; and, with the texts exchanged, whether it adds one."""

    subword: Head | None = None
    """What is added to `unmatched`, given the pair as a whole."""
    line: Head
    whole: Head | None = None
    """What is added to `line`, given the signals of the other detectors."""
    omission: dict[str, float]
    """The log-odds above which a line is flagged, for pairs such as `en-zh`, and for `any`."""
    addition: dict[str, float] = {}
    """Without these, a run of unmatched subwords is evidence enough."""


class Weights(_Stored):
    """All that is shipped for one encoder."""

    unmatched: Head
    """Subword signals to the odds that the other text lacks the subword."""
    edited: Head
    """Subword signals to the odds that a post-editor changes the subword."""
    omission: Head
    hallucination: Head
    quality: Head
    corrections: dict[str, Head]
    """What is added to `quality` for each language pair that had ratings, such as `ro-en`."""
    experts: dict[str, Head] = {}
    """What is added after that, for each pair whose strong systems experts have rated."""
    thresholds: Thresholds
    clauses: ClauseDetector | None = None

    @staticmethod
    @cache
    def shipped(encoder: str) -> "Weights":
        return Weights.read(SHIPPED / f"{encoder}.json")


class OwnFit(_Stored):
    """A user's own model of their ratings, or of HTER."""

    predicts: Literal["rating", "hter"]
    worst: float
    best: float
    head: Head

    @model_validator(mode="after")
    def _has_a_range(self) -> Self:
        if self.worst == self.best:
            raise ValueError("the scale has no range")
        return self

    def share(self, signals: Floats) -> float:
        """The prediction as a share of the way from the worst value to the best."""
        return float(np.clip((self.head(signals) - self.worst) / (self.best - self.worst), 0, 1))
