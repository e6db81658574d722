"""Two ways to run a BERT encoder: plainly through `transformers`, and on the engine's kernels."""

from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from itertools import groupby
from queue import Empty, SimpleQueue
from typing import Any, Protocol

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

# Rows that go through the layers together: enough to pay for fetching the weights.
_ROWS = 384


class Bert(Protocol):
    def states(self, pieces: Pieces) -> list[Tensor]:
        """For each piece, the output of the wanted layers: [layers, subwords, width]."""

    def pool(self, firsts: Tensor) -> Tensor:
        """BERT's pooler, on the top state of each piece's first token: [pieces, width]."""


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

    def pool(self, firsts: Tensor) -> Tensor:
        pooler = self._network.pooler
        pooled: Tensor = pooler(firsts[:, None].to(pooler.dense.weight))
        return pooled.float().cpu()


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

    def __init__(
        self,
        weights: Mapping[str, Tensor],
        config: Mapping[str, Any],
        layers: Sequence[int],
        threads: int,
    ) -> None:
        self._wanted, self._heads = layers, config["num_attention_heads"]
        self._epsilon = config["layer_norm_eps"]
        self._weights = {name.removeprefix("bert."): one for name, one in weights.items()}
        self._layers = [self._pack(f"encoder.layer.{number}") for number in range(max(layers))]
        self._pool = ThreadPoolExecutor(threads)
        self._idle: SimpleQueue[Buffers] = SimpleQueue()

    def states(self, pieces: Pieces) -> list[Tensor]:
        order = sorted(range(len(pieces)), key=lambda index: -len(pieces[index]))
        rows = np.cumsum([len(pieces[index]) for index in order])
        groups: dict[int, list[Sequence[int]]] = {}
        for index, end in zip(order, rows.tolist(), strict=True):
            groups.setdefault(end // _ROWS, []).append(pieces[index])
        done = [own for group in self._run_all([*groups.values()]) for own in group]
        return [done[place] for place in np.argsort(order)]

    def pool(self, firsts: Tensor) -> Tensor:
        return functional.linear(firsts, *self._affine("pooler.dense")).tanh()

    def _run_all(self, groups: list[Pieces]) -> list[Sequence[Tensor]]:
        """Each worker takes one core. One sentence pair stays on the thread that translated it."""
        if len(groups) == 1:
            return [self._run(groups[0])]
        before = torch.get_num_threads()
        torch.set_num_threads(1)
        try:
            return list(self._pool.map(self._run, groups))
        finally:
            torch.set_num_threads(before)

    def _run(self, pieces: Pieces) -> Sequence[Tensor]:
        try:
            space = self._idle.get_nowait()
        except Empty:
            space = Buffers()
        states = self._forward(space, pieces)
        self._idle.put(space)
        return states

    def _embed(self, pieces: Pieces) -> Tensor:
        words, places, types = (
            self._weights[f"embeddings.{name}_embeddings.weight"]
            for name in ("word", "position", "token_type")
        )
        ids = [one for piece in pieces for one in piece]
        rows = (words[ids] + torch.cat([places[: len(one)] for one in pieces]) + types[0]).float()
        norm = self._affine("embeddings.LayerNorm")
        return functional.layer_norm(rows, rows.shape[1:], *norm, self._epsilon)

    @torch.inference_mode()
    def _forward(self, space: Buffers, pieces: Pieces) -> Sequence[Tensor]:
        lengths, embedded = [len(piece) for piece in pieces], self._embed(pieces)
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

    def _affine(self, module: str) -> tuple[Tensor, Tensor]:
        return self._weights[f"{module}.weight"].float(), self._weights[f"{module}.bias"].float()

    def _pack(self, layer: str) -> _Layer:
        def matrix(*modules: str) -> Matrix:
            weights, biases = zip(*(self._affine(f"{layer}.{one}") for one in modules), strict=True)
            return pack_matrix(torch.cat(weights), torch.cat(biases), "int8")

        def norm(module: str) -> PackedNorm:
            weight, bias = self._affine(f"{layer}.{module}.LayerNorm")
            affine = torch.stack([weight, bias, torch.ones_like(bias)])
            return PackedNorm(affine.numpy(), len(bias), True, self._epsilon)

        return _Layer(
            matrix(*(f"attention.self.{part}" for part in ("query", "key", "value"))),
            matrix("attention.output.dense"),
            norm("attention.output"),
            matrix("intermediate.dense"),
            matrix("output.dense"),
            norm("output"),
        )
