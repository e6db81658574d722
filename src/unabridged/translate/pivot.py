"""Translating through a third language, for a pair that no model has."""

from collections.abc import Hashable, Sequence

from unabridged.errors import ConfigError
from unabridged.text.languages import Language
from unabridged.translate.adapt.glossary import Glossary
from unabridged.translate.adapt.memory import Memory
from unabridged.translate.context import TextPair
from unabridged.translate.options import TranslateOptions
from unabridged.translate.result import Translation
from unabridged.translate.terms import checked
from unabridged.translate.translator import Translator
from unabridged.translate.window import Progress


class Pivot(Translator):
    """Scores add up over the two steps, and a flag from either stays.

    Neither model sees both ends. So a glossary's terms are checked but not enforced, and of the
    memory only exact matches count. Context does not pass from one window to the next.
    """

    def __init__(self, first: Translator, second: Translator) -> None:
        if first.target.is_like(second.target) or first.target.is_like(first.source):
            raise ConfigError("--via needs a third language; check --from, --via and --to")
        self._first, self._second = first, second
        self.backend = second.backend
        self.glossary = Glossary()
        self.memory = Memory(self.source, self.target)

    @property
    def source(self) -> Language:
        return self._first.source

    @property
    def neural(self) -> bool:
        return False

    def translate_window(
        self,
        texts: Sequence[str],
        options: TranslateOptions,
        first: int = 0,
        prefixes: Sequence[str] | None = None,
        progress: Progress = lambda _: None,
        docids: Sequence[Hashable] | None = None,
        before: Sequence[TextPair] = (),
    ) -> list[Translation]:
        def half(done: float) -> None:
            progress(done / 2)

        between = self._first.translate_window(
            texts, options.replace(nbest=1), first, None, half, docids
        )
        found = self._second.translate_window(
            [one.text for one in between], options, first, prefixes, half, docids
        )
        rows = zip(texts, between, found, prefixes or [""] * len(texts), strict=True)
        return [self._join(*row) for row in rows]

    def load_fallback(self, folder: object) -> None:
        raise ConfigError("--fallback needs a direct model; leave out --via")

    def fingerprint(self) -> str:
        return f"{self._first.fingerprint()} {self._second.fingerprint()}"

    def _kind(self) -> str:
        return f"this translates through {self._first.target.name}"

    def _join(
        self, text: str, between: Translation, found: Translation, prefix: str
    ) -> Translation:
        def whole(one: Translation) -> Translation:
            return Translation(
                one.text,
                one.log_prob + between.log_prob,
                one.score + between.score,
                alternatives=tuple(map(whole, one.alternatives)),
            ).flagged(*one.flags, *between.flags)

        known = self.memory.exact(text)
        if known and known.startswith(prefix):
            lead, _, tail = text.partition(text.strip())
            return checked(Translation(lead + known + tail, match=1.0), self.glossary.find(text))
        return checked(whole(found), self.glossary.find(text))
