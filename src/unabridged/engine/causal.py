"""A language model of `transformers` as a `Scorer`, by tree attention (Miao et al. 2024).

The model sees one long sequence, whose places are the slots of a cache. Each token attends to its
own ancestors alone. So nothing is padded or reordered, a sentence's prefixes share its prompt,
and all sentences share the instruction before it.
"""

import itertools
from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from unabridged.engine.stateful import reply_for
from unabridged.engine.tree import NOWHERE, Tree
from unabridged.engine.tree_attention import KernelAttention, MaskedAttention
from unabridged.errors import ConfigError
from unabridged.model.causal import CausalNetwork
from unabridged.model.vocabulary import Frame
from unabridged.search.scorer import ROOT, Context, Ints, Reply, Request, Tokens

# Prompts are read so many tokens at a time, which bounds the mask and the activations.
_TOKENS_AT_ONCE = 512


class CausalScorer:
    def __init__(self, network: CausalNetwork, frame: Frame) -> None:
        self._model, self._eos, self._frame = network.model, network.config.eos, frame
        self._tree = Tree(self._in_use)
        attention = KernelAttention if KernelAttention.suits(self._model) else MaskedAttention
        self._attention = attention(self._model)
        self._numbers = itertools.count()
        self._instruction = np.zeros(0, np.int64)
        self._prompts: dict[int, int] = {}
        """Each sentence's last slot before its translation."""
        self._live: dict[int, Ints] = {}

    @torch.no_grad()
    def admit(self, sources: Sequence[Tokens], contexts: Sequence[Context]) -> list[int]:
        if self._frame.before and not len(self._instruction):
            self._instruction = self._read([self._frame.before])
        prompts = [[*source, *self._frame.after] for source in sources]
        slots = [NOWHERE, *self._read(prompts).tolist()]
        ends = itertools.accumulate(map(len, prompts))
        handles = [next(self._numbers) for _ in sources]
        for handle, prompt, end in zip(handles, prompts, ends, strict=True):
            self._prompts[handle] = slots[end] if prompt else NOWHERE
        return handles

    @torch.no_grad()
    def step(self, sentences: Sequence[int], requests: Sequence[Request]) -> list[Reply]:
        if any(request.attention for request in requests):
            raise ConfigError("a language model has no attention to a source; leave out --coverage")
        pairs = list(zip(sentences, requests, strict=True))
        for sentence, request in pairs:
            if request.held is not None:
                self._live[sentence] = request.held[request.held != ROOT]
        parents = [np.where(r.parents == ROOT, self._prompts[s], r.parents) for s, r in pairs]
        tokens = np.concatenate([request.tokens for request in requests])
        nodes = self._tree.add(np.concatenate(parents))
        logits = self._forward(np.where(tokens == ROOT, self._frame.start[0], tokens), nodes, 0)
        replies, first = [], 0
        for sentence, request in pairs:
            own = slice(first, first := first + len(request.parents))
            held = nodes[:0] if request.held is None else self._live[sentence]
            self._live[sentence] = np.append(nodes[own], held)
            log_probs = logits[own].float().log_softmax(-1)
            replies.append(reply_for(log_probs, nodes[own], request, self._eos, self._frame.banned))
        return replies

    def release(self, sentence: int) -> None:
        del self._prompts[sentence]
        self._live.pop(sentence, None)

    def _read(self, prompts: Sequence[Tokens]) -> Ints:
        """Fill the cache with these tokens, and give their slots."""
        nodes = self._tree.chains(np.array([len(prompt) for prompt in prompts]))
        tokens = np.fromiter(itertools.chain(*prompts), np.int64)
        for first in range(0, len(nodes), _TOKENS_AT_ONCE):
            own = slice(first, first + _TOKENS_AT_ONCE)
            self._forward(tokens[own], nodes[own], logits_to_keep=1)
        return nodes

    def _forward(self, tokens: Ints, nodes: Ints, logits_to_keep: int) -> Tensor:
        depths, paths = self._tree.paths(nodes)
        shared = np.broadcast_to(self._instruction, (len(nodes), len(self._instruction)))
        paths, places = np.hstack([shared, paths]), depths + len(self._instruction)
        ids, positions = (torch.from_numpy(own).to(self._model.device) for own in (tokens, places))
        logits: Tensor = self._model(
            input_ids=ids[None],
            position_ids=positions[None],
            logits_to_keep=logits_to_keep,
            **self._attention.arguments(
                nodes, np.ascontiguousarray(paths), places + 1, self._tree.capacity
            ),
        ).logits[0]
        return logits

    def _in_use(self) -> Ints:
        prompts = np.array([*self._prompts.values()], np.int64)
        return np.concatenate([self._instruction[-1:], prompts, *self._live.values()])
