"""An LSTM translator (Sutskever et al. 2014), with or without attention (Luong et al. 2015).

Its decoder starts from the encoder's last state. Attention's result is not fed to the next step,
so that training runs each LSTM over a whole sentence in one call.
"""

from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.nn.utils.rnn import pack_padded_sequence, pad_packed_sequence

from unabridged.model.config import RecurrentConfig
from unabridged.model.endings import build_ending
from unabridged.model.layers import Dropout
from unabridged.model.padding import pad
from unabridged.model.stack import table
from unabridged.model.stepwise import Stepwise

State = tuple[Tensor, Tensor]
"""Outputs and cells, [layers, batch, width] each."""


class Read(NamedTuple):
    states: Tensor
    """[batch, m, width]: what attention looks at."""
    present: Tensor
    last: State


class Layers(nn.Module):
    def __init__(self, config: RecurrentConfig) -> None:
        super().__init__()
        width, attends = config.width, config.attention
        self.encoder = nn.LSTM(width, width, config.layers, batch_first=True, bidirectional=attends)
        self.decoder = nn.LSTM(width, width, config.layers, batch_first=True)
        self.query = nn.Linear(width, width, bias=False) if attends else None
        self.out = nn.Linear((1 + attends) * width, width)


class RecurrentNetwork(Stepwise):
    config: RecurrentConfig

    def __init__(self, config: RecurrentConfig) -> None:
        super().__init__()
        self.config = config
        self.embedding = table(config.target_vocabulary, config.width)
        self.output = None
        self.output_bias = table(config.target_vocabulary)
        self.layers = Layers(config)
        self.ending = build_ending(config)
        self.dropout = Dropout(config.dropout)

    @torch.no_grad()
    def initialise(self) -> "RecurrentNetwork":
        self.embedding.normal_(std=self.config.width**-0.5)
        for name, weight in self.named_parameters():
            if name.endswith("bias"):
                weight.zero_()
            elif name.startswith("ending."):
                nn.init.xavier_uniform_(weight)
            elif "bias_hh" in name:
                weight.view(4, -1)[1] = 1  # the forget gates start open
        return self

    def embed(self, tokens: Tensor) -> Tensor:
        words = functional.embedding(tokens, self.embedding) * self.config.width**0.5
        return self.dropout.forward(words)

    def encode(self, sources: Sequence[Sequence[int]]) -> Read:
        """Framed sources. With attention they are read both ways, and the two are added."""
        tokens, present = pad(sources, self.embedding.device)
        lengths = present.sum(1).cpu()
        packed = pack_padded_sequence(self.embed(tokens), lengths, True, enforce_sorted=False)
        outputs, last = self.layers.encoder(packed)
        states = pad_packed_sequence(outputs, batch_first=True)[0]
        hidden, cells = (one.unflatten(0, (self.config.layers, -1)).sum(1) for one in last)
        return Read(states.unflatten(2, (-1, self.config.width)).sum(2), present, (hidden, cells))

    def decode(
        self, tokens: Tensor, state: State, read: Read
    ) -> tuple[Tensor, State, Tensor | None]:
        """Tokens [batch, n] to states [batch, n, width], the last state, and attention's shares.

        The batch may share one source.
        """
        outputs, state = self.layers.decoder(self.embed(tokens), state)
        shares = None
        if self.layers.query is not None:
            scores = self.layers.query(outputs) @ read.states.mT
            shares = scores.masked_fill(~read.present[:, None], -torch.inf).softmax(-1)
            outputs = torch.cat([outputs, shares @ read.states], -1)
        return self.layers.out(self.dropout(outputs)), state, shares

    @torch.no_grad()
    def cells(self, source: Sequence[int], given: Sequence[int]) -> tuple[Tensor, Tensor]:
        """[tokens, layers × width]: the cells after each token, of the encoder and the decoder."""
        state, found = None, []
        for lstm, tokens in ((self.layers.encoder, source), (self.layers.decoder, given)):
            steps = []
            for word in self.embed(torch.tensor(tokens)):
                _, state = lstm(word[None], state)
                steps.append(state[1].flatten())
            found.append(torch.stack(steps))
        return found[0], found[1]
