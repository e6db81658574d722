"""A BERT encoder in int8 on the engine's kernels. `loading.PlainBert` is its plain twin."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from queue import Empty, SimpleQueue
from typing import Any, Protocol

import numpy as np
from safetensors import safe_open

from unabridged.engine import stacks
from unabridged.engine.buffers import Buffers
from unabridged.engine.kernels.matmul import Array
from unabridged.engine.packed import PackedStack, cached_packing
from unabridged.engine.packing import Packer, as_array
from unabridged.model.config import NetworkConfig
from unabridged.model.weight_cache import folder_stamp

Pieces = Sequence[Sequence[int]]

# Rows that go through the layers together: enough to pay for fetching the weights.
_ROWS = 384
_WORDS = "embeddings.word_embeddings.weight"


class Bert(Protocol):
    def states(self, pieces: Pieces) -> list[Array]:
        """For each piece, the output of the wanted layers: [layers, subwords, width]."""

    def pool(self, firsts: Array) -> Array:
        """BERT's pooler, on the top state of each piece's first token: [pieces, width]."""


class PackedBert:
    """Pieces lie end to end with no padding, and none affects another's result.

    Most of the weights are the table of words. Only its rows in use are read from their file.
    """

    def __init__(self, folder: Path, layers: Sequence[int], threads: int) -> None:
        self._file: Any = safe_open(folder / "model.safetensors", "np")
        self._stack = cached_packing(str(folder), folder_stamp(folder), partial(_pack, folder))
        self._wanted, self._words = layers, self._file.get_slice(_WORDS)
        self._pooler = [self._file.get_tensor(f"pooler.dense.{one}") for one in ("weight", "bias")]
        self._pool = ThreadPoolExecutor(threads)
        self._idle: SimpleQueue[Buffers] = SimpleQueue()

    @staticmethod
    def reads(folder: Path) -> bool:
        """Whether the weights are stored as they are published."""
        if not (path := folder / "model.safetensors").exists():
            return False
        file: Any = safe_open(path, "np")
        named = {_WORDS, "pooler.dense.bias"} <= set(file.keys())
        return named and file.get_slice(_WORDS).get_dtype() == "F32"

    def states(self, pieces: Pieces) -> list[Array]:
        groups: dict[int, list[Sequence[int]]] = {}
        for piece, end in zip(pieces, np.cumsum([*map(len, pieces)]).tolist(), strict=True):
            groups.setdefault(end // _ROWS, []).append(piece)
        # Each worker takes one core. One sentence pair stays on the thread that translated it.
        each = self._pool.map if len(groups) > 1 else map
        return [own for group in each(self._run, groups.values()) for own in group]

    def pool(self, firsts: Array) -> Array:
        weight, bias = self._pooler
        return np.asarray(np.tanh(firsts @ weight.T + bias))

    def _run(self, pieces: Pieces) -> list[Array]:
        try:
            buffers = self._idle.get_nowait()
        except Empty:
            buffers = Buffers()
        words = np.concatenate([self._words[one : one + 1] for piece in pieces for one in piece])
        lengths = [len(piece) for piece in pieces]
        kept = np.empty((len(self._wanted), *words.shape), np.float32)
        for number, states in enumerate(stacks.encode(self._stack, buffers, words, lengths), 1):
            if number in self._wanted:
                kept[self._wanted.index(number)] = states[: len(words), : words.shape[1]]
        self._idle.put(buffers)
        return np.split(kept, np.cumsum(lengths[:-1], dtype=int), axis=1)


def _pack(folder: Path) -> PackedStack:
    from unabridged.model.hf.bert import bert_in

    own, weights, _ = bert_in(folder, 1)
    sizes = {
        "source_vocabulary": 2,
        "target_vocabulary": 2,
        "encoder": own.size,
        "decoder": own.size,
    }
    config = own.of_stack(NetworkConfig(eos=0, width=own.width, **sizes))
    arrays = {name: as_array(weight) for name, weight in weights.items()}
    return Packer(config, arrays, "int8").stack("stack", own.size)
