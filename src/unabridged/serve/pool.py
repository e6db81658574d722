"""The translators in memory: loaded when first asked for, and never more than so many."""

import gc
import threading
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import TYPE_CHECKING

from unabridged.errors import ConfigError, ModelError
from unabridged.serve.learner import OnlineLearner
from unabridged.serve.options import ServeOptions
from unabridged.serve.pairs import PairModel, ServedPairs
from unabridged.serve.store.documents import Store
from unabridged.serve.store.records import LanguagePair
from unabridged.translate.options import AidOptions, TranslateOptions

if TYPE_CHECKING:
    from unabridged.translate.translator import Translator

Load = Callable[[PairModel, AidOptions], "Translator"]


@dataclass
class _Slot:
    translator: "Translator"
    learner: OnlineLearner | None
    """None for the copy that answers outsiders, which learns nothing."""
    users: int = 0


class ModelPool:
    def __init__(
        self,
        served: ServedPairs,
        load: Load,
        store: Store,
        options: ServeOptions,
        aids: AidOptions,
    ) -> None:
        if aids.files and len(served.by_pair) > 1:
            raise ConfigError(
                f"{aids.files[0]} is for one language pair; name it with --from and --to"
            )
        self.served = served
        self.on_behind: Callable[[], None] = lambda: None
        """Told when some translator's weights have corrections to learn."""
        self.usages: list[Counter[str]] = []
        """The `usage` of every backend that has been loaded, even if it has made room since."""
        self._load, self._store, self._options, self._aids = load, store, options, aids
        # In order of last use.
        self._slots: dict[tuple[LanguagePair, bool], _Slot] = {}
        self._changed = threading.Condition()
        self._loading = threading.Lock()

    def __len__(self) -> int:
        return len(self._slots)

    @contextmanager
    def use(self, pair: LanguagePair, trusted: bool = True) -> Iterator["Translator"]:
        """A translator whose memory has every stored correction, or without `trusted` has none.

        Uses must not nest, as loading one model may wait for the users of another.
        """
        with self._using(pair, trusted) as slot:
            yield slot.translator

    def warm_up(self, options: TranslateOptions) -> None:
        """Load and run the first pair, so that a fault shows before any request meets it."""
        with self.use(self.served.first) as translator:
            translator.translate(["Ready."], **options.given())

    def learn(self) -> bool:
        """Have each loaded translator that is behind learn one correction. False if none is."""
        with self._changed:
            pairs = [
                key[0] for key, slot in self._slots.items() if slot.learner and slot.learner.behind
            ]
        for pair in pairs:
            with self._using(pair, True) as slot:
                assert slot.learner
                slot.learner.learn_next()
        return bool(pairs)

    def is_behind(self, pair: LanguagePair) -> bool:
        with self._using(pair, True) as slot:
            return bool(slot.learner and slot.learner.behind)

    def keep(self) -> None:
        """Store what has been learned since it was last stored."""
        with self._loading:
            for slot in list(self._slots.values()):
                if slot.learner:
                    slot.learner.keep()

    @contextmanager
    def _using(self, pair: LanguagePair, trusted: bool) -> Iterator[_Slot]:
        slot = self._claim((pair, trusted)) or self._fetch(pair, trusted)
        try:
            if slot.learner:
                slot.learner.catch_up()
                if slot.learner.behind:
                    self.on_behind()
            yield slot
        finally:
            with self._changed:
                slot.users -= 1
                self._changed.notify_all()

    def _claim(self, key: tuple[LanguagePair, bool]) -> _Slot | None:
        with self._changed:
            if slot := self._slots.pop(key, None):
                self._slots[key] = slot
                slot.users += 1
            return slot

    def _fetch(self, pair: LanguagePair, trusted: bool) -> _Slot:
        model = self.served.by_pair.get(pair)
        if model is None:
            raise ModelError(f"this server has no model from {pair.source} to {pair.target}")
        with self._loading:
            if slot := self._claim((pair, trusted)):
                return slot
            if len(self._slots) >= self._options.loaded:
                self._evict()
                gc.collect()  # a translator's parts refer to one another
            slot = self._slot(pair, model, trusted)
            with self._changed:
                self._slots[pair, trusted] = slot
            return slot

    def _slot(self, pair: LanguagePair, model: PairModel, trusted: bool) -> _Slot:
        aids = self._aids if trusted else self._aids.replace(memory=None, adaptation=None)
        translator = self._load(model, aids)
        self.usages.append(translator.backend.usage)
        if not trusted:
            return _Slot(translator, None, users=1)
        # What is stored builds on these files too, and suits no translator that lacks them.
        base = " + ".join(map(str, filter(None, (model.model, aids.adaptation, aids.memory))))
        adapt = self._options.adapt and translator.adapts
        learner = OnlineLearner(translator, pair, base, self._store, adapt, aids.adaptation)
        return _Slot(translator, learner, users=1)

    def _evict(self) -> None:
        with self._changed:
            slot = self._slots.pop(min(self._slots, key=lambda key: self._slots[key].users > 0))
            self._changed.wait_for(lambda: not slot.users)
        if slot.learner:
            slot.learner.keep()
