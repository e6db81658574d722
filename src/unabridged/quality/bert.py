"""Two ways to run a BERT encoder: plainly through `transformers`, and on the engine's kernels."""

import threading
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from itertools import groupby
from typing import Any, Protocol, TypeVar

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from unabridged.engine.buffers import Buffers
from unabridged.engine.device import gpu_memory
from unabridged.engine.kernels import pointwise
from unabridged.engine.packing import Matrix, PackedNorm, pack_matrix
from unabridged.model.padding import pad
from unabridged.quality.loading import batches

Pieces = Sequence[Sequence[int]]
Item = TypeVar("Item")
Done = TypeVar("Done")

# Rows that go through the layers together: enough to pay for fetching the weights.
_ROWS = 384


class Bert(Protocol):
    def states(self, pieces: Pieces) -> list[Tensor]:
        """For each piece, the output of the wanted layers: [layers, subwords, width]."""


class PlainBert:
    def __init__(self, network: Any, layers: Sequence[int]) -> None:
        self._network, self._layers = network, layers

    @gpu_memory("take --encoder small")
    @torch.inference_mode()
    def states(self, pieces: Pieces) -> list[Tensor]:
        results = {}
        for batch in batches([len(piece) for piece in pieces]):
            ids, present = pad([pieces[index] for index in batch], self._network.device)
            output = self._network(ids, attention_mask=present, output_hidden_states=True)
            states = torch.stack([output.hidden_states[n] for n in self._layers], dim=1)
            for index, own in zip(batch, states.float().cpu(), strict=True):
                results[index] = own[:, : len(pieces[index])]
        return [results[index] for index in range(len(pieces))]


@dataclass(frozen=True)
class _Layer:
    queries_keys_values: Matrix
    attended: Matrix
    first_norm: PackedNorm
    up: Matrix
    down: Matrix
    second_norm: PackedNorm


class PackedBert:
    """In int8. Pieces lie end to end with no padding, and none affects another's result."""

    @torch.no_grad()
    def __init__(self, network: Any, layers: Sequence[int], threads: int) -> None:
        self._wanted = layers
        self._embeddings = network.embeddings
        self._heads = network.config.num_attention_heads
        self._layers = [_pack(layer) for layer in network.encoder.layer[: max(layers)]]
        self._pool = ThreadPoolExecutor(threads, initializer=self._start_worker)
        self._worker = threading.local()

    def states(self, pieces: Pieces) -> list[Tensor]:
        order = sorted(range(len(pieces)), key=lambda index: -len(pieces[index]))
        rows = np.cumsum([len(pieces[index]) for index in order])
        groups: dict[int, list[Sequence[int]]] = {}
        for index, end in zip(order, rows.tolist(), strict=True):
            groups.setdefault(end // _ROWS, []).append(pieces[index])
        done = [own for group in self._map(self._run, groups.values()) for own in group]
        return [done[place] for place in np.argsort(order)]

    def _map(self, work: Callable[[Buffers, Item], Done], items: Iterable[Item]) -> list[Done]:
        """Share the items among the workers, each of which has its own buffers and one core."""
        before = torch.get_num_threads()
        torch.set_num_threads(1)
        try:
            return list(self._pool.map(lambda item: work(self._worker.space, item), items))
        finally:
            torch.set_num_threads(before)

    def _start_worker(self) -> None:
        self._worker.space = Buffers()

    @torch.inference_mode()
    def _run(self, space: Buffers, pieces: Pieces) -> Sequence[Tensor]:
        lengths = [len(piece) for piece in pieces]
        ids = torch.tensor([[one for piece in pieces for one in piece]])
        places = torch.cat([torch.arange(length) for length in lengths])[None]
        embedded = self._embeddings(ids, torch.zeros_like(ids), places)[0]
        count, width = embedded.shape
        states, mixed = (space.buffer(name, count, width) for name in ("states", "mixed"))
        states[:count] = embedded.numpy()
        kept = torch.empty(len(self._wanted), count, width)
        for number, layer in enumerate(self._layers, 1):
            projected = space.linear(states, count, layer.queries_keys_values, "projected")
            self._attend(torch.from_numpy(projected), lengths, torch.from_numpy(mixed))
            space.add_linear(mixed, count, layer.attended, states)
            space.norm(states, count, layer.first_norm, states)
            inner = space.linear(states, count, layer.up, "inner")
            pointwise.activate(inner, count, pointwise.GELU, inner, False)
            space.add_linear(inner, count, layer.down, states)
            space.norm(states, count, layer.second_norm, states)
            if number in self._wanted:
                kept[self._wanted.index(number)] = torch.from_numpy(states[:count])
        return list(kept.split(lengths, dim=1))

    def _attend(self, projected: Tensor, lengths: list[int], out: Tensor) -> None:
        """Pieces of one length lie side by side, so they attend in one call with no mask."""
        start = 0
        for length, alike in groupby(lengths):
            number = len(list(alike))
            rows = slice(start, start + number * length)
            parts = projected[rows].view(number, length, 3, self._heads, -1).permute(2, 0, 3, 1, 4)
            mixed = functional.scaled_dot_product_attention(parts[0], parts[1], parts[2])
            out[rows].view(number, length, self._heads, -1).copy_(mixed.transpose(1, 2))
            start = rows.stop


def _pack(layer: Any) -> _Layer:
    def matrix(*linears: Any) -> Matrix:
        weight = torch.cat([linear.weight for linear in linears])
        return pack_matrix(weight, torch.cat([linear.bias for linear in linears]), "int8")

    def norm(module: Any) -> PackedNorm:
        affine = torch.stack([module.weight, module.bias, torch.ones_like(module.bias)])
        return PackedNorm(affine.numpy(), len(module.bias), True, module.eps)

    attention = layer.attention
    return _Layer(
        matrix(attention.self.query, attention.self.key, attention.self.value),
        matrix(attention.output.dense),
        norm(attention.output.LayerNorm),
        matrix(layer.intermediate.dense),
        matrix(layer.output.dense),
        norm(layer.output.LayerNorm),
    )
