"""A phrase-based model under `Translator`."""

import itertools
from collections.abc import Sequence
from functools import cached_property

import regex

from unabridged.engine.options import EngineOptions
from unabridged.errors import ConfigError
from unabridged.phrase.decode.decoder import STACK_SIZE
from unabridged.phrase.folder import fingerprint
from unabridged.phrase.model import LONGEST_SOURCE, Output, PhraseModel
from unabridged.phrase.options import usable_threads
from unabridged.phrase.words.tokens import bare
from unabridged.search.options import SearchOptions
from unabridged.translate.backends.base import Backend, Draft, Query
from unabridged.translate.backends.prefixes import after_prefix
from unabridged.translate.inputs import TextPair
from unabridged.translate.options import TranslateOptions

_USUAL = SearchOptions()
_LARGEST_STACK = 2048
_TRIED_FOR_A_PREFIX = 30
# The options that a stack decoder has no use for, with the values that ask nothing of it.
_FOR_NETWORKS: dict[str, tuple[object, ...]] = {
    "search": ("beam", "greedy"),
    "rank": (None, "none"),
    "context": (None, "none"),
    **{
        name: (getattr(_USUAL, name),)
        for name in ("alpha", "reward", "length_ratio", "max_rank", "min_ratio", "max_ratio")
    },
}
_CAPITALISES_NOUNS = {"de", "lb"}


class PhraseBased(Backend):
    max_source_tokens = LONGEST_SOURCE

    def __init__(self, model: PhraseModel, options: EngineOptions) -> None:
        super().__init__(model.name, model.source.language, model.target.language)
        self.model, self.threads = model, usable_threads(options.threads)

    def count(self, text: str) -> int:
        return len(self.model.source.read(text))

    def check_options(self, options: TranslateOptions) -> None:
        for name, harmless in _FOR_NETWORKS.items():
            if (value := getattr(options, name)) not in harmless:
                raise ConfigError(
                    f"model {self.name} is phrase-based, and --{name.replace('_', '-')} "
                    f"{value} needs a neural model; leave it out"
                )

    def translate(self, query: Query) -> list[Draft]:
        source, terms = _hide_terms(query.source, query.required)
        wanted, options = query.wanted, _USUAL if query.again else query.options
        count = max(wanted, _TRIED_FOR_A_PREFIX) if query.prefix else wanted
        found = self.model.translate(source, count, stack_size(options))
        drafts = [self._draft(output, terms) for output in found]
        return after_prefix(query.prefix, drafts)[:wanted] if query.prefix else drafts

    @cached_property
    def fingerprint(self) -> str:
        return fingerprint(self.model)

    def _draft(self, output: Output, terms: dict[str, str]) -> Draft:
        text = output.text
        for name, term in terms.items():
            text = text.replace(name, term)
        unknown = sum(self._needs_translating(bare(word)) for word in output.unknown)
        mostly = 2 * unknown > sum(word[0].isalpha() for word in output.words)
        flags = ("unknown_word",) * bool(unknown) + ("untranslated",) * mostly
        return Draft(text, output.log_prob, output.score, flags)

    def _needs_translating(self, word: str) -> bool:
        """A capital marks a name, which is rightly copied, in a language where it marks no more."""
        named = word[0].isupper() and self.source.code not in _CAPITALISES_NOUNS
        return word[0].isalpha() and not (named or word.isupper() or any(map(str.isdigit, word)))


def stack_size(options: SearchOptions) -> int:
    """In proportion to the beam, so that the default of one is the default of the other."""
    width = 1 if options.search == "greedy" else options.beam
    return min(STACK_SIZE * width // _USUAL.beam, _LARGEST_STACK)


def _hide_terms(source: str, required: Sequence[TextPair]) -> tuple[str, dict[str, str]]:
    """Each term becomes a word that the model cannot know, and so copies."""
    names = (name for number in itertools.count(1) if (name := f"Q{number}J") not in source)
    terms = {}
    for (cue, due), name in zip(sorted(required, key=lambda t: -len(t[0])), names, strict=False):
        whole = rf"(?<![\p{{LC}}\d]){regex.escape(cue)}(?![\p{{LC}}\d])"
        source, terms[name] = regex.sub(whole, name, source), due
    return source, terms
