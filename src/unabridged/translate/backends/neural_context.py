"""Earlier sentences of a document, as a network reads them."""

from collections.abc import Sequence
from dataclasses import dataclass

import regex

from unabridged.corpus.documents import Pair, recent
from unabridged.errors import ConfigError
from unabridged.model.folder import Model
from unabridged.search.scorer import NO_CONTEXT, Context
from unabridged.text.languages import Language
from unabridged.text.words import size
from unabridged.translate.inputs import TextPair
from unabridged.translate.options import ContextOptions
from unabridged.translate.protection import Masker

DEFAULT_METHOD = "prefix"

_ENDED = regex.compile(r"[\p{Sentence_Terminal}…:;,][\p{P}\s]*$")
# Text this long is over the limit on context in any tokeniser, and needs no encoding to show it.
_LONGEST = 4000
# Of the length that the sentence before leads one to expect
_USUAL_SHARES = 0.78, 1.32
# A short sentence says little about the languages, so its ratio is drawn towards 1.
_EVEN_LETTERS = 80
_STRAY = regex.compile(r"\s*[\p{Pe},;:.]")
_STOPLESS = regex.compile(r"[\p{Thai}\p{Lao}]")
_AROUND = " \"'“”„«»‘’()"


@dataclass(frozen=True)
class ContextEncoder:
    """Turns earlier sentences and their translations into a model's context."""

    model: Model
    masker: Masker
    method: str
    sentences: int
    max_source_tokens: int
    """For a prefix: the most source subwords of the context and the sentence together."""

    @staticmethod
    def of(model: Model, masker: Masker, options: ContextOptions) -> "ContextEncoder":
        if model.arch != "transformer" and options.context in (None, "none"):
            return ContextEncoder(model, masker, "none", 0, 0)
        trained = model.transformer_config.context
        method = options.context or (trained.kind if trained else DEFAULT_METHOD)
        if method in ("none", "prefix"):
            usual = 1
        elif trained and trained.kind == method:
            usual = trained.sentences
        else:
            raise ConfigError(
                f"model {model.name} has no {method} for context; use --context prefix, or add "
                f"one with: unabridged train --init MODEL --context {method} --docids ..."
            )
        sentences = 0 if method == "none" else options.context_sentences or usual
        max_source_tokens = min(options.context_subwords, model.max_source_length // 2)
        return ContextEncoder(model, masker, method, sentences, max_source_tokens)

    def context(self, history: Sequence[TextPair], text: str) -> Context:
        if not (self.sentences and history):
            return NO_CONTEXT
        pairs = [self._encode(*pair) for pair in history[-self.sentences :]]
        past = recent(pairs, self.sentences, self.model.config.max_positions)
        if self.method == "prefix":
            own = len(self.model.vocabulary.encode_source(text[:_LONGEST]))
            while past and own + sum(len(source) for source, _ in past) > self.max_source_tokens:
                past = past[1:]
        return Context(past, self.method == "prefix") if past else NO_CONTEXT

    def _encode(self, source: str, target: str) -> Pair:
        vocabulary = self.model.vocabulary
        source, target = source[:_LONGEST].strip(), target[:_LONGEST].strip()
        if self.method == "prefix":
            source, target = _ended(source, vocabulary.source), _ended(target, vocabulary.target)
        plain = self.masker.for_model
        return vocabulary.encode_source(plain(source)), vocabulary.encode_target(plain(target))


def lost_its_place(source: str, translation: str, before: TextPair) -> bool:
    """After a forced sentence, a model may add to that one, or stop in the middle of its own."""
    if _STRAY.match(translation) and not _STRAY.match(source):
        return True
    source, translation = source.strip(_AROUND), translation.strip(_AROUND)
    stopless = bool(_STOPLESS.match(translation[-1:]))
    usual = (size(before[1]) + _EVEN_LETTERS) / (size(before[0]) + _EVEN_LETTERS)
    share = (size(translation) + 10) / (size(source) + 10) / usual
    return (
        (translation[:1].islower() and not source[:1].islower())
        or (translation[-1:].isalnum() and not source[-1:].isalnum() and not stopless)
        or not _USUAL_SHARES[0] < share < _USUAL_SHARES[1]
    )


def _ended(text: str, language: Language) -> str:
    """A headline needs a stop, or the model reads on into the sentence after it."""
    return text if _ENDED.search(text[-16:]) else text + ("." if language.spaced else "。")
