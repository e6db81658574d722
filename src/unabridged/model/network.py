"""The one Transformer. It holds T5, Marian, M2M-100, NLLB and mBART weights, and our own."""

from collections.abc import Sequence

import torch
from torch import Tensor
from torch.nn import functional

from unabridged.model.config import NetworkConfig, PretrainedConfig, SpellingConfig
from unabridged.model.context import build_context
from unabridged.model.endings import build_ending
from unabridged.model.pretrained import Pretrained
from unabridged.model.sde import SoftDecoupled
from unabridged.model.stack import Aside, Stack, initialise, look_at, padding_bias, table
from unabridged.model.stepwise import Stepwise


class Network(Stepwise):
    config: NetworkConfig

    def __init__(self, config: NetworkConfig) -> None:
        super().__init__()
        self.config = config
        words = config.target_vocabulary
        self.embedding = table(words, config.width)
        self.source_embedding = (
            None if config.shared_embeddings else table(config.source_vocabulary, config.width)
        )
        self.encoder = Stack(config, config.encoder, causal=False)
        self.decoder = Stack(config, config.decoder, causal=True)
        self.output = None if config.tied_output else table(words, config.width)
        self.output_bias = table(words) if config.output_bias else None
        self.ending = build_ending(config)
        self.context = build_context(config)
        self.front: SoftDecoupled | Pretrained | None = None
        if isinstance(config.front, SpellingConfig):
            self.front = SoftDecoupled(config.front, config.source_vocabulary, config.width)
        elif isinstance(config.front, PretrainedConfig):
            self.front = Pretrained(config, config.front)

    @property
    def source_table(self) -> Tensor:
        return self.embedding if self.source_embedding is None else self.source_embedding

    def encode(self, tokens: Tensor, present: Tensor, aside: Aside | None = None) -> Tensor:
        """Tokens [batch, m], padded where `present` is false, to states [batch, m, width]."""
        if self.front is None:
            words = functional.embedding(tokens, self.source_table)
        else:
            rows = tokens[present].split(present.sum(1).tolist())
            vectors = self.source_vectors([row.tolist() for row in rows])
            words = vectors.new_zeros(*tokens.shape, self.config.width).index_put(
                (present,), vectors
            )
        return self.encoder.read(words, present, aside)

    def source_vectors(self, sources: Sequence[Sequence[int]]) -> Tensor:
        """[all their tokens, width]: what a network with a front has in place of table rows."""
        assert self.front is not None
        vectors = self.front.forward(sources) / self.config.embedding_scale
        if isinstance(self.front, Pretrained):
            return vectors
        tokens = torch.tensor([token for row in sources for token in row], device=vectors.device)
        return vectors + functional.embedding(tokens, self.source_table)

    def decode(
        self, tokens: Tensor, encoded: Tensor, present: Tensor, aside: Aside | None = None
    ) -> Tensor:
        """Decoder input [batch, n], padded on the right, to states [batch, n, width]."""
        places = torch.arange(tokens.shape[1], device=tokens.device)
        return self.decoder.forward(
            functional.embedding(tokens, self.embedding),
            places,
            look_at(None, self.decoder.bias(places - places[:, None])[None]),
            look_at(encoded, padding_bias(present)),
            aside,
        )

    def initialise(self) -> "Network":
        initialise(self, self.config.width)
        return self
