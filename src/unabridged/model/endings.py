"""How a model decides to stop.

The output layer has one EoS column. An ending may replace that column's logit, and may hold back
probability for outcomes that search can never choose. Every scorer and the training loop ask the
ending through `forward`, so a new one works everywhere at once.
"""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from unabridged.model.config import StepwiseConfig
from unabridged.model.layers import Linear

# Not minus infinity, which has no gradient.
_NEVER = -1e30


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

    def __init__(self, config: StepwiseConfig) -> None:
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


class GuidedMultiEos(Ending):
    """MultiEoS with a length prior. The types divide the usual EoS's probability among them.

    In the paper, each type has a vector, and learns from the decoder's state when it is due. That
    takes long training, and absolute positions, which T5 lacks. Here the ending is told both
    lengths. Types of lengths already passed get nothing, and the others share by a normal
    distribution of the target's length given the source's. An early stop thus loses nearly all to
    later types, and no word's probability changes, so a trained model converts without harm.
    """

    prior: Tensor

    def __init__(self, config: StepwiseConfig) -> None:
        super().__init__()
        self.max_length = config.ending.types - 1
        self.types = config.ending.types
        # A target has about `ratio * m` subwords, give or take `spread * √m`. It is counted from
        # the corpus and not trained, as likelihood would give everything to the present length.
        self.register_buffer("prior", torch.ones(2))

    def forward(
        self, states: Tensor, eos_logit: Tensor, lengths: Tensor, source_lengths: Tensor
    ) -> Stop:
        ratio, spread = self.prior.float().unbind()
        sources, here = source_lengths.clamp(min=1)[:, None], lengths[:, None]
        types = torch.arange(self.types, device=states.device)
        logits = -((types - ratio * sources) ** 2) / (2 * spread**2 * sources)
        logits = logits.masked_fill(types < here, _NEVER).log_softmax(1) + eos_logit[:, None]
        return Stop(logits.gather(1, here).squeeze(1), logits.scatter(1, here, _NEVER).logsumexp(1))


class StopGate(Ending):
    """Lets the usual EoS through only as far as the output is long enough for its source.

    The share that it stops is withheld, like a wrong-length type of MultiEoS. Passed on to the
    words, it would make rambling on after an early full stop cheap. So every word keeps its
    probability, and an output's score changes by `log_open` at its last position alone.
    """

    def __init__(self) -> None:
        super().__init__()
        self.settings = nn.Parameter(torch.zeros(4))

    def logit(self, lengths: Tensor, source_lengths: Tensor) -> Tensor:
        """Linear in the length, and zero at one that is learned as a curve in the source's."""
        log_slope, log_ratio, spread, spare = self.settings.float().unbind()
        sources = source_lengths.float()
        least = log_ratio.exp() * sources - spread * sources.sqrt() - spare
        return log_slope.exp() * (lengths - least)

    def log_open(self, lengths: Tensor, source_lengths: Tensor) -> Tensor:
        return functional.logsigmoid(self.logit(lengths, source_lengths))

    def forward(
        self, states: Tensor, eos_logit: Tensor, lengths: Tensor, source_lengths: Tensor
    ) -> Stop:
        logit = self.logit(lengths, source_lengths)
        return Stop(
            eos_logit + functional.logsigmoid(logit), eos_logit + functional.logsigmoid(-logit)
        )


def build_ending(config: StepwiseConfig) -> Ending:
    if config.ending.kind == "gate":
        return StopGate()
    if config.ending.length_prior:
        return GuidedMultiEos(config)
    return MultiEos(config) if config.ending.kind == "multi" else Ending()
