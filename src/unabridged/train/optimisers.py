"""From gradients to new weights: Muon for the layers' matrices, and AdamW for the rest."""

from collections import defaultdict
from collections.abc import Mapping

import torch
from torch import Tensor, nn

from unabridged.train.options import LoopOptions

_MOMENTUM = 0.9
_ITERATIONS = 4
# Each iteration maps a singular value s to as + bs³ + cs⁵, which drives it towards 1.
_A, _B, _C = 3.4445, -4.7750, 2.0315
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
        self._adam = _adam(self._others, options)

    def tensors(self) -> dict[str, Tensor]:
        """All that changes in training. Copying into these restores it."""
        moments = {
            f"adam/{name}/{key}": self._adam.state[weight][key]
            for name, weight in self._others.items()
            for key in _ADAM_STATE
        }
        return self.weights | moments | {f"muon/{key}": m for key, m in self._momenta.items()}

    @torch.no_grad()
    def step(self, rate: float) -> None:
        for group in self._adam.param_groups:
            group["lr"] = rate * group["share"]
        self._adam.step()
        for shape, matrices in self._matrices.items():
            self._muon(matrices, self._momenta[shape], rate)
        self.gradient.zero_()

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


def _adam(weights: Mapping[str, nn.Parameter], options: LoopOptions) -> torch.optim.AdamW:
    """A group's `share` is its rate over the run's."""
    alike: dict[tuple[float, float], list[nn.Parameter]] = defaultdict(list)
    for name, weight in weights.items():
        share = options.encoder_rate / options.learning_rate if name.startswith(_PRETRAINED) else 1
        alike[share, options.weight_decay * (weight.ndim > 1)].append(weight)
    groups = [
        {"params": group, "share": share, "weight_decay": decay}
        for (share, decay), group in alike.items()
    ] or [{"params": [], "share": 1}]
    adam = torch.optim.AdamW(groups, betas=(0.9, 0.98), eps=1e-9, fused=True)
    # Made now, not at the first step, so that a saved state has somewhere to go.
    for weight in weights.values():
        blanks = weight.new_zeros(()), torch.zeros_like(weight), torch.zeros_like(weight)
        adam.state[weight] = dict(zip(_ADAM_STATE, blanks, strict=True))
    return adam
