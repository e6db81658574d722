"""A network's weights, copied into the layout and precision that the kernels read."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from unabridged.engine.kernels.matmul import Array, Words
from unabridged.engine.kernels.simd import LANES
from unabridged.engine.kernels.tile import PANEL
from unabridged.model.layers import Attention, FeedForward, Linear, Norm
from unabridged.model.network import Network
from unabridged.model.stack import Stack

_ALIGN = 4 * LANES
_HEAD_ALIGN = 2 * LANES
_PER_WORD = {"float32": 1, "bfloat16": 2, "int8": 4}
_ROWS_AT_ONCE = 512


def padded(size: int, unit: int = _ALIGN) -> int:
    return -(-size // unit) * unit


@dataclass(frozen=True, slots=True)
class Matrix:
    weights: Words
    """[panels, words, PANEL]"""
    columns: Array
    """[panels, 3, PANEL]: each output's bias, and for int8 its weights' sum and their scale."""
    balance: Array
    """[inputs]: for int8, what to multiply each input by, as its weights were divided by it."""

    @property
    def outputs(self) -> int:
        return len(self.weights) * PANEL


@dataclass(frozen=True, slots=True)
class PackedNorm:
    affine: Array
    width: int
    centre: bool
    epsilon: float


@dataclass(frozen=True, slots=True)
class Part:
    """An attention or a feed-forward block."""

    norm: PackedNorm
    into: Matrix
    """Self-attention: queries, keys and values. Cross-attention: queries. Else the way up."""
    out: Matrix
    side: Matrix | None = None
    """Cross-attention: keys and values. Feed-forward: the gate."""


@dataclass(frozen=True, slots=True)
class PackedStack:
    table: Array
    positions: Array | None
    first_norm: PackedNorm | None
    layers: list[tuple[Part, Part | None, Part]]
    last_norm: PackedNorm | None
    bias: Array
    """[heads, offsets]: self-attention bias by key minus query place, from 1 - max_positions."""
    head_width: int
    inner: int


class PackedNetwork:
    """Shared by every worker, and changed only between runs. It has no context part."""

    @torch.no_grad()
    def __init__(self, network: Network, precision: str) -> None:
        self.config = network.config
        self.ending = network.ending
        self.precision = precision
        self.source_vectors = network.source_vectors if network.front else None
        self._network = network
        self._packed: dict[Linear, tuple[Matrix, Callable[[], Matrix]]] = {}
        self._replaced: dict[Linear, Tensor] = {}
        self.encoder = self._stack(network.encoder, network.source_table)
        self.decoder = self._stack(network.decoder, network.embedding)
        table = network.output_table
        # What all words share cancels in the softmax, and would waste int8's few levels.
        mean = table.mean(0)
        self.output_mean: Array = _array(mean * self.config.output_scale)
        bias = torch.zeros(len(table)) if network.output_bias is None else network.output_bias
        bias = functional.pad(bias, (0, padded(len(table)) - len(table)), value=-torch.inf)
        self.output = pack_matrix(table, bias, precision, mean, self.config.output_scale)

    @torch.no_grad()
    def replace_weight(self, name: str, weight: Tensor) -> None:
        """Pack another matrix in the place of one layer's. The network keeps its own."""
        layer = self._network.get_submodule(name)
        assert isinstance(layer, Linear)
        self._replaced[layer] = weight
        old, pack = self._packed[layer]
        new = pack()
        old.weights[:], old.columns[:], old.balance[:] = new.weights, new.columns, new.balance

    def _stack(self, stack: Stack, table: Tensor) -> PackedStack:
        size = self.config.decoder if stack.causal else self.config.encoder
        reach = self.config.max_positions
        offsets = torch.arange(1 - reach, reach, device=table.device)
        bias = stack.bias(offsets[None])[:, 0].expand(size.heads, -1).nan_to_num(neginf=0)
        head_width = padded(size.head_width, _HEAD_ALIGN)
        return PackedStack(
            table=_array(table),
            positions=None if stack.positions is None else _array(stack.positions),
            first_norm=_norm(stack.first_norm) if stack.first_norm else None,
            layers=[
                (
                    self._attention(layer.attention, crossed=False),
                    self._attention(layer.cross, crossed=True) if layer.cross else None,
                    self._feed_forward(layer.feed_forward),
                )
                for layer in stack.each_layer()
            ],
            last_norm=_norm(stack.last_norm) if stack.last_norm else None,
            bias=_array(functional.pad(bias, (0, LANES))),
            head_width=head_width,
            inner=padded(size.heads * head_width),
        )

    def _attention(self, attention: Attention, crossed: bool) -> Part:
        def joined(*layers: Linear) -> Matrix:
            def pack() -> Matrix:
                rows = (
                    _with_bias(self._weight(layer), layer.bias)
                    * (attention.scale if layer is attention.query else 1)
                    for layer in layers
                )
                whole = torch.cat([_by_head(own, attention.heads) for own in rows])
                return pack_matrix(whole[:, :-1], whole[:, -1], self.precision)

            return self._keep(layers, pack)

        def pack_out() -> Matrix:
            weight = _by_head(self._weight(attention.out).T, attention.heads).T
            return pack_matrix(weight, attention.out.bias, self.precision)

        read = attention.key, attention.value
        return Part(
            _norm(attention.norm),
            joined(attention.query, *(() if crossed else read)),
            self._keep([attention.out], pack_out),
            joined(*read) if crossed else None,
        )

    def _feed_forward(self, block: FeedForward) -> Part:
        return Part(
            _norm(block.norm),
            self._linear(block.up),
            self._linear(block.down),
            self._linear(block.gate) if block.gate else None,
        )

    def _linear(self, layer: Linear) -> Matrix:
        return self._keep(
            [layer], lambda: pack_matrix(self._weight(layer), layer.bias, self.precision)
        )

    def _keep(self, layers: Sequence[Linear], pack: Callable[[], Matrix]) -> Matrix:
        """Pack these layers as one matrix, and note how to do so again."""
        matrix = pack()
        self._packed |= dict.fromkeys(layers, (matrix, pack))
        return matrix

    def _weight(self, layer: Linear) -> Tensor:
        return self._replaced.get(layer, layer.weight)


