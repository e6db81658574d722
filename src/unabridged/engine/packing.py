"""Packing weights for the kernels. They are given as arrays, by their names in our network."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from unabridged.engine.kernels.layer import PackedLayer, Part
from unabridged.engine.kernels.matmul import Array, Matrix
from unabridged.engine.kernels.pointwise import PackedNorm
from unabridged.engine.kernels.simd import LANES
from unabridged.engine.kernels.tile import PANEL
from unabridged.engine.kernels.vocabulary import BLOCK
from unabridged.engine.packed import PackedNetwork, PackedStack, Sketch, aligned, padded
from unabridged.model.config import NetworkConfig, StackConfig

if TYPE_CHECKING:
    from torch import Tensor

    from unabridged.model.network import Network

_HEAD_ALIGN = 2 * LANES
_PER_WORD = {"float32": 1, "bfloat16": 2, "int8": 4}
_ROWS_AT_ONCE = 512
# A smaller output layer is too little of a step for a shortlist to pay.
LEAST_WORDS_TO_SKETCH = 12_000
# The layers that are packed as each matrix of a part.
_JOINED: dict[str, dict[str, tuple[str, ...]]] = {
    "attention": {"into": ("query", "key", "value"), "out": ("out",)},
    "cross": {"into": ("query",), "side": ("key", "value"), "out": ("out",)},
    "feed_forward": {"into": ("up",), "side": ("gate",), "out": ("down",)},
}
_NO_MATRIX = Matrix(np.zeros((0, 0, 0), np.int32), np.zeros((0, 0, 0), "f4"), np.zeros(0, "f4"))


def as_array(tensor: "Tensor") -> Array:
    return tensor.detach().float().cpu().contiguous().numpy()


def arrays_of(network: "Network") -> dict[str, Array]:
    """Its weights and buffers. They share their memory with it where they can."""
    named = network.named_parameters(remove_duplicate=False), network.named_buffers()
    return {name: as_array(tensor) for own in named for name, tensor in own}


def pack_network(network: "Network", precision: str) -> PackedNetwork:
    config, weights = network.config, arrays_of(network)
    packer, embedding = Packer(config, weights, precision), weights["embedding"]
    table = weights.get("output", embedding)
    bias = np.full(padded(len(table)), -np.inf, np.float32)
    bias[: len(table)] = weights.get("output_bias", 0)
    mean = table.mean(0)
    output = pack_matrix(table, bias, precision, mean, config.output_scale)
    sketched = precision == "int8" and len(table) >= LEAST_WORDS_TO_SKETCH
    return PackedNetwork(
        source_table=weights.get("source_embedding", embedding),
        target_table=embedding,
        encoder=packer.stack("encoder", config.encoder),
        decoder=packer.stack("decoder", config.decoder),
        output=output,
        output_mean=mean * np.float32(config.output_scale),
        sketch=sketch_of(output) if sketched else None,
    )


@dataclass(frozen=True)
class Packer:
    config: NetworkConfig
    weights: Mapping[str, Array]
    precision: str

    def stack(self, name: str, size: StackConfig) -> PackedStack:
        config, weights = self.config, self.weights
        bias = np.zeros((size.heads, 2 * config.max_positions - 1 + LANES), np.float32)
        if (relative := weights.get(f"{name}.relative")) is not None:
            bias[:, :-LANES] = relative[weights[f"{name}.buckets"].astype(np.int64)].T
        head_width = padded(size.head_width, _HEAD_ALIGN)
        return PackedStack(
            positions=weights.get(f"{name}.positions"),
            first_norm=self._norm(f"{name}.first_norm") if config.embedding_norm else None,
            layers=[self._layer(f"{name}.layers.{number}", size) for number in range(size.layers)],
            last_norm=self._norm(f"{name}.last_norm") if config.pre_norm else None,
            bias=bias,
            max_positions=config.max_positions,
            head_width=head_width,
            inner=padded(size.heads * head_width),
            embedding_scale=config.embedding_scale,
            pre_norm=config.pre_norm,
            activation=config.activation,
            precision=self.precision,
        )

    def repack(self, network: PackedNetwork, names: Iterable[str]) -> None:
        """Overwrite the matrices that hold these layers, such as `decoder.layers.0.cross.out`."""
        for name in names:
            stack, _, number, part, layer = name.split(".")
            slot = next(slot for slot, joined in _JOINED[part].items() if layer in joined)
            old = getattr(getattr(getattr(network, stack).layers[int(number)], part), slot)
            new = self._matrix(name.rpartition(".")[0], slot, getattr(self.config, stack))
            old.weights[:], old.columns[:], old.balance[:] = new.weights, new.columns, new.balance

    def _layer(self, name: str, size: StackConfig) -> PackedLayer:
        def part(kind: str) -> Part:
            matrices = dict.fromkeys(Part._fields[1:], _NO_MATRIX) | {
                slot: self._matrix(f"{name}.{kind}", slot, size)
                for slot, layers in _JOINED[kind].items()
                if f"{name}.{kind}.{layers[0]}.weight" in self.weights
            }
            return Part(self._norm(f"{name}.{kind}.norm"), **matrices)

        return PackedLayer._make(map(part, PackedLayer._fields))

    def _matrix(self, part: str, slot: str, size: StackConfig) -> Matrix:
        weights, biases = [], []
        for layer in _JOINED[part.rpartition(".")[2]][slot]:
            weight = self.weights[f"{part}.{layer}.weight"]
            bias = self.weights.get(f"{part}.{layer}.bias", np.zeros(len(weight), np.float32))
            if layer == "query" and self.config.scale_attention:
                weight, bias = weight * size.head_width**-0.5, bias * size.head_width**-0.5
            if layer in ("query", "key", "value"):
                weight, bias = _by_head(weight, size.heads), _by_head(bias, size.heads)
            weights.append(_by_head(weight.T, size.heads).T if layer == "out" else weight)
            biases.append(bias)
        return pack_matrix(np.concatenate(weights), np.concatenate(biases), self.precision)

    def _norm(self, name: str) -> PackedNorm:
        width, bias = self.config.width, self.weights.get(f"{name}.bias")
        affine = np.zeros((3, padded(width)), np.float32)
        affine[0, :width], affine[2, :width] = self.weights.get(f"{name}.weight", 1), 1
        affine[1, :width] = 0 if bias is None else bias
        return PackedNorm(affine, width, bias is not None, float(self.config.norm_epsilon))


@np.errstate(invalid="ignore")  # damaged weights are reported when they give scores
def pack_matrix(
    weight: Array, bias: Array | None, precision: str, mean: Array | float = 0, scale: float = 1
) -> Matrix:
    """Pack `(weight - mean) * scale`, of shape [outputs, inputs], padding both with zeros.

    For int8, each input's weights are first divided by their root mean square, and the input
    multiplied by it. T5 pairs some huge inputs with tiny weights and the other way round, and
    without this one scale for a whole row loses the small ones.
    """
    outputs, inputs = padded(weight.shape[0]), padded(weight.shape[1])
    words, firsts = inputs // _PER_WORD[precision], range(0, len(weight), _ROWS_AT_ONCE)
    spread = np.ones(weight.shape[1], np.float32)
    if precision == "int8":
        squares = [np.square(weight[at : at + _ROWS_AT_ONCE] - mean).sum(0) for at in firsts]
        spread = np.sqrt(np.sum(squares, 0) / len(weight)).clip(min=1e-12)

    packed = aligned(outputs // PANEL, words, PANEL).view(np.int32)
    columns = np.zeros((3, outputs), np.float32)
    if bias is not None:
        columns[0, : len(bias)] = bias
    for first in firsts:
        piece = weight[first : first + _ROWS_AT_ONCE]
        values = np.zeros((padded(len(piece)), inputs), np.float32)
        np.multiply(piece - mean, scale / spread, out=values[: len(piece), : len(spread)])
        end = first + len(values)
        stored: np.ndarray = values
        if precision == "int8":
            steps = (np.maximum(values.max(1), -values.min(1)) / 127).clip(min=1e-30)
            np.rint(np.divide(values, steps[:, None], out=values), out=values)
            columns[1, first:end], columns[2, first:end] = values.sum(1) * steps, steps
            stored = values.astype(np.int8)
        elif precision == "bfloat16":
            stored = ((values.view(np.uint32) + 0x8000) >> 16).astype(np.uint16)
        packed[first // PANEL : end // PANEL] = stored.view(np.int32).reshape(-1, PANEL, words).mT
    by_panel = columns.reshape(3, -1, PANEL).transpose(1, 0, 2).copy()
    return Matrix(packed, by_panel, np.pad(spread, (0, inputs - len(spread))))


def sketch_of(output: Matrix) -> Sketch:
    """A random rotation spreads each vector evenly over the dimensions, so that signs tell most."""
    width = len(output.balance)
    rotation = np.linalg.qr(np.random.default_rng(0).normal(size=(width, width)))[0]
    rotation = rotation.astype(np.float32)
    rows = aligned(output.outputs, width // 4).view(np.int32)
    rows.reshape(-1, PANEL, width // 4)[:] = output.weights.mT
    signs = aligned(output.outputs // BLOCK, width // 32, BLOCK).view(np.int32)
    terms = np.zeros((4, output.outputs), np.float32)
    terms[:3] = output.columns.transpose(1, 0, 2).reshape(3, -1)
    for first in range(0, len(rows), _ROWS_AT_ONCE):
        own = slice(first, first + _ROWS_AT_ONCE)
        rotated = rows[own].view(np.int8).astype(np.float32) @ rotation.T
        terms[3, own] = np.linalg.norm(rotated, axis=1) * terms[2, own]
        bits = np.packbits(rotated > 0, axis=1).view(np.int32).reshape(-1, BLOCK, width // 32)
        signs[first // BLOCK :][: len(bits)] = bits.mT
    turning = pack_matrix(rotation * output.balance, None, "int8")
    return Sketch(turning, signs, rows, terms, float(terms[3].mean()))


def _by_head(rows: Array, heads: int) -> Array:
    """Pad each head's rows, and then the whole, to the sizes that the attention kernel reads."""
    width, rest = len(rows) // heads, rows.shape[1:]
    room = padded(width, _HEAD_ALIGN)
    if padded(heads * room) == len(rows):
        return rows
    spaced = np.zeros((padded(heads * room), *rest), np.float32)
    spaced[: heads * room].reshape(heads, room, *rest)[:, :width] = rows.reshape(heads, -1, *rest)
    return spaced
