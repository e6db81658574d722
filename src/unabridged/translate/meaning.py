"""The checks of meaning as a translator runs them: on sentences in doubt, with a shared encoder."""

import logging
import threading
from functools import cache, lru_cache
from typing import TYPE_CHECKING

from unabridged.engine.options import EngineOptions
from unabridged.errors import ModelError
from unabridged.quality.encoder_kinds import find_encoder
from unabridged.quality.finding import Meaning
from unabridged.text.languages import Language

if TYPE_CHECKING:
    from unabridged.quality.encoder import Encoder

_DEFAULT_ENCODER = "small"


class MeaningChecker:
    """For one language pair. The encoder is fetched at once, but loaded when first needed."""

    def __init__(
        self, name: str | None, engine: EngineOptions, source: Language, target: Language
    ) -> None:
        self._name, self._engine = name or _DEFAULT_ENCODER, engine
        self._languages = source, target
        self._encoder: Encoder | None = None
        self._lock = threading.Lock()
        # A try is read to flag it, and again to compare it with the next.
        self.read = lru_cache(maxsize=512)(self._read)
        try:
            _, kind = find_encoder(self._name)
        except ModelError as error:
            if name:
                raise
            self._give_up(f"{error}. --checks form does without it")
            return
        self.usable = True
        if unknown := [one.name for one in self._languages if not kind.knows(one)]:
            self._give_up(f"the small encoder does not know {unknown[0]}; --encoder labse may")

    def _read(self, source: str, translation: str) -> Meaning | None:
        """None if there is no encoder, or either text has no words."""
        if not (encoder := self._loaded()):
            return None
        from unabridged.quality.meaning import check_meaning

        return next(check_meaning(encoder, [(source, translation)], self._languages))

    def _loaded(self) -> "Encoder | None":
        with self._lock:
            if self.usable and self._encoder is None:
                from unabridged.quality.encoder import Encoder
                from unabridged.quality.language import start_loading

                start_loading()
                try:
                    self._encoder = Encoder.load(self._name, self._engine)
                except ModelError as error:
                    self._give_up(str(error))
            return self._encoder

    def _give_up(self, reason: str) -> None:
        self.usable = False
        _warn_once(f"dropped clauses, invented text and negations go mostly unchecked: {reason}")


@cache
def _warn_once(message: str) -> None:
    logging.getLogger("unabridged").warning("warning: %s", message)
