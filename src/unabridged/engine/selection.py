"""Top-k selection for a whole batch on its device, so that only the chosen tokens leave a GPU.

`search.selection.reply_from_best` is its plain twin, for one request.
"""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
import torch
from torch import Tensor

from unabridged.search.scorer import Ints, Reply, Request


def select(
    log_probs: Tensor, tokens: Tensor, stops: Tensor, nodes: Ints, requests: Sequence[Request]
) -> list[Reply]:
    """Answer requests from each row's best tokens [rows, k] and its log-probability of stopping."""
    counts = np.array([len(request.parents) for request in requests])
    limits = np.array([(r.floor, r.max_gap, r.may_stop, r.max_rank or 0, r.k) for r in requests])
    columns = [
        np.repeat(np.arange(len(requests)), counts),
        np.concatenate([request.scores for request in requests]),
        *np.repeat(limits, counts, axis=0).T,
    ]
    on_device = torch.from_numpy(np.stack(columns)).to(stops.device)
    owners, scores, floors, gaps, may_stop, ranks, wanted = on_device
    log_probs, stops, owners = log_probs.double(), stops.double(), owners.long()

    rivals = torch.column_stack([log_probs, stops.where(may_stop > 0, -torch.inf)])
    cutoffs = rivals.amax(1) - gaps
    if limits[:, 3].any():
        places = (ranks.long() - 1).clamp(0, rivals.shape[1] - 1)[:, None]
        last = rivals.sort(descending=True).values.gather(1, places)[:, 0]
        limited = (ranks > 0) & (ranks < log_probs.shape[1] + may_stop)
        cutoffs = cutoffs.maximum(last.where(limited, -torch.inf))

    totals = scores[:, None] + log_probs
    allowed = (totals > floors[:, None]) & (log_probs >= cutoffs[:, None])
    rows, places = allowed.nonzero(as_tuple=True)
    # Best first, and then grouped by request. `rows` is grouped so already.
    order = totals[rows, places].argsort(descending=True, stable=True)
    order = order[owners[rows[order]].argsort(stable=True)]
    groups = owners[rows]
    within = torch.arange(len(rows), device=rows.device) - torch.searchsorted(groups, groups)
    best = order[within < wanted[rows]]
    rows, places = rows[best], places[best]

    found = torch.stack([rows, tokens[rows, places]]).cpu().numpy()
    values = log_probs[rows, places].cpu().numpy()
    eos, lowest = torch.stack([stops, cutoffs]).cpu().numpy()
    bounds = np.concatenate([[0], counts.cumsum()])
    edges = np.searchsorted(columns[0][found[0]], np.arange(len(requests) + 1))
    return [
        Reply(
            nodes=nodes[first:end],
            eos=eos[first:end],
            cutoffs=lowest[first:end],
            rows=found[0, start:stop] - first,
            tokens=found[1, start:stop],
            log_probs=values[start:stop],
        )
        for (first, end), (start, stop) in zip(
            pairwise(bounds.tolist()), pairwise(edges.tolist()), strict=True
        )
    ]
