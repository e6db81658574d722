"""Leaning any search towards chosen tokens.

Each step's favoured tokens are raised and the step is normalised again. What the search sees is
still a distribution, so its scores only fall and all its pruning stays sound.
"""

from collections.abc import Callable, Mapping
from dataclasses import replace

import numpy as np

from unabridged.search.scorer import ROOT, Hypothesis, Search
from unabridged.search.selection import reply_from

Prefix = tuple[int, ...]
Bonuses = Callable[[Prefix], Mapping[int, float]]
"""The nats to add to each favoured token, the EoS too, after a prefix."""

_NO_TOKENS = np.zeros(0, np.int64)


def steer(search: Search[list[Hypothesis]], bonuses: Bonuses, eos: int) -> Search[list[Hypothesis]]:
    """Outputs are ranked by their steered scores, and keep the model's own as `log_prob`."""
    prefixes: dict[int, Prefix] = {}
    steered: dict[Prefix, tuple[Mapping[int, float], float]] = {}

    def gain(tokens: Prefix) -> float:
        steps = (steered.get(tokens[:at], ({}, 0.0)) for at in range(len(tokens) + 1))
        return sum(
            raised.get(token, 0.0) - total
            for (raised, total), token in zip(steps, (*tokens, eos), strict=True)
        )

    request = next(search)
    while True:
        forced = request.asked is not None
        reply = yield request if forced else replace(request, full=True, k=0, max_rank=None)
        steps = zip(request.parents.tolist(), request.tokens.tolist(), strict=True)
        new = [() if parent == ROOT else (*prefixes[parent], token) for parent, token in steps]
        prefixes.update(zip(reply.nodes.tolist(), new, strict=True))
        if reply.full is not None and not forced:
            for prefix, row in zip(new, reply.full, strict=True):
                raised = bonuses(prefix)
                tokens, nats = list(raised), np.array(list(raised.values()))
                total = float(np.log1p(np.exp(row[tokens]) @ np.expm1(nats)))
                row[tokens] += nats
                row -= total
                steered[prefix] = raised, total
            answer = reply_from(reply.full, reply.nodes, request, eos, _NO_TOKENS)
            reply = replace(answer, attention=reply.attention)
        try:
            request = search.send(reply)
        except StopIteration as end:
            return [replace(one, log_prob=one.log_prob - gain(one.tokens)) for one in end.value]
