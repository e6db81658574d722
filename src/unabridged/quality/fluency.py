"""Fluency: how likely a language model finds the text, as the geometric mean over its subwords.

A causal model reads a sentence once. A masked model reads it `PASSES` times, each time with
every `PASSES`-th subword hidden, where the full pseudo-likelihood (Salazar et al. 2020) would
take a pass for each subword.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from unabridged.engine.options import EngineOptions
from unabridged.errors import ModelError
from unabridged.model.padding import pad
from unabridged.quality.loading import Pretrained, batches, load_language_model
from unabridged.text.languages import Language

PASSES = 3
# Of fluency against fidelity. recipes/quality/agreement.py prints how well other weights do.
FLUENCY_WEIGHT = 0.05
_WINDOW = 126
_ENGLISH = "openai-community/gpt2"
_MULTILINGUAL = "FacebookAI/xlm-roberta-base"
# Rows of a vocabulary-wide table that exist at once.
_BATCH_SUBWORDS = 512


@dataclass(frozen=True)
class _Pass:
    """One pass over one piece: what the model sees, and what it must predict where."""

    text: int
    shown: list[int]
    places: list[int]
    answers: list[int]


def mewr(fidelity: float, fluency: float, weight: float = FLUENCY_WEIGHT) -> float:
    """Our reconstruction of MEWR (Nguyen and Chang 2017): a weighted geometric mean."""
    return float(fidelity ** (1 - weight) * fluency**weight)


class LanguageModel:
    def __init__(self, pretrained: Pretrained) -> None:
        self.pretrained = pretrained
        config = pretrained.network.config
        self._mask = None
        self._start = (
            config.bos_token_id if config.bos_token_id is not None else config.eos_token_id
        )
        if type(pretrained.network).__name__.endswith("MaskedLM"):
            found = map(pretrained.tokenizer.token_to_id, ("<mask>", "[MASK]"))
            self._mask = next((token for token in found if token is not None), None)
            if self._mask is None:
                raise ModelError(f"language model {pretrained.name}: it has no mask token")
        elif self._start is None:
            raise ModelError(f"language model {pretrained.name}: it has no start or end token")

    @classmethod
    def load(
        cls, name: str | None, language: Language | None, engine: EngineOptions | None = None
    ) -> "LanguageModel":
        name = name or (_ENGLISH if language and language.code == "en" else _MULTILINGUAL)
        return cls(load_language_model(name, engine or EngineOptions()))

    def fluency(self, texts: Sequence[str]) -> list[float]:
        """From 0 to 1: the inverse of each text's perplexity. An empty text has 0."""
        distinct = list(dict.fromkeys(texts))
        passes = [one for n, text in enumerate(distinct) for one in self._passes(n, text)]
        owners = np.array([one.text for one in passes for _ in one.places], dtype=np.int64)
        totals = np.bincount(owners, _log_probs(self.pretrained.network, passes), len(distinct))
        counts = np.bincount(owners, minlength=len(distinct))
        fluency = {
            text: float(np.exp(total / count)) if count else 0.0
            for text, total, count in zip(distinct, totals, counts, strict=True)
        }
        return [fluency[text] for text in texts]

    def _passes(self, number: int, text: str) -> list[_Pass]:
        framed = self._mask is not None
        ids = self.pretrained.tokenizer.encode(text.strip(), add_special_tokens=framed).ids
        body = ids[1:-1] if framed else ids
        passes = []
        for start in range(0, len(body), _WINDOW):
            piece = body[start : start + _WINDOW]
            if self._mask is None:
                shown = [self._start, *piece[:-1]]
                passes.append(_Pass(number, shown, list(range(len(piece))), piece))
                continue
            for turn in range(min(PASSES, len(piece))):
                hidden = [self._mask if n % PASSES == turn else one for n, one in enumerate(piece)]
                places = list(range(turn + 1, len(piece) + 1, PASSES))
                shown = [ids[0], *hidden, ids[-1]]
                passes.append(_Pass(number, shown, places, piece[turn::PASSES]))
        return passes


@torch.inference_mode()
def _log_probs(network: Any, passes: list[_Pass]) -> list[float]:
    """The log-probability of each answer of each one_pass, in order."""
    results: dict[int, Tensor] = {}
    for batch in batches([len(one_pass.shown) for one_pass in passes], _BATCH_SUBWORDS):
        chosen = [passes[index] for index in batch]
        ids, present = pad([one_pass.shown for one_pass in chosen], network.device)
        wanted = (
            [row for row, one_pass in enumerate(chosen) for _ in one_pass.places],
            [place for one_pass in chosen for place in one_pass.places],
        )
        # The output layer costs more than the rest, so only the wanted places reach it.
        with network.get_output_embeddings().register_forward_pre_hook(partial(_only, wanted)):
            logits = network(ids, attention_mask=present).logits[0].float()
        answers = torch.tensor([one for one_pass in chosen for one in one_pass.answers])
        found = -functional.cross_entropy(logits, answers.to(ids.device), reduction="none")
        results |= zip(batch, found.split([len(one.places) for one in chosen]), strict=True)
    return [value for index in range(len(passes)) for value in results[index].tolist()]


def _only(wanted: tuple[list[int], list[int]], _layer: Any, given: tuple[Tensor]) -> tuple[Tensor]:
    return (given[0][wanted][None],)
