"""One matrix that learns online, by steps scaled with its curvature (Martens & Grosse 2015).

A step is the gradient, whitened on one side by the inputs seen so far and on the other by the
errors. So it moves mostly what is particular to the corrected sentence, and spares the rest.
"""

from dataclasses import dataclass
from typing import NamedTuple

import torch
from torch import Tensor

# Before it has seen any, a matrix acts as if it had seen so many tokens for each of its outputs.
_PRIOR_TOKENS = 20
# How far each step pulls everything back to where it began.
_DECAY = 0.002


class Direction(NamedTuple):
    """The whitened gradient, as a product of two thin matrices."""

    left: Tensor
    right: Tensor
    slope: float
    """How fast the loss falls along it."""


@dataclass
class Adapted:
    weight: Tensor
    """[outputs, inputs]"""
    inverse: Tensor
    """[blocks, size, size]: the inverse of the prior plus the inputs' summed outer products."""
    errors: Tensor
    """[outputs, outputs]: the summed outer products of the gradients at the outputs."""
    counts: Tensor
    """The tokens in that sum, and the inverse of the prior."""

    @staticmethod
    def of(base: Tensor, widest: int) -> "Adapted":
        """Inputs are whitened in blocks of at most `widest`, which bounds the memory."""
        outputs, inputs = base.shape
        blocks = next(n for n in range(1, inputs + 1) if not inputs % n and inputs <= n * widest)
        inverse = base.new_zeros(blocks, inputs // blocks, inputs // blocks)
        return Adapted(base.clone(), inverse, base.new_zeros(outputs, outputs), base.new_zeros(2))

    def direction(self, inputs: Tensor, gradients: Tensor) -> Direction:
        """Take in each token's input [n, inputs] and the gradient [n, outputs] at its output."""
        left = self._whiten_errors(gradients) / len(self.weight)
        right = self._whiten_inputs(inputs)
        return Direction(left, right, float(((gradients @ left) * (inputs @ right.T)).sum()))

    def step(self, base: Tensor, direction: Direction, rate: float) -> None:
        self.weight.lerp_(base, _DECAY).addmm_(direction.left, direction.right, alpha=-rate)

    def _whiten_inputs(self, inputs: Tensor) -> Tensor:
        """Take the inputs into the inverse, by Woodbury's identity, and multiply them by it."""
        diagonal = self.inverse.diagonal(dim1=1, dim2=2)
        if not self.counts[1]:
            self.counts[1] = 1 / (_PRIOR_TOKENS * len(self.weight) * inputs.square().mean() + 1e-12)
            diagonal.fill_(self.counts[1])
        blocks = inputs.unflatten(1, (len(self.inverse), -1)).transpose(0, 1)
        through = blocks @ self.inverse
        inner = through @ blocks.mT + torch.eye(len(inputs), device=inputs.device)
        whitened: Tensor = torch.linalg.solve(inner, through)
        self.inverse.baddbmm_(through.mT, whitened, beta=1 - _DECAY, alpha=_DECAY - 1)
        diagonal.add_(_DECAY * self.counts[1])
        return whitened.transpose(0, 1).flatten(1)

    def _whiten_errors(self, gradients: Tensor) -> Tensor:
        """[outputs, n]. Damping makes this half whitening and half a plain gradient."""
        self.errors.addmm_(gradients.T, gradients, beta=1 - _DECAY)
        self.counts[0] = self.counts[0] * (1 - _DECAY) + len(gradients)
        # Until there are as many tokens as outputs, the sum says little of the errors' shape.
        trust = self.counts[0] / (self.counts[0] + len(self.errors))
        mean = self.errors / self.counts[0]
        damping = mean.diagonal().mean() * (2 - trust) + 1e-20
        mean.mul_(trust).diagonal().add_(damping)
        return torch.cholesky_solve(2 * gradients.T, torch.linalg.cholesky(mean))
