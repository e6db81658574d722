"""An encoder that keeps what it has read on disk, so that a second fit costs no encoding."""

import sqlite3
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from unabridged.quality.encoder import Encoder, Floats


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

    def read(self, pieces: Sequence[Sequence[int]]) -> list[tuple[Floats, Floats]]:
        keys = [np.array(piece, dtype=np.int32).tobytes() for piece in pieces]
        query = "SELECT vector, states FROM pieces WHERE ids = ?"
        rows = [self._store.execute(query, [key]).fetchone() for key in keys]
        missing = [index for index, row in enumerate(rows) if row is None]
        fresh = super().read([pieces[index] for index in missing])
        with self._store:
            for index, (states, vector) in zip(missing, fresh, strict=True):
                rows[index] = vector.tobytes(), states.astype(np.float16).tobytes()
                self._store.execute(
                    "REPLACE INTO pieces VALUES (?, ?, ?)", [keys[index], *rows[index]]
                )
        shape = len(self.kind.layers), -1, self.kind.width
        return [
            (np.frombuffer(states, np.float16).reshape(shape), np.frombuffer(vector, np.float32))
            for vector, states in rows
        ]
