"""An encoder that keeps what it has read on disk, so that a second fit costs no encoding."""

import sqlite3
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from unabridged.quality.encoder import Encoder


class CachedEncoder(Encoder):
    """Takes about 250 kB a pair with LaBSE, and half of that with the small encoder."""

    def __init__(self, encoder: Encoder, folder: Path) -> None:
        super().__init__(encoder.kind, encoder.tokenizer, encoder.bert)
        folder.mkdir(parents=True, exist_ok=True)
        layers = "-".join(map(str, self.kind.layers))
        self._store = sqlite3.connect(folder / f"{self.kind.name}-{layers}.v1.sqlite", timeout=600)
        self._store.executescript(
            "PRAGMA page_size = 32768; PRAGMA journal_mode = WAL; PRAGMA synchronous = OFF;"
            "CREATE TABLE IF NOT EXISTS pieces (ids BLOB PRIMARY KEY, vector BLOB, states BLOB)"
        )

    def read(self, pieces: Sequence[Sequence[int]]) -> list[tuple[Tensor, Tensor]]:
        keys = [np.array(piece, dtype=np.int32).tobytes() for piece in pieces]
        query = "SELECT vector, states FROM pieces WHERE ids = ?"
        rows = [self._store.execute(query, [key]).fetchone() for key in keys]
        missing = [index for index, row in enumerate(rows) if row is None]
        fresh = super().read([pieces[index] for index in missing])
        with self._store:
            for index, (states, vector) in zip(missing, fresh, strict=True):
                rows[index] = vector.float().numpy().tobytes(), states.half().numpy().tobytes()
                self._store.execute(
                    "REPLACE INTO pieces VALUES (?, ?, ?)", [keys[index], *rows[index]]
                )
        shape = len(self.kind.layers), -1, self.kind.width
        return [
            (_tensor(states, np.float16, shape), _tensor(vector, np.float32, [-1]))
            for vector, states in rows
        ]


def _tensor(data: bytes, kind: type, shape: Sequence[int]) -> Tensor:
    return torch.from_numpy(np.frombuffer(data, dtype=kind).reshape(shape).copy())
