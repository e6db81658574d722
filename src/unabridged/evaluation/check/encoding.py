"""An encoder that reads each sentence once, for the aligner and the estimator both."""

from collections.abc import Sequence
from dataclasses import replace
from typing import IO

import numpy as np

from unabridged.quality.encoder import Encoded, Encoder, Floats, Integers
from unabridged.translate.inputs import Progress

_AT_ONCE = 256
# Among the encoder's layers, the one whose subwords match best across languages.
_ALIGNING = 1


class RememberingEncoder(Encoder):
    """The subwords' vectors of a book take gigabytes, so they wait in `store`, a temporary file."""

    def __init__(self, encoder: Encoder, store: IO[bytes]) -> None:
        vars(self).update(vars(encoder))  # It shares all that the other has loaded.
        self._encoder, self._store, self._end = encoder, store, 0
        self._known: dict[str, tuple[Encoded, int]] = {}

    def remember(self, texts: Sequence[str], progress: Progress) -> None:
        for start in range(0, len(texts), _AT_ONCE):
            batch = texts[start : start + _AT_ONCE]
            self._store.seek(self._end)
            for one in self._encoder.encode([t for t in set(batch) if t not in self._known]):
                self._known[one.text] = replace(one, states=np.empty(0, np.float32)), self._end
                self._end += self._store.write(one.states.astype(np.float16).tobytes())
            progress(len(batch))

    def encode(self, texts: Sequence[str]) -> list[Encoded]:
        new = [text for text in texts if text not in self._known]
        found = dict(zip(new, self._encoder.encode(new), strict=True))
        return [found.get(text) or self._recalled(text) for text in texts]

    def count(self, text: str) -> int:
        return len(self._known[text][0].ids)

    def starts(self, text: str) -> Integers:
        """Where the word of each subword begins."""
        return self._known[text][0].spans[:, 0]

    def vectors(self, texts: Sequence[str]) -> Floats:
        """[texts, width], of texts that were remembered."""
        rows = [self._known[text][0].vector for text in texts]
        return np.array(rows, dtype=np.float32).reshape(len(texts), self.kind.width)

    def subwords(self, text: str) -> Floats:
        """[subwords, width]"""
        return np.asarray(self._layers(text, _ALIGNING, 1)[0])

    def _recalled(self, text: str) -> Encoded:
        return replace(self._known[text][0], states=self._layers(text, 0, len(self.kind.layers)))

    def _layers(self, text: str, first: int, count: int) -> Floats:
        states = np.empty((count, self.count(text), self.kind.width), dtype=np.float16)
        self._store.seek(self._known[text][1] + first * states[0].nbytes)
        states.reshape(-1)[:] = np.frombuffer(self._store.read(states.nbytes), dtype=np.float16)
        return states.astype(np.float32)
