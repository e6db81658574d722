"""Online learning: a translator that keeps up with the stored corrections of its language pair.

The corrections are the record. The memory is filled from them at once, and the weights follow one
at a time. Adapted weights are stored now and then, only so that a restart has less to learn again.
"""

import logging
import tempfile
import threading
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from unabridged.errors import UnabridgedError
from unabridged.serve.store.corrections import Corrections
from unabridged.serve.store.records import Correction, LanguagePair

if TYPE_CHECKING:
    from unabridged.translate.translator import Translator

_KEEP_EVERY = 50
# A new model meets all the old corrections at once, and its weights learn only the latest.
_MOST_PENDING = 200

log = logging.getLogger("unabridged")


class OnlineLearner:
    def __init__(
        self,
        translator: "Translator",
        pair: LanguagePair,
        model: str,
        store: Corrections,
        adapt: bool,
    ) -> None:
        self.translator = translator
        self._pair, self._model, self._store = pair, model, store
        self._pending: deque[Correction] = deque(maxlen=_MOST_PENDING if adapt else 0)
        self._lock = threading.Lock()
        self._remembered = 0
        self._learned = self._restore() if adapt else 0
        self._unkept = 0

    @property
    def behind(self) -> bool:
        """Whether the weights have yet to learn something that the memory holds."""
        return bool(self._pending)

    def remember(self) -> None:
        with self._lock:
            for correction in self._store.after(self._pair, self._remembered):
                self.translator.memory.add(correction.original, correction.translation)
                self._remembered = correction.id
                if correction.id > self._learned:
                    self._pending.append(correction)

    def learn_next(self) -> None:
        """For one thread only."""
        if not self._pending:
            return
        correction = self._pending.popleft()
        self.translator.learn(correction.original, correction.translation, remember=False)
        self._learned = correction.id
        self._unkept += 1
        if self._unkept >= _KEEP_EVERY:
            self.keep()

    def keep(self) -> None:
        if not self._unkept:
            return
        self._unkept = 0
        try:
            with _scratch_file() as path:
                self.translator.save_adaptation(path)
                content = path.read_bytes()
            self._store.keep_adaptation(self._pair, self._model, self._learned, content)
        except (UnabridgedError, OSError) as error:
            log.warning("warning: adapted weights not stored; a restart relearns them: %s", error)

    def _restore(self) -> int:
        if (kept := self._store.adaptation(self._pair, self._model)) is None:
            return 0
        learned, content = kept
        with _scratch_file() as path:
            path.write_bytes(content)
            try:
                self.translator.load_adaptation(path)
            except UnabridgedError:
                log.warning(
                    "warning: %s has changed, so it learns its corrections anew", self._model
                )
                return 0
        return learned


@contextmanager
def _scratch_file() -> Iterator[Path]:
    with tempfile.TemporaryDirectory() as folder:
        yield Path(folder) / "adaptation"
