"""Maximum likelihood, with the label smoothing of Shi, Xiao & Knight (2020), for any ending.

A row's loss needs just four things from the output layer: the gold logit, the EoS logit, the sum
of the logits, and the log-sum-exp of the others. The first three are dot products. Only the last
meets the whole vocabulary, so under mixed precision the logits never exist in float32.
"""

from dataclasses import dataclass
from typing import Any, NamedTuple

import torch
from torch import Tensor
from torch.nn import functional

from unabridged.model.endings import MultiEos, Stop
from unabridged.model.flowseq.network import FlowNetwork
from unabridged.model.forced import Forced, forced_rows
from unabridged.model.network import Network
from unabridged.model.padding import pad
from unabridged.model.recurrent import RecurrentNetwork
from unabridged.model.segmental import SegmentalNetwork, log_likelihoods
from unabridged.model.stepwise import Stepwise
from unabridged.train.data import Batch
from unabridged.train.loop import Loss
from unabridged.train.options import ObjectiveOptions
from unabridged.train.sequence_packing import (
    ROW_MULTIPLE,
    force_guided,
    force_packed,
    round_up_rows,
)


class Rows(NamedTuple):
    """What the output layer says of each row of a `Forced`."""

    gold: Tensor
    """The gold token's logit."""
    total: Tensor
    """The log of the softmax's denominator."""
    stop: Stop

    @property
    def log_probs(self) -> Tensor:
        return self.gold - self.total


@dataclass(frozen=True)
class Likelihood:
    """The gold token keeps 1 - ε of the target, and the other tokens share ε evenly.

    Control tokens, which are never output, get none. With `adversarial`, the gold word's vector
    is moved against the state by that share of its length (Wang, Gong & Liu 2019).
    """

    options: ObjectiveOptions

    def __call__(self, network: Stepwise, batch: Batch) -> Loss:
        guidance: Tensor | float = 0.0
        if batch.guides and isinstance(network, Network):
            forced, astray = force_guided(network, batch)
            guidance = astray - astray.detach()  # its gradient, but not in the reported loss
        else:
            forced = _force(network, batch)
        losses = self.row_losses(network, round_up_rows(forced), batch.frame.banned)
        return Loss(losses[: len(forced.gold)].sum() + guidance, len(forced.gold))

    def row_losses(self, network: Stepwise, forced: Forced, banned: tuple[int, ...]) -> Tensor:
        options = self.options
        rows = score_rows(network, forced, options.adversarial)
        if not options.label_smoothing:
            return -rows.log_probs
        usual = "no" if network.config.ending.kind == "multi" else "yes"
        at_eos = forced.gold == network.config.eos
        others, count = _word_logits(network, forced, banned)
        gold_counted = ~at_eos
        if (options.smooth_onto_eos or usual) == "yes":
            eos_logits, types = _eos_logits(network, forced, rows.stop)
            others, count, gold_counted = others + eos_logits, count + types, at_eos | ~at_eos
        mean = (others - rows.gold * gold_counted) / (count - gold_counted.float())
        smoothed = at_eos | ~at_eos if (options.smooth_at_eos or usual) == "yes" else ~at_eos
        return rows.total - torch.lerp(rows.gold, mean, options.label_smoothing * smoothed)


def score_rows(network: Stepwise, forced: Forced, adversarial: float = 0.0) -> Rows:
    """The fast twin of `gold_log_probs`."""
    eos, table, bias = network.config.eos, network.output_table, network.output_bias
    states = forced.states.float() * network.config.output_scale
    # One look-up for both, as each costs a gradient the size of the table.
    chosen = torch.cat([forced.gold, forced.gold.new_tensor([eos])])
    vectors = functional.embedding(chosen, table)
    word, eos_logit = (states * vectors[:-1]).sum(1), (states * vectors[-1]).sum(1)
    if bias is not None:
        word, eos_logit = word + bias.index_select(0, forced.gold), eos_logit + bias[eos]
    stop = network.ending(forced.states, eos_logit, forced.lengths, forced.source_lengths)

    at_eos = forced.gold == eos
    gold = torch.where(at_eos, stop.logit, word)
    if adversarial:
        push = (vectors[:-1].norm(dim=1) * states.norm(dim=1)).detach()
        gold = gold - adversarial * push * ~at_eos
    rest = _OtherWords.apply(states, table, bias, forced.gold, eos)  # type: ignore[no-untyped-call]
    terms = [rest, gold, stop.logit.masked_fill(at_eos, -torch.inf), stop.withheld]
    return Rows(gold, torch.stack(terms).logsumexp(0), stop)


