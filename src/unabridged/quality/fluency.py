"""Fluency: how likely a language model finds the text, as the geometric mean over its subwords.

A causal model reads a sentence once. A masked model reads it `PASSES` times, each time with
every `PASSES`-th subword hidden, where the full pseudo-likelihood (Salazar et al. 2020) would
take a pass for each subword.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from unabridged.engine.buffers import Buffers
from unabridged.engine.options import EngineOptions
from unabridged.engine.packing import pack_matrix
from unabridged.errors import ModelError
from unabridged.model.padding import pad
from unabridged.quality.bert import PackedBert
from unabridged.quality.loading import Pretrained, batches, is_packable, load_language_model
from unabridged.text.languages import Language

PASSES = 3
# Of fluency against fidelity. recipes/quality/agreement.py prints how well other weights do.
FLUENCY_WEIGHT = 0.05
_WINDOW = 126
_ENGLISH = "openai-community/gpt2"
_MULTILINGUAL = "FacebookAI/xlm-roberta-base"
# Rows of a vocabulary-wide table that exist at once.
_BATCH_SUBWORDS = 512
_PACKED_ROWS = 48


@dataclass(frozen=True)
class _Reading:
    """One pass over one piece: what the model sees, and what it must predict where."""

    text: int
    shown: list[int]
    places: list[int]
    answers: list[int]


def mewr(fidelity: float, fluency: float, weight: float = FLUENCY_WEIGHT) -> float:
    """Our reconstruction of MEWR (Nguyen and Chang 2017): a weighted geometric mean."""
    return float(fidelity ** (1 - weight) * fluency**weight)


class LanguageModel:
    def __init__(self, pretrained: Pretrained, engine: EngineOptions) -> None:
        self.pretrained = pretrained
        config = pretrained.network.config
        self._log_probs: Callable[[list[_Reading]], list[float]]
        if is_packable(config.to_dict(), engine):
            threads = engine.threads or torch.get_num_threads()
            self._log_probs = _PackedRoberta(pretrained.network, threads)
        else:
            self._log_probs = partial(_plain_log_probs, pretrained.network)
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
        engine = engine or EngineOptions()
        return cls(load_language_model(name, engine), engine)

    def fluency(self, texts: Sequence[str]) -> list[float]:
        """From 0 to 1: the inverse of each text's perplexity. An empty text has 0."""
        distinct = list(dict.fromkeys(texts))
        readings = [one for n, text in enumerate(distinct) for one in self._readings(n, text)]
        owners = np.array([one.text for one in readings for _ in one.places], dtype=np.int64)
        totals = np.bincount(owners, self._log_probs(readings), len(distinct))
        counts = np.bincount(owners, minlength=len(distinct))
        fluency = {
            text: float(np.exp(total / count)) if count else 0.0
            for text, total, count in zip(distinct, totals, counts, strict=True)
        }
        return [fluency[text] for text in texts]

    def _readings(self, number: int, text: str) -> list[_Reading]:
        framed = self._mask is not None
        ids = self.pretrained.tokenizer.encode(text.strip(), add_special_tokens=framed).ids
        body = ids[1:-1] if framed else ids
        readings = []
        for start in range(0, len(body), _WINDOW):
            piece = body[start : start + _WINDOW]
            if self._mask is None:
                shown = [self._start, *piece[:-1]]
                readings.append(_Reading(number, shown, list(range(len(piece))), piece))
                continue
            for turn in range(min(PASSES, len(piece))):
                hidden = [self._mask if n % PASSES == turn else one for n, one in enumerate(piece)]
                places = list(range(turn + 1, len(piece) + 1, PASSES))
                shown = [ids[0], *hidden, ids[-1]]
                readings.append(_Reading(number, shown, places, piece[turn::PASSES]))
        return readings


@torch.inference_mode()
def _plain_log_probs(network: Any, readings: list[_Reading]) -> list[float]:
    """The log-probability of each answer of each reading, in order."""
    results: dict[int, Tensor] = {}
    for batch in batches([len(reading.shown) for reading in readings], _BATCH_SUBWORDS):
        chosen = [readings[index] for index in batch]
        ids, present = pad([reading.shown for reading in chosen], network.device)
        wanted = (
            [row for row, reading in enumerate(chosen) for _ in reading.places],
            [place for reading in chosen for place in reading.places],
        )
        # The output layer costs more than the rest, so only the wanted places reach it.
        with network.get_output_embeddings().register_forward_pre_hook(partial(_only, wanted)):
            logits = network(ids, attention_mask=present).logits[0].float()
        found = _of_answers(logits, _answers(chosen).to(ids.device))
        results |= zip(batch, found.split([len(one.places) for one in chosen]), strict=True)
    return [value for index in range(len(readings)) for value in results[index].tolist()]


def _only(wanted: tuple[list[int], list[int]], _layer: Any, given: tuple[Tensor]) -> tuple[Tensor]:
    return (given[0][wanted][None],)


class _PackedRoberta:
    """`_plain_log_probs` in int8, for the default masked model and its kin."""

    @torch.no_grad()
    def __init__(self, network: Any, threads: int) -> None:
        self._bert = PackedBert(network.base_model, [network.config.num_hidden_layers], threads)
        self._head = network.lm_head
        table, bias = self._head.decoder.weight, self._head.decoder.bias
        self._words = len(table)
        # What all words share cancels in the softmax, and would waste int8's few levels.
        self._output = pack_matrix(table, bias, "int8", table.mean(dim=0))

    @torch.inference_mode()
    def __call__(self, readings: list[_Reading]) -> list[float]:
        if not readings:
            return []
        states = self._bert.states([reading.shown for reading in readings])
        rows = torch.cat([own[0, one.places] for own, one in zip(states, readings, strict=True)])
        rows = self._head.layer_norm(functional.gelu(self._head.dense(rows)))
        blocks = zip(rows.split(_PACKED_ROWS), _answers(readings).split(_PACKED_ROWS), strict=True)
        return torch.cat(self._bert.map(self._predict, blocks)).tolist()

    def _predict(self, space: Buffers, block: tuple[Tensor, Tensor]) -> Tensor:
        rows, answers = block
        logits = space.linear(rows.numpy(), len(rows), self._output, "logits")
        return _of_answers(torch.from_numpy(logits)[: len(rows), : self._words], answers)


def _answers(readings: list[_Reading]) -> Tensor:
    return torch.tensor([one for reading in readings for one in reading.answers])


def _of_answers(logits: Tensor, answers: Tensor) -> Tensor:
    return -functional.cross_entropy(logits, answers, reduction="none")
