"""Neural phrase-based translation (Huang et al. 2018), which has no attention.

Each source position in turn emits one segment of the target, which may be empty. The probability
of a translation is the sum over all the ways to cut it so (Wang et al. 2017).

That sum needs a softmax for each source position, target position and segment length. Unlike the
paper, we factor the softmax into a class and a word within it, so training reads about twice the
square root of the vocabulary for each, and not all of it.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.nn.utils.rnn import pack_padded_sequence, pad_packed_sequence

from unabridged.model.config import SegmentalConfig
from unabridged.model.layers import Dropout
from unabridged.model.padding import pad
from unabridged.model.stack import table

NEVER = -1e4
"""Stands for minus infinity, whose gradient would be NaN."""
# Pairs of like length are scored together, in groups whose states stay in the processor's cache.
_CELLS_AT_ONCE = {"cpu": 1500, "cuda": 100_000}

Rows = Sequence[Sequence[int]]


class Reordering(nn.Module):
    """Each position takes a gated sum of the words in a window around it."""

    def __init__(self, width: int, window: int) -> None:
        super().__init__()
        self.window = window
        self.gates = nn.Linear(window * width, window)

    def forward(self, words: Tensor) -> Tensor:
        """[batch, m, width], with zeros for padding."""
        reach = self.window // 2
        windows = functional.pad(words, (0, 0, reach, reach)).unfold(1, self.window, 1).mT
        gates = self.gates(windows.flatten(2)).sigmoid()
        return torch.tanh((gates[..., None] * windows).sum(2))


class Layers(nn.Module):
    def __init__(self, config: SegmentalConfig) -> None:
        super().__init__()
        width = config.width
        self.encoder = nn.GRU(width, width, config.layers, batch_first=True, bidirectional=True)
        self.narrow = nn.Linear(2 * width, width)
        self.prefix = nn.GRU(width, width, batch_first=True)
        """Reads the target so far, and knows nothing of its segments."""
        self.join = nn.Linear(width, width)
        self.segment_input = nn.Linear(width, 3 * width)
        self.segment_state = nn.Linear(width, 3 * width)


class Lattice(NamedTuple):
    scores: Tensor
    """[pairs, m, l + 1, longest + 1]: that position t emits the k subwords after the first j."""
    source_lengths: Tensor
    target_lengths: Tensor


class SegmentalNetwork(nn.Module):
    def __init__(self, config: SegmentalConfig) -> None:
        super().__init__()
        self.config = config
        self.classes = math.isqrt(config.target_vocabulary - 1) + 1
        """Token n is word `n // classes` of class `n % classes`, which parts the common ones."""
        self.embedding = table(config.target_vocabulary, config.width)
        self.source_embedding = table(config.source_vocabulary, config.width)
        self.reordering = Reordering(config.width, config.window)
        self.layers = Layers(config)
        self.class_logits = nn.Linear(config.width, self.classes + 1)
        """The last class closes a segment."""
        self.words = table(self.classes, self.classes, config.width)
        self.word_bias = table(self.classes, self.classes)
        self.dropout = Dropout(config.dropout)

    @torch.no_grad()
    def initialise(self) -> "SegmentalNetwork":
        for weight in (self.embedding, self.source_embedding):
            weight.normal_(std=0.3)
        self.words.normal_(std=self.config.width**-0.5)
        self.word_bias.zero_()
        self.class_logits.bias[-1] = math.log(self.classes)
        return self

    def encode(self, sources: Rows) -> Tensor:
        """Framed sources to [batch, m, width]."""
        tokens, present = pad(sources, self.embedding.device)
        words = self.dropout(functional.embedding(tokens, self.source_embedding))
        reordered = self.reordering(words * present[..., None])
        packed = pack_padded_sequence(reordered, present.sum(1).cpu(), True, enforce_sorted=False)
        states, _ = pad_packed_sequence(self.layers.encoder(packed)[0], batch_first=True)
        encoded: Tensor = self.layers.narrow(self.dropout(states))
        return encoded

    def read(self, tokens: Tensor, state: Tensor | None = None) -> tuple[Tensor, Tensor, Tensor]:
        """For target tokens [batch, n]: the prefix reader's states, what each adds to the start of
        a segment that follows it, and what it feeds to the segment that it is in."""
        words = self.dropout(functional.embedding(tokens, self.embedding))
        states, _ = self.layers.prefix(words, state)
        return states, self.layers.join(self.dropout(states)), self.layers.segment_input(words)

    def extend(self, states: Tensor, fed: Tensor) -> Tensor:
        """One step of the segments' GRU. Many states may share what is fed."""
        own = self.layers.segment_state(states)
        width = self.config.width
        gates, new = own.split([2 * width, width], -1)
        reset, keep = (gates + fed[..., : 2 * width]).sigmoid().chunk(2, -1)
        return torch.lerp(torch.addcmul(fed[..., 2 * width :], reset, new).tanh(), states, keep)

    def judge(self, states: Tensor, tokens: Tensor) -> tuple[Tensor, Tensor]:
        """For states [rows, n, width], the log-probability [rows, n] of closing the segment, and
        that of going on with the row's token."""
        group, member = tokens % self.classes, tokens // self.classes
        classes = self.class_logits(states).log_softmax(-1)
        vectors = functional.embedding(group, self.words.flatten(1)).view(-1, *self.words.shape[1:])
        bias = functional.embedding(group, self.word_bias)[:, None]
        words = torch.baddbmm(bias, states, vectors.mT).log_softmax(-1)

        def chosen(values: Tensor, columns: Tensor) -> Tensor:
            return values.gather(2, columns[:, None, None].expand(-1, states.shape[1], 1))[..., 0]

        return classes[..., -1], chosen(classes, group) + chosen(words, member)

    def closing(self, states: Tensor) -> Tensor:
        log_probs: Tensor = self.class_logits(states).log_softmax(-1)
        return log_probs[..., -1]

    def mixture(self, states: Tensor, log_weights: Tensor) -> Tensor:
        """[rows, vocabulary]: the next token's log-probability over states [rows, n, width]."""
        classes = (
            self.class_logits(states).log_softmax(-1)[..., :-1] + log_weights[..., None]
        ).exp()
        logits = functional.linear(states, self.words.flatten(0, 1), self.word_bias.flatten())
        words = logits.unflatten(-1, (self.classes, -1)).softmax(-1)
        mixed = words.mul_(classes[..., None]).sum(1).mT.flatten(1)
        return torch.log(mixed[:, : self.config.target_vocabulary]).clamp(min=NEVER)

    def lattice(self, sources: Rows, given: Rows) -> Lattice:
        """`sources` are framed. Each of `given` is a start token and then the target."""
        device = self.embedding.device
        tokens, present = pad(given, device)
        encoded, (_, starts, fed) = self.encode(sources), self.read(tokens)
        sizes = [len(source) for source in sources]
        cells = _CELLS_AT_ONCE.get(device.type, _CELLS_AT_ONCE["cuda"])
        longest, scores = self.config.segment, []
        groups = _groups(sizes, [len(row) for row in given], cells)
        for group in groups:
            pairs = torch.tensor(group, device=device)
            m, own = max(sizes[pair] for pair in group), present[pairs]
            rows, places = own.nonzero(as_tuple=True)
            owners = pairs[rows]
            states = (encoded[pairs, :m][rows] + starts[owners, places][:, None]).tanh()
            words, inputs = tokens[owners, places], fed[owners, places]
            emitted, closed = 0, []
            for length in range(1, longest + 1):
                # Past a target's end these are another's words, on paths that never finish.
                close, word = self.judge(states, words.roll(-length))
                closed.append(emitted + close)
                emitted = emitted + word  # type: ignore[assignment]
                states = self.extend(states, inputs.roll(-length, 0)[:, None])
            found = torch.stack([*closed, emitted + self.closing(states)], -1)
            found = functional.pad(found, (0, 0, 0, encoded.shape[1] - m))
            scores.append(found.new_zeros(*own.shape, *found.shape[1:]).index_put((own,), found))
        order = torch.tensor([pair for group in groups for pair in group], device=device).argsort()
        lengths = torch.tensor(sizes, device=device), present.sum(1) - 1
        return Lattice(torch.cat(scores)[order].transpose(1, 2), *lengths)


