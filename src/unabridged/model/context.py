"""The optional parts that let a network read the sentences before the one it translates.

Each starts by changing nothing or little, and leaves a sentence that has no past as it was.
Segment memory needs no part here: it is the decoder's own attention, over a longer history.
"""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional

from unabridged.model.config import NetworkConfig, StackConfig
from unabridged.model.layers import Attention, Linear, Look
from unabridged.model.stack import Stack

_SHARPNESS = 3.0
_SHUT = -3.0


class GatedAttention(nn.Module):
    """Attention to the context, let into the states by a gate.

    Zhang et al. mix the two and normalise, which would disturb a frozen network from the first
    step. Here the gated reading is added, in units of the state's own size.
    """

    def __init__(self, config: NetworkConfig, size: StackConfig) -> None:
        super().__init__()
        self.attention = Attention(config.replace(scale_attention=True), size)
        self.own = Linear(config.width, config.width)
        self.read = Linear(config.width, config.width, bias=False)

    def forward(self, states: Tensor, look: Look, used: Tensor) -> Tensor:
        """`used` broadcasts to the states, and is false where there is no context."""
        normed = self.attention.norm(states)
        read = look(self.attention, normed)
        opened = torch.sigmoid(self.own(normed) + self.read(read)) * used
        size = states.detach().square().mean(-1, keepdim=True).sqrt()
        result: Tensor = states + opened * read * size
        return result


class ContextEncoder(nn.Module):
    """Zhang et al. (2018): one layer encodes the earlier sources, and every layer reads them."""

    def __init__(self, config: NetworkConfig) -> None:
        super().__init__()
        self.stack = Stack(config, config.encoder.replace(layers=1), causal=False)
        self.encoder, self.decoder = (
            nn.ModuleList(GatedAttention(config, size) for _ in range(size.layers))
            for size in (config.encoder, config.decoder)
        )

    def gates(self, causal: bool) -> list[GatedAttention]:
        side = self.decoder if causal else self.encoder
        return [gate for gate in side if isinstance(gate, GatedAttention)]

    @torch.no_grad()
    def begin(self, encoder: Stack) -> None:
        """Start as a copy of the encoder's first layer that nothing listens to yet."""
        self.stack.load_state_dict(encoder.state_dict(), strict=False)
        if self.stack.last_norm is not None:
            self.stack.last_norm.weight.fill_(1)
        for gate in (*self.gates(False), *self.gates(True)):
            gate.attention.out.weight.zero_()


class Cache(nn.Module):
    """Tu et al. (2018): decoder states of recent target words, found again by their source.

    Keys are compared by cosine at a learned sharpness, since in some checkpoints raw products run
    into the millions. The query and what it finds each pass through a learned map, which starts
    as the identity. Without those, a cache can repeat a word but not make another agree with it.
    """

    def __init__(self, config: NetworkConfig) -> None:
        super().__init__()
        assert config.context is not None
        self.slots = config.context.slots
        self.gate = Linear(3 * config.width, config.width)
        self.ask = Linear(config.width, config.width)
        self.tell = Linear(config.width, config.width, bias=False)
        self.sharpness = nn.Parameter(torch.ones(1))

    @torch.no_grad()
    def begin(self) -> None:
        for layer in (self.gate, self.ask, self.tell):
            layer.weight.zero_()
        self.gate.bias.fill_(_SHUT)

    def write(self, words: Sequence[int], crossed: Tensor, states: Tensor) -> Tensor:
        """The cache [slots, 2, width] after these words. Slots left empty are zero.

        A word that is there already gets the mean of its old and new entry. Another takes the
        slot that was written longest ago.
        """
        shares: dict[int, dict[int, float]] = {}
        for row, word in enumerate(words):
            old = shares.pop(word, {})
            shares[word] = {at: share / 2 for at, share in old.items()} | {row: 0.5 if old else 1.0}
            if len(shares) > self.slots:
                del shares[next(iter(shares))]
        mix = torch.zeros(self.slots, len(words))
        for slot, own in enumerate(shares.values()):
            mix[slot, list(own)] = torch.tensor(list(own.values()))
        rows = torch.cat([_unit(crossed), states], dim=1).detach()
        return (mix.to(rows) @ rows).view(self.slots, 2, -1)

    def forward(self, states: Tensor, crossed: Tensor, caches: Tensor) -> Tensor:
        """Mix states [batch, n, width] with what their source finds in [batch, slots, 2, width]."""
        keys, values = caches.unbind(2)
        filled = keys.any(2)[:, None]
        query = _unit(crossed)
        scores = _unit(query + self.ask(query)) @ keys.mT * (_SHARPNESS * self.sharpness)
        found = scores.masked_fill(~filled, -1e4).softmax(2).to(values) @ values
        found = found + self.tell(found)
        inputs = torch.cat([_unit(states), query, _unit(found)], dim=2) * states.shape[2] ** 0.5
        share = torch.sigmoid(self.gate(inputs)) * filled.any(2, keepdim=True)
        result: Tensor = states + share * (found - states)
        return result


def build_context(config: NetworkConfig) -> ContextEncoder | Cache | None:
    if config.context_kind == "encoder":
        return ContextEncoder(config)
    return Cache(config) if config.context_kind == "cache" else None


def _unit(vectors: Tensor) -> Tensor:
    return functional.normalize(vectors, dim=-1)
