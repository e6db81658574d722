"""Where each head of the decoder looks in the source, while it is led through a translation."""

from collections.abc import Sequence

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from unabridged.model.layers import Attention
from unabridged.model.network import Network
from unabridged.model.stack import look_at, padding_bias
from unabridged.model.vocabulary import Frame


@torch.no_grad()
def cross_attention(
    network: Network, frame: Frame, source: Sequence[int], target: Sequence[int]
) -> NDArray[np.float32]:
    """[views, target subwords, source subwords], without the frame.

    Each head gives two views of a subword: while it is chosen, and while it is read back.
    """
    device = network.embedding.device
    tokens = torch.tensor([frame.around(source)], device=device)
    fed = torch.tensor([[*frame.start, *target]], device=device)
    present = torch.ones_like(tokens, dtype=torch.bool)
    encoded, bias, shares = network.encode(tokens, present), padding_bias(present), []

    def look_across(part: Attention, states: Tensor) -> Tensor:
        keys = part.key(encoded)
        queries, known = (
            one[0].unflatten(1, (part.heads, -1)) for one in (part.query(states), keys)
        )
        shares.append((torch.einsum("nhw,mhw->hnm", queries, known) * part.scale).softmax(-1))
        return part.forward(states, keys, part.value(encoded), bias)

    places = torch.arange(fed.shape[1], device=device)
    own = look_at(None, network.decoder.bias(places - places[:, None])[None])
    network.decoder.forward(network.embedding[fed], places, own, look_across)
    heads = torch.cat(shares)[:, len(frame.start) - 1 :, len(frame.before) :][..., : len(source)]
    return torch.cat([heads[:, :-1], heads[:, 1:]]).float().cpu().numpy()
