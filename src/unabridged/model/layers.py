"""The parts of a Transformer layer. Weights start unset: load them, or initialise the network."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import lru_cache, partial

import torch
from torch import Tensor, nn
from torch.nn import functional

from unabridged.model.config import NetworkConfig, StackConfig

_ACTIVATIONS: dict[str, Callable[[Tensor], Tensor]] = {
    "relu": functional.relu,
    "gelu": functional.gelu,
    "gelu_tanh": partial(functional.gelu, approximate="tanh"),
    "swish": functional.silu,
}
_DRAWS: ContextVar[torch.Generator | None] = ContextVar("draws", default=None)


class Linear(nn.Linear):
    def reset_parameters(self) -> None:
        """Skip the random start, which would take longer than loading the weights."""


class Dropout(nn.Dropout):
    """On a CPU, drawing a mask costs as much as a matrix product, so masks are cut from a pool."""

    def forward(self, states: Tensor) -> Tensor:
        if not (self.training and self.p and states.is_cpu):
            return super().forward(states)
        count = states.numel()
        pool = _mask_pool(self.p, states.dtype, 2 << max(count.bit_length(), 20))
        start = int(torch.randint(len(pool) - count, (), generator=generator()))
        return states * pool[start : start + count].view(states.shape)


def generator() -> torch.Generator | None:
    """What this thread draws from in training. None is torch's own."""
    return _DRAWS.get()


@contextmanager
def dropout_seed(seed: int) -> Iterator[None]:
    """Give this thread's CPU dropout the draws that `torch.manual_seed` would give all threads."""
    token = _DRAWS.set(torch.Generator().manual_seed(seed))
    try:
        yield
    finally:
        _DRAWS.reset(token)


@lru_cache(maxsize=8)
@torch.inference_mode(False)  # training may later use a pool that was made without gradients
def _mask_pool(rate: float, dtype: torch.dtype, size: int) -> Tensor:
    kept = torch.rand(size, generator=torch.Generator().manual_seed(size)) >= rate
    return kept.to(dtype) / (1 - rate)


class Norm(nn.Module):
    def __init__(self, config: NetworkConfig) -> None:
        super().__init__()
        self.epsilon = config.norm_epsilon
        self.weight = nn.Parameter(torch.ones(config.width))
        self.bias = nn.Parameter(torch.zeros(config.width)) if config.norm == "layer" else None

    def forward(self, states: Tensor) -> Tensor:
        if self.bias is None:
            return functional.rms_norm(states, self.weight.shape, self.weight, self.epsilon)
        return functional.layer_norm(
            states, self.weight.shape, self.weight, self.bias, self.epsilon
        )


class Attention(nn.Module):
    def __init__(self, config: NetworkConfig, stack: StackConfig) -> None:
        super().__init__()
        inner = stack.heads * stack.head_width
        self.heads = stack.heads
        self.scale = stack.head_width**-0.5 if config.scale_attention else 1.0
        self.norm = Norm(config)
        self.query = Linear(config.width, inner, config.bias)
        self.key = Linear(config.width, inner, config.bias)
        self.value = Linear(config.width, inner, config.bias)
        self.out = Linear(inner, config.width, config.bias)

    def forward(self, states: Tensor, keys: Tensor, values: Tensor, bias: Tensor) -> Tensor:
        """Let states [batch, n, width] read keys and values [batch, m, inner].

        `bias` broadcasts to [batch, heads, n, m], and is minus infinity where a key is hidden.
        """
        queries = self._heads(self.query(states))
        keys, values, bias = self._heads(keys), self._heads(values), bias.to(queries)
        if queries.requires_grad and queries.is_cpu and queries.dtype == torch.bfloat16:
            # The fused kernel's backward pass is five times slower than this at sentence lengths.
            mixed = torch.add(bias, queries @ keys.mT, alpha=self.scale).softmax(-1) @ values
        else:
            mixed = functional.scaled_dot_product_attention(
                queries, keys, values, bias, scale=self.scale
            )
        result: Tensor = self.out(mixed.transpose(1, 2).flatten(2))
        return result

    def weights(self, states: Tensor, keys: Tensor, bias: Tensor) -> Tensor:
        """Where `forward` looks, as the mean over heads: [batch, n, m]."""
        scores = self._heads(self.query(states)) @ self._heads(keys).mT
        return (scores.float() * self.scale + bias).softmax(-1).mean(1)

    def _heads(self, states: Tensor) -> Tensor:
        return torch.unflatten(states, -1, (self.heads, -1)).transpose(1, 2)


class FeedForward(nn.Module):
    def __init__(self, config: NetworkConfig, stack: StackConfig) -> None:
        super().__init__()
        self.activation = _ACTIVATIONS[config.activation]
        self.norm = Norm(config)
        self.up = Linear(config.width, stack.feed_forward, config.bias)
        self.gate = Linear(config.width, stack.feed_forward, config.bias) if config.gated else None
        self.down = Linear(stack.feed_forward, config.width, config.bias)

    def forward(self, states: Tensor) -> Tensor:
        hidden = self.activation(self.up(states))
        result: Tensor = self.down(hidden if self.gate is None else hidden * self.gate(states))
        return result


Look = Callable[[Attention, Tensor], Tensor]
"""Applies an attention to states. Its maker knows where keys come from: a batch, or a cache."""


class Layer(nn.Module):
    def __init__(self, config: NetworkConfig, stack: StackConfig, crossed: bool) -> None:
        super().__init__()
        self.pre_norm = config.pre_norm
        self.attention = Attention(config, stack)
        self.cross = Attention(config, stack) if crossed else None
        self.feed_forward = FeedForward(config, stack)
        self.dropout = Dropout(config.dropout)

    def forward(
        self,
        states: Tensor,
        look: Look,
        look_across: Look | None,
        aside: Callable[[Tensor], Tensor] | None = None,
    ) -> Tensor:
        states = self._add(states, self.attention.norm, partial(look, self.attention))
        if aside is not None:
            states = aside(states)
        if self.cross is not None and look_across is not None:
            states = self._add(states, self.cross.norm, partial(look_across, self.cross))
        return self._add(states, self.feed_forward.norm, self.feed_forward)

    def _add(self, states: Tensor, norm: Norm, part: Callable[[Tensor], Tensor]) -> Tensor:
        result: Tensor = states + self.dropout(part(norm(states) if self.pre_norm else states))
        return result if self.pre_norm else norm.forward(result)
