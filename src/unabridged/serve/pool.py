"""The translators in memory: loaded when first asked for, and never more than so many."""

import gc
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import TYPE_CHECKING

from unabridged.errors import ConfigError, ModelError
from unabridged.serve.learner import Pupil
from unabridged.serve.options import ServeOptions
from unabridged.serve.pairs import Offer, Offers
from unabridged.serve.store.corrections import Corrections
from unabridged.serve.store.records import Pair
from unabridged.translate.adapt.online import AidOptions
from unabridged.translate.options import TranslateOptions

if TYPE_CHECKING:
    from unabridged.translate.translator import Translator

Load = Callable[[Offer], "Translator"]


@dataclass
class _Slot:
    translator: "Translator"
    pupil: Pupil | None
    """None for the copy that answers outsiders, which learns nothing."""
    users: int = 0


class Models:
    def __init__(
        self,
        offers: Offers,
        load: Load,
        corrections: Corrections,
        options: ServeOptions,
        aids: AidOptions,
    ) -> None:
        if aids.files and len(offers.by_pair) > 1:
            raise ConfigError(
                f"{aids.files[0]} is for one language pair; name it with --from and --to"
            )
        self.offers = offers
        self.on_behind: Callable[[], None] = lambda: None
        """Told when some translator's weights have corrections to learn."""
        self._load, self._corrections, self._options, self._aids = load, corrections, options, aids
        # In order of last use.
        self._slots: dict[tuple[Pair, bool], _Slot] = {}
        self._changed = threading.Condition()
        self._loading = threading.Lock()

    def __len__(self) -> int:
        return len(self._slots)

    @contextmanager
    def use(self, pair: Pair, taught: bool = True) -> Iterator["Translator"]:
        """A translator whose memory has every stored correction, or without `taught` has none.

        Uses must not nest, as loading one model may wait for the users of another.
        """
        with self._using(pair, taught) as slot:
            yield slot.translator

    def warm_up(self, options: TranslateOptions) -> None:
        """Load and run the first pair, so that a fault shows before any request meets it."""
        with self.use(self.offers.first) as translator:
            translator.translate_window(["Ready."], options)

    def learn(self) -> bool:
        """Have each loaded translator that is behind learn one correction. False if none is."""
        with self._changed:
            pairs = [
                key[0] for key, slot in self._slots.items() if slot.pupil and slot.pupil.behind
            ]
        for pair in pairs:
            with self._using(pair, True) as slot:
                assert slot.pupil
                slot.pupil.learn_next()
        return bool(pairs)

    def is_behind(self, pair: Pair) -> bool:
        with self._using(pair, True) as slot:
            return bool(slot.pupil and slot.pupil.behind)

    def forget(self, pair: Pair) -> None:
        """Delete the pair's corrections, and drop the translator that learned them."""
        with self._loading:
            self._corrections.forget(pair)
            with self._changed:
                self._slots.pop((pair, True), None)

    def keep(self) -> None:
        """Store what has been learned since it was last stored."""
        with self._loading:
            for slot in list(self._slots.values()):
                if slot.pupil:
                    slot.pupil.keep()

    @contextmanager
    def _using(self, pair: Pair, taught: bool) -> Iterator[_Slot]:
        slot = self._claim((pair, taught)) or self._fetch(pair, taught)
        try:
            if slot.pupil:
                slot.pupil.remember()
                if slot.pupil.behind:
                    self.on_behind()
            yield slot
        finally:
            with self._changed:
                slot.users -= 1
                self._changed.notify_all()

    def _claim(self, key: tuple[Pair, bool]) -> _Slot | None:
        with self._changed:
            if slot := self._slots.pop(key, None):
                self._slots[key] = slot
                slot.users += 1
            return slot

    def _fetch(self, pair: Pair, taught: bool) -> _Slot:
        offer = self.offers.by_pair.get(pair)
        if offer is None:
            raise ModelError(f"this server has no model from {pair.source} to {pair.target}")
        with self._loading:
            if slot := self._claim((pair, taught)):
                return slot
            if len(self._slots) >= self._options.loaded:
                self._evict()
                gc.collect()  # a translator's parts refer to one another
            slot = self._slot(pair, offer, taught)
            with self._changed:
                self._slots[pair, taught] = slot
            return slot

    def _slot(self, pair: Pair, offer: Offer, taught: bool) -> _Slot:
        translator, aids = self._load(offer), self._aids
        if not taught:
            aids.replace(memory=None, adaptation=None).apply(translator)
            return _Slot(translator, None, users=1)
        aids.apply(translator)
        # What is stored builds on these files too, and suits no translator that lacks them.
        base = " + ".join(map(str, filter(None, (offer.model, aids.adaptation, aids.memory))))
        adapt = self._options.adapt and translator.adapts
        pupil = Pupil(translator, pair, base, self._corrections, adapt)
        return _Slot(translator, pupil, users=1)

    def _evict(self) -> None:
        with self._changed:
            slot = self._slots.pop(min(self._slots, key=lambda key: self._slots[key].users > 0))
            self._changed.wait_for(lambda: not slot.users)
        if slot.pupil:
            slot.pupil.keep()
