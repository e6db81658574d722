"""A language model of `transformers` as a `Scorer`, by tree attention (Miao et al. 2024).

The model sees one long sequence, whose places are the slots of a cache. A mask lets each token
attend to its own ancestors alone. So nothing is padded or reordered, a sentence's prefixes share
its prompt, and all sentences share the instruction before it.
"""

import inspect
import itertools
from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor
from transformers.cache_utils import Cache, DynamicLayer

from unabridged.engine.stateful import reply_for
from unabridged.engine.tree import NOWHERE, Tree
from unabridged.errors import ConfigError
from unabridged.model.causal import CausalNetwork
from unabridged.model.vocabulary import Frame
from unabridged.search.scorer import ROOT, Context, Ints, Reply, Request, Tokens

# Prompts are read so many tokens at a time, which bounds the mask and the activations.
_TOKENS_AT_ONCE = 512


class _Slots:
    """Where the next pass writes its keys and values, and how many slots it reads."""

    written: Tensor
    visible: int
    capacity: int


class _SlotLayer(DynamicLayer):
    def __init__(self, slots: _Slots) -> None:
        super().__init__()  # type: ignore[no-untyped-call]
        self._slots = slots
        self._stored: Tensor | None = None

    def update(self, keys: Tensor, values: Tensor, *_: Any, **__: Any) -> tuple[Tensor, Tensor]:  # type: ignore[override]
        slots, new = self._slots, torch.stack([keys, values])
        stored = new[..., :0, :] if self._stored is None else self._stored
        if (more := slots.capacity - stored.shape[-2]) > 0:
            stored = self._stored = torch.nn.functional.pad(stored, (0, 0, 0, more))
        stored.index_copy_(-2, slots.written, new)
        return stored[0, ..., : slots.visible, :], stored[1, ..., : slots.visible, :]


class CausalScorer:
    def __init__(self, network: CausalNetwork, frame: Frame) -> None:
        self._model, self._eos, self._frame = network.model, network.config.eos, frame
        self._slots, self._tree = _Slots(), Tree(self._in_use)
        depth = self._model.config.get_text_config().num_hidden_layers
        cache = Cache(layers=[_SlotLayer(self._slots) for _ in range(depth)])
        # transformers has renamed this argument.
        renamed = "cache" in inspect.signature(self._model.forward).parameters
        self._cache = {"cache" if renamed else "past_key_values": cache}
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
        visible = int(max(paths.max(), self._instruction.max(initial=0))) + 1
        seen = np.zeros((len(nodes), visible), bool)
        np.put_along_axis(seen, paths, True, axis=1)
        seen[:, NOWHERE], seen[:, self._instruction] = False, True
        device, kind = self._model.device, self._model.dtype
        ids, places, written, mask = (
            torch.from_numpy(array).to(device)
            for array in (tokens, depths + len(self._instruction), nodes, ~seen)
        )
        slots = self._slots
        slots.written, slots.visible, slots.capacity = written, visible, self._tree.capacity
        logits: Tensor = self._model(
            input_ids=ids[None],
            position_ids=places[None],
            attention_mask=mask[None, None].to(kind) * torch.finfo(kind).min,
            use_cache=True,
            logits_to_keep=logits_to_keep,
            **self._cache,
        ).logits[0]
        return logits

    def _in_use(self) -> Ints:
        prompts = np.array([*self._prompts.values()], np.int64)
        return np.concatenate([self._instruction[-1:], prompts, *self._live.values()])
