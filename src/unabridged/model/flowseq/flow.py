"""The normalising flow of FlowSeq's prior: an invertible map from latent vectors to Gaussian noise.

Latents are [rows, n, size]. Log-determinants are [rows, n], each position's share of the whole.
"""

import math
from typing import NamedTuple

import torch
from torch import Tensor, nn

from unabridged.model.config import FlowConfig
from unabridged.model.layers import Layer, Linear, Look
from unabridged.model.stack import table


class Condition(NamedTuple):
    """What a coupling knows beside the latents."""

    states: Tensor
    """[rows, n, width], made of the source and the target's length alone."""
    places: Tensor
    look: Look
    """Self-attention within each sentence."""


class Mixing(nn.Module):
    """Actnorm, then an invertible linear map, the same at every position."""

    def __init__(self, size: int) -> None:
        super().__init__()
        self.log_scale, self.shift, self.matrix = table(size), table(size), table(size, size)

    def forward(self, latents: Tensor) -> tuple[Tensor, Tensor]:
        # Rounded to bfloat16, the product would no longer be the map that `inverse` undoes.
        with torch.autocast(latents.device.type, enabled=False):
            mixed = (latents * self.log_scale.exp() + self.shift) @ self.matrix
            return mixed, self.log_scale.sum() + torch.linalg.slogdet(self.matrix).logabsdet

    def inverse(self, mixed: Tensor) -> Tensor:
        with torch.autocast(mixed.device.type, enabled=False):
            return (mixed @ self.matrix.inverse() - self.shift) / self.log_scale.exp()


class Coupling(nn.Module):
    """An affine coupling: a Transformer layer reads half of the latents, and moves the others.

    Steps split over time and over features by turns, and each kind swaps its halves every time.
    """

    def __init__(self, config: FlowConfig, number: int) -> None:
        super().__init__()
        self.number = number
        self.enter = Linear(2 * config.latent, config.width)
        self.layers = nn.ModuleList([Layer(config, config.decoder, crossed=False)])
        self.leave = Linear(config.width, 2 * config.latent)

    def forward(self, latents: Tensor, condition: Condition) -> tuple[Tensor, Tensor]:
        shift, log_scale = self._movement(latents, condition)
        return (latents - shift) * log_scale.exp(), log_scale.sum(-1)

    def inverse(self, moved: Tensor, condition: Condition) -> Tensor:
        shift, log_scale = self._movement(moved, condition)
        return moved / log_scale.exp() + shift

    def _movement(self, latents: Tensor, condition: Condition) -> tuple[Tensor, Tensor]:
        """Zero for the half that is read, which is therefore the same on both sides of the map."""
        features = torch.arange(latents.shape[-1], device=latents.device)
        split = features if self.number % 2 else condition.places[..., None]
        read = (split % 2 == self.number // 2 % 2).expand_as(latents).to(latents.dtype)
        states = condition.states + self.enter(torch.cat([latents * read, read], -1))
        states = self.layers[0](states, condition.look, None)
        shift, log_scale = self.leave(states).to(latents.dtype).chunk(2, -1)
        return shift * (1 - read), log_scale.tanh() * (1 - read)


class Flow(nn.Module):
    def __init__(self, config: FlowConfig) -> None:
        super().__init__()
        self.mixings = nn.ModuleList(Mixing(config.latent) for _ in range(config.steps))
        self.couplings = nn.ModuleList(Coupling(config, number) for number in range(config.steps))

    def steps(self) -> list[tuple[Mixing, Coupling]]:
        return list(zip(self.mixings, self.couplings, strict=True))  # type: ignore[arg-type]

    @torch.no_grad()
    def begin(self) -> None:
        """Start as the identity."""
        for mixing, coupling in self.steps():
            nn.init.eye_(mixing.matrix)
            for weight in (mixing.log_scale, mixing.shift, *coupling.leave.parameters()):
                weight.zero_()

    def forward(self, latents: Tensor, condition: Condition) -> tuple[Tensor, Tensor]:
        """The noise, and the log-determinant of the map."""
        total = latents.new_zeros(latents.shape[:-1])
        for mixing, coupling in self.steps():
            latents, by_mixing = mixing(latents)
            latents, by_coupling = coupling(latents, condition)
            total = total + by_mixing + by_coupling
        return latents, total

    def inverse(self, noise: Tensor, condition: Condition) -> Tensor:
        for mixing, coupling in reversed(self.steps()):
            noise = mixing.inverse(coupling.inverse(noise, condition))
        return noise

    def log_density(self, latents: Tensor, condition: Condition) -> Tensor:
        noise, log_determinant = self.forward(latents, condition)
        return standard_log_density(noise) + log_determinant


def standard_log_density(noise: Tensor) -> Tensor:
    return -0.5 * (noise.square() + math.log(2 * math.pi)).sum(-1)
