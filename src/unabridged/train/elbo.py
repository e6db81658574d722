"""The objective of FlowSeq: the evidence lower bound (ELBO), and the likelihood of the length."""

from dataclasses import dataclass
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from unabridged.model.flowseq.network import FlowNetwork
from unabridged.model.layers import generator
from unabridged.train.data import Batch
from unabridged.train.likelihood import word_log_probs
from unabridged.train.loop import Loss
from unabridged.train.options import ShapeOptions
from unabridged.train.sequence_packing import pack


class Terms(NamedTuple):
    """In nats, over a batch. Their sum is a bound on its negative log-likelihood."""

    length: Tensor
    reconstruction: Tensor
    divergence: Tensor
    """The KL divergence of the prior from the posterior, estimated from one draw."""


@dataclass
class Elbo:
    """The KL term's weight rises from zero. At full weight from the start, the posterior would
    become the prior before the decoder had found a use for the latents."""

    options: ShapeOptions
    kl_weight: float = 1.0

    def before_step(self, _network: nn.Module, step: int) -> None:
        self.kl_weight = min(1.0, (step + 1) / self.options.kl_warmup)

    def __call__(self, network: FlowNetwork, batch: Batch) -> Loss:
        found = terms(network, batch, self.options.word_dropout)
        total = found.length + found.reconstruction + self.kl_weight * found.divergence
        return Loss(total, sum(len(target) + 1 for target in batch.targets))


def terms(network: FlowNetwork, batch: Batch, word_dropout: float = 0.0) -> Terms:
    """With `word_dropout`, the posterior is blind to that share of the target's subwords."""
    device = network.embedding.device
    source, target = pack(batch.framed()[0], batch.targets, device)
    encoded = network.encode(source)
    lengths = torch.tensor([len(row) for row in batch.targets], device=device)
    by_length = network.length_log_probs(source, encoded, len(lengths))

    canvas, shape = network.canvas(source, encoded, target), target.tokens.shape
    seen = torch.rand(*shape, 1, device=device, generator=generator()) >= word_dropout
    noise = torch.randn(*shape, network.config.latent, device=device, generator=generator())
    words = functional.embedding(target.tokens, network.embedding) * seen
    latents, log_posterior = network.posterior(canvas, words, noise)
    log_prior = network.prior.log_density(latents, canvas.condition)
    states = network.decode(canvas, latents)[target.present]
    return Terms(
        -by_length.gather(1, lengths[:, None]).sum(),
        -word_log_probs(network, states, target.tokens[target.present]).sum(),
        (log_posterior - log_prior)[target.present].sum(),
    )
