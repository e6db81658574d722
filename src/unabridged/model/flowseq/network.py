"""FlowSeq's network: P(y|x) = P(l|x) ∫ p(z|x,l) Π P(y_t|z,x) dz, with one latent for each subword.

The prior p is a flow, and training draws z from a Gaussian posterior that reads the target.

We depart from the paper to learn in minutes. Latents are short, so the flow has one scale and its
linear maps one head. Prior, posterior and decoder all begin from a *canvas*: the encoded source,
stretched to the target's length. Attention leans towards near places. And a length is not one of a
fixed range of classes, but follows a bell curve to which each source subword adds.
"""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from unabridged.model.config import FlowConfig
from unabridged.model.flowseq.flow import Condition, Flow, standard_log_density
from unabridged.model.layers import Layer, Linear, Look
from unabridged.model.padding import Side, apart
from unabridged.model.stack import Stack, initialise, look_at, table

_LEAST_VARIANCE = 0.05
# For each place between a target subword and a source one: nats in copying, and in attention.
_COPY_SLOPE, _CROSS_SLOPE = 2.0, 0.5


class Canvas(NamedTuple):
    condition: Condition
    look_across: Look


class FlowNetwork(nn.Module):
    def __init__(self, config: FlowConfig) -> None:
        super().__init__()
        self.config = config
        self.embedding = table(config.target_vocabulary, config.width)
        self.output_bias = table(config.target_vocabulary)
        self.encoder = Stack(config, config.encoder, causal=False)
        self.fertility = Linear(config.width, 2)
        self.layers = nn.ModuleDict(
            {name: Layer(config, config.decoder, crossed=True) for name in ("canvas", "posterior")}
            | {
                f"decoder{number}": Layer(config, config.decoder, crossed=True)
                for number in range(config.decoder.layers)
            }
        )
        self.gaussian = Linear(config.width, 2 * config.latent)
        self.widen = Linear(config.latent, config.width)
        self.prior = Flow(config)

    @torch.no_grad()
    def initialise(self) -> "FlowNetwork":
        initialise(self, self.config.width)
        self.prior.begin()
        self.fertility.weight.zero_()
        self.gaussian.weight[self.config.latent :] = 0
        return self

    def encode(self, source: Side) -> Tensor:
        words = functional.embedding(source.tokens, self.embedding)
        return self.encoder.forward(words, source.places, self._look_within(source))

    def length_log_probs(self, source: Side, encoded: Tensor, sentences: int) -> Tensor:
        """[sentences, lengths from 0]. The subwords' means add up, and so do their variances."""
        # Scaled down, as a step on these weights moves a sum over the whole sentence.
        raw = self.fertility(encoded * self.config.width**-0.5).float()[source.present]
        each = functional.softplus(raw + raw.new_tensor([0.5, -1.0]))
        sums = each.new_zeros(sentences, 2).index_add(0, source.sentences[source.present], each)
        mean, variance = sums[:, :1], sums[:, 1:] + _LEAST_VARIANCE
        lengths = torch.arange(self.config.max_positions, device=sums.device)
        return (-0.5 * (lengths - mean).square() / variance).log_softmax(1)

    def canvas(self, source: Side, encoded: Tensor, target: Side) -> Canvas:
        """Of the target it reads only the length."""
        same = target.sentences[:, :, None] == source.sentences[:, None, :]
        size = (target.sentences[:, :, None] == target.sentences[:, None, :]).sum(-1)
        # The source's EoS has no counterpart.
        level = (target.places + 0.5) * (same.sum(-1) - 1) / size - 0.5
        offsets, hidden = source.places[:, None, :] - level[..., None], apart(target, source)
        copied = (hidden[:, 0] - _COPY_SLOPE * offsets.abs()).softmax(-1) @ encoded
        waves = self.encoder.positions
        assert waves is not None
        to_end = (size - 1 - target.places).clamp(max=len(waves) - 1)
        states = copied + (0.5 * waves[to_end].flip(-1)).to(copied.dtype)

        look = self._look_within(target)
        across = look_at(encoded, hidden + _CROSS_SLOPE * self._nearness(offsets))
        states = self.layers["canvas"](states, look, across)
        return Canvas(Condition(states, target.places, look), across)

    def posterior(self, canvas: Canvas, words: Tensor, noise: Tensor) -> tuple[Tensor, Tensor]:
        """Latents for the target's word vectors, drawn by this noise, and their log-density."""
        states, _, look = canvas.condition
        states = states + (words * self.config.embedding_scale).to(states.dtype)
        states = self.layers["posterior"](states, look, canvas.look_across)
        mean, log_deviation = self.gaussian(states).to(noise.dtype).chunk(2, -1)
        latents = mean + noise * log_deviation.exp()
        return latents, standard_log_density(noise) - log_deviation.sum(-1)

    def decode(self, canvas: Canvas, latents: Tensor) -> Tensor:
        given, _, look = canvas.condition
        states: Tensor = given + self.widen(latents)
        for number in range(self.config.decoder.layers):
            states = self.layers[f"decoder{number}"](states, look, canvas.look_across)
        return states

    def log_probs(self, states: Tensor) -> Tensor:
        """[..., vocabulary]. The length is settled, so EoS is no choice."""
        logits = functional.linear(states, self.embedding, self.output_bias).float()
        logits[..., self.config.eos] = -torch.inf
        return logits.log_softmax(-1)

    def _look_within(self, side: Side) -> Look:
        cells = torch.arange(side.places.shape[1], device=side.places.device)
        return look_at(None, apart(side, side) + self._nearness((cells - cells[:, None])[None]))

    def _nearness(self, offsets: Tensor) -> Tensor:
        """An attention bias [rows, heads, n, m] for key minus query places [rows, n, m].

        Heads favour the place before and the place after by turns, each pair less than the last.
        """
        heads = torch.arange(self.config.decoder.heads, device=offsets.device)[:, None, None]
        return -(offsets[:, None] - (heads % 2 * 2 - 1)).abs() / 5.0 ** (heads // 2)
