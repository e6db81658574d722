"""Minimum risk training (Shen et al. 2016), mixed with likelihood."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import torch
from torch import Tensor

from unabridged.model.network import Network
from unabridged.train.data import Batch
from unabridged.train.likelihood import Likelihood, sentence_log_probs
from unabridged.train.loop import Loss
from unabridged.train.options import ObjectiveOptions

Tokens = Sequence[int]


@dataclass(frozen=True)
class MinimumRisk:
    """Lowers the expected cost over each source's reference and its distinct rivals.

    A sentence weighs as many tokens as its reference has, which is likelihood's scale.
    """

    options: ObjectiveOptions
    rivals: Callable[[Network, Batch], Sequence[Sequence[Tokens]]]
    """Outputs for each source. Any draws must come from torch's generator."""
    cost: Callable[[Tokens, Tokens], float]
    """Of an output, given the reference."""

    def __call__(self, network: Network, batch: Batch) -> Loss:
        groups = self._candidates(network, batch)
        sources = [
            source for source, group in zip(batch.sources, groups, strict=True) for _ in group
        ]
        outputs = [output for group in groups for output in group]
        scores = sentence_log_probs(network, Batch(batch.frame, sources, outputs))
        total = scores.new_zeros(())
        for group, log_probs in zip(groups, scores.split([*map(len, groups)]), strict=True):
            costs = scores.new_tensor([self.cost(output, group[0]) for output in group])
            risk = expected_risk(log_probs, costs, self.options.risk_sharpness)
            total = total + risk * (len(group[0]) + 1)
        if self.options.risk < 1:
            total = Likelihood(self.options)(network, batch).total.lerp(total, self.options.risk)
        return Loss(total, sum(len(target) + 1 for target in batch.targets))

    def _candidates(self, network: Network, batch: Batch) -> list[list[Tokens]]:
        """For each source: its reference, then the other outputs."""
        training = network.training
        with torch.no_grad(), torch.autocast(network.embedding.device.type, enabled=False):
            rivals = self.rivals(network.eval(), batch)
        network.train(training)
        return [
            list(dict.fromkeys(map(tuple, [reference, *outputs])))
            for reference, outputs in zip(batch.targets, rivals, strict=True)
        ]


def expected_risk(log_probs: Tensor, costs: Tensor, sharpness: float) -> Tensor:
    return ((sharpness * log_probs).softmax(0) * costs).sum()