def sentence_log_probs(network: Stepwise, batch: Batch) -> Tensor:
    """[pairs]: each target's log-probability, EoS included, with gradients."""
    forced = _force(network, batch)
    rows = score_rows(network, round_up_rows(forced)).log_probs[: len(forced.gold)]
    return rows.new_zeros(len(batch.targets)).index_add(0, forced.sentences, rows)


def word_log_probs(network: FlowNetwork, states: Tensor, gold: Tensor) -> Tensor:
    """[rows]: the fast twin of `FlowNetwork.log_probs`, for the gold tokens."""
    table, bias, rows = network.embedding, network.output_bias, len(gold)
    extra = -rows % ROW_MULTIPLE
    states, gold = (
        functional.pad(states.float(), (0, 0, 0, extra)),
        functional.pad(gold, (0, extra)),
    )
    logits = (states * functional.embedding(gold, table)).sum(1) + bias.index_select(0, gold)
    rest = _OtherWords.apply(states, table, bias, gold, network.config.eos)  # type: ignore[no-untyped-call]
    return (logits - torch.logaddexp(logits, rest))[:rows]


def segmental_loss(network: SegmentalNetwork, batch: Batch) -> Loss:
    """The objective of NPMT: the likelihood of a target, summed over its segmentations."""
    # A product of many probabilities needs more digits than bfloat16 has.
    with torch.autocast(network.embedding.device.type, enabled=False):
        found = log_likelihoods(network.lattice(*batch.framed()))
    return Loss(-found.sum(), sum(len(target) + 1 for target in batch.targets))


def _force(network: Stepwise, batch: Batch) -> Forced:
    if isinstance(network, Network):
        return force_packed(network, batch)
    assert isinstance(network, RecurrentNetwork)
    device, (sources, given) = network.embedding.device, batch.framed()
    # In bfloat16, a cell could not count past 256.
    with torch.autocast(device.type, enabled=False):
        read = network.encode(sources)
        states, *_ = network.decode(pad(given, device)[0], read.last, read)
    return forced_rows(states, network.config.eos, batch.frame, batch.sources, batch.targets)


def _word_logits(network: Stepwise, forced: Forced, banned: tuple[int, ...]) -> tuple[Tensor, int]:
    """The sum of each row's logits over the tokens that spell text, and their number."""
    left_out = [*banned, network.config.eos]
    words = network.output_table.new_ones(network.config.target_vocabulary)
    words[left_out] = 0
    with torch.autocast(words.device.type, enabled=False):
        sums = forced.states.float() @ (words @ network.output_table) * network.config.output_scale
        if network.output_bias is not None:
            sums = sums + words @ network.output_bias
    return sums, len(words) - len(left_out)


def _eos_logits(network: Stepwise, forced: Forced, stop: Stop) -> tuple[Tensor, int]:
    """The same over the EoS types that are in the softmax."""
    ending = network.ending
    if isinstance(ending, MultiEos) and not ending.renormalise:
        return ending.types(forced.states).float().sum(1), ending.types.out_features
    return stop.logit, 1


class _OtherWords(torch.autograd.Function):
    """[rows]: the log-sum-exp of the logits, leaving out the gold token and the EoS column."""

    @staticmethod
    def forward(
        context: Any, states: Tensor, table: Tensor, bias: Tensor | None, gold: Tensor, eos: int
    ) -> Tensor:
        device = states.device.type
        if torch.is_autocast_enabled(device):
            low = torch.get_autocast_dtype(device)
            states, table = states.to(low), table.to(low)
        bias = table.new_zeros(len(table)) if bias is None else bias.to(table.dtype, copy=True)
        lowest = torch.finfo(table.dtype).min
        bias[eos] = lowest
        logits = (states @ table.T).add_(bias).scatter_(1, gold[:, None], lowest)
        shares = logits.softmax(1)
        context.save_for_backward(states, table, shares)
        return logits.amax(1).float() - shares.amax(1).float().log()

    @staticmethod
    def backward(context: Any, *gradients: Tensor) -> tuple[Tensor | None, ...]:
        states, table, shares = context.saved_tensors
        weights = gradients[0][:, None]
        for_states, for_table, for_bias = context.needs_input_grad[:3]
        return (
            (shares @ table).float() * weights if for_states else None,
            (shares.T @ (states * weights).to(shares.dtype)).float() if for_table else None,
            (weights.T.to(shares.dtype) @ shares)[0].float() if for_bias else None,
            None,
            None,
        )
