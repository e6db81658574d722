"""The one Transformer. It holds T5, Marian, M2M-100, NLLB and mBART weights, and our own."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from unabridged.model.config import NetworkConfig, StackConfig
from unabridged.model.endings import build_ending
from unabridged.model.layers import Attention, Dropout, Layer, Look, Norm
from unabridged.model.positions import relative_buckets, sinusoids


class Stack(nn.Module):
    """The encoder or the decoder, from word vectors to final states."""

    positions: Tensor | None
    buckets: Tensor

    def __init__(self, config: NetworkConfig, size: StackConfig, causal: bool) -> None:
        super().__init__()
        self.config = config
        self.causal = causal
        self.relative: Tensor | None = None
        if config.positions == "relative":
            self.positions = None
            self.relative = _table(config.relative_buckets, size.heads)
            self.register_buffer("buckets", relative_buckets(config, causal), persistent=False)
        elif config.positions == "learned":
            self.positions = _table(config.max_positions, config.width)
        else:
            self.register_buffer("positions", sinusoids(config), persistent=False)
        self.first_norm = Norm(config) if config.embedding_norm else None
        self.layers = nn.ModuleList(Layer(config, size, causal) for _ in range(size.layers))
        self.last_norm = Norm(config) if config.pre_norm else None
        self.dropout = Dropout(config.dropout)

    def forward(
        self, words: Tensor, places: Tensor, look: Look, look_across: Look | None = None
    ) -> Tensor:
        """Run word vectors [batch, n, width] that stand at `places`."""
        states = words * self.config.embedding_scale
        if self.positions is not None:
            states = states + self.positions[places]
        if self.first_norm is not None:
            states = self.first_norm(states)
        if states.is_cpu and torch.is_autocast_enabled("cpu") and not self.config.pre_norm:
            # Each sum is normalised at once, so float32 would add only conversions.
            states = states.to(torch.get_autocast_dtype("cpu"))
        states = self.dropout(states)
        for layer in self.layers:
            states = layer(states, look, look_across)
        return states if self.last_norm is None else self.last_norm.forward(states)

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


class Network(nn.Module):
    def __init__(self, config: NetworkConfig) -> None:
        super().__init__()
        self.config = config
        words = config.target_vocabulary
        self.embedding = _table(words, config.width)
        self.source_embedding = (
            None if config.shared_embeddings else _table(config.source_vocabulary, config.width)
        )
        self.encoder = Stack(config, config.encoder, causal=False)
        self.decoder = Stack(config, config.decoder, causal=True)
        self.output = None if config.tied_output else _table(words, config.width)
        self.output_bias = _table(words) if config.output_bias else None
        self.ending = build_ending(config)

    @property
    def source_table(self) -> Tensor:
        return self.embedding if self.source_embedding is None else self.source_embedding

    @property
    def output_table(self) -> Tensor:
        return self.embedding if self.output is None else self.output

    def encode(self, tokens: Tensor, present: Tensor) -> Tensor:
        """Tokens [batch, m], padded where `present` is false, to states [batch, m, width]."""
        places = torch.arange(tokens.shape[1], device=tokens.device)
        bias = self.encoder.bias(places - places[:, None]) + padding_bias(present)
        words = functional.embedding(tokens, self.source_table)
        return self.encoder.forward(words, places, look_at(None, bias))

    def decode(self, tokens: Tensor, encoded: Tensor, present: Tensor) -> Tensor:
        """Decoder input [batch, n], padded on the right, to states [batch, n, width]."""
        places = torch.arange(tokens.shape[1], device=tokens.device)
        return self.decoder.forward(
            functional.embedding(tokens, self.embedding),
            places,
            look_at(None, self.decoder.bias(places - places[:, None])[None]),
            look_at(encoded, padding_bias(present)),
        )

    def logits(self, states: Tensor) -> Tensor:
        """Decoder states [..., width] to logits [..., vocabulary], before the ending's say."""
        scaled = states * self.config.output_scale
        return functional.linear(scaled, self.output_table, self.output_bias)

    def log_probs(self, states: Tensor, lengths: Tensor, source_lengths: Tensor) -> Tensor:
        """[rows, vocabulary] for states [rows, width] that follow `lengths` target subwords.

        The EoS column is the log-probability of stopping there, whatever the ending.
        """
        logits = self.logits(states).float()
        stop = self.ending(states, logits[:, self.config.eos].clone(), lengths, source_lengths)
        logits[:, self.config.eos] = stop.logit
        total: Tensor = torch.logaddexp(logits.logsumexp(1), stop.withheld)
        return logits - total[:, None]

    @torch.no_grad()
    def initialise(self) -> "Network":
        """Draw fresh weights from torch's generator."""
        for name, weight in self.named_parameters():
            if name.endswith("bias"):
                weight.zero_()
            elif weight.ndim == 1:
                weight.fill_(1)
            elif name.endswith(".weight"):
                nn.init.xavier_uniform_(weight)
            else:
                weight.normal_(std=self.config.width**-0.5)
        return self


def padding_bias(present: Tensor) -> Tensor:
    """[batch, m] to an attention bias [batch, 1, 1, m] that hides the padding."""
    return torch.where(present, 0.0, -torch.inf)[:, None, None, :]


def look_at(other: Tensor | None, bias: Tensor) -> Look:
    """Attention to `other`, or with None to the states themselves."""

    def look(attention: Attention, states: Tensor) -> Tensor:
        seen = states if other is None else other
        return attention.forward(states, attention.key(seen), attention.value(seen), bias)

    return look


def _table(*shape: int) -> nn.Parameter:
    return nn.Parameter(torch.empty(shape))