def log_likelihoods(lattice: Lattice) -> Tensor:
    """[pairs]: the sum over all segmentations."""
    return _forward(lattice, best=False)


def best_segments(lattice: Lattice) -> list[list[int]]:
    """For each pair's likeliest segmentation, how many subwords each source position emits."""
    with torch.enable_grad():
        scores = lattice.scores.detach().requires_grad_()
        # The gradient of a maximum marks the segments on its path.
        (used,) = torch.autograd.grad(_forward(lattice._replace(scores=scores), True).sum(), scores)
    sizes = used.sum(2).argmax(-1).tolist()
    return [row[:m] for row, m in zip(sizes, lattice.source_lengths.tolist(), strict=True)]


def _forward(lattice: Lattice, best: bool) -> Tensor:
    pairs, _, places, options = lattice.scores.shape
    ending = torch.stack(
        [
            functional.pad(lattice.scores[..., k], (k, 0), value=NEVER)[..., :places]
            for k in reversed(range(options))
        ],
        -1,
    )
    reached = ending.new_full((pairs, places), NEVER)
    reached[:, 0] = 0
    history = []
    for segments in ending.unbind(1):
        before = functional.pad(reached, (options - 1, 0), value=NEVER).unfold(1, options, 1)
        paths = before + segments
        reached = paths.max(-1).values if best else paths.logsumexp(-1)
        history.append(reached)
    rows = torch.arange(pairs, device=reached.device)
    return torch.stack(history)[lattice.source_lengths - 1, rows, lattice.target_lengths]


def _groups(sources: list[int], targets: list[int], cells: int) -> list[list[int]]:
    groups: list[list[int]] = []
    rows = cells
    for pair in sorted(range(len(sources)), key=sources.__getitem__):
        rows += targets[pair]
        if rows * sources[pair] > cells:
            groups.append([])
            rows = targets[pair]
        groups[-1].append(pair)
    return groups
