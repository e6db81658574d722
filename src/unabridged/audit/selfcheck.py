"""Comparing our reading of a checkpoint with that of `transformers`."""

import re
import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import torch
import transformers

from unabridged.engine.options import EngineOptions
from unabridged.errors import ModelError
from unabridged.model.causal import PromptedVocabulary
from unabridged.model.folder import Model
from unabridged.model.hf.checkpoint import is_tied
from unabridged.model.locate import MANIFEST, read_json
from unabridged.model.vocabulary import Vocabulary
from unabridged.text.languages import Language
from unabridged.translate.backends.neural import Neural
from unabridged.translate.translator import Translator

TOLERANCE = 0.01
"""In nats a sentence."""
FAST_TOLERANCE = 0.1
"""In nats a subword."""
SENTENCES = (
    "The ferry is late.",
    "We can wait inside, where it's warm, until 5:30.",
    "Although nobody had asked her, the harbour master explained why the boat hadn't left.",
)
_MOST_UNKNOWN = 0.3
_TAG = re.compile(r">>(\w+)<<|__(\w+)__|<2(\w+)>|([a-z]{2,3}_[A-Z]\w+)")


@dataclass(frozen=True)
class Comparison:
    reference: float
    """The score that `transformers` gives."""
    float32: float
    fast: float
    """In the precision that `translate` would use."""
    faults: list[str]


@torch.no_grad()
def compare(
    model: Model, options: EngineOptions, sources: Sequence[str], targets: Sequence[str] | None
) -> tuple[list[Comparison], str]:
    """Score each pair both ways, and name the fast precision.

    Without `targets`, the model's own translations serve.
    """
    vocabulary = model.vocabulary
    if (vocabulary.folder.parent / MANIFEST).exists():
        raise ModelError(
            f"{model.name} is a folder of ours, which transformers cannot read; export it first"
        )
    fast = Translator(Neural(model, options))
    if targets is None:
        # A broken model may ramble, and its text may then cut into more subwords than it can read.
        most = model.max_target_length // 2
        targets = [own.text[:most].strip() for own in fast.translate(sources, bare=True, beam=1)]
    exact = Translator(Neural(model, options.replace(precision="float32")))
    reference = _Reference(vocabulary)
    comparisons = []
    rows = zip(
        sources, targets, exact.score(sources, targets), fast.score(sources, targets), strict=True
    )
    for source, target, scores, quick in rows:
        given, wanted, log_prob = reference.score(source, target)
        own = vocabulary.encode_source(source)
        framed = [*vocabulary.frame.around(own), *vocabulary.frame.start]
        unknown = own.count(vocabulary.source_subwords.token("<unk>") or -1)
        gap = abs(quick.log_prob - scores.log_prob) / len(scores.token_log_probs)
        faults = {
            "the subwords differ": (given, wanted) != (framed, vocabulary.encode_target(target)),
            "the scores differ": abs(scores.log_prob - log_prob) > TOLERANCE,
            "a language tag is wrong": not reference.is_tagged_rightly(framed),
            "it cannot read the source": unknown > _MOST_UNKNOWN * len(own),
            f"{fast.engine.precision} is too far off": gap > FAST_TOLERANCE,
        }
        found = [fault for fault, present in faults.items() if present]
        comparisons.append(Comparison(log_prob, scores.log_prob, quick.log_prob, found))
    return comparisons, fast.engine.precision


class _Reference:
    """The checkpoint as a user of `transformers` would run it, which frames each text itself."""

    def __init__(self, vocabulary: Vocabulary) -> None:
        self._vocabulary, folder = vocabulary, vocabulary.folder
        causal = isinstance(vocabulary, PromptedVocabulary)
        kind: Any = getattr(transformers, f"AutoModelFor{'Causal' if causal else 'Seq2Seq'}LM")
        transformers.logging.disable_progress_bar()
        with warnings.catch_warnings(action="ignore"):
            tokenizer = transformers.AutoTokenizer.from_pretrained(folder, trust_remote_code=False)
        self._tokenizer: Any = tokenizer
        self._network = kind.from_pretrained(
            folder, dtype=torch.float32, trust_remote_code=False, weights_only=True
        )
        if not causal and is_tied(read_json(folder / "config.json")):
            # Some releases prefer a stale output layer to the table that it is tied to.
            self._network.lm_head.weight = self._network.get_decoder().embed_tokens.weight
        self._prefix = ""
        if codes := self._codes():
            self._tokenizer.src_lang = vocabulary.source.best_of(codes)
            self._tokenizer.tgt_lang = vocabulary.target.best_of(codes)
        elif not causal:
            self._prefix = f"{tokenizer.decode(list(vocabulary.frame.before))} "

    def score(self, source: str, target: str) -> tuple[list[int], list[int], float]:
        """All that the model reads before the first word, the target's subwords, and its score."""
        vocabulary, tokenizer = self._vocabulary, self._tokenizer
        if isinstance(vocabulary, PromptedVocabulary):
            given, start = [], vocabulary.prompt_tokens(source)
            wanted = tokenizer.encode(vocabulary.lead + target, add_special_tokens=False)
            gold = [*wanted, vocabulary.eos]
            logits = self._network(torch.tensor([[*start, *wanted]])).logits
        else:
            given = tokenizer((self._prefix + source).lstrip()).input_ids
            wanted = tokenizer(text_target=target, add_special_tokens=False).input_ids
            gold = [*wanted, tokenizer.eos_token_id]
            read = self._decoder_input(tokenizer(text_target=target).input_ids)
            start = read[: len(read) - len(wanted)]
            logits = self._network(
                input_ids=torch.tensor([given]), decoder_input_ids=torch.tensor([read])
            ).logits
        log_probs = logits[0, len(start) - 1 :].log_softmax(-1)
        return [*given, *start], wanted, float(log_probs[range(len(gold)), gold].sum())

    def is_tagged_rightly(self, framed: list[int]) -> bool:
        """Whether the model's tags name the two languages, and the target if it has any for it."""
        source, target = self._vocabulary.source, self._vocabulary.target
        used = self._languages(self._tokenizer.convert_ids_to_tokens(framed))
        offered = any(map(target.is_like, self._languages(self._tokenizer.get_vocab())))
        named = all(one.is_like(source) or one.is_like(target) for one in used)
        return named and (any(map(target.is_like, used)) or not offered)

    def _decoder_input(self, labels: list[int]) -> list[int]:
        config = self._network.config
        first = labels[-1] if config.model_type == "mbart" else config.decoder_start_token_id
        return [first, *labels[:-1]]

    def _codes(self) -> list[str]:
        """The names under which a multilingual tokenizer is told the two languages."""
        if self._network.config.model_type not in ("m2m_100", "mbart"):
            return []
        tags = filter(None, map(_TAG.fullmatch, self._tokenizer.get_vocab()))
        return list(getattr(self._tokenizer, "lang_code_to_id", ())) or [tag[0] for tag in tags]

    def _languages(self, pieces: Any) -> list[Language]:
        tags = filter(None, (_TAG.fullmatch(piece or "") for piece in pieces))
        return [one for tag in tags if (one := Language.find(tag[tag.lastindex or 0]))]
