"""Dropout that rises as a network gets the chance to learn its corpus by heart.

It follows the passes made so far and not the length of the run, so a run can be made longer.
"""

from dataclasses import dataclass

from torch import nn

_PASSES_A_RISE = 7
_RISE = 0.05
_MOST_RISES = 4


@dataclass(frozen=True)
class RisingDropout:
    first: float
    steps_a_pass: float

    def rate(self, step: int) -> float:
        rises = step // (self.steps_a_pass * _PASSES_A_RISE)
        return self.first + _RISE * min(rises, _MOST_RISES)

    def __call__(self, network: nn.Module, step: int) -> None:
        set_dropout(network, self.rate(step))


def set_dropout(network: nn.Module, rate: float) -> None:
    for module in network.modules():
        if isinstance(module, nn.Dropout):
            module.p = rate
