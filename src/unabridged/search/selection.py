"""Choosing continuations from whole distributions: the plain twin of the engine's kernel."""

import numpy as np
from numpy.typing import NDArray

from unabridged.search.scorer import Floats, Ints, Reply, Request


def reply_from(
    log_probs: NDArray[np.floating], nodes: Ints, request: Request, eos: int, banned: Ints
) -> Reply:
    """Answer a request from the log-probabilities [n, vocabulary] of its new prefixes."""
    scores = log_probs.astype(np.float64)
    asked = None if request.asked is None else scores[np.arange(len(nodes)), request.asked]
    scores[:, banned] = scores[:, list(request.avoid)] = -np.inf
    full = scores.astype(np.float32) if request.full else None
    stop = scores[:, eos].copy()
    scores[:, eos] = -np.inf
    columns = np.broadcast_to(np.arange(scores.shape[1]), scores.shape)
    reply = reply_from_best(scores, columns, stop, nodes, request)
    reply.asked, reply.full = asked, full
    return reply


def reply_from_best(
    log_probs: Floats, tokens: Ints, eos: Floats, nodes: Ints, request: Request
) -> Reply:
    """As `reply_from`, given at least `k` and `max_rank` of each row's best allowed tokens."""
    rivals = np.column_stack([log_probs, eos]) if request.may_stop else log_probs
    cutoffs = rivals.max(axis=1) - request.max_gap
    if request.max_rank is not None and request.max_rank < rivals.shape[1]:
        last = np.partition(rivals, -request.max_rank, axis=1)[:, -request.max_rank]
        cutoffs = np.maximum(cutoffs, last)

    totals = request.scores[:, None] + log_probs
    rows, columns = np.nonzero((totals > request.floor) & (log_probs >= cutoffs[:, None]))
    best = np.argsort(-totals[rows, columns], kind="stable")[: request.k]
    rows, columns = rows[best], columns[best]
    return Reply(
        nodes=nodes,
        eos=eos,
        cutoffs=cutoffs,
        rows=rows,
        tokens=tokens[rows, columns],
        log_probs=log_probs[rows, columns],
    )
