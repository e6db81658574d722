"""How a model decides to stop.

The output layer has one EoS column. An ending may replace that column's logit, and may hold back
probability for outcomes that search can never choose. Every scorer and the training loop ask the
ending through `forward`, so a new one works everywhere at once.
"""

from typing import NamedTuple

import torch
from torch import Tensor, nn

from unabridged.model.config import NetworkConfig
from unabridged.model.layers import Linear


class Stop(NamedTuple):
    logit: Tensor
    """[rows]: the logit of stopping here."""
    withheld: Tensor
    """[rows]: the log-sum of further logits that count in the softmax but cannot be chosen."""


class Ending(nn.Module):
    """The usual ending: one EoS type, shared by all lengths."""

    max_length: int | None = None

    def forward(
        self, states: Tensor, eos_logit: Tensor, lengths: Tensor, source_lengths: Tensor
    ) -> Stop:
        """Judge decoder states [rows, width] that follow `lengths` [rows] target subwords."""
        return Stop(eos_logit, torch.full_like(eos_logit, -torch.inf))


class MultiEos(Ending):
    """Shi, Xiao & Knight (2020): a target of length l ends in its own type, [EOS-l].

    The types take the place of the shared EoS column. Wrong-length types keep their share of the
    softmax, as trained, unless `renormalise` is set.
    """

    def __init__(self, config: NetworkConfig) -> None:
        super().__init__()
        self.max_length = config.ending.types - 1
        self.renormalise = config.ending.renormalise
        self.types = Linear(config.width, config.ending.types)

    def forward(
        self, states: Tensor, eos_logit: Tensor, lengths: Tensor, source_lengths: Tensor
    ) -> Stop:
        logits = self.types(states).float()
        right = logits.gather(1, lengths[:, None]).squeeze(1)
        if self.renormalise:
            return Stop(right, torch.full_like(right, -torch.inf))
        return Stop(right, logits.scatter(1, lengths[:, None], -torch.inf).logsumexp(1))


def build_ending(config: NetworkConfig) -> Ending:
    return MultiEos(config) if config.ending.kind == "multi" else Ending()
