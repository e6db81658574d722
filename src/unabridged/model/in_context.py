"""Teacher forcing for a network with a context part: the plain twin of what the scorers do."""

from collections.abc import Sequence
from functools import partial

import torch
from torch import Tensor
from torch.nn import functional
from torch.nn.utils.rnn import pad_sequence

from unabridged.corpus.documents import Pair, Past
from unabridged.model.context import Cache, ContextEncoder
from unabridged.model.layers import Attention
from unabridged.model.network import Network
from unabridged.model.padding import pad
from unabridged.model.stack import Aside, look_at, padding_bias
from unabridged.model.vocabulary import Frame


def decode_in_context(
    network: Network, frame: Frame, pairs: Sequence[Pair], pasts: Sequence[Past]
) -> Tensor:
    """Decoder states [pairs, n, width], as `Network.decode` gives them."""
    if isinstance(network.context, ContextEncoder):
        return _with_encoder(network, network.context, frame, pairs, pasts)
    if isinstance(network.context, Cache):
        return _with_cache(network, network.context, frame, pairs, pasts)
    return _with_memory(network, frame, pairs, pasts)


def read_earlier(network: Network, contexts: Sequence[Sequence[int]]) -> tuple[Tensor, Tensor]:
    """The context encoder's states [batch, m, width], and where they are no padding."""
    assert isinstance(network.context, ContextEncoder)
    tokens, present = pad(contexts, network.embedding.device)
    words = functional.embedding(tokens, network.source_table)
    return network.context.stack.read(words, present), present


def gated(part: ContextEncoder, causal: bool, read: Tensor, present: Tensor, used: Tensor) -> Aside:
    """Lets each layer of one stack attend to `read`, in the sentences that are `used`."""
    gates, look = part.gates(causal), look_at(read, padding_bias(present))
    return lambda layer, states: gates[layer].forward(states, look, used[:, None, None])


def _with_encoder(
    network: Network,
    part: ContextEncoder,
    frame: Frame,
    pairs: Sequence[Pair],
    pasts: Sequence[Past],
) -> Tensor:
    tokens, present, given = _padded(network, frame, pairs)
    read, there = read_earlier(network, [frame.earlier(past) for past in pasts])
    used = torch.tensor([bool(past) for past in pasts], device=tokens.device)
    aside = partial(gated, part, read=read, present=there, used=used)
    encoded = network.encode(tokens, present, aside(False))
    return network.decode(given, encoded, present, aside(True))


def _with_cache(
    network: Network, cache: Cache, frame: Frame, pairs: Sequence[Pair], pasts: Sequence[Past]
) -> Tensor:
    earlier = [pair for past in pasts for pair in past]
    states, crossed, _ = _segment(network, frame, pairs)
    caches = states.new_zeros(len(pairs), cache.slots, 2, states.shape[2])
    if earlier:
        with torch.no_grad():
            old = _segment(network, frame, earlier)[:2]
        numbers, first = iter(range(len(earlier))), len(frame.start) - 1
        for owner, past in enumerate(pasts):
            if words := [word for _, target in past for word in target]:
                own = [(next(numbers), slice(first, first + len(target))) for _, target in past]
                values, keys = (torch.cat([rows[place] for place in own]) for rows in old)
                caches[owner] = cache.write(words, keys, values)
    return cache.forward(states, crossed, caches)


def _with_memory(
    network: Network, frame: Frame, pairs: Sequence[Pair], pasts: Sequence[Past]
) -> Tensor:
    """Transformer-XL (Dai et al. 2019): earlier sentences go first, and leave their states."""
    config = network.config
    memories = [network.embedding.new_zeros(0, config.decoder.layers, config.width)] * len(pairs)
    with torch.no_grad():
        for back in range(max(map(len, pasts)), 0, -1):
            owners = [owner for owner, past in enumerate(pasts) if len(past) >= back]
            earlier = [pasts[owner][-back] for owner in owners]
            *_, inputs = _segment(network, frame, earlier, [memories[owner] for owner in owners])
            for owner, (_, target), new in zip(owners, earlier, inputs, strict=True):
                memories[owner] = torch.cat(
                    [memories[owner], new[: len(frame.start) + len(target)]]
                )
    return _segment(network, frame, pairs, memories)[0]


def _segment(
    network: Network, frame: Frame, pairs: Sequence[Pair], memories: list[Tensor] | None = None
) -> tuple[Tensor, Tensor, Tensor]:
    """Final states, the last cross-attention's output, and each self-attention's input.

    Each of `memories` is such an input [m, layers, width], which self-attention reads first.
    """
    tokens, present, given = _padded(network, frame, pairs)
    across = look_at(network.encode(tokens, present), padding_bias(present))
    decoder, device = network.decoder, tokens.device
    memory = None if memories is None else pad_sequence(memories, True, padding_side="left")
    places = torch.arange(given.shape[1], device=device)
    seen = torch.arange(0 if memory is None else -memory.shape[1], len(places), device=device)
    reach = network.config.max_positions - 1
    bias = decoder.bias((seen - places[:, None]).clamp(min=-reach))[None]
    if memories is not None:
        sizes = torch.tensor([len(own) for own in memories], device=device)
        bias = bias + padding_bias(seen >= -sizes[:, None])
    inputs: list[Tensor] = []
    crossed: list[Tensor] = []

    def look(attention: Attention, states: Tensor) -> Tensor:
        whole = states if memory is None else torch.cat([memory[:, :, len(inputs)], states], 1)
        inputs.append(states.detach())
        return look_at(whole, bias)(attention, states)

    def look_across(attention: Attention, states: Tensor) -> Tensor:
        crossed.append(across(attention, states))
        return crossed[-1]

    words = functional.embedding(given, network.embedding)
    states = decoder.forward(words, places, look, look_across)
    return states, crossed[-1], torch.stack(inputs, dim=2)


def _padded(network: Network, frame: Frame, pairs: Sequence[Pair]) -> tuple[Tensor, Tensor, Tensor]:
    device = network.embedding.device
    tokens, present = pad([frame.around(source) for source, _ in pairs], device)
    return tokens, present, pad([[*frame.start, *target] for _, target in pairs], device)[0]