def pack_matrix(
    weight: Tensor,
    bias: Tensor | None,
    precision: str,
    mean: Tensor | None = None,
    scale: float = 1.0,
) -> Matrix:
    """Pack `(weight - mean) * scale`, of shape [outputs, inputs], padding both with zeros.

    For int8, each input's weights are first divided by their root mean square, and the input
    multiplied by it. T5 pairs some huge inputs with tiny weights and the other way round, and
    without this one scale for a whole row loses the small ones.
    """
    outputs, inputs = padded(weight.shape[0]), padded(weight.shape[1])
    words = inputs // _PER_WORD[precision]
    pieces = weight.detach().cpu().split(_ROWS_AT_ONCE)
    shift = torch.zeros(weight.shape[1]) if mean is None else mean.cpu()
    spread = torch.ones(weight.shape[1])
    if precision == "int8":
        squares = torch.stack([(piece - shift).square_().sum(0) for piece in pieces]).sum(0)
        spread = (squares / len(weight)).sqrt().clamp(min=1e-12)

    packed = torch.empty(outputs // PANEL, words, PANEL, dtype=torch.int32)
    columns = torch.zeros(3, outputs)
    if bias is not None:
        columns[0, : len(bias)] = bias
    for number, piece in enumerate(pieces):
        values = (piece - shift).mul_(scale / spread).contiguous()
        if (size := (padded(len(piece)), inputs)) != values.shape:
            values = functional.pad(values, (0, inputs - piece.shape[1], 0, size[0] - len(piece)))
        first, end = number * _ROWS_AT_ONCE, number * _ROWS_AT_ONCE + len(values)
        if precision == "int8":
            steps = (values.abs().amax(1) / 127).clamp(min=1e-30)
            values = values.div_(steps[:, None]).round_()
            columns[1, first:end], columns[2, first:end] = values.sum(1) * steps, steps
        as_words = values.to(getattr(torch, precision)).view(torch.int32)
        packed[first // PANEL : end // PANEL] = as_words.unflatten(0, (-1, PANEL)).mT
    return Matrix(
        packed.numpy(),
        _array(columns.unflatten(1, (-1, PANEL)).transpose(0, 1)),
        _array(functional.pad(spread, (0, inputs - len(spread)))),
    )


def _with_bias(weight: Tensor, bias: Tensor | None) -> Tensor:
    return torch.column_stack([weight, weight[:, 0] * 0 if bias is None else bias])


def _by_head(rows: Tensor, heads: int) -> Tensor:
    """Pad each head's rows, and then the whole, to the sizes that the attention kernel reads."""
    width = len(rows) // heads
    if width % _HEAD_ALIGN:
        more = padded(width, _HEAD_ALIGN) - width
        rows = functional.pad(rows.unflatten(0, (heads, -1)), (0, 0, 0, more)).flatten(0, 1)
    more = padded(len(rows)) - len(rows)
    return functional.pad(rows, (0, 0, 0, more)) if more else rows


def _norm(norm: Norm) -> PackedNorm:
    width = len(norm.weight)
    affine = np.zeros((3, padded(width)), np.float32)
    affine[0, :width], affine[2, :width] = _array(norm.weight), 1
    if norm.bias is not None:
        affine[1, :width] = _array(norm.bias)
    return PackedNorm(affine, width, norm.bias is not None, norm.epsilon)


def _array(tensor: Tensor) -> Array:
    return np.ascontiguousarray(tensor.detach().cpu().numpy(), dtype=np.float32)
