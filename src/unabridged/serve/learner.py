"""Online learning: a translator that keeps up with the stored corrections of its language pair.

The corrections are the record. The memory is filled from them at once, and the weights follow one
at a time. Adapted weights are stored now and then, so that there is less to learn again after a
restart, or after a correction is withdrawn.
"""

import copy
import logging
import tempfile
import threading
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from unabridged.errors import UnabridgedError
from unabridged.serve.store.documents import Store
from unabridged.serve.store.records import Correction, LanguagePair
from unabridged.translate.adapt.glossary import Glossary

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
        store: Store,
        adapt: bool,
        adaptation: Path | None,
    ) -> None:
        """`adaptation` is the file that the translator's weights started from, if any."""
        self.translator = translator
        self._pair, self._model, self._store = pair, model, store
        self._adapt, self._base_adaptation = adapt, adaptation
        self._base_memory, self._base_glossary = translator.memory, translator.glossary
        self._pending: deque[Correction] = deque(maxlen=_MOST_PENDING if adapt else 0)
        # Who needs both takes them in this order.
        self._memory_lock, self._weights_lock = threading.Lock(), threading.RLock()
        self._revision: int | None = None
        self._remembered: list[int] = []
        self._learned = self._unkept = 0

    @property
    def behind(self) -> bool:
        """Whether the weights have yet to learn something that the memory holds."""
        return bool(self._pending)

    def catch_up(self) -> None:
        """Bring the memory and the glossary up to date, and unlearn what has been withdrawn."""
        with self._memory_lock:
            if (revision := self._store.corrections.revision(self._pair)) != self._revision:
                self._rebuild(revision)
            last = self._remembered[-1] if self._remembered else 0
            for correction in self._store.corrections.after(self._pair, last):
                self.translator.memory.add(correction.original, correction.translation)
                self._remembered.append(correction.id)
                self._pending.append(correction)

    def learn_next(self) -> None:
        with self._weights_lock:
            if not self._pending:
                return
            correction = self._pending.popleft()
            self.translator.learn(correction.original, correction.translation, remember=False)
            self._learned = correction.id
            self._unkept += 1
        if self._unkept >= _KEEP_EVERY:
            self.keep()

    def keep(self) -> None:
        try:
            with self._weights_lock, _scratch_file() as path:
                if not self._unkept or self._revision is None:
                    return
                self._unkept = 0
                self.translator.save_adaptation(path)
                state = self._revision, self._learned, path.read_bytes()
            self._store.corrections.keep_adaptation(self._pair, self._model, *state)
        except (UnabridgedError, OSError) as error:
            log.warning("warning: adapted weights not stored; a restart relearns them: %s", error)

    def _rebuild(self, revision: int) -> None:
        corrections = self._store.corrections.after(self._pair)
        memory = copy.deepcopy(self._base_memory)
        for correction in corrections:
            memory.add(correction.original, correction.translation)
        terms = {
            term.original: term.translation
            for term in self._store.terms.all()
            if (term.source, term.target) == self._pair
        }
        self.translator.memory = memory
        self.translator.glossary = Glossary(dict(self._base_glossary.entries()) | terms)
        ids = [correction.id for correction in corrections]
        withdrawn = set(self._remembered).difference(ids)
        with self._weights_lock:
            unlearn = any(one <= self._learned for one in withdrawn)
            if self._adapt and (unlearn or self._revision is None):
                self._learned, self._unkept = self._rewind(), 0
            self._pending.clear()
            self._pending.extend(one for one in corrections if one.id > self._learned)
            self._remembered, self._revision = ids, revision

    def _rewind(self) -> int:
        """Go back to the stored weights, or else to the first. Gives the last id that they know."""
        # The copy shares the weights. Its memory takes the pairs that come with an adaptation.
        weights = copy.copy(self.translator)
        weights.memory = copy.deepcopy(self._base_memory)
        if kept := self._store.corrections.adaptation(self._pair, self._model):
            with _scratch_file() as path:
                path.write_bytes(kept[1])
                try:
                    weights.load_adaptation(path)
                    return kept[0]
                except UnabridgedError:
                    log.warning("warning: %s has changed, so it learns anew", self._model)
        if self._learned:
            weights.reset()
            if self._base_adaptation:
                weights.load_adaptation(self._base_adaptation)
        return 0


@contextmanager
def _scratch_file() -> Iterator[Path]:
    with tempfile.TemporaryDirectory() as folder:
        yield Path(folder) / "adaptation"
