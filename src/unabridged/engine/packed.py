"""A network's weights in the layout and precision that the kernels read."""

from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple, TypeVar

import numpy as np

from unabridged.engine.kernels.layer import PackedLayer, Part
from unabridged.engine.kernels.matmul import Array, Matrix, Words
from unabridged.engine.kernels.pointwise import PackedNorm
from unabridged.engine.kernels.simd import LANES
from unabridged.engine.kernels.tile import PANEL
from unabridged.model.weight_cache import cached, stamp

Value = TypeVar("Value")


def padded(size: int, unit: int = 4 * LANES) -> int:
    return -(-size // unit) * unit


def aligned(*shape: int) -> Array:
    """Zeros that begin with a cache line."""
    size = int(np.prod(shape))
    memory = np.zeros(size + LANES, np.float32)
    start = -(memory.ctypes.data // 4) % LANES
    return memory[start : start + size].reshape(shape)


class PackedStack(NamedTuple):
    positions: Array | None
    first_norm: PackedNorm | None
    layers: list[PackedLayer]
    last_norm: PackedNorm | None
    bias: Array
    """[heads, offsets]: self-attention bias by key minus query place, from 1 - max_positions."""
    max_positions: int
    head_width: int
    inner: int
    embedding_scale: float
    pre_norm: bool
    activation: str
    precision: str


class Sketch(NamedTuple):
    """An int8 output layer again, as `kernels/shortlist.py` reads it."""

    rotation: Matrix
    signs: Words
    """[blocks, width / 32, BLOCK]: a bit for each dimension of each word's rotated vector."""
    rows: Words
    """[words, width / 4]: each word's weights, side by side."""
    terms: Array
    """[4, words]: as in `Matrix.columns`, and the length of the word's vector."""
    usual_length: float


class PackedNetwork(NamedTuple):
    """Shared by every worker, and changed only between runs. It has no context part."""

    source_table: Array
    target_table: Array
    encoder: PackedStack
    decoder: PackedStack
    output: Matrix
    output_mean: Array
    """What all words share. It cancels in the softmax, and would waste int8's few levels."""
    sketch: Sketch | None


def cached_packing(name: str, files: str, pack: Callable[[], Value]) -> Value:
    """`files` is the stamp of the model's. Any change to the code that packs counts too."""
    package = Path(__file__).parents[1]
    code = stamp(path for own in ("engine", "model") for path in (package / own).rglob("*.py"))
    kinds = Matrix, PackedNorm, Part, PackedLayer, PackedStack, Sketch, PackedNetwork
    return cached(f"{name} by {package} in panels of {PANEL}", files + code, pack, kinds)
