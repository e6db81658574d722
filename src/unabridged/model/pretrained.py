"""A pretrained encoder as the source's vectors (Edunov, Baevski & Auli 2019).

Its layers are normalised, mixed by learned shares, and projected to the network's width. It runs
on our own `Stack`, so a model folder holds all of it and needs no other download.
"""

from collections.abc import Sequence
from typing import Self

import torch
from torch import Tensor, nn
from torch.nn import functional

from unabridged.model.config import NetworkConfig, PretrainedConfig
from unabridged.model.layers import Dropout, Linear
from unabridged.model.padding import pad
from unabridged.model.stack import Stack, look_at, padding_bias, table

_TOKENS_AT_ONCE = 512
KEPT_BYTES = 4 << 30


class Kept(dict[tuple[int, ...], Tensor]):
    """What a frozen encoder made of the sources that training meets again and again."""

    room = KEPT_BYTES

    def __deepcopy__(self, _memo: object) -> Self:
        return self


class PretrainedEncoder(nn.Module):
    def __init__(self, config: NetworkConfig, own: PretrainedConfig) -> None:
        super().__init__()
        self.mixed = own.mixed
        self.words = table(config.source_vocabulary, own.width)
        self.stack = Stack(own.of_stack(config), own.size, causal=False)

    def forward(self, sources: Sequence[Sequence[int]]) -> list[Tensor]:
        """For each framed source, the normalised states [tokens, mixed layers, width]."""
        order = sorted(range(len(sources)), key=lambda number: -len(sources[number]))
        found: dict[int, Tensor] = {}
        while order:
            count = max(1, _TOKENS_AT_ONCE // len(sources[order[0]]))
            group, order = order[:count], order[count:]
            tokens, present = pad([sources[number] for number in group], self.words.device)
            places = torch.arange(tokens.shape[1], device=tokens.device)
            states = [self.stack.enter(functional.embedding(tokens, self.words), places)]
            for layer in self.stack.layers:
                states.append(layer(states[-1], look_at(None, padding_bias(present)), None))
            kept = torch.stack([states[number][present] for number in self.mixed], 1)
            normed = functional.layer_norm(kept, kept.shape[-1:])
            found.update(zip(group, normed.split(present.sum(1).tolist()), strict=True))
        return [found[number] for number in range(len(sources))]


class Pretrained(nn.Module):
    def __init__(self, config: NetworkConfig, own: PretrainedConfig) -> None:
        super().__init__()
        self.encoder = PretrainedEncoder(config, own).requires_grad_(False)
        self.shares = table(len(own.mixed))
        self.project = Linear(own.width, config.width)
        self.dropout = Dropout(config.dropout)
        self.kept: Kept | None = None

    def ready(self, frozen: bool) -> None:
        """For training. The word table never learns: most of its rows would not be met."""
        self.encoder.stack.requires_grad_(not frozen)
        self.kept = Kept() if frozen else None

    def train(self, mode: bool = True) -> Self:
        super().train(mode)
        self.encoder.eval()
        return self

    def forward(self, sources: Sequence[Sequence[int]]) -> Tensor:
        """Framed sources to [all their tokens, width]."""
        each = self.encoder(sources) if self.kept is None else self._recall(self.kept, sources)
        states = torch.cat(each).to(self.shares)
        mixed = torch.einsum("nlw,l->nw", states, self.shares.softmax(0))
        projected: Tensor = self.project(self.dropout(mixed))
        return projected

    def _recall(self, kept: Kept, sources: Sequence[Sequence[int]]) -> list[Tensor]:
        keys = [*map(tuple, sources)]
        new = [key for key in dict.fromkeys(keys) if key not in kept]
        with torch.autocast(self.shares.device.type, enabled=False):
            found = {key: own.half().cpu() for key, own in zip(new, self.encoder(new), strict=True)}
        for key, states in found.items():
            if states.nbytes <= kept.room:
                kept[key] = states
                kept.room -= states.nbytes
        return [found[key] if key in found else kept[key] for key in keys]
