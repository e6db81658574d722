"""Teacher forcing with several sentences to a row: the fast twin of `force`.

Rows have one length, so a batch can mix short and long sentences with little padding. It also
keeps tensor shapes few, and on a CPU each new shape of a bfloat16 product is compiled afresh.
"""

from collections.abc import Sequence
from dataclasses import fields

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from unabridged.corpus.batches import ROW_LENGTH
from unabridged.corpus.store import Integers
from unabridged.model.forced import Forced, force
from unabridged.model.layers import Attention
from unabridged.model.network import Network
from unabridged.model.padding import Side, apart
from unabridged.model.stack import Stack, look_at
from unabridged.phrase.arrays import Array
from unabridged.train.data import Batch

ROW_MULTIPLE = 128


def pack(
    sources: Sequence[Sequence[int]], targets: Sequence[Sequence[int]], device: torch.device
) -> tuple[Side, Side]:
    """Each pair's two sides are in rows of the same number."""
    starts, shape = _arrange(np.array([[len(row) for row in s] for s in (sources, targets)]).T)
    source, _ = _fill(sources, starts[:, 0], shape, device)
    target, _ = _fill(targets, starts[:, 1], shape, device)
    return source, target


def force_packed(network: Network, batch: Batch) -> Forced:
    if batch.pasts is not None:
        # Context is kept by the sentence, so here each has a row to itself.
        return force(network, batch.frame, batch.sources, batch.targets, batch.pasts)
    return force_guided(network, batch)[0]


def force_guided(network: Network, batch: Batch) -> tuple[Forced, Tensor]:
    """Also the cross-entropy of the batch's guides and the first head of the top layer."""
    frame, device = batch.frame, network.embedding.device
    sources, given = batch.framed()
    sizes = np.array([[len(row) for row in side] for side in (sources, given)]).T
    starts, shape = _arrange(sizes)
    source, source_cells = _fill(sources, starts[:, 0], shape, device)
    target, cells = _fill(given, starts[:, 1], shape, device)

    if network.front is None:
        words = functional.embedding(source.tokens, network.source_table)
    else:
        vectors = network.source_vectors(sources)
        words = vectors.new_zeros(source.tokens.numel(), vectors.shape[1])
        words = words.index_copy(0, source_cells, vectors).unflatten(0, shape)
    encoded = network.encoder(
        words, source.places, look_at(None, _own_bias(network.encoder, source))
    )
    others, astray = apart(target, source), torch.zeros((), device=device)

    def look_across(attention: Attention, states: Tensor) -> Tensor:
        nonlocal astray
        keys = attention.key(encoded)
        if batch.guides and attention is network.decoder.each_layer()[-1].cross:
            corners = np.add(starts, [0, len(frame.start) - 1])
            wanted = _lay_guides(batch.guides, corners, shape).to(device)
            looks = _first_head(attention, states, keys) + others[:, 0]
            astray = -(wanted * looks.log_softmax(-1).masked_fill(wanted == 0, 0)).sum()
        return attention.forward(states, keys, attention.value(encoded), others)

    states = network.decoder(
        functional.embedding(target.tokens, network.embedding),
        target.places,
        look_at(None, _own_bias(network.decoder, target)),
        look_across,
    )
    lengths = target.places.flatten() - (len(frame.start) - 1)
    cells = cells[lengths[cells] >= 0]
    sentences = target.sentences.flatten()[cells]
    gold = [token for row in batch.targets for token in (*row, network.config.eos)]
    forced = Forced(
        states.flatten(0, 1).index_select(0, cells),
        torch.tensor(gold, device=device),
        sentences,
        lengths[cells],
        torch.tensor([len(row) for row in batch.sources], device=device)[sentences],
    )
    return forced, astray


def round_up_rows(forced: Forced) -> Forced:
    """The same rows and then filler, to keep the output layer's shapes few as well."""
    extra = -len(forced.gold) % ROW_MULTIPLE
    columns = (getattr(forced, field.name) for field in fields(forced))
    return Forced(*(torch.cat([c, c.new_zeros(extra, *c.shape[1:])]) for c in columns))


def _arrange(sizes: Integers) -> tuple[Integers, tuple[int, int]]:
    """For sizes [pairs, 2], where each side starts in a flattened grid, and the grid's shape.

    Longest first, each pair goes in the row with room whose two sides it leaves most even.
    """
    length = -(-int(sizes.max()) // ROW_LENGTH) * ROW_LENGTH
    used, starts, rows = np.zeros_like(sizes), np.empty_like(sizes), 0
    for pair in np.argsort(-sizes.max(1), kind="stable"):
        after = used[:rows] + sizes[pair]
        roomy = np.flatnonzero(after.max(1) <= length)
        row = roomy[np.ptp(after[roomy], axis=1).argmin()] if len(roomy) else rows
        starts[pair] = row * length + used[row]
        used[row] += sizes[pair]
        rows = max(rows, int(row) + 1)
    return starts, (rows, length)


def _fill(
    sentences: Sequence[Sequence[int]],
    starts: Integers,
    shape: tuple[int, int],
    device: torch.device,
) -> tuple[Side, Tensor]:
    """Lay the sentences out in the grid. Also gives the flat cell of each token in turn."""
    sizes = np.array([len(sentence) for sentence in sentences])
    owners = np.repeat(np.arange(len(sizes)), sizes)
    places = np.arange(len(owners)) - (sizes.cumsum() - sizes)[owners]
    cells = starts[owners] + places
    grids = np.zeros((3, shape[0] * shape[1]), np.int64)
    grids[2] = -1
    grids[:, cells] = np.concatenate(sentences), places, owners
    side = Side(*torch.from_numpy(grids).to(device).unflatten(1, shape))
    return side, torch.from_numpy(cells).to(device)


def _lay_guides(guides: Sequence[Array], starts: Integers, shape: tuple[int, int]) -> Tensor:
    """[rows, length, length], with each pair's guide where its target meets its source."""
    length = shape[1]
    grid = np.zeros((shape[0] * length, length), np.float32)
    for guide, (left, top) in zip(guides, starts, strict=True):
        grid[top : top + len(guide), left % length :][:, : guide.shape[1]] = guide
    return torch.from_numpy(grid.reshape(*shape, length))


def _first_head(attention: Attention, states: Tensor, keys: Tensor) -> Tensor:
    """Its scores before the softmax."""
    width = keys.shape[-1] // attention.heads
    queries: Tensor = attention.query(states)[..., :width]
    return (queries @ keys[..., :width].mT).float() * attention.scale


def _own_bias(stack: Stack, side: Side) -> Tensor:
    # Within a sentence, offsets between cells are offsets between places.
    cells = torch.arange(side.tokens.shape[1], device=side.tokens.device)
    reach = stack.config.max_positions - 1
    return stack.bias((cells - cells[:, None]).clamp(-reach, reach)) + apart(side, side)
