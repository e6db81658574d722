"""From gradients to new weights: Muon for the layers' matrices, and AdamW for the rest."""

from collections import defaultdict
from collections.abc import Mapping
from typing import Any

import torch
from torch import Tensor, nn
from torch.optim.adamw import adamw

from unabridged.train.options import LoopOptions

_MOMENTUM = 0.9
_ITERATIONS = 4
# Each iteration maps a singular value s to as + bs³ + cs⁵, which drives it towards 1.
_A, _B, _C = 3.4445, -4.7750, 2.0315
_ADAM: dict[str, Any] = {
    "beta1": 0.9,
    "beta2": 0.98,
    "eps": 1e-9,
    "fused": True,
    "amsgrad": False,
    "maximize": False,
}
_ADAM_STATE = ("step", "exp_avg", "exp_avg_sq")
_PRETRAINED = "front.encoder."


class Optimiser:
    """Owns the gradients and moments of every weight that is not frozen."""

    def __init__(self, network: nn.Module, options: LoopOptions, dtype: torch.dtype) -> None:
        self.weights = {name: w for name, w in network.named_parameters() if w.requires_grad}
        self._options, self._dtype = options, dtype
        sizes = [weight.numel() for weight in self.weights.values()]
        self.gradient = next(iter(self.weights.values())).new_zeros(sum(sizes))
        """Every weight's gradient is a view of this, so one call clips or shares them all."""
        for weight, view in zip(self.weights.values(), self.gradient.split(sizes), strict=True):
            weight.grad = view.view_as(weight)

        self._matrices: dict[str, list[Tensor]] = defaultdict(list)
        self._others = {}
        for name, weight in self.weights.items():
            in_a_layer = ".layers." in name or name.startswith(("layers.", "front.project."))
            muon = options.optimiser == "muon" and not name.startswith(_PRETRAINED)
            if muon and in_a_layer and weight.ndim == 2:
                self._matrices["{}x{}".format(*weight.shape)].append(weight)
            else:
                self._others[name] = weight
        self._momenta = {
            shape: torch.zeros_like(torch.stack(group)) for shape, group in self._matrices.items()
        }
        self._moments = {
            name: (weight.new_zeros(()), torch.zeros_like(weight), torch.zeros_like(weight))
            for name, weight in self._others.items()
        }

    def tensors(self) -> dict[str, Tensor]:
        """All that changes in training. Copying into these restores it."""
        moments = {
            f"adam/{name}/{key}": tensor
            for name, own in self._moments.items()
            for key, tensor in zip(_ADAM_STATE, own, strict=True)
        }
        return self.weights | moments | {f"muon/{key}": m for key, m in self._momenta.items()}

    @torch.no_grad()
    def step(self, rate: float) -> None:
        options = self._options
        alike: dict[tuple[float, float], list[str]] = defaultdict(list)
        for name, weight in self._others.items():
            pretrained = name.startswith(_PRETRAINED)
            share = options.encoder_rate / options.learning_rate if pretrained else 1
            alike[rate * share, options.weight_decay * (weight.ndim > 1)].append(name)
        for (own_rate, decay), names in alike.items():
            self._adam(names, own_rate, decay)
        for shape, matrices in self._matrices.items():
            self._muon(matrices, self._momenta[shape], rate)
        self.gradient.zero_()

    def _adam(self, names: list[str], rate: float, decay: float) -> None:
        """By PyTorch's function. Its class imports a compiler, which takes seconds."""
        weights: list[Tensor] = [self._others[name] for name in names]
        gradients = [weight.grad for weight in weights if weight.grad is not None]
        steps, means, squares = map(list, zip(*map(self._moments.__getitem__, names), strict=True))
        adamw(weights, gradients, means, squares, [], steps, lr=rate, weight_decay=decay, **_ADAM)

    def _muon(self, matrices: list[Tensor], momenta: Tensor, rate: float) -> None:
        """Jordan et al. (2024), scaled to share AdamW's rate as in Liu et al. (2025)."""
        directions = torch.empty_like(momenta, dtype=self._dtype)
        for matrix, momentum, direction in zip(matrices, momenta, directions, strict=True):
            assert matrix.grad is not None
            momentum.lerp_(matrix.grad, 1 - _MOMENTUM)
            direction.copy_(matrix.grad.lerp_(momentum, _MOMENTUM))
        size = 0.2 * max(momenta.shape[1:]) ** 0.5
        for matrix, update in zip(matrices, orthogonalise(directions), strict=True):
            matrix.mul_(1 - rate * self._options.weight_decay).sub_(update, alpha=rate * size)


def orthogonalise(matrices: Tensor) -> Tensor:
    """Bring the singular values of each of [count, rows, columns] near 1, by Newton-Schulz."""
    tall = matrices.shape[1] > matrices.shape[2]
    matrices = matrices / matrices.norm(dim=(1, 2), keepdim=True).clamp(min=1e-12)
    for _ in range(_ITERATIONS):
        gram = matrices.mT @ matrices if tall else matrices @ matrices.mT
        factor = torch.baddbmm(gram, gram, gram, beta=_B, alpha=_C)
        factor.diagonal(dim1=1, dim2=2).add_(_A)
        matrices = matrices @ factor if tall else factor @ matrices
    return matrices


@torch.no_grad()
def copy_into(tensors: Mapping[str, Tensor], values: Mapping[str, Tensor]) -> None:
    for name, tensor in tensors.items():
        tensor.copy_(values[name])
