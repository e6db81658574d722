"""Teacher forcing: whole known targets through the network in one pass."""

from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import Tensor

from unabridged.corpus.documents import Past
from unabridged.model.in_context import decode_in_context
from unabridged.model.network import Network
from unabridged.model.padding import pad
from unabridged.model.stepwise import Stepwise
from unabridged.model.vocabulary import Frame


@dataclass(frozen=True)
class Forced:
    """One row for each target subword and for each EoS, sentence after sentence."""

    states: Tensor
    """[rows, width]: the decoder's state before the token."""
    gold: Tensor
    """[rows]: the token."""
    sentences: Tensor
    """[rows]: which pair the row belongs to."""
    lengths: Tensor
    """[rows]: how many target subwords came before."""
    source_lengths: Tensor


def force(
    network: Network,
    frame: Frame,
    sources: Sequence[Sequence[int]],
    targets: Sequence[Sequence[int]],
    pasts: Sequence[Past] | None = None,
) -> Forced:
    """Run pairs of bare subword ids. The frame and the EoS are added here."""
    device = network.embedding.device
    if pasts is not None and network.config.context:
        states = decode_in_context(network, frame, [*zip(sources, targets, strict=True)], pasts)
    else:
        tokens, present = pad([frame.around(source) for source in sources], device)
        given, _ = pad([[*frame.start, *target] for target in targets], device)
        states = network.decode(given, network.encode(tokens, present), present)
    return forced_rows(states, network.config.eos, frame, sources, targets)


def forced_rows(
    states: Tensor,
    eos: int,
    frame: Frame,
    sources: Sequence[Sequence[int]],
    targets: Sequence[Sequence[int]],
) -> Forced:
    """From the decoder's padded states [pairs, n, width]."""
    device = states.device
    gold, wanted = pad([[*target, eos] for target in targets], device)
    sentences, lengths = wanted.nonzero(as_tuple=True)
    source_lengths = torch.tensor([len(source) for source in sources], device=device)
    rows = sentences * states.shape[1] + lengths + len(frame.start) - 1
    return Forced(
        states.flatten(0, 1).index_select(0, rows),
        gold[wanted],
        sentences,
        lengths,
        source_lengths[sentences],
    )


def gold_log_probs(network: Stepwise, forced: Forced) -> Tensor:
    """[rows]: the log-probability of each gold token."""
    log_probs = network.log_probs(forced.states, forced.lengths, forced.source_lengths)
    return log_probs.gather(1, forced.gold[:, None]).squeeze(1)
