"""An LSTM network as a `Scorer`."""

import torch
from torch import Tensor

from unabridged.engine.stateful import Advanced, StatefulScorer, States
from unabridged.model.recurrent import Read, RecurrentNetwork
from unabridged.model.vocabulary import Frame


class RecurrentScorer(StatefulScorer[Read]):
    """A prefix's state is the decoder's outputs and cells, and its own length."""

    def __init__(self, network: RecurrentNetwork, frame: Frame) -> None:
        super().__init__(frame, network.config.eos, network.embedding.device)
        self._network = network

    def _encode(self, sources: list[list[int]]) -> list[Read]:
        states, present, (hidden, cells) = self._network.encode(sources)
        return [
            Read(states[own, :size], present[own, :size], (hidden[:, own], cells[:, own]))
            for number, size in enumerate(map(len, sources))
            for own in [slice(number, number + 1)]
        ]

    def _advance(self, encoded: Read, before: States | None, tokens: Tensor) -> Advanced:
        last, lengths = encoded.last, torch.zeros_like(tokens)
        if before is not None:
            last, lengths = (before[0].transpose(0, 1), before[1].transpose(0, 1)), before[2] + 1
        state = last[0].contiguous(), last[1].contiguous()
        outputs, state, shares = self._network.decode(tokens[:, None], state, encoded)
        size = encoded.present.shape[1] - len(self._frame.around([]))
        return Advanced(
            [*(one.transpose(0, 1) for one in state), lengths],
            self._network.log_probs(outputs[:, 0], lengths, torch.full_like(lengths, size)),
            None if shares is None else shares[:, 0],
        )
