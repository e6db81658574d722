"""Ragged rows of tokens as one tensor."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor


class Side(NamedTuple):
    """Sources or targets, one or several to a row. [rows, length] each."""

    tokens: Tensor
    places: Tensor
    sentences: Tensor
    """-1 for padding."""

    @property
    def present(self) -> Tensor:
        return self.sentences >= 0

    @staticmethod
    def padded(rows: Sequence[Sequence[int]], device: torch.device) -> "Side":
        """One to a row. An empty sentence is all padding."""
        tokens, present = pad([row or [0] for row in rows], device)
        present &= torch.tensor([bool(row) for row in rows], device=device)[:, None]
        numbers, places = (torch.arange(size, device=device) for size in tokens.shape)
        return Side(tokens, places * present, torch.where(present, numbers[:, None], -1))


def apart(reader: Side, read: Side) -> Tensor:
    """A bias [rows, 1, n, m] that hides other sentences. Padding may look anywhere."""
    own = reader.sentences[:, None, :, None]
    return torch.where((own == read.sentences[:, None, None, :]) | (own < 0), 0.0, -torch.inf)


def pad(rows: Sequence[Sequence[int]], device: torch.device) -> tuple[Tensor, Tensor]:
    """Ragged rows as tokens [batch, longest], and a mask that is true where a token is real."""
    lengths = np.array([len(row) for row in rows])
    present = np.arange(lengths.max()) < lengths[:, None]
    tokens = np.zeros(present.shape, dtype=np.int64)
    tokens[present] = np.concatenate(rows)
    return torch.from_numpy(tokens).to(device), torch.from_numpy(present).to(device)
