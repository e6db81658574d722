"""An adapted matrix in seven bits a number or fewer, for storing.

Of the weights, only the change is rounded. Of each curvature matrix, its Cholesky factor is. That
is half the size, and whatever the rounding, its product with itself is positive definite again.
"""

import zlib
from collections.abc import Mapping

import numpy as np
import torch
from torch import Tensor

from unabridged.translate.adapt.kfac import Adapted

_CURVATURES = "inverse", "errors"
# Added to a diagonal, as a share of its mean. A sum of a few outer products has no factor without.
_JITTER = 1e-5
_TINY = 1e-30
_LEVELS = 63


def compact(matrix: Adapted, base: Tensor) -> dict[str, Tensor]:
    parts = {"counts": matrix.counts}
    levels, parts["change.scales"] = _rounded(matrix.weight - base)
    parts["change"] = _deflated(levels)
    for name in _CURVATURES:
        whole = getattr(matrix, name).to(torch.float64, copy=True)
        diagonal = whole.diagonal(dim1=-2, dim2=-1)
        diagonal.add_(_JITTER * diagonal.mean() + _TINY)
        factor = torch.linalg.cholesky(whole).float()
        # The diagonal is far larger than the rest, and would take up all the levels.
        parts[f"{name}.diagonal"] = factor.diagonal(dim1=-2, dim2=-1).clone()
        levels, parts[f"{name}.scales"] = _rounded(factor.tril_(-1))
        parts[name] = _deflated(levels.masked_select(_below_diagonal(levels)))
    return parts


def expand(parts: Mapping[str, Tensor], unadapted: Adapted) -> Adapted:
    base = unadapted.weight.cpu()
    change = _inflated(parts["change"], base.numel()).view_as(base) * parts["change.scales"]
    curvatures = []
    for name in _CURVATURES:
        factor = torch.zeros(getattr(unadapted, name).shape)
        below = _below_diagonal(factor).expand_as(factor)
        factor.masked_scatter_(below, _inflated(parts[name], int(below.sum())))
        factor *= parts[f"{name}.scales"]
        factor.diagonal(dim1=-2, dim2=-1).copy_(parts[f"{name}.diagonal"])
        curvatures.append(factor @ factor.mT)
    return Adapted(base + change, curvatures[0], curvatures[1], parts["counts"].clone())


def _rounded(values: Tensor) -> tuple[Tensor, Tensor]:
    """Levels in int8, and the scale of each row."""
    scales = values.abs().amax(-1, keepdim=True).clamp(min=_TINY) / _LEVELS
    return (values / scales).round_().to(torch.int8), scales


def _deflated(levels: Tensor) -> Tensor:
    """Small levels are the commonest, but sequences do not recur, so Huffman's code is enough."""
    coder = zlib.compressobj(strategy=zlib.Z_HUFFMAN_ONLY)
    coded = coder.compress(levels.cpu().numpy().tobytes()) + coder.flush()
    return torch.from_numpy(np.frombuffer(coded, np.uint8).copy())


def _inflated(coded: Tensor, count: int) -> Tensor:
    """Reads no more than one level too many, however much the bytes would swell to."""
    decoder = zlib.decompressobj()
    levels = decoder.decompress(coded.numpy().tobytes(), count + 1)
    if len(levels) != count or not decoder.eof:
        raise ValueError
    return torch.from_numpy(np.frombuffer(levels, np.int8).astype(np.float32))


def _below_diagonal(square: Tensor) -> Tensor:
    return torch.ones(square.shape[-2:], dtype=torch.bool, device=square.device).tril_(-1)
