"""A stack of layers, and the ways it is told where to look."""

from collections.abc import Callable
from functools import partial

import torch
from torch import Tensor, nn

from unabridged.model.config import NetworkConfig, StackConfig
from unabridged.model.layers import Attention, Dropout, Layer, Look, Norm
from unabridged.model.positions import relative_buckets, sinusoids

Aside = Callable[[int, Tensor], Tensor]
"""Given a layer's number, changes its states after self-attention."""


class Stack(nn.Module):
    """The encoder or the decoder, from word vectors to final states."""

    positions: Tensor | None
    buckets: Tensor

    def __init__(self, config: NetworkConfig, size: StackConfig, causal: bool) -> None:
        super().__init__()
        self.config = config
        self.causal = causal
        self.relative: Tensor | None = None
        # Places count afresh in each sentence, so only offsets tell a memory from the present.
        if config.positions == "relative" or (causal and config.context_kind == "memory"):
            self.relative = table(config.relative_buckets, size.heads)
            self.register_buffer("buckets", relative_buckets(config, causal), persistent=False)
        if config.positions == "relative":
            self.positions = None
        elif config.positions == "learned":
            self.positions = table(config.max_positions, config.width)
        else:
            self.register_buffer("positions", sinusoids(config), persistent=False)
        self.first_norm = Norm(config) if config.embedding_norm else None
        self.layers = nn.ModuleList(Layer(config, size, causal) for _ in range(size.layers))
        self.last_norm = Norm(config) if config.pre_norm else None
        self.dropout = Dropout(config.dropout)

    def forward(
        self,
        words: Tensor,
        places: Tensor,
        look: Look,
        look_across: Look | None = None,
        aside: Aside | None = None,
    ) -> Tensor:
        """Run word vectors [batch, n, width] that stand at `places`."""
        states = self.enter(words, places)
        if states.is_cpu and torch.is_autocast_enabled("cpu") and not self.config.pre_norm:
            # Each sum is normalised at once, so float32 would add only conversions.
            states = states.to(torch.get_autocast_dtype("cpu"))
        states = self.dropout(states)
        for number, layer in enumerate(self.layers):
            states = layer(states, look, look_across, partial(aside, number) if aside else None)
        return states if self.last_norm is None else self.last_norm.forward(states)

    def enter(self, words: Tensor, places: Tensor) -> Tensor:
        """What the first layer gets."""
        states = words * self.config.embedding_scale
        if self.positions is not None:
            states = states + self.positions[places]
        return states if self.first_norm is None else self.first_norm.forward(states)

    def read(self, words: Tensor, present: Tensor, aside: Aside | None = None) -> Tensor:
        """Encode word vectors [batch, m, width], which are padding where `present` is false."""
        places = torch.arange(words.shape[1], device=words.device)
        bias = self.bias(places - places[:, None]) + padding_bias(present)
        return self.forward(words, places, look_at(None, bias), aside=aside)

    def each_layer(self) -> list[Layer]:
        return [layer for layer in self.layers if isinstance(layer, Layer)]

    def bias(self, offsets: Tensor) -> Tensor:
        """Self-attention bias [..., heads or 1, n, m] for key minus query places [..., n, m]."""
        if self.relative is None:
            bias = torch.zeros((*offsets.shape, 1), device=offsets.device)
        else:
            bias = self.relative[self.buckets[offsets + self.config.max_positions - 1]]
        if self.causal:
            bias = bias.masked_fill(offsets[..., None] > 0, -torch.inf)
        return bias.movedim(-1, -3)


def padding_bias(present: Tensor) -> Tensor:
    """[batch, m] to an attention bias [batch, 1, 1, m] that hides the padding."""
    return torch.where(present, 0.0, -torch.inf)[:, None, None, :]


def look_at(other: Tensor | None, bias: Tensor) -> Look:
    """Attention to `other`, or with None to the states themselves."""

    def look(attention: Attention, states: Tensor) -> Tensor:
        seen = states if other is None else other
        return attention.forward(states, attention.key(seen), attention.value(seen), bias)

    return look


def table(*shape: int) -> nn.Parameter:
    return nn.Parameter(torch.empty(shape))


@torch.no_grad()
def initialise(network: nn.Module, width: int) -> None:
    """Draw fresh weights from torch's generator."""
    for name, weight in network.named_parameters():
        if name.startswith("front.encoder."):
            continue
        if name.endswith("bias"):
            weight.zero_()
        elif weight.ndim == 1:
            weight.fill_(1)
        elif name.endswith(".weight"):
            nn.init.xavier_uniform_(weight)
        else:
            weight.normal_(std=width**-0.5)
