"""Putting the sentences of documents in order, each with those before it."""

from collections import defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

import regex

from unabridged.corpus.documents import Pair, recent
from unabridged.errors import ConfigError, InputError
from unabridged.search.scorer import NO_CONTEXT, Context
from unabridged.text.languages import Language
from unabridged.text.sentences import sentence_pairs
from unabridged.translate.options import ContextOptions
from unabridged.translate.protection import Masker

if TYPE_CHECKING:
    from unabridged.model.folder import Model

TextPair = tuple[str, str]
DEFAULT_METHOD = "prefix"

_ENDED = regex.compile(r"[\p{Sentence_Terminal}…:;,][\p{P}\s]*$")
_LETTER = regex.compile(r"\p{L}")
# Text this long is over the limit on context in any tokeniser, and needs no encoding to show it.
_LONGEST = 4000


class Run(NamedTuple):
    """Sentences, by their numbers, that are translated one after another."""

    members: list[int]
    lead_in: list[int]
    """The sentences just before. Another run has them, so this one makes its own drafts."""


def documents_of(
    docids: Sequence[Hashable] | None, count: int, options: ContextOptions
) -> list[Hashable | None]:
    """Each text's document. If a method is asked for and no ids are given, all are one."""
    if docids is None:
        return [0 if options.context else None] * count
    if len(docids) != count:
        raise InputError("the texts and their docids differ in number; give each text one")
    return [name.strip() or None if isinstance(name, str) else name for name in docids]


def runs(documents: Sequence[Hashable | None], longest: int, lead_in: int) -> list[Run]:
    """Given each sentence's document, or None for one that stands alone."""
    found, members = [], defaultdict(list)
    for number, document in enumerate(documents):
        if document is None:
            found.append(Run([number], []))
        else:
            members[document].append(number)
    for own in members.values():
        for start in range(0, len(own), longest):
            found.append(Run(own[start : start + longest], own[max(0, start - lead_in) : start]))
    return found


@dataclass(frozen=True)
class Reader:
    """Turns earlier sentences and their translations into a model's context."""

    model: "Model"
    masker: Masker
    method: str
    sentences: int
    room: int
    """For a prefix: the most source subwords of the context and the sentence together."""

    @staticmethod
    def of(model: "Model", masker: Masker, options: ContextOptions) -> "Reader":
        if model.arch != "transformer" and options.context in (None, "none"):
            return Reader(model, masker, "none", 0, 0)
        trained = model.transformer.config.context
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
        room = min(options.context_subwords, model.max_source_length // 2)
        return Reader(model, masker, method, sentences, room)

    def context(self, history: Sequence[TextPair], text: str) -> Context:
        if not (self.sentences and history):
            return NO_CONTEXT
        pairs = [self._encode(*pair) for pair in history[-self.sentences :]]
        past = recent(pairs, self.sentences, self.model.network.config.max_positions)
        if self.method == "prefix":
            own = len(self.model.vocabulary.encode_source(text[:_LONGEST]))
            while past and own + sum(len(source) for source, _ in past) > self.room:
                past = past[1:]
        return Context(past, self.method == "prefix") if past else NO_CONTEXT

    def _encode(self, source: str, target: str) -> Pair:
        vocabulary = self.model.vocabulary
        source, target = source[:_LONGEST].strip(), target[:_LONGEST].strip()
        if self.method == "prefix":
            source, target = _ended(source, vocabulary.source), _ended(target, vocabulary.target)
        plain = self.masker.for_model
        return vocabulary.encode_source(plain(source)), vocabulary.encode_target(plain(target))


def by_sentence(pairs: Sequence[TextPair], source: Language, target: Language) -> list[TextPair]:
    split = (one for pair in pairs for one in sentence_pairs(*pair, source, target))
    return [pair for pair in split if worth_keeping(*pair)]


def worth_keeping(source: str, target: str) -> bool:
    return bool(_LETTER.search(source) and _LETTER.search(target))


def _ended(text: str, language: Language) -> str:
    """A headline needs a stop, or the model reads on into the sentence after it."""
    return text if _ENDED.search(text[-16:]) else text + ("." if language.spaced else "。")
