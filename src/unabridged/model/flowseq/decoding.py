"""Parallel decoding: a candidate is a length and a latent from the prior, decoded in one pass."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional

from unabridged.model.flowseq.network import Canvas, FlowNetwork
from unabridged.model.padding import Side
from unabridged.model.vocabulary import Frame

Tokens = Sequence[int]

NOISE = 0.7
"""The deviation of the noise that the prior turns into a latent. Training's is 1."""
IMPORTANCE_SAMPLES = 8
_CELLS_AT_ONCE = 1024


@dataclass(frozen=True)
class Order:
    """The candidates that are wanted for one source.

    The first of each length is decoded from no noise, which stands for the prior's mode.
    """

    source: Tokens
    lengths: int = 1
    """How many of the likeliest are tried."""
    candidates: int = 1
    """In all. The lengths share them."""
    shortest: int = 1
    longest: float = math.inf
    least_log_prob: float = -math.inf
    """No length less probable than this is tried, but for the likeliest."""


class Candidate(NamedTuple):
    tokens: tuple[int, ...]
    score: float
    """For each subword, the log-probability of the length, and of the subwords given the latent."""


@dataclass(frozen=True)
class ParallelDecoder:
    """A sentence's results do not depend on the others, since a candidate's noise is fixed."""

    network: FlowNetwork
    frame: Frame

    @torch.inference_mode()
    def propose(self, orders: Sequence[Order]) -> list[list[Candidate]]:
        """For each order, its distinct candidates, from the likeliest length down."""
        found: list[dict[int, Candidate]] = [{} for _ in orders]
        for group in _groups([len(order.source) + 1 for order in orders]):
            source, encoded, by_length = self._read([orders[n].source for n in group])
            wishes = [
                _Wish(row, number, length, draw)
                for row, log_probs in enumerate(by_length.cpu())
                for number, (length, draw) in enumerate(_plan(orders[group[row]], log_probs))
            ]
            for some in _groups([wish.length for wish in wishes]):
                own = [wishes[n] for n in some]
                for wish, written in zip(own, self._write(source, encoded, own), strict=True):
                    tokens, log_prob = written
                    log_prob += float(by_length[wish.row, wish.length])
                    candidate = Candidate(tokens, log_prob / max(1, wish.length))
                    found[group[wish.row]][wish.number] = candidate
        return [_distinct([own[number] for number in sorted(own)]) for own in found]

    @torch.inference_mode()
    def log_probs(self, pairs: Sequence[tuple[Tokens, Tokens]]) -> list[float]:
        """log P(target|source), by importance sampling from the posterior.

        The estimate is too low on average, but exact for the empty target.
        """
        network, found = self.network, [0.0] * len(pairs)
        for group in _groups([max(map(len, pair)) + 1 for pair in pairs]):
            source, encoded, by_length = self._read([pairs[n][0] for n in group])
            targets = [pairs[n][1] for n in group]
            target = Side.padded(targets, encoded.device)
            canvas = network.canvas(source, encoded, target)
            weights = torch.stack(
                [self._log_weights(canvas, target, n + 1) for n in range(IMPORTANCE_SAMPLES)]
            )
            means = weights.logsumexp(0) - math.log(IMPORTANCE_SAMPLES)
            for row, number in enumerate(group):
                found[number] = float(means[row] + by_length[row, len(targets[row])])
        return found

    def _read(self, sources: Sequence[Tokens]) -> tuple[Side, Tensor, Tensor]:
        source = Side.padded([*map(self.frame.around, sources)], self.network.embedding.device)
        encoded = self.network.encode(source)
        return source, encoded, self.network.length_log_probs(source, encoded, len(sources))

    def _write(
        self, source: Side, encoded: Tensor, wishes: Sequence["_Wish"]
    ) -> Iterator[tuple[tuple[int, ...], float]]:
        network, device = self.network, encoded.device
        rows = torch.tensor([wish.row for wish in wishes], device=device)
        target = Side.padded([[0] * wish.length for wish in wishes], device)
        target = target._replace(sentences=torch.where(target.present, rows[:, None], -1))
        canvas = network.canvas(Side(*(part[rows] for part in source)), encoded[rows], target)
        noise = NOISE * torch.stack([self._noise(wish.draw, target) for wish in wishes])
        latents = network.prior.inverse(noise, canvas.condition)
        log_probs = network.log_probs(network.decode(canvas, latents))
        log_probs[..., list(self.frame.banned)] = -torch.inf
        best, tokens = log_probs.max(-1)
        sums = (best * target.present).sum(1).tolist()
        for wish, row, log_prob in zip(wishes, tokens.tolist(), sums, strict=True):
            yield tuple(row[: wish.length]), log_prob

    def _log_weights(self, canvas: Canvas, target: Side, draw: int) -> Tensor:
        network = self.network
        words = functional.embedding(target.tokens, network.embedding)
        latents, log_posterior = network.posterior(canvas, words, self._noise(draw, target))
        log_probs = network.log_probs(network.decode(canvas, latents))
        gold = log_probs.gather(-1, target.tokens[..., None])[..., 0]
        weights = gold + network.prior.log_density(latents, canvas.condition) - log_posterior
        return weights.masked_fill(~target.present, 0).sum(1)

    def _noise(self, draw: int, target: Side) -> Tensor:
        config = self.network.config
        noise = _draw(draw, config.max_positions, config.latent)
        return noise[: target.tokens.shape[1]].to(target.tokens.device)


class _Wish(NamedTuple):
    row: int
    """Its source, among those that were read together."""
    number: int
    """Among its order's candidates."""
    length: int
    draw: int


def _plan(order: Order, log_probs: Tensor) -> list[tuple[int, int]]:
    """Each candidate's length and draw."""
    last = int(min(order.longest, len(log_probs) - 1))
    first = min(order.shortest, last)
    values, places = log_probs[first : last + 1].topk(min(order.lengths, last + 1 - first))
    lengths = (places + first)[: max(1, int((values >= order.least_log_prob).sum()))].tolist()
    turns = (divmod(number, order.lengths) for number in range(order.candidates))
    return [
        (lengths[rank], draw and draw * order.lengths + rank)
        for draw, rank in turns
        if rank < len(lengths)
    ]


@lru_cache(maxsize=64)
def _draw(number: int, places: int, size: int) -> Tensor:
    """Draw 0 is no noise."""
    noise = torch.randn(places, size, generator=torch.Generator().manual_seed(number))
    return noise * bool(number)


def _groups(sizes: Sequence[int]) -> Iterator[list[int]]:
    """The places of these sizes, in groups of like size that stay in the processor's cache."""
    group: list[int] = []
    for place in sorted(range(len(sizes)), key=sizes.__getitem__):
        if group and (len(group) + 1) * sizes[place] > _CELLS_AT_ONCE:
            yield group
            group = []
        group.append(place)
    if group:
        yield group


def _distinct(candidates: Sequence[Candidate]) -> list[Candidate]:
    best: dict[tuple[int, ...], float] = {}
    for tokens, score in candidates:
        best[tokens] = max(score, best.get(tokens, -math.inf))
    return [Candidate(*pair) for pair in best.items()]
