"""What the Transformer and the LSTM share: from a decoder state to the next token."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from unabridged.model.config import StepwiseConfig
from unabridged.model.endings import Ending


class Stepwise(nn.Module):
    config: StepwiseConfig
    embedding: nn.Parameter
    output: nn.Parameter | None
    output_bias: nn.Parameter | None
    ending: Ending

    @property
    def output_table(self) -> Tensor:
        return self.embedding if self.output is None else self.output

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
