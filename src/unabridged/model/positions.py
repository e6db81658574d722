"""The ways a Transformer learns where a token stands."""

import math

import torch
from torch import Tensor

from unabridged.model.config import NetworkConfig


def sinusoids(config: NetworkConfig) -> Tensor:
    """[max_positions, width]: a half of sines, then a half of cosines."""
    half = config.width // 2
    fairseq = config.positions == "fairseq"
    first = 2 if fairseq else 0
    places = torch.arange(first, first + config.max_positions, dtype=torch.float64)
    rates = 10000.0 ** (-torch.arange(half, dtype=torch.float64) / (half - fairseq))
    angles = places[:, None] * rates
    return torch.cat([angles.sin(), angles.cos()], dim=1).float()


def relative_buckets(config: NetworkConfig, causal: bool) -> Tensor:
    """T5's bucket for each offset of a key from its query, from 1 - max_positions upwards.

    Near offsets have a bucket each; far ones share buckets that widen logarithmically.
    """
    offsets = torch.arange(1 - config.max_positions, config.max_positions)
    count = config.relative_buckets if causal else config.relative_buckets // 2
    distance = (-offsets).clamp(min=0) if causal else offsets.abs()
    near = count // 2
    spread = torch.log(distance.clamp(min=1) / near) / math.log(config.relative_reach / near)
    far = (near + (spread * (count - near)).long()).clamp(max=count - 1)
    buckets = torch.where(distance < near, distance, far)
    return buckets if causal else buckets + count * (offsets > 0)
