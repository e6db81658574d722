"""What repairs a trained network: a loss against copying, a stop gate, and sharper logits."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn import functional

from unabridged.model.config import EndingConfig
from unabridged.model.endings import MultiEos, StopGate
from unabridged.model.network import Network
from unabridged.train.data import Batch
from unabridged.train.likelihood import score_rows
from unabridged.train.loop import Loss
from unabridged.train.networks import rebuild
from unabridged.train.sequence_packing import force_packed, round_up_rows

# A wider beam finds short outputs that score higher than those we train against.
_MARGIN = 2.0
# References vary in length more than a model's outputs do, and some are misaligned.
_REFERENCE_WEIGHT = 0.2
_NEARLY_CERTAIN = -1e-4


@dataclass(frozen=True)
class Copies:
    pairs: Batch
    copies: Sequence[Sequence[int]]
    """Each source, spelled in the target's subwords."""


def copying_loss(network: Network, part: Copies) -> Loss:
    """Unlikelihood (Welleck et al. 2020) of the copies, and likelihood of the translations.

    A model that has begun to copy goes on at almost no cost, since training never shows it a copy.
    So a whole copy costs only its first token, and a wide search finds it (Ott et al. 2018).
    """
    pairs = part.pairs
    both = Batch(pairs.frame, [*pairs.sources] * 2, [*pairs.targets, *part.copies])
    forced = force_packed(network, both)
    log_probs = score_rows(network, round_up_rows(forced)).log_probs[: len(forced.gold)]
    count = sum(len(target) + 1 for target in pairs.targets)
    # Names, numbers and marks are rightly copied, and so is the EoS. The translation has them too.
    wrong = [
        token is not None and token not in target
        for target, copy in zip(pairs.targets, part.copies, strict=True)
        for token in (*copy, None)
    ]
    copied = log_probs[count:][torch.tensor(wrong, device=log_probs.device)]
    refused = (-copied.clamp(max=_NEARLY_CERTAIN).expm1()).log()
    return Loss(-log_probs[:count].sum() - refused.sum(), count)


@dataclass(frozen=True)
class Contests:
    """For each source, a whole translation and the short outputs that it should beat."""

    source_lengths: Tensor
    reference_lengths: Tensor
    lengths: Tensor
    """[sources, outputs], with the whole translation first."""
    log_probs: Tensor
    """The same shape, before any gate. Minus infinity pads."""

    @staticmethod
    def of(
        sources: Sequence[int],
        references: Sequence[int],
        outputs: Sequence[Sequence[tuple[int, float]]],
    ) -> "Contests":
        """From lengths, and each output's length and log-probability."""
        most = max(map(len, outputs))
        padded = [[*own, *[(0, -math.inf)] * (most - len(own))] for own in outputs]
        sizes = torch.tensor([sources, references])
        return Contests(sizes[0], sizes[1], *torch.tensor(padded).unbind(2))

    def scores(self, gate: StopGate) -> Tensor:
        return self.log_probs + gate.log_open(self.lengths, self.source_lengths[:, None])


def gate_of(network: Network) -> StopGate:
    assert isinstance(network.ending, StopGate)
    return network.ending


def contest_loss(network: Network, contests: Contests) -> Loss:
    """The whole translation should win by a margin, and it and the reference pass the gate."""
    gate = gate_of(network)
    scores = contests.scores(gate)
    losing = functional.softplus(scores[:, 1:] - scores[:, :1] + _MARGIN)
    worst = functional.pad(losing, (0, 1)).amax(1)
    own = gate.log_open(contests.lengths[:, 0], contests.source_lengths)
    reference = gate.log_open(contests.reference_lengths, contests.source_lengths)
    return Loss((worst - own - _REFERENCE_WEIGHT * reference).sum(), len(scores))


@torch.no_grad()
def with_gate(network: Network, length_ratio: float) -> Network:
    """The network, frozen, behind a gate that is half open well short of the usual length."""
    gated = rebuild(network, network.config.replace(ending=EndingConfig(kind="gate")))
    settings = gate_of(gated.requires_grad_(False)).settings.requires_grad_(True)
    settings.copy_(torch.tensor([0.0, math.log(length_ratio), length_ratio, 2.0]))
    return gated.eval()


@torch.no_grad()
def sharpened(network: Network, temperature: float) -> Network:
    """A network whose logits are this one's over `temperature`. It shares most of the weights.

    The decoder's last norm takes the factor, so the result is an ordinary network of its family.
    """
    result = rebuild(network, network.config).eval()
    decoder = result.decoder
    norm = decoder.last_norm or decoder.each_layer()[-1].feed_forward.norm
    ending = result.ending.types.bias if isinstance(result.ending, MultiEos) else None
    for weight in (norm.weight, norm.bias, result.output_bias, ending):
        if weight is not None:
            weight.data = weight.data / temperature
    return result
