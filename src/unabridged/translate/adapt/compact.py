"""An adapted matrix in eight bits a number, for storing.

Of the weights, only the change is rounded. Of each curvature matrix, its Cholesky factor is. That
is half the size, and whatever the rounding, its product with itself is positive definite again.
"""

from collections.abc import Mapping

import torch
from torch import Tensor

from unabridged.translate.adapt.kfac import Adapted

_CURVATURES = "inverse", "errors"
# Added to a diagonal, as a share of its mean. A sum of a few outer products has no factor without.
_JITTER = 1e-5
_TINY = 1e-30


def compact(matrix: Adapted, base: Tensor) -> dict[str, Tensor]:
    parts = {"counts": matrix.counts}
    parts["change"], parts["change.scales"] = _rounded(matrix.weight - base)
    for name in _CURVATURES:
        whole = getattr(matrix, name).to(torch.float64, copy=True)
        diagonal = whole.diagonal(dim1=-2, dim2=-1)
        diagonal.add_(_JITTER * diagonal.mean() + _TINY)
        factor = torch.linalg.cholesky(whole).float()
        # The diagonal is far larger than the rest, and would take up all the levels.
        parts[f"{name}.diagonal"] = factor.diagonal(dim1=-2, dim2=-1).clone()
        levels, parts[f"{name}.scales"] = _rounded(factor.tril_(-1))
        parts[name] = levels.masked_select(_below_diagonal(levels))
    return parts


def expand(parts: Mapping[str, Tensor], base: Tensor) -> Adapted:
    matrix = Adapted.of(base)
    matrix.weight += parts["change"] * parts["change.scales"]
    matrix.counts = parts["counts"].clone()
    for name in _CURVATURES:
        factor = getattr(matrix, name)
        factor.masked_scatter_(_below_diagonal(factor), parts[name].float())
        factor *= parts[f"{name}.scales"]
        factor.diagonal(dim1=-2, dim2=-1).copy_(parts[f"{name}.diagonal"])
        setattr(matrix, name, factor @ factor.mT)
    return matrix


def _rounded(values: Tensor) -> tuple[Tensor, Tensor]:
    """Levels in int8, and the scale of each row."""
    scales = values.abs().amax(-1, keepdim=True).clamp(min=_TINY) / 127
    return (values / scales).round_().to(torch.int8), scales


def _below_diagonal(square: Tensor) -> Tensor:
    return torch.ones(square.shape[-2:], dtype=torch.bool, device=square.device).tril_(-1)
